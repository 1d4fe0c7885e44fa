"""Gestures beyond the click, whole forms, and what an action reports beside the page's text."""

import base64

import pytest

from support.site import Page

pytestmark = pytest.mark.every_engine


async def test_double_click_right_click_and_hover(web):
    await web.open(
        """<button ondblclick="did('double')" oncontextmenu="did('right'); return false"
        onmouseenter="tip.textContent = 'Made in May'">Notes</button><p id=tip></p>"""
    )
    assert "Made in May" in (await web.do("click", ref="e1", gesture="hover")).text
    await web.do("click", ref="e1", gesture="double")
    await web.do("click", ref="e1", gesture="right")
    await web.saw("double", "right")


async def test_one_ref_is_dragged_onto_another(web):
    await web.open(
        """<button onpointerdown="window.held = 1">Card</button><p style="height:80px"></p>
        <button onpointerup="did('dropped ' + window.held)">Finished</button>"""
    )
    await web.do("click", ref="e1", gesture="drag", to="e2")
    await web.saw("dropped 1")
    assert "needs the ref" in (await web.do("click", True, ref="e1", gesture="drag")).text


async def test_what_shows_on_hover_has_a_ref(web):
    await web.open(
        """<style>.menu{display:none} .top:hover > .menu{display:block}</style>
        <div class=top>Account<div class=menu>Signed in<div class=top>More<div class=menu>
        <button onclick="did('export')">Export</button></div></div></div></div>"""
    )
    assert web.never_told("Signed in")
    await web.click("Export")
    await web.saw("export")


async def test_a_row_and_the_things_in_it_each_have_a_ref(web):
    await web.open(
        """<style>.m{display:flex;cursor:pointer;width:600px;gap:9px} .star{cursor:pointer}</style>
        <div class=m><span class=star title=Star>☆</span><b>Kim</b><span>Boat trip</span></div>
        <script>document.onclick = e => did(e.target.matches('.star') ? 'star' : 'open')</script>"""
    )
    assert "[e1] Star [e2] Kim Boat trip" in web.replies[-1].text
    await web.click("Star")
    await web.click("Boat trip")
    await web.saw("star", "open")


async def test_a_scripted_slider_is_set_by_keys_or_by_dragging(web):
    await web.open(
        """<div style="width:400px;position:relative;height:20px"><span id=s role=slider aria-label=Zoom tabindex=0
        aria-valuemin=0 aria-valuemax=400 aria-valuenow=10 style="position:absolute;width:10px;height:20px"></span>
        </div>
        <script>const set = n => { s.ariaValueNow = n; s.style.left = n + 'px' };
        s.onkeydown = e => set(+s.ariaValueNow + (e.key == 'ArrowRight' ? 1 : -1));
        onpointermove = e => e.buttons && set(Math.round(e.clientX - 13))</script>"""
    )
    assert "Set e1 to 14." in (await web.type("Zoom", "14")).text
    assert "Set e1 to 300." in (await web.type("Zoom", "300")).text
    assert "from 0 to 400" in (await web.type("Zoom", "500", error=True)).text


async def test_an_editor_on_a_hidden_textarea_takes_lines_and_no_enter(web):
    await web.open(
        """<div style="cursor:text;height:60px"><textarea id=k style="opacity:0;position:absolute"></textarea>
        <pre id=shown></pre></div><textarea name=trap style="position:absolute;left:-9999px"></textarea><script>
        k.onkeydown = e => e.key == 'Enter' && did('ran');
        k.oninput = () => { shown.textContent += k.value; k.value = '' }</script>"""
    )
    reply = await web.type("Editor", "if x:\n    go()")
    assert "if x:\n    go()" in reply.text
    assert (web.did, web.never_told("trap")) == ([], True)


async def test_typing_at_the_focus_adds_to_the_text(web):
    await web.open("<label>Name <input value=Ad autofocus onfocus='this.selectionStart = 2'></label>")
    await web.do("press_key", key="End")
    assert '"Ada L"' in (await web.do("type_into", ref="focus", text="a L")).text


