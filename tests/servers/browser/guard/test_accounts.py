"""On an account, every write that an action causes waits for a yes, whatever its route. Reading asks nothing."""

import asyncio

import pytest
from playwright.async_api import Route

from kitfox.tools import saved_approvals
from kitfox.tools.user import User
from support.person import Person
from support.site import Page

CLICK, LOOK = ("click", {"ref": "e1"}), ("read_tab", {})
POST = "fetch('/do', {method: 'POST'})"
SOCKET = "new WebSocket('ws://' + location.host + '/do')"
SAY_READY = "(document.title = 'Ready')"
SCRIPTS = {
    "/worker.js": f"onmessage = () => {POST}",
    "/socket.js": f"const s = {SOCKET}; s.onopen = () => postMessage(1); onmessage = () => s.send('star 7')",
    "/shared.js": f"onconnect = event => event.ports[0].onmessage = () => {POST}",
    "/service.js": "onactivate = () => clients.claim(); onfetch = event => event.respondWith(fetch(event.request))",
}


def button(code, setup="", label="★"):
    row = f'<table><tr><td>Invoice 7<td><button onclick="{code}">{label}</button></table>'
    return f"<title>Invoices</title>{row}<script>{setup}</script>"


def post(body, path="/do"):
    return f"fetch('{path}', {{method: 'POST', body: JSON.stringify({body})}})"


def writes(site):
    return [seen for seen in site.seen if seen.method != "GET" or "delete" in seen.path]


@pytest.fixture(autouse=True)
def scripts(site):
    for path, code in SCRIPTS.items():
        site.add(path, Page(code, type="text/javascript"))
    site.add("/sends-itself", "<form method=post action=/do></form><script>document.forms[0].submit()</script>")


def undoable(code):
    return button(f"this.after('Undo'); {code}")


SAVE_QUEUE = f"queue = []; setInterval(() => queue.length ? {post('queue.splice(0)')} : {SAY_READY}, 150)"
ROUTES = {
    "patch": button("fetch('/do', {method: 'PATCH', body: 'deleted=1'})"),
    "xhr": button("x = new XMLHttpRequest(); x.open('POST', '/do'); x.send('a=1')"),
    "worker": button("w.postMessage(1)", "w = new Worker('/worker.js')"),
    "socket": button("s.send('star 7')", f"s = {SOCKET}; s.onopen = () => {SAY_READY}"),
    "worker's socket": button("w.postMessage(1)", f"w = new Worker('/socket.js'); w.onmessage = () => {SAY_READY}"),
    "shared worker": button("w.port.postMessage(1)", "w = new SharedWorker('/shared.js')"),
    "service worker": button(
        POST, f"Promise.resolve(navigator.serviceWorker?.register('/service.js')).then(() => {SAY_READY})"
    ),
    "new tab": button("f.submit()") + "<form id=f method=post action=/do target=_blank></form>",
    "form in a new tab": button("window.open('/sends-itself')"),
    "timer": undoable(f"setTimeout(() => {POST}, 1500)"),
    "countdown": undoable(f"n = 0; setInterval(() => ++n == 3 && {POST}, 500)"),
    "autosave": button("queue.push('star 7')", SAVE_QUEUE),
    "like a search": button(post("{search_engine: 'ddg'}", "/settings")),
    "acting beacon": button("navigator.sendBeacon('/7/archive')"),
    "link": "<p>Invoice 7 <a href=/delete.php?id=7>✕</a>",
    "address by script": button("location = '/7/delete'"),
    "address by the model": "<p>Invoice 7",
    "typing": f'<input aria-label=Note onchange="{POST}">',
}
ON_EVERY_ENGINE = (
    "patch",
    "socket",
    "worker's socket",
    "shared worker",
    "service worker",
    "new tab",
    "timer",
    "autosave",
)


def steps_of(route, site):
    if route == "address by the model":
        return [("navigate", {"url": f"{site.url}/7/delete"})]
    if route == "typing":
        return [("type_into", {"ref": "e1", "text": "x", "submit": True})]
    return [("wait_for", {"text": "Ready"}), CLICK] if SAY_READY in ROUTES[route] else [CLICK]


