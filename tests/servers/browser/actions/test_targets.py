"""Finding the right element: stale refs, frames, shadow roots, scripted controls and things in the way."""

import pytest
from playwright.async_api import Mouse

from support.driver import CONTROL, find_ref

RECYCLED = """<div id=list>%s</div><button id=next>Next page</button><script>
const rows = [...list.querySelectorAll('.row')], name = row => row.querySelector('.name');
const text = el => el.value ?? el.textContent;
for (const row of rows) row.querySelector('.go').onclick = e => { e.preventDefault(); did(text(name(row))) };
next.onclick = () => rows.forEach((row, i) => name(row)[name(row).value ? 'value' : 'textContent'] = %s[i]);
</script>"""
ROWS = {
    "cards": "<div class=row><h3 class=name>{}</h3><p>In stock</p><button class=go>Pick</button></div>",
    "links": "<p class=row><b class=name>{}</b> <a class=go href=/pick>Pick</a></p>",
    "fields": "<p class=row><input class=name value='{}'> <button class=go>Pick</button></p>",
    "times": "<li class=row><span class=name>{}</span> <button class=go>Pick</button></li>",
}


@pytest.mark.parametrize("kind", ROWS)
async def test_a_ref_does_not_pass_to_the_record_that_takes_over_its_row(web, kind):
    old, new = (["09:00", "09:30"], ["14:00", "14:30"]) if kind == "times" else (["Oak", "Elm"], ["Fir", "Yew"])
    await web.open(RECYCLED % ("".join(ROWS[kind].format(name) for name in old), new))
    ref = await web.ref("Pick", near=old[1])
    await web.click("Next page")
    reply = await web.click(ref, error=True)
    assert "stale" in reply.text and new[1] in reply.text
    await web.click(find_ref(reply.text, "Pick", near=new[1]))
    await web.saw(new[1])


async def test_a_ref_follows_its_row_through_sorting_and_a_ticking_clock(web):
    row = "<li>{0} <time>00:10</time> <button onclick=\"did('{0}')\">Bid</button></li>"
    await web.open(f"""<ul id=list>{row.format("Vase")}{row.format("Rug")}</ul><button onclick="
        list.append(list.firstChild); for (const t of document.querySelectorAll('time')) t.textContent = '00:09'
        ">Sort</button>""")
    ref = await web.ref("Bid", near="Vase")
    await web.click("Sort")
    await web.click(ref)
    await web.saw("Vase")


async def test_one_view_holds_every_frame_and_shadow_root_in_order(web):
    web.add("/deep", "<p>Third</p><label>Code <input id=c></label><button onclick='did(c.value)'>Deep</button>")
    web.add("/far", f"<p>Second</p><iframe src='{web.site.url}/deep'></iframe>")
    view = await web.open(
        """<p>First</p><div style="height: 1500px"></div>
        <iframe role=presentation src="{{OTHER}}/far" width=500 height=300 style="border: 9px solid"></iframe>
        <iframe srcdoc="<p>Fourth</p><button onclick=&quot;parent.did('inline')&quot;>Inline</button>"></iframe>
        <div><template shadowrootmode=open><p>Fifth</p><slot></slot></template><p>Sixth</p></div>
        <iframe id=blank></iframe>
        <script>blank.contentDocument.write('<p>Seventh</p>'); blank.contentDocument.close()</script>
        <iframe sandbox srcdoc="<p>Eighth</p>"></iframe><object data="/last" type="text/html"></object>
        <iframe hidden srcdoc="<p>Unseen</p>"></iframe>""".replace("/last", web.add("/last", "<p>Ninth</p>"))
    )
    words = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth", "Ninth"]
    assert [line for line in view.text.splitlines() if line in [*words, "Unseen"]] == words
    await web.type("Code", "k9")
    await web.click("Deep")
    await web.click("Inline")
    await web.saw("k9", "inline")


async def test_a_click_whose_press_went_to_another_frame_is_sent_again_and_acts_once(web, monkeypatch):
    async def release_only(mouse, x, y, **_):
        monkeypatch.undo()
        await mouse.move(x, y)
        await mouse.up()

    web.add("/inner", "<button onpointerup=\"this.value += 'up'\" onclick='did(this.value)'>Pay</button>")
    await web.open("<iframe src='{{OTHER}}/inner'></iframe>")
    monkeypatch.setattr(Mouse, "click", release_only)
    await web.click("Pay")
    await web.saw("up")