async def test_a_form_is_filled_in_one_call_and_tells_what_stuck(web):
    web.add("/join", "<p>Welcome")
    await web.open(
        """<form method=post action=/join><label>Nick <input name=n maxlength=3></label>
        <label>Size <select name=s><option>S<option>M</select></label><label><input type=checkbox name=c> News</label>
        <label>Code <input readonly></label><button type=button onclick="this.after('Help')">?</button>
        <button>Join</button></form>"""
    )
    reply = await web.do("fill_form", True, fields={"e1": "Robin", "Code": "1", "Size": "M", "News": True})
    assert reply.meta["fields"] == {"e1": "Rob", "Size": "M", "News": "on"}
    assert "Code: NOT filled" in reply.text
    assert "Not sent yet: Nick, Size, News." in (await web.click("?")).text
    sent = await web.click("Join")
    assert [(it["method"], it["path"], it["status"]) for it in sent.meta["writes"]] == [("POST", "/join", 200)]
    assert "Sent POST /join (200)." in sent.text
    assert "unsent" not in sent.meta


@pytest.mark.parametrize(
    "group",
    [
        "<label><input type=radio name={0}> Yes</label> <label><input type=radio name={0}> No</label>",
        "<div role=radiogroup><p role=radio aria-checked=false>Yes</p><p role=radio aria-checked=false>No</p></div>",
    ],
)
async def test_a_radio_button_stands_for_its_own_group(web, group):
    await web.open(
        f"""<form><p>Smoker?</p>{group.format("a")}<p>Driver?</p>{group.format("b")}</form><script>
        addEventListener('click', ({{target}}) => target.role == 'radio' &&
            [...target.parentNode.children].forEach(it => it.ariaChecked = it == target))</script>"""
    )
    reply = await web.do("fill_form", fields={"e1": "No", "e3": "Yes"})
    assert "[e2] No: on\n[e3] Yes: on" in reply.text
    assert "cannot be turned off" in (await web.do("fill_form", True, fields={"e3": False})).text
    await web.do("select_option", ref="e3", value="No")
    controls = (await web.do("read_tab")).meta["controls"]
    assert [it["ref"] for it in controls if "checked" in it.get("state", ())] == ["e2", "e4"]


async def test_storage_and_a_passing_message_are_reported(web):
    web.add("/slow", Page(delay=1))
    await web.open(
        """<button onclick="localStorage.n = Math.random(); note.textContent = 'One was skipped'; fetch('/slow');
        setTimeout(() => note.textContent = '', 500)">Keep</button><p id=note role=status></p>"""
    )
    reply = await web.click("Keep")
    assert reply.meta["stored"]
    assert 'came and went: "One was skipped"' in reply.text


async def test_waiting_for_a_text(web, monkeypatch):
    await web.open(
        "<p id=p>The export is being made for you</p><script>setTimeout(() => p.innerText = 'Ready', 3200)</script>"
    )
    assert "Ready" in (await web.do("wait_for", text="being made", gone=True)).text
    monkeypatch.setattr("kitfox_servers.browser.browsing.WAIT_SECONDS", 0.1)
    assert "has not come" in (await web.do("wait_for", True, text="Failed")).text


async def test_http_authentication_takes_a_secret(web, monkeypatch, engine):
    if engine != "chromium":
        pytest.skip("Firefox asks before it uses a login from an address")
    monkeypatch.setenv("KITFOX_SECRET_STAFF", "open sesame")
    monkeypatch.setenv("KITFOX_SECRET_STAFF_ORIGIN", web.site.url)
    right = "Basic " + base64.b64encode(b"kim:open sesame").decode()
    refusal = Page("No", 401, headers={"WWW-Authenticate": 'Basic realm="x"'})
    url = web.add("/staff", lambda seen: "<p>Rota" if seen.headers.get("Authorization") == right else refusal)
    assert "kitfox secret set" in (await web.call("open_tab", None, url=url)).text
    assert "Rota" in (await web.visit(url.replace("//", "//kim:{{secret:staff}}@"))).text
    assert web.never_told("sesame")


async def test_a_field_that_is_redrawn_at_each_key_gets_the_whole_text(web):
    await web.open(
        """<div id=app></div><script>
        const draw = name => { app.innerHTML = `<label>Name <input data-key=name value="${name}"></label>` };
        app.oninput = event => draw(event.target.value); draw('Gull')</script>"""
    )
    await web.do("type_into", ref="e1", text="Arctic Tern")
    assert '"Arctic Tern"' in (await web.do("read_tab")).text
