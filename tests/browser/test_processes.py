"""The server and its browser as processes, and what they are started with."""

import base64
from contextlib import asynccontextmanager

from browser.driver import Driver, html
from kitfox_core.settings import Settings
from kitfox_servers.browser.tools import open_tools
from support.site import Page, Site, closed_port_url


@asynccontextmanager
async def started(engine, site, **browser):
    async with open_tools(Settings(browser={"engine": engine, **browser})) as tools:
        yield Driver(tools, site, site)


async def test_a_proxy_gets_its_credentials_and_everything_but_loopback(engine, site):
    def gate(seen):
        if seen.headers.get("Proxy-Authorization") == f"Basic {base64.b64encode(b'ida:p@ss').decode()}":
            return html("Through the proxy")
        return Page(status=407, headers={"Proxy-Authenticate": 'Basic realm="gate"'})

    with Site() as proxy:
        proxy.add("http://shop.test/", gate)
        async with started(engine, site, proxy=proxy.url.replace("//", "//ida:p%40ss@")) as web:
            assert "Direct" in (await web.open("Direct")).text
            assert "Direct" in (await web.visit(site.url.replace("127.0.0.1", "localhost"))).text
            assert "Through the proxy" in (await web.visit("http://shop.test/")).text
        assert not [seen for seen in proxy.seen if str(site.server.server_port) in seen.path]


async def test_a_proxy_that_is_down_is_named_and_not_bypassed(engine, site):
    async with started(engine, site, proxy=closed_port_url()) as web:
        assert "Direct" in (await web.open("Direct")).text
        assert "browser.proxy" in (await web.call("open_tab", True, url="http://shop.test/")).text
