"""The browser server in a Firefox and a Chromium that somebody is using."""

import asyncio
import json
import os
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from kitfox_core import sites
from kitfox_core.settings import Settings
from kitfox_servers.browser.tabs import registry
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver, html, pdf, until
from support.hands import Hands
from support.site import Page, Site, closed_port_url
from support.users_browser import UsersBrowser, xvfb

pytestmark = pytest.mark.slow

WATCHED = "<p>My diary</p><script>changes = []; document.onvisibilitychange = () => changes.push(1)</script>"


@pytest.fixture(scope="module", params=["firefox", "chrome"])
def running(request, tmp_path_factory):
    with xvfb() as display, UsersBrowser(request.param, tmp_path_factory.mktemp("user"), display) as browser:
        yield browser


@pytest.fixture
async def user(running):
    async with running.at_hand():
        before = await running.tabs()
        yield running
        await running.close(*(await running.tabs()).keys() - before)


@pytest.fixture
def working(user, site, tmp_path):
    @asynccontextmanager
    async def start(**changes):
        settings = Settings(**user.settings | {"files": {"download_dir": str(tmp_path / "got")}} | changes)
        with Site("localhost") as other:
            async with open_tools(settings) as tools:
                yield Driver(tools, site, other)

    return start


async def borrow(web):
    web.tab = (reply := await web.call("current_tab")).meta["tab_id"]
    return reply


async def eventually(look, wanted):
    async with asyncio.timeout(20):
        while (found := await look()) != wanted:
            print(found)
            await asyncio.sleep(0.1)


async def test_it_works_behind_the_users_tab_and_leaves_only_that(user, working, site):
    mine = await user.open(site.add("/diary", WATCHED))
    before = await user.tabs()
    async with working() as web:
        web.add("/frame", "<label>Card <input onchange='did(value)'></label><button onclick=did('paid')>Pay</button>")
        await web.open("""<label>Town <input onfocus="did('focus')" onblur="did(value)"></label>
            <button onclick="setTimeout(() => requestAnimationFrame(() => this.after('Found')), 50)">Search</button>
            <iframe src="{{OTHER}}/frame"></iframe>""")
        await web.type("Town", "Oslo")
        assert "Found" in (await web.click("Search")).text
        await web.type("Card", "4242")
        await web.click("Pay")
        await until(lambda: len(web.did) > 3)
        assert sorted(web.did) == ["4242", "Oslo", "focus", "paid"]
        assert len((await web.call("list_tabs")).meta["tabs"]) == 1 and web.never_told("diary")
        if user.kind == "firefox":
            await until(lambda: user.groups() == {f"{site.url}/": "kitfox"})
    await eventually(user.tabs, before)
    assert await user.run(mine, "`${changes} ${document.hidden}`") == " false"


async def test_a_popup_is_followed_and_the_users_tab_comes_back(user, working, site):
    mine = await user.open(site.add("/diary", WATCHED))
    before = await user.tabs()
    async with working() as web:
        web.add("/next", "<button onclick=did('there')>Go on</button>")
        await web.open("<a href=/next target=_blank>More</a>")
        await web.click("More")
        web.tab = (await web.call("list_tabs")).meta["tabs"][1]["tab_id"]
        await web.click("Go on")
        await web.saw("there")
        await eventually(lambda: user.run(mine, "document.hidden"), False)
    await eventually(user.tabs, before)


async def test_a_lent_tab_is_filled_in_as_it_stands_and_given_back(user, working, site):
    url = site.add("/form", "<label>Name <input id=a></label><label>Town <input id=b></label><a href=/x>X</a>")
    twin = await user.open(url)
    mine = await user.open(url, window=True)
    await user.run(mine, "a.value = 'Ida'")
    async with working() as web:
        assert "Ida" in (first := await borrow(web)).text
        assert (await borrow(web)).meta["tab_id"] == first.meta["tab_id"]
        await web.type("Town", "Oslo")
        assert (await web.do("close_tab")).text == f"Left {web.tab} open for the user."
        await borrow(web)
        assert web.tab != first.meta["tab_id"] and "Oslo" in await web.read()
    assert [await user.run(tab, "a.value + b.value") for tab in (twin, mine)] == ["", "IdaOslo"]
    assert len(site.requests("/form")) == 2


async def test_what_the_user_opens_from_a_lent_tab_is_theirs(user, working, site):
    mine = await user.open(site.add("/", "<p>Inbox"))
    async with working() as web:
        await borrow(web)
        await user.run(mine, f"void open('{site.add('/private', 'Letter')}')")
        await until(lambda: site.requests("/private"))
        assert len((await web.call("list_tabs")).meta["tabs"]) == 1
    assert f"{site.url}/private" in (await user.tabs()).values()


async def test_a_tab_that_cannot_be_lent_is_named(user, working, site):
    async with working(sites={"deny": ["localhost"]}) as web:
        assert "no web page" in (await web.call("current_tab", error=True)).text
        await user.open(web.other.add("/", "Bank"))
        assert "sites.deny" in (await web.call("current_tab", error=True)).text and web.never_told("Bank")


