"""Limits, calls that arrive together, and navigations that end badly."""

import asyncio

import pytest

from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch.engine import Engine
from kitfox_servers.browser.tabs import navigation
from kitfox_servers.browser.tabs import registry as tabs_module
from kitfox_servers.browser.tabs import tab as tab_module
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver, html, until
from support.site import Page, closed_port_url


async def test_a_dead_link_is_named_and_the_tab_returns(web):
    dead = f"{closed_port_url()}/gone"
    hop = web.add("/hop", Page(status=302, headers={"Location": dead}))
    await web.open(f"<p>Home</p><a href={dead}>Dead</a> <a href={hop}>Hop</a>")
    for attempt in (
        lambda: web.click("Dead", error=True),
        lambda: web.click("Hop", error=True),
        lambda: web.do("navigate", True, url=dead),
    ):
        assert f"Could not open {dead}: nothing answers" in (await attempt()).text
        assert "Home" in await web.read()


async def test_the_answer_to_a_form_is_not_loaded_again_after_a_dead_link(web):
    dead = f"{closed_port_url()}/gone"
    web.add("/order", f"<p>Ordered</p><a href={dead}>Track</a>")
    await web.open("<form method=post action=/order><button>Buy</button></form>")
    await web.click("Buy")
    assert "shows no page" in (await web.click("Track", error=True)).text
    view = await web.read()
    assert dead in view and "could not be opened" in view and "[e" not in view
    assert "Nothing was done" in (await web.do("press_key", True, key="Enter")).text
    assert len(web.site.requests("/order")) == 1
    assert "Buy" in (await web.do("navigate", url=web.site.url)).text


async def test_no_view_offers_the_buttons_of_a_browsers_error_page(web):
    view = (await web.open(f"<p>Host</p><iframe width=900 height=600 src={closed_port_url()}></iframe>")).text
    assert "Host" in view and "[e" not in view and "refused" not in view
    view = (await web.do("navigate", url=web.add("/empty", Page(status=503)))).text
    assert "HTTP 503" in view and "[e" not in view


async def test_a_navigation_that_never_commits_is_ended_and_started_once_more(web, monkeypatch):
    start, events = navigation.start, []

    async def stalls_once(tab, target):
        events.append("start")
        if len(events) > 1:
            return await start(tab, target)
        try:
            await asyncio.Event().wait()
        finally:
            events.append("end")

    monkeypatch.setattr(navigation, "start", stalls_once)
    monkeypatch.setattr(navigation, "STALL_SECONDS", 0.2)
    assert "Arrived" in (await web.open("Arrived")).text
    assert events == ["start", "end", "start"]


async def test_a_slow_server_is_asked_once_and_a_pending_page_gives_way(web, monkeypatch):
    await web.open("Home")
    slow = web.add("/slow", Page("Slow", delay=20))
    with monkeypatch.context() as patch:
        patch.setattr(navigation, "STALL_SECONDS", 2)
        patch.setattr(navigation, "NAVIGATION_SECONDS", 3)
        assert "did not answer" in (await web.do("navigate", True, url=slow)).text
    assert "Next" in (await web.do("navigate", url=web.add("/next", "Next"))).text
    assert len(web.site.requests("/slow")) == 1


@pytest.mark.parametrize(
    "page",
    [
        Page("<p>The rest never comes", headers={"Content-Length": "900000"}),
        Page("word " * 5000, type="text/plain"),
        Page(
            html("<script>document.write('word '.repeat(5000))</script>").ljust(9000),
            headers={"Content-Length": "9000"},
        ),
    ],
    ids=["declared", "undeclared", "scripted"],
)
async def test_a_page_past_the_size_limit_is_refused(web, monkeypatch, page):
    monkeypatch.setattr(tab_module, "MAX_PAGE_BYTES", 10_000)
    assert "the limit is 0.01 MB" in (await web.call("open_tab", True, url=web.add("/big", page))).text
    assert (await web.call("list_tabs")).meta == {"tabs": []}


async def test_a_page_past_the_element_limit_is_refused(settings, site, monkeypatch):
    source = script.source
    monkeypatch.setattr(script, "source", lambda preloaded: source(preloaded).replace("= 500000;", "= 100;"))
    async with open_tools(settings) as tools:
        web = Driver(tools, site, site)
        assert "100 elements" in (await web.call("open_tab", True, url=web.add("/big", "<p>x</p>" * 200))).text
        assert "Small" in (await web.open("Small")).text


async def test_a_page_cannot_open_tabs_past_the_limit(web, monkeypatch):
    monkeypatch.setattr(tabs_module, "MAX_TABS", 1)
    await web.open("<button onclick=\"window.open('/')\">More</button>")
    await web.click("More")
    await web.read_until("tried to open a tab")
    assert len((await web.call("list_tabs")).meta["tabs"]) == 1


async def test_a_page_that_spins_as_it_loads_costs_only_its_tab(web, monkeypatch):
    await web.open("Still here")
    with monkeypatch.context() as patch:
        patch.setattr(tab_module, "HUNG_SECONDS", 0.5)
        spin = web.add("/spin", "<script>for (;;);</script>")
        assert "stopped answering" in (await web.call("open_tab", True, url=spin)).text
    assert "Still here" in await web.read()


async def test_calls_that_arrive_together_launch_one_browser_and_take_turns(settings, site, monkeypatch):
    start, launches = Engine.start, []
    monkeypatch.setattr(Engine, "start", lambda engine: launches.append(engine) or start(engine))
    async with open_tools(settings) as tools:
        web = Driver(tools, site, site)
        urls = [web.add(f"/{number}", f"Page {number}") for number in range(3)]
        assert len({reply.meta["tab_id"] for reply in await asyncio.gather(*map(web.visit, urls))}) == 3
        replies = await asyncio.gather(*(web.do("navigate", url=url) for url in urls))
    assert len(launches) == 1
    assert [reply.text.splitlines()[-1] for reply in replies] == ["Page 0", "Page 1", "Page 2"]


async def test_an_idle_tab_is_swept_and_a_busy_one_is_not(settings, monkeypatch):
    monkeypatch.setattr(tabs_module, "IDLE_SECONDS", 0.1)
    tabs = tabs_module.Tabs(settings)
    busy, idle = await tabs.new(), await tabs.new()
    sweeper = asyncio.create_task(tabs.sweep())
    try:
        async with tabs.use(busy.id):
            await until(idle.page.is_closed)
            assert list(tabs.open) == [busy.id]
        with pytest.raises(tab_module.TabLost, match="idle"):
            tabs.get(idle.id)
    finally:
        sweeper.cancel()
        await tabs.stop()
