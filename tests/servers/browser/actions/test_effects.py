"""What an action's reply says: late results, failed requests, dialogs, new tabs and scrolling."""

import re
import time

import pytest

from support.driver import find_ref
from support.site import Page, closed_port_url

SHOW = "fetch('/slow').then(r => r.text()).then(text => out.textContent = text)"
LATE = {
    "fetch": f"setTimeout(() => {SHOW}, 200)",
    "xhr": """out.textContent = 'One moment'; await new Promise(go => setTimeout(go, 200));
        const x = new XMLHttpRequest(); x.open('GET', '/slow');
        x.onload = () => out.textContent = x.response; x.send()""",
    "interval": f"out.textContent = 'Queued'; const t = setInterval(() => {{ clearInterval(t); {SHOW} }}, 200)",
    "navigation": "setTimeout(() => location = '/slow', 200)",
}


def button(script):
    return f"<button id=go>Go</button><p id=out></p><script>go.onclick = async () => {{ {script} }}</script>"


@pytest.mark.parametrize("kind", LATE)
async def test_the_reply_waits_for_a_request_that_starts_late(web, kind):
    web.add("/slow", Page("Seats left: 4", delay=2 if kind == "fetch" else 0.6))
    await web.open(button(LATE[kind]))
    assert "Seats left: 4" in (await web.click("Go")).text


async def test_a_wait_that_runs_out_says_that_the_page_is_busy(web, settings, monkeypatch):
    web.add("/slow", Page("Seats left: 4", delay=60))
    await web.open(button(SHOW))
    monkeypatch.setattr(settings.acting, "wait_timeout_ms", 400)
    reply = await web.click("Go")
    assert "still busy" in reply.text and "Nothing changed" not in reply.text


async def test_a_reply_holds_only_what_changed(web):
    await web.open("<p>Preface</p><button>Idle</button>" + button("out.textContent = 'Saved'"))
    changed, idle = await web.click("Go"), await web.click("Idle")
    assert "Saved" in changed.text and "Preface" not in changed.text and changed.meta["changed"]
    assert "Nothing changed" in idle.text and not idle.meta["changed"]


def endless(first=b""):
    yield first
    for _ in range(600):
        time.sleep(0.1)
        yield b" "


ENDLESS = {
    "image": "<img src=/endless><script>new EventSource('/endless')</script>",
    "frame": "<iframe src=/silent></iframe><script async src=/silent></script>",
    "stream": "<script>fetch('/endless').then(r => r.text())</script>",
}


@pytest.mark.parametrize("kind", [*ENDLESS, "document"])
async def test_text_comes_back_while_something_never_finishes(web, kind):
    text = "<p>The harbour opens at six on weekdays.</p>"
    web.add("/endless", lambda _: Page(endless(), type="text/event-stream"))
    web.add("/silent", Page(delay=60))
    start = time.monotonic()
    page = text + ENDLESS[kind] if kind in ENDLESS else lambda _: Page(endless(text.encode() + b" " * 2000))
    assert "opens at six" in (await web.open(page)).text
    assert time.monotonic() - start < 25


THANKS = "out.textContent = 'Thank you'"
POSTS = {
    "fetch": button(f"fetch('/order', {{method: 'POST'}}); {THANKS}"),
    "beacon": button(f"navigator.sendBeacon('/order', 'a'); {THANKS}"),
    "redirect": button("await fetch('/order', {method: 'POST'}); location = '/thanks'"),
    "frame": f"""<form method=post action=/order target=sink onsubmit="{THANKS}"><button>Go</button></form>
        <p id=out></p><iframe name=sink hidden></iframe>""",
    "form": "<form method=post action=/order><button>Go</button></form>",
}


@pytest.mark.parametrize("kind", POSTS)
async def test_a_failed_post_is_mentioned_though_the_page_says_thank_you(web, kind):
    web.add("/order", Page("Thank you", 500, delay=0.2))
    web.add("/thanks", "<p>Thank you</p>")
    await web.open(POSTS[kind])
    reply = await web.click("Go")
    assert "Thank you" in reply.text and "HTTP 500" in reply.text
    assert len(web.site.requests("/order")) == 1


async def test_a_confirm_from_a_timer_is_quoted_and_left_open(web):
    await web.open(button("out.textContent = 'Armed'; setTimeout(() => did(confirm('Wipe the disk?')), 700)"))
    ref = await web.ref("Go")
    await web.click(ref)
    await web.read_until("Wipe the disk?")
    reply = web.replies[-1]
    assert "Wipe the disk?" in reply.text and "answer_dialog" in reply.text
    assert "Wipe the disk?" in (await web.click(ref, error=True)).text and not web.did
    await web.do("answer_dialog", accept=False)
    await web.saw("false")
    assert "No confirm" in (await web.do("answer_dialog", True, accept=True)).text


async def test_boxes_during_load_are_quoted(web):
    reply = await web.open("<script>alert('Closed on Monday'); did(prompt('Your name?'))</script><p>Museum hours</p>")
    assert "Closed on Monday" in reply.text and "Your name?" in reply.text
    assert "Museum hours" in (await web.do("answer_dialog", accept=True, text="Ida")).text
    await web.saw("Ida")


async def test_a_confirm_in_a_frame_and_one_after_another(web):
    web.add("/inner", button("did(confirm('Sure?') && confirm('Really?'))"))
    await web.open("<iframe src=/inner></iframe>")
    assert "Sure?" in (await web.click("Go")).text
    assert "Really?" in (await web.do("answer_dialog", accept=True)).text
    await web.do("answer_dialog", accept=True)
    await web.saw("true")