async def test_read_only_holds_on_a_lent_page_and_its_earlier_socket(user, working, site):
    page = """<button onclick="socket.send('wipe')">Tidy</button><form method=post action=/do><button>Go</button></form>
        <script>socket = new WebSocket(location.href.replace('http', 'ws') + 'live')</script>"""
    mine = await user.open(site.add("/", page))
    await eventually(lambda: user.run(mine, "socket.readyState"), 1)
    async with working(approvals={"read_only": True}) as web:
        await borrow(web)
        for label in ("Tidy", "Go"):
            assert "read-only" in (await web.click(label, error=True)).text
    await user.run(mine, "socket.send('by hand')")
    await until(lambda: site.requests("/live"))
    assert [it.body for it in site.requests("/live")] == [b"by hand"] and not site.requests("/do")


async def test_site_rules_hold_for_its_requests_and_not_for_the_users(user, working, site):
    async with working(sites={"deny": ["localhost"]}) as web:
        site.add("/away", Page(status=302, headers={"Location": f"{web.other.url}/redirected"}))
        await web.open("""<img src={{OTHER}}/img><img src=/away><iframe src={{OTHER}}/frame></iframe>
            <a href={{OTHER}}/popup target=_blank>Popup</a>
            <form method=post action={{OTHER}}/post target=_blank><button>Post</button></form>
            <script>fetch('{{OTHER}}/fetch').catch(() => did('stopped'))
            for (const base of ['{{OTHER}}', location.origin]) {
              new WebSocket(base.replace('http', 'ws') + '/live').onopen = e => e.target.send('hi')
            }</script>""")
        await web.saw("stopped")
        await until(lambda: site.requests("/live"))
        for label in ("Popup", "Post"):
            await web.click(label, error=None)
        assert "sites.deny" in (await web.do("navigate", error=True, url=f"{site.url}/away")).text
        assert web.other.seen == []
        await user.open(web.other.add("/bank", "Bank"))
        assert web.other.requests("/bank")


async def test_a_public_page_cannot_reach_a_private_address(working, site, monkeypatch):
    reach = sites.reach_of_name
    monkeypatch.setattr(sites, "reach_of_name", lambda host: "public" if host == "127.0.0.1" else reach(host))
    async with working() as web:
        await web.open("<script>fetch('{{OTHER}}/admin', {mode: 'no-cors'}).catch(() => did('stopped'))</script>")
        await web.saw("stopped")
        assert web.other.seen == []


async def test_cors_stays_on_while_writes_are_held(working, site):
    async with working(approvals={"read_only": True}) as web:
        await web.open("""<button onclick="fetch('{{OTHER}}/data', {headers: {'X-Own': '1'}})
            .catch(() => did('refused'))">Look</button>""")
        await web.click("Look")
        await web.saw("refused")
        assert not web.other.requests("/data")


async def test_a_page_without_eval_is_read_and_a_dead_link_is_named(working):
    async with working() as web:
        await web.open(f"<a href={closed_port_url()}>Gone</a><script>delete window.eval</script>")
        assert "nothing answers there" in (await web.click("Gone", error=True)).text