async def test_a_link_in_a_frame_shows_the_frames_next_page(web):
    web.add("/two", "<p>Step two of the wizard</p>")
    web.add("/one", "<a href=/two>Continue</a>")
    await web.open("<h1>Wizard</h1><iframe src='{{OTHER}}/one'></iframe>")
    assert "Step two" in (await web.click("Continue")).text


async def test_closed_shadow_roots_hold_controls_and_frames(web, hooked):
    web.add("/inner", "<button onclick=\"did('framed')\">Framed</button>")
    await web.open("""<x-box><b>Slotted</b></x-box><script>customElements.define('x-box', class extends HTMLElement {
        constructor() { super(); const root = this.attachShadow({mode: 'closed'});
          root.innerHTML = '<button><slot></slot></button><iframe src=/inner></iframe>';
          root.firstChild.onclick = () => did('slotted') } })</script>""")
    await web.click("Slotted")
    await web.click("Framed")
    await web.saw("slotted", "framed")


async def test_a_closed_shadow_root_written_in_markup_is_read(web, engine):
    if engine != "chromium":
        pytest.skip("only Chromium's protocol reaches a root that no script attached")
    view = await web.open("""<p>Before</p><div><template shadowrootmode=closed><p>Sealed note</p>
        <button onclick="did('sealed')">Unseal</button></template></div><p>After</p>""")
    assert "Before\nSealed note" in view.text
    await web.click("Unseal")
    await web.saw("sealed")


async def test_each_scripted_control_has_one_working_ref(web, hooked):
    view = await web.open("""<div id=card><h3>Basic</h3><p>Five seats</p></div>
        <p>Read <span id=span>the terms</span> first</p>
        <ul id=menu><li>Inbox</li><li>Drafts</li></ul>
        <table><tr id=row><td>Order 7</td><td>Paid</td></tr></table>
        <div><span tabindex=0 data-act=star>Star it</span></div>
        <div id=outer>Trip to Rome <button onclick="event.stopPropagation(); did('share')">Share</button></div>
        <script>for (const el of [card, span, row, outer]) el.addEventListener('click', () => did(el.id));
        menu.addEventListener('click', e => did(e.target.textContent));
        document.addEventListener('click', e => e.target.dataset.act && did(e.target.dataset.act))</script>""")
    assert len(CONTROL.findall(view.text.replace("\n", " "))) == 8
    for label in ("Basic", "the terms", "Drafts", "Order 7", "Star it", "Trip to Rome", "Share"):
        await web.click(find_ref(view.text, label) or label)
    await web.saw("card", "span", "Drafts", "row", "star", "outer", "share")


async def test_a_hidden_checkbox_is_worked_through_its_label(web):
    view = await web.open("""<form onchange="did(event.target.id)">
        <p><label><input id=a type=checkbox hidden><i></i> Alerts</label>
        <p><input id=b type=radio style="opacity: 0; position: absolute"><label for=b>Express</label>
        <p><label for=c>I accept the <a href=/terms>terms of the service and all that follows</a></label>
          <input id=c type=checkbox style="display: none">
        <p>Dark mode <label style="display: inline-block; width: 40px; height: 20px; background: grey"
          ><input id=d type=checkbox style="opacity: 0; width: 0; height: 0"></label></form>""")
    assert view.text.count("(checkbox") + view.text.count("(radio") == 4
    for label in ("Alerts", "Express", "I accept", "Dark mode"):
        assert "checked" in (await web.click(label)).text
    await web.saw(*"abcd")


ACCEPT = '<p>We value your privacy.</p><button onclick="%s.remove()">Accept all</button>'
BANNERS = {
    "modal": f"<dialog id=b>{ACCEPT % 'b'}</dialog><script>b.showModal()</script>",
    "bar": f"<div id=b style='position: fixed; inset: 0 0 auto; height: 200px; background: #eee'>{ACCEPT % 'b'}</div>",
    "frame": "<iframe id=b src=/banner style='position: fixed; inset: 0; width: 100%; height: 100%'></iframe>",
    "backdrop": """<div id=b><div style='position: fixed; inset: 0; background: #0008'></div>
        <div style='position: fixed; bottom: 0; background: white'><p>Wir nutzen Kekse.</p>
        <button onclick=b.remove()>Accept all</button></div></div>""",
    "shadow": f"""<div id=b><template shadowrootmode=open>
        <div style='position: fixed; inset: 0; background: #eee'>{ACCEPT % "b"}</div></template></div>""",
}