OPENERS = {
    "link": "<a href=/popup target=_blank rel=noopener>Go</a>",
    "base": "<base target=_blank><a href=/popup>Go</a>",
    "named": "<form action=/popup method=post target=report><button>Go</button></form>",
    "late": button("setTimeout(() => window.open('/popup', 'pay', 'width=400,height=400'), 300)"),
}


@pytest.mark.parametrize("kind", OPENERS)
async def test_a_new_tab_is_named(web, kind):
    web.add("/popup", "<p>Receipt 31</p>")
    await web.open(OPENERS[kind])
    reply = await web.click("Go")
    [web.tab] = re.findall(r"new tab_id: (t\d+)", reply.text)
    assert reply.meta["opened"] == [web.tab] and "Receipt 31" in await web.read()


async def test_a_new_tab_that_does_not_load_is_not_shown_as_a_page(web):
    await web.open(f"<a href={closed_port_url()} target=_blank>Go</a>")
    reply = await web.click("Go")
    [web.tab] = re.findall(r"new tab_id: (t\d+)", reply.text)
    assert "chrome-error" not in reply.text and "could not be opened" in await web.read()


async def test_a_popup_that_closes_itself_is_reported_to_its_opener(web):
    web.add("/popup", button("opener.out.textContent = 'Signed in'; window.close()"))
    await web.open(button("setTimeout(() => window.open('/popup'), 200)"))
    opener, [web.tab] = web.tab, (await web.click("Go")).meta["opened"]
    assert "closed itself" in (await web.click("Go")).text
    assert "closed itself" in (await web.do("read_tab", True)).text
    popup, web.tab = web.tab, opener
    view = await web.read()
    assert f"{popup} has closed" in view and "Signed in" in view


async def test_a_popup_that_closes_on_a_timer_is_reported_later(web):
    web.add("/popup", "<p>Paying</p><script>setTimeout(() => { did('paid'); setTimeout(close, 200) }, 200)</script>")
    await web.open(button("window.open('/popup')"))
    assert "new tab_id" in (await web.click("Go")).text
    await web.read_until("has closed itself")
    assert web.did == ["paid"]


PANE = """<div id=pane style="height: 300px; overflow: auto; position: relative"><div id=all></div></div><script>
const row = i => `<div style="height: 30px">Row ${i} <button onclick="did(${i})">Open</button></div>`;
const ten = from => Array.from({length: 10}, (_, i) => from + i < 35 ? row(from + i) : '').join(''); %s</script>"""
WINDOWED = """all.style.cssText = 'height: 1050px; box-sizing: border-box';
    const draw = () => { const first = Math.floor(pane.scrollTop / 30);
      all.style.paddingTop = first * 30 + 'px'; all.innerHTML = ten(first) }; draw();"""
LISTS = {
    "windowed": PANE % f"{WINDOWED} pane.onscroll = draw",
    "below": "<p style='height: 900px'>Intro</p>" + PANE % f"{WINDOWED} pane.onscroll = () => setTimeout(draw, 80)",
    "growing": PANE
    % """pane.style.height = '250px'; all.innerHTML = ten(0); pane.onscroll = () => {
        if (pane.scrollTop + 260 > pane.scrollHeight)
          all.insertAdjacentHTML('beforeend', ten(all.children.length)) }""",
}


@pytest.mark.parametrize("kind", LISTS)
async def test_scrolling_an_inner_pane_reports_every_row_and_then_the_end(web, kind):
    replies = [(await web.open(LISTS[kind])).text]
    while "the end" not in replies[-1] and len(replies) < 12:
        replies.append((await web.do("scroll")).text)
    assert "the end" in replies[-1]
    assert {int(row) for row in re.findall(r"Row (\d+) \[", "".join(replies))} == set(range(35))
    await web.click(find_ref(await web.read(), "Open", near="Row 34"))
    await web.saw("34")


async def test_a_fade_that_a_script_draws_is_waited_for(web):
    await web.open("""<p id=note>Old notice</p><button onclick="let left = 10; const fade = setInterval(() => {
        note.style.opacity = 0.5 + left / 20;
        if (!left--) { clearInterval(fade); note.remove() } }, 16)">Hide</button>""")
    assert 'Gone: "Old notice"' in (await web.click("Hide")).text


async def test_a_text_area_is_scrolled_where_nothing_else_can_be(web):
    terms = "A clause.\n" * 60
    await web.open(f"""<textarea aria-label=Terms readonly onscroll="go.disabled = false">{terms}</textarea>
        <button id=go disabled>Accept</button>""")
    reply = await web.do("scroll", direction="bottom")
    assert "Accept" in reply.text and "disabled" not in reply.text


@pytest.mark.parametrize(
    ("form", "is_awaited"),
    [
        ("method=post action=/add", True),
        ("method=post action=/add onsubmit='this.submit(); return false'", True),
        ("method=post action=/add onsubmit='return false'", False),
        ("action='javascript:void 0'", False),
        ("method=dialog", False),
    ],
)
async def test_only_a_form_that_loads_a_page_is_awaited(web, form, is_awaited):
    web.add("/add", Page(status=204))
    await web.open(f"<form {form}><button>Add</button></form>")
    reply = await web.click("Add")
    assert "busy" not in reply.meta and ("writes" in reply.meta) == is_awaited


async def test_a_field_that_only_checks_itself_stops_no_form(web):
    await web.open(
        """<form><label>Filter <input oninput="list.setCustomValidity('x'); list.checkValidity();
        list.setCustomValidity('')"></label><select id=list><option>a</select></form>"""
    )
    assert "problem" not in (await web.type("Filter", "a")).meta