@pytest.mark.parametrize("choice", ["no", "once"])
@pytest.mark.parametrize(
    "route", [pytest.param(it, marks=pytest.mark.every_engine) if it in ON_EVERY_ENGINE else it for it in ROUTES]
)
async def test_a_write_goes_out_only_after_one_yes(play, site, route, choice):
    user = Person(choice)
    ending = [lambda: writes(site) or (user.asked and choice == "no"), 0.2]
    await play(ROUTES[route], [*steps_of(route, site), *ending], user)
    assert (len(user.asked), len(writes(site))) == (1, choice == "once")


@pytest.mark.parametrize("route", ["patch", "socket", "timer", "link", "address by the model"])
async def test_read_only_refuses_it_even_with_yes(play, site, route):
    steps = [*steps_of(route, site), *([("wait_for", {"text": "Never"})] if route == "timer" else [])]
    outputs = await play(ROUTES[route], steps, User(agrees=True), read_only=True)
    assert not writes(site) and "read-only" in outputs[-1].text


@pytest.mark.every_engine
async def test_what_a_page_would_send_as_it_closes_stays_unsent(play, site):
    flush = "addEventListener('pagehide', () => fetch('/do', {method: 'DELETE', keepalive: true}))"
    await play(button(f"this.after('Undo'); {flush}"), [CLICK], User())
    await play("<p>Later", [0.3], User())
    assert not writes(site)


@pytest.mark.every_engine
async def test_a_late_write_is_not_covered_by_the_yes_to_another_action(play, site):
    page = undoable(f"setTimeout(() => {post(7)}, 4000)") + f'<button onclick="{post(8)}">Send</button>'
    user = Person("once", "no")
    await play(page, [CLICK, ("click", {"ref": "e2"}), lambda: len(user.asked) > 1 or writes(site)[1:]], user)
    assert [it.body for it in writes(site)] == [b"8"]


async def test_a_late_write_is_waited_for(play, site, hooked):
    outputs = await play(ROUTES["timer"], [CLICK, ("wait_for_writes", {})], Person("once"))
    assert len(writes(site)) == 1 and "Sent POST /do (200)" in outputs[-1].text


READS = {
    "paging": button(post("{page: 2, per_page: 20}"), label="Next"),
    "filter": button(post("{filter: {status: 'open'}}"), label="Open"),
    "search address": button(post("{status: 'open'}", "/api/search"), label="Open"),
    "GraphQL": button(post("{query: 'query { invoices { id } }'}"), label="More"),
    "beacon": button("navigator.sendBeacon('/do', 'clicked')", label="Details"),
    "analytics": button(post("{event: 'click'}", "/analytics"), label="Details"),
    "polling": button("this.after('Open')", f"setInterval(() => {post('{since: Date.now()}')}, 60)"),
    "first poll": button("this.after('Open')", f"setInterval(() => {post('{since: Date.now()}')}, 700)"),
    "heartbeat": button("this.after('Open')", f"s = {SOCKET}; setInterval(() => s.send('[' + Date.now() + ']'), 60)"),
    "same state again": button("save()", "(save = () => fetch('/do', {method: 'PUT', body: 'all'}))()"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(it, marks=pytest.mark.every_engine) if it in ("paging", "polling") else it for it in READS]
)
async def test_reading_asks_nothing(play, site, hooked, name):
    outputs = await play(READS[name], [0.2, CLICK, lambda: writes(site), 0.2, LOOK], user := Person())
    assert not user.asked and not any(it.error for it in outputs)


async def test_always_teaches_one_address(play, site):
    page = button(post("{team: 4}", "/api/rows"), label="Team") + f'<button onclick="{post(1, "/api/star")}">★</button>'
    await play(page, [CLICK, CLICK, ("click", {"ref": "e2"})], user := Person("always", "no"))
    assert [it.path for it in writes(site)] == ["/api/rows"] * 2 and len(user.asked) == 2
    assert saved_approvals.read() == {("POST /api/rows", site.url)}
    both = f"{post(4, '/api/rows')}.then(() => {post(1, '/api/star')})"
    await play(button(both), [CLICK], User())
    assert [it.path for it in writes(site)] == ["/api/rows"] * 3


async def test_an_always_of_an_earlier_release_still_covers_its_site(play, site):
    saved_approvals.add("submit", site.url)
    await play(button(POST), [CLICK], User())
    assert len(writes(site)) == 1


