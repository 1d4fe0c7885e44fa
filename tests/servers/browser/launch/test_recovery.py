"""Nothing lingers after a request, a refused page or a dead driver."""

import asyncio
import gc
import sys
import weakref

import psutil
import pytest

from kitfox_core.settings import Settings
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.tools import build_tools
from support.driver import Driver, until
from support.site import Page


@pytest.fixture
async def own(engine, site):

    browser = Browsing(Settings(browser={"engine": engine}))
    yield Driver(build_tools(browser), site, site), browser.tabs.browsers
    await browser.tabs.stop()


async def test_a_page_that_is_too_large_is_really_closed(own, site):
    web, browsers = own
    await web.open("Fine")
    big = site.add("/big", Page("<p>" + "tide " * 10_400_000, headers={"Content-Length": "52000003"}))
    for _ in range(3):
        assert "too large" in (await web.call("open_tab", True, url=big)).text
    await until(lambda: len(browsers.running[0].context.pages) == 1)


@pytest.mark.parametrize("seconds", [0.01, 0.1, 0.4])
async def test_a_launch_that_is_cancelled_leaves_no_driver(own, seconds):
    earlier = set(psutil.Process().children())
    launch = asyncio.create_task(own[0].tools.call("start_browser", {}))
    await asyncio.sleep(seconds)
    launch.cancel()
    await asyncio.wait([launch])
    await own[1].stop()
    assert set(psutil.Process().children()) <= earlier


async def test_finished_requests_are_let_go(own):
    web, browsers = own
    web.add("/more", "More")
    await web.open(
        """<button onclick="fetch('/more').then(it => it.text()).then(it => this.after(it))">Load</button>"""
    )
    requests = []
    browsers.running[0].context.on("request", lambda request: requests.append(weakref.ref(request._impl_obj)))
    for _ in range(5):
        assert "More" in (await web.click("Load")).text
    await web.read()
    gc.collect()
    assert len(requests) >= 5 and sum(it() is not None for it in requests) < 2
    assert "Closed" in (await web.do("close_tab")).text and "Again" in (await web.open("Again")).text


@pytest.mark.every_engine
@pytest.mark.skipif(sys.platform == "win32", reason="uses the process tree")
async def test_a_dead_driver_takes_its_browser_along_and_the_next_tab_starts_another(own):
    web, earlier = own[0], set(psutil.Process().children())
    url = (await web.open("Dawn")).meta["url"]
    [driver] = set(psutil.Process().children()) - earlier
    [browser] = driver.children()
    driver.kill()
    assert url in (await web.do("read_tab", True)).text
    view = (await web.visit(url)).text
    assert "Dawn" in view and "started again" in view
    await until(lambda: not browser.is_running() or browser.status() == psutil.STATUS_ZOMBIE)
