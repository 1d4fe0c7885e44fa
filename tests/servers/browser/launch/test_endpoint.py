"""Browsers that are already running."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager

import httpx2
import psutil

from kitfox_core.settings import Settings
from kitfox_servers.browser.launch import remote
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver, until
from support.site import Page, closed_port_url


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            for each in [*psutil.Process(process.pid).children(recursive=True), process]:
                if psutil.pid_exists(each.pid):
                    each.kill()


@asynccontextmanager
async def attached(site, **browser):
    async with open_tools(Settings(browser=browser)) as tools:
        yield Driver(tools, site, site)


async def test_the_owners_chrome_lends_its_login_and_keeps_its_tabs(chromium, site, tmp_path):
    endpoint, own = closed_port_url(), site.add("/own", Page("<img src=/shown>", headers={"Set-Cookie": "who=ida"}))
    flags = "--headless --no-sandbox --no-first-run --disable-background-networking --disable-component-update"
    flags += f" --remote-debugging-port={endpoint.rpartition(':')[2]} --proxy-server={closed_port_url()}"
    page = lambda seen: f"{seen.headers.get('Cookie')} <button onclick=\"alert('Hi')\">Greet</button>"  # noqa: E731
    with running(chromium, *flags.split(), f"--user-data-dir={tmp_path / 'chrome'}", own):
        await until(lambda: site.requests("/shown"), 60)
        async with attached(site, endpoint=endpoint) as web:
            assert "who=ida" in (await web.open(page)).text and "Hi" in (await web.click("Greet")).text
            assert "/own" not in (await web.call("list_tabs")).text
            await web.call("close_all_tabs")
            await web.open("Left open")
        targets = httpx2.get(f"{endpoint}/json", trust_env=False).json()
        assert [target["url"] for target in targets if target["type"] == "page"] == [own]
        assert len(site.requests("/own")) == 1


async def test_a_playwright_server_is_reached_again_after_a_restart(chromium, site, home, monkeypatch):
    monkeypatch.setattr(remote, "PING_SECONDS", 0.2)
    monkeypatch.setattr(remote, "BACK_OFF", (0.5, 1, 2, 4, 8, 16))
    port = closed_port_url().rpartition(":")[2]
    server = [sys.executable, "-m", "playwright", "run-server", "--host", "127.0.0.1", "--port", port, "--unsafe"]
    site.add("/f", Page(b"\0data", type="application/zip"))
    async with attached(site, endpoint=f"ws://127.0.0.1:{port}/", executable=chromium) as web:
        with running(*server):
            await web.open("<a href=/f>File</a>")
            await asyncio.sleep(0.5)
            assert "(5 bytes)" in (await web.click("File")).text
        assert "is gone" in (await web.do("read_tab", True)).text
        with running(*server):
            assert "Again" in (await web.open("Again")).text
        monkeypatch.setattr(remote, "BACK_OFF", ())
        assert "browser.endpoint" in (await web.call("open_tab", True, url=site.url)).text