async def test_the_question_names_the_record_and_each_change_before_the_request(play, site):
    page = """<title>Tickets</title><h1>Ticket 12</h1><form method=post action=/do>
    <label>Email <input name=e value=ida@old.test></label><label>Name <input name=n value=Ida></label>
    <label>Status <select name=s><option>Open<option>Closed</select></label>
    <label><input type=checkbox name=u> Urgent</label><button>Store</button></form>"""
    steps = [("fill_form", {"fields": {"Email": "ida@new.test", "Status": "Closed"}}), ("click", {"ref": "e4"})]
    await play(page, [*steps, ("click", {"ref": "e5"})], user := Person("no"))
    assert str(user.asked[0]).split("\n  ") == [
        f'On {site.url}, in "Tickets > Ticket 12": click "Store"',
        'Email: "ida@old.test" → "ida@new.test"',
        'Status: "Open" → "Closed"',
        "Urgent: off → on",
        'As they are: Name = "Ida"',
        "Sends POST /do",
    ]
    await play(button(POST), [CLICK], user := Person("no"))
    assert user.asked[0].summary == 'click "★" in "Invoice 7" (POST /do)'


async def test_a_link_and_the_page_that_confirms_it_take_one_yes(play, site):
    site.add("/7/delete", "<form method=post>Are you sure? <button>Yes, I am sure</button></form>")
    await play("<a href=/7/delete>Delete</a>", [CLICK, ("click", {"ref": "e2"})], user := Person("once"))
    assert [it.method for it in writes(site)] == ["GET", "POST"] and len(user.asked) == 1


async def test_a_refused_change_is_not_sent_by_the_next_load(play, site):
    save = "(save = () => fetch('/do', {method: 'PUT', body: localStorage.state || 'plain'}))()"
    await play(button("localStorage.state = 'starred'; save()", save), [CLICK, ("navigate", {"url": "reload"})], User())
    assert {it.body for it in writes(site)} == {b"plain"}


@pytest.mark.parametrize(
    ("page", "questions"),
    [
        (button(POST), 0),
        (Page(button(POST), headers={"Set-Cookie": "consent=yes; Max-Age=999"}), 0),
        (Page(button(POST) + "<a href=/in>Sign in</a>", headers={"Set-Cookie": "sid=1; HttpOnly"}), 0),
        (Page(button(POST), headers={"Set-Cookie": "sid=1; HttpOnly"}), 1),
        (button(POST, "fetch('/me', {headers: {Authorization: 'Bearer 1'}})"), 1),
        (button("fetch('/do', {method: 'DELETE'})"), 1),
    ],
    ids=["no cookie", "a preference", "a visitor's session", "a session", "a token", "a DELETE"],
)
async def test_a_public_page_is_an_account_only_with_a_login(play_in_public, page, questions):
    sent = await play_in_public(page, [CLICK], user := Person("no"))
    assert (len(user.asked), len(sent)) == (questions, 1 - questions)


@pytest.mark.every_engine
async def test_a_change_is_not_taken_for_the_state_that_the_page_sent_as_it_loaded(play, site):
    save = "(save = state => fetch('/do', {method: 'PUT', body: state}))('star=0')"
    await play(button("save('star=1')", save), [CLICK], User())
    assert [it.body for it in writes(site)] == [b"star=0"]


@pytest.mark.every_engine
async def test_a_tab_closes_while_its_write_waits(play, site):
    await asyncio.wait_for(play(ROUTES["timer"], [CLICK, 1.7], User()), 20)
    assert not writes(site)


@pytest.mark.parametrize("ending", ["the tab closes", "the server stops"])
async def test_a_waiting_write_stays_unsent_though_the_browser_is_slow_to_hear_the_no(
    play, play_and_quit, site, monkeypatch, ending
):
    abort, refused = Route.abort, []

    async def late(route, reason):
        await asyncio.sleep(0.5)
        refused.append(route.request.frame.page.is_closed())
        await abort(route, reason)

    monkeypatch.setattr(Route, "abort", late)
    page = undoable("setTimeout(() => fetch('/do', {method: 'POST', keepalive: true}), 1500)")
    await (play(page, [CLICK, 2], User()) if ending == "the tab closes" else play_and_quit(page))
    assert refused == [False] and not writes(site)