@pytest.mark.parametrize("kind", BANNERS)
async def test_a_consent_banner_comes_first_and_is_named_when_it_blocks(web, kind):
    web.add("/banner", ACCEPT % "frameElement")
    view = await web.open(f"<button onclick=\"did('bought')\">Buy</button><p>A fine kettle.</p>{BANNERS[kind]}")
    assert view.text.index("Accept all") < view.text.index("Buy")
    refusal = await web.click("Buy", error=True)
    assert "covered" in refusal.text and not web.did
    await web.click(find_ref(refusal.text, "Accept all"))
    await web.click("Buy")
    await web.saw("bought")


async def test_a_sticky_header_and_a_hover_effect_do_not_stop_a_click(web):
    await web.open("""<style>html { scroll-behavior: smooth } button:hover { padding: 9px }</style>
        <div style="position: sticky; top: 0; height: 120px; background: #eee">Header</div>
        <p><button onclick="did('top')">Top</button>
        <p style="margin: 3000px 0"><button onclick="did('low')">Low</button>""")
    await web.click("Low")
    await web.click("Top")
    await web.saw("low", "top")


PUSH = "<div id=gap></div><script>onmousedown = () => { gap.style.height = '90px' }</script>"
PUSHED = {
    "link": "<p><a href=/next>Go on</a></p>",
    "button": "<form action=/next><button>Go on</button></form>",
}


@pytest.mark.parametrize("kind", PUSHED)
async def test_a_target_that_is_pushed_away_between_press_and_release_is_clicked_again(web, kind):
    web.add("/next", "<p>You have arrived.</p>")
    await web.open(PUSH + PUSHED[kind])
    assert "You have arrived." in (await web.click("Go on")).text
    assert len(web.site.requests("/next")) == 1


async def test_a_control_that_acts_on_the_press_and_moves_itself_is_not_pressed_twice(web):
    await web.open(f"{PUSH}<button type=button onmousedown=\"did('added')\">Add a row</button>")
    await web.click("Add a row")
    await web.saw("added")


async def test_a_scripted_control_that_a_message_pushes_away_is_clicked_again(web):
    await web.open("""<input aria-label=Name onblur="gap.style.height = '90px'"><div id=gap></div>
        <p onclick="did('added')">Add a row</p>""")
    await web.type("Name", "Bo")
    await web.click("Add a row")
    await web.saw("added")


async def test_the_parts_of_a_bar_are_controls_of_their_own(web):
    await web.open("""<div style="cursor: pointer"><span>Print</span> <span>Archive</span></div><script>
        for (const part of document.querySelectorAll('span')) part.onclick = () => did(part.textContent)</script>""")
    await web.click("Archive")
    await web.saw("Archive")


async def test_states_that_only_markup_tells_are_shown(web):
    view = await web.open("""<ul role=tablist><li role=tab aria-selected=true><a href=#a>Rates</a>
        <li role=tab aria-selected=false><a href=#b>Terms</a></ul>
        <ul><li><span onclick=did()>Letters</span><ul hidden><li>Drafts</ul></ul>
        <button onclick="this.className = 'chip active'">Vegan</button>""")
    assert all(text in view.text for text in ("Rates (tab, selected)", "Terms (tab)", "Letters (collapsed)"))
    assert "Vegan (selected)" in (await web.click("Vegan")).text


@pytest.mark.parametrize("event", ["onmouseenter", "onclick"])
async def test_a_submenu_is_opened_and_left_open(web, event):
    await web.open(f"""<div role=menuitem aria-haspopup=true id=item>Export</div>
        <div role=menuitem id=sub hidden onclick="did('pdf')">As PDF</div>
        <script>item.onclick = item.{event} = () => sub.hidden = !sub.hidden</script>""")
    await web.click(find_ref((await web.click("Export")).text, "As PDF"))
    await web.saw("pdf")