async def test_files_come_and_go(user, working, site, tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    async with working(files={"download_dir": str(tmp_path / "got"), "upload_dir": str(tmp_path)}) as web:
        site.add("/a.csv", Page("1,2", type="text/csv", headers={"Content-Disposition": "attachment"}))
        await web.open("""<a href=/a.csv>Sheet</a><button onclick=f.click()>Attach</button>
            <input type=file id=f hidden onchange="files[0].text().then(did)">""")
        assert Path((await web.click("Sheet")).meta["files"][0]).read_text() == "1,2"
        assert list(user.downloads.iterdir()) == []
        await web.do("upload_file", ref=await web.ref("Attach"), path="note.txt")
        await web.saw("hello")
        assert "Lease" in (await web.visit(site.add("/a.pdf", Page(pdf("Lease"), type="application/pdf")))).text
        assert "fennec" in (await web.visit(site.add("/a", Page('{"name": "fennec"}', type="application/json")))).text


async def test_a_pdf_in_front_is_read(user, working, site):
    await user.open(site.add("/lease.pdf", Page(pdf("Rent is 900"), type="application/pdf")))
    async with working() as web:
        assert "Rent is 900" in (await borrow(web)).text


async def test_a_scout_has_the_login_and_opens_no_tab(user, working, site):
    site.add("/in", Page("In", headers={"Set-Cookie": "user=ida; HttpOnly"}))
    await user.open(f"{site.url}/in")
    async with working() as web:
        await web.visit(url := site.add("/me", lambda seen: f"Hello {list(seen.headers.values())}"))
        before = await user.tabs()
        scout = (await web.do("open_scout")).meta["scout"]
        assert "user=ida" in (await web.call("navigate", tab_id=scout, url=url)).text
        assert await user.tabs() == before


async def test_idle_tabs_are_swept_up_and_a_lent_one_stays(user, working, site, monkeypatch):
    monkeypatch.setattr(registry, "IDLE_SECONDS", 2)
    await user.open(site.add("/mine", "Mine"))
    before = await user.tabs()
    async with working() as web:
        await borrow(web)
        await web.open("Hello")
        await eventually(lambda: tab_count(web), 0)
        await eventually(user.tabs, before)


async def tab_count(web):
    return len((await web.call("list_tabs")).meta["tabs"])


KILLED = """
import asyncio, json, sys
from kitfox_core.settings import Settings
from kitfox_servers.browser.browsing import Browsing

async def main():
    browser = Browsing(Settings(**json.loads(sys.argv[1])))
    await browser.open_tab(sys.argv[2])
    tab, held = await browser.tabs.borrow(), asyncio.Event()
    await tab.page.context.route("**/do", lambda _: held.set())
    await tab.page.evaluate("void fetch('/do', {method: 'POST'}).catch(() => (document.title = 'failed'))")
    await held.wait()
    print(flush=True)
    await asyncio.sleep(99)

asyncio.run(main())
"""


async def test_a_killed_kitfox_leaves_no_tab_and_sends_nothing_that_waited(user, working, site):
    mine = await user.open(url := site.add("/", "Hello"))
    before = await user.tabs()
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", KILLED, json.dumps(user.settings), url, stdout=asyncio.subprocess.PIPE
    )
    assert await asyncio.wait_for(process.stdout.readline(), 90)
    process.send_signal(signal.SIGKILL)
    await eventually(user.tabs, before)
    await eventually(lambda: user.run(mine, "document.title"), "failed")
    assert await user.run(mine, "fetch('/').then(it => it.status)") == 200 and not site.requests("/do")


async def test_two_containers_are_two_users_while_a_third_tab_stays_in_front(user, working, site):
    if user.kind != "firefox":
        pytest.skip("only Firefox has containers")
    site.add("/in", lambda seen: Page("In", headers={"Set-Cookie": f"user={seen.query['as']}"}))
    url = site.add("/me", lambda seen: html(f"Hello {seen.headers.get('Cookie')}"))
    for container, name in enumerate(["cy", "ann", "bob"]):
        await user.open(f"{site.url}/in?as={name}", container)
    front = await user.open(site.add("/diary", WATCHED))
    names = {"home": user.section("personal"), "work": user.section("Work"), "typo": user.section("Wrok")}
    async with working(browsers=names | {"mine": user.section()}) as web:
        replies = await asyncio.gather(*(web.call("open_tab", url=url, browser=name) for name in ("home", "work", "")))
        assert [reply.text.rpartition("user=")[2] for reply in replies] == ["ann", "bob", "cy"]
        refusal = (await web.call("open_tab", error=True, url=url, browser="typo")).text
        assert 'no container called "Wrok"' in refusal and "Personal, Work" in refusal
    assert await user.run(front, "`${changes} ${document.hidden}`") == " false"

    await user.open(url, 2)
    async with working() as web:
        await borrow(web)
        assert "bob" in (await web.visit(url)).text
    async with working(browsers={"mine": user.section("Personal")}) as web:
        assert 'is in the container "Work"' in (await web.call("current_tab", error=True)).text


@pytest.mark.parametrize("kind", ["firefox", "chrome"])
async def test_a_restart_loses_the_tabs_and_closing_the_last_one_quits_nothing(kind, site, tmp_path):
    with xvfb() as display:
        user, url = UsersBrowser(kind, tmp_path / "user", display), site.add("/", "Hello")
        async with open_tools(Settings(**user.settings)) as tools:
            web = Driver(tools, site, site)
            advice = (await web.call("open_tab", error=True, url=url)).text
            assert ("--remote-debugging-port 9222" if kind == "firefox" else "chrome://inspect") in advice
            with user:
                old = (await web.visit(url)).meta["tab_id"]
            assert "gone" in (await web.do("read_tab", error=True)).text
            with user:
                await web.visit(url)
                assert "gone" in (await web.call("read_tab", error=True, tab_id=old)).text
                await user.close(*(tab for tab, address in (await user.tabs()).items() if address != url))
                await web.do("close_tab")
                assert "Hello" in (await web.visit(url)).text and user.process.poll() is None


async def test_chrome_is_found_in_its_usual_folder_and_asks_first(screen, site, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    with UsersBrowser("chrome", tmp_path / "chromium", os.environ["DISPLAY"], asks=True):
        async with open_tools(Settings(browser={"default": "chrome"})) as tools:
            hands = Hands()
            for keys, expected in (("\n", "choose Allow"), ("\t\n", "Hello")):
                opening = asyncio.create_task(tools.call("open_tab", {"url": site.add("/", "Hello")}))
                await hands.answer_box(keys)
                assert expected in (await opening).text
            hands.close()
