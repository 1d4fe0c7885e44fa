"""Pages that remove or replace what the page script, or Playwright, relies on."""

import pytest

from kitfox_servers.browser.tools import open_tools

FORM = """<label>Mail <input id=mail type=email value=old@example.com></label>
<label>Size <select id=size><option>Small<option>Large</select></label>
<button id=go>Send</button> <span id=tag>Star</span> <p id=out></p><iframe src=/frame></iframe>
<script>
go.onclick = () => { out.innerHTML = 'Sent ' + mail.value + ' ' + size.value };
tag.addEventListener('click', () => { out.innerHTML = 'Starred' });
</script>"""
BREAKAGES = {
    "no eval": "delete window.eval",
    "eval throws": "window.eval = () => { throw 'not here' }",
    "eval lies": "window.eval = () => '{}'",
    "no JSON or Promise": "delete Promise.prototype.then; delete window.JSON; delete window.Promise",
    "Promise replaced": "window.Promise = function () {}; JSON.parse = JSON.stringify = () => 0",
    "DOM removed": "for (const name of ['matches', 'getAttribute', 'closest']) delete Element.prototype[name]",
    "DOM lies": "Element.prototype.getClientRects = () => []; Document.prototype.elementFromPoint = () => null",
    "arrays lie": "Array.prototype.map = Array.prototype.filter = () => []; window.Object = 0",
}


@pytest.mark.parametrize("breakage", [pytest.param("no eval", marks=pytest.mark.every_engine), *[*BREAKAGES][1:]])
async def test_the_page_is_read_and_used(web, breakage):
    script = f"<script>{BREAKAGES[breakage]}</script>"
    web.add("/frame", f"<button onclick=\"this.innerHTML = 'Pressed'\">Inner</button>{script}")
    await web.open(FORM + script)
    await web.type("Mail", "new@example.com")
    await web.select("Size", "Large")
    assert "Sent new@example.com Large" in (await web.click("Send")).text
    assert "Pressed" in (await web.click("Inner")).text


async def test_listeners_are_still_known(web, hooked):
    await web.open(f"{FORM}<script>delete window.eval</script>")
    assert "Starred" in (await web.click("Star")).text


@pytest.mark.parametrize(("kind", "old", "new"), [("email", "a@b.example", "c@d.example"), ("number", "12", "345")])
async def test_a_field_whose_text_cannot_be_selected_is_replaced(web, kind, old, new):
    await web.open(
        f"<label>Field <input type={kind} value={old} onchange=did(value)></label><button>Done</button>"
        "<script>HTMLInputElement.prototype.select = () => {}</script>"
    )
    await web.type("Field", new)
    await web.click("Done")
    await web.saw(new)


@pytest.mark.every_engine
async def test_the_stand_in_for_camoufox_hides_the_page(settings, site, world):
    debugging = settings.model_copy(deep=True)
    debugging.browser.toolsets = ["debug"]
    async with open_tools(debugging) as tools:
        await tools.call("open_tab", {"url": site.add("/", "<p>Hello</p><script>window.mine = 1</script>")})
        code = "[window.mine, window === document.defaultView]"
        seen = await tools.call("run_javascript", {"tab_id": "t1", "code": code})
    assert seen.text == ("[null, false]" if world in ("isolated", "camoufox") else "[1, true]")
