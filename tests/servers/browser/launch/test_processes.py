"""The server and its browser as processes, and what they are started with."""

import asyncio
import base64
import json
import os
import re
import signal
import stat
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import psutil
import pytest
from pydantic import ValidationError

from kitfox_core.settings import Settings, child_environment
from kitfox_core.settings.local import _is_risky
from kitfox_servers.browser.launch import discover, pool
from kitfox_servers.browser.launch.discover import Found
from kitfox_servers.browser.launch.profiles import Profile
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver, find_ref, html, until
from support.site import Page, Site, closed_port_url

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses signals, modes and the process tree")

SERVER = ["-m", "kitfox_servers.browser"]
# It passes its own stdin on, so the server's stays open when this client dies.
CLIENT = ["-c", f"import subprocess, sys; subprocess.run([sys.executable, '-P', *{SERVER}])"]
SPIN = """<script>function spin() {
    const request = new XMLHttpRequest(); request.open('GET', '/spinning', false); request.send(); for (;;);
}</script>"""
NOISY = """
import os, runpy
from kitfox_servers.browser.launch.engine import Engine

def noisy(method):
    async def run(self):
        print("stray print", flush=True)
        os.system("echo stray child")
        return await method(self)
    return run

Engine.start, Engine.stop = noisy(Engine.start), noisy(Engine.stop)
print("stray import")
runpy.run_module("kitfox_servers.browser")
"""


def alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Wire:
    """A server spoken to line by line, so that every line of its stdout is parsed."""

    def __init__(self, process):
        self.process, self.count, self.known = process, 0, set()

    def send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    async def ask(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        reply = json.loads(await asyncio.wait_for(asyncio.to_thread(self.process.stdout.readline), 90))
        self.family()
        return reply["result"]

    async def call(self, tool, error=False, **arguments):
        result = await self.ask("tools/call", name=tool, arguments=arguments)
        assert result.get("isError", False) == error, result
        return result["content"][0]["text"]

    def family(self):
        with suppress(psutil.Error):
            root = psutil.Process(self.process.pid)
            self.known |= {root, *root.children(recursive=True)}
        return self.known

    async def gone(self):
        await until(lambda: not any(map(alive, self.known)), 30)


@asynccontextmanager
async def served(engine, arguments=SERVER, stderr=None, **browser):
    environment = os.environ | child_environment(Settings(browser={"engine": engine, **browser}))
    environment.pop("PYTHONUNBUFFERED", None)
    command, pipe = [sys.executable, "-P", *arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, env=environment) as process:
        wire = Wire(process)
        try:
            client = {"name": "test", "version": "1"}
            await wire.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
            wire.send(method="notifications/initialized")
            yield wire
        finally:
            process.stdin.close()
            with suppress(TimeoutError):
                await wire.gone()
            for member in filter(alive, wire.known):
                member.kill()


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


@pytest.mark.parametrize(
    "browser",
    [{"profile": name} for name in ("..", "../up", "a/b", "a\\b", "/root", "a\n")]
    + [{"proxy": url} for url in ("ftp://proxy.test", "http://", "http://a:b/c@proxy.test", "socks5://a:b@proxy.test")],
)
def test_bad_profile_names_and_proxies_are_refused(browser):
    with pytest.raises(ValidationError):
        Settings(browser=browser)


def test_a_working_folder_needs_consent_for_a_proxy_or_a_profile():
    assert _is_risky(("browser", "proxy"), "http://127.0.0.1:1") and _is_risky(("browser", "profile"), "searxng")
    assert not _is_risky(("browser", "proxy"), "")


@posix
@pytest.mark.parametrize("way", ["stdin closed", "client terminated", "client killed", "terminated", "killed"])
async def test_the_browser_goes_with_the_client_or_the_server(engine, site, way):
    async with served(engine, CLIENT if "client" in way else SERVER) as wire:
        view = await wire.call("open_tab", url=site.add("/", html("<button onclick='spin()'>Spin</button>" + SPIN)))
        click = {"name": "click", "arguments": {"tab_id": "t1", "ref": find_ref(view, "Spin")}}
        wire.send(id="unanswered", method="tools/call", params=click)
        await until(lambda: site.requests("/spinning"))
        assert len(wire.family()) > 3
        if way == "stdin closed":
            wire.process.stdin.close()
        else:
            wire.process.send_signal(signal.SIGKILL if "killed" in way else signal.SIGTERM)
        await wire.gone()


@posix
async def test_stray_prints_go_to_stderr(engine, site, tmp_path):
    with (tmp_path / "stderr").open("w") as stderr:
        async with served(engine, ["-c", NOISY], stderr) as wire:
            assert "Hello" in await wire.call("open_tab", url=site.add("/", html("Hello")))
            wire.process.stdin.close()
            await wire.gone()
            assert wire.process.stdout.read() == b""
    printed = (tmp_path / "stderr").read_text()
    assert (printed.count("stray import"), printed.count("stray print"), printed.count("stray child")) == (1, 2, 2)


def shop(site):
    """The URLs of a page that signs in, and of one that tells what the browser remembers."""
    page = html("<script>localStorage.theme = 'dark'</script>Signed in")
    show = "<script>document.write('theme ' + localStorage.theme)</script>"
    return (
        site.add("/in", Page(page, headers={"Set-Cookie": "session=ida; HttpOnly"})),
        site.add("/me", lambda seen: html(f"<p>{seen.headers.get('Cookie', 'A stranger')}</p>{show}")),
    )


@posix
async def test_a_browser_that_dies_is_reported_repeats_no_click_and_keeps_its_login(engine, site):
    sign_in, me = shop(site)
    url = site.add("/", html("<button onclick=\"did('paid')\">Pay</button>"))
    async with served(engine, profile="work") as wire:
        await wire.call("fetch_snippet", url=sign_in)
        ref = find_ref(await wire.call("open_tab", url=url), "Pay")
        await wire.call("click", tab_id="t2", ref=ref)
        [browser] = [child for driver in psutil.Process(wire.process.pid).children() for child in driver.children()]
        browser.kill()
        await until(lambda: not alive(browser))
        assert url in await wire.call("click", True, tab_id="t2", ref=ref)
        view = await wire.call("open_tab", url=me)
        assert "started again" in view and "session=ida" in view and "temporary" not in view
        assert len(site.requests("/did")) == 1


@posix
async def test_a_profile_serves_one_server_and_outlasts_it_and_its_dead_locks(engine, site, home):
    sign_in, me = shop(site)
    async with served(engine, profile="work") as first:
        assert "temporary" not in await first.call("open_tab", url=sign_in)
        assert len((await first.call("list_tabs")).splitlines()) == 1
        await first.call("close_all_tabs")
        async with served(engine, profile="work") as second:
            view = await second.call("open_tab", url=me)
            assert "temporary profile" in view and "A stranger" in view
            assert "temporary" not in await second.call("open_tab", url=me)
        assert "session=ida" in await first.call("open_tab", url=me)
    [folder] = (home / "profiles" / "work").iterdir()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, folder / "cookies.json")] == [0o700, 0o600]
    for name, owner in {"SingletonLock": "another-host-1", "lock": "127.0.0.1:1"}.items():
        (folder / "browser" / name).unlink(missing_ok=True)
        (folder / "browser" / name).symlink_to(owner)
    async with served(engine, profile="work") as third:
        view = await third.call("open_tab", url=me)
        assert "session=ida" in view and "theme dark" in view and "temporary" not in view


async def test_without_a_profile_nothing_is_kept(engine, site, home):
    sign_in, me = shop(site)
    async with started(engine, site) as web:
        await web.visit(sign_in)
    async with started(engine, site) as web:
        view = (await web.visit(me)).text
    assert "A stranger" in view and "theme undefined" in view and not (home / "profiles").exists()


async def test_a_profile_in_a_later_format_is_left_alone(engine, site):
    folder = Profile("work", discover.find_browser(Settings(browser={"engine": engine}).browser).engine).folder
    folder.mkdir(parents=True)
    (folder / "format").write_text("2")
    async with started(engine, site, profile="work") as web:
        assert "Upgrade kitfox" in (await web.call("open_tab", True, url=site.url)).text
    assert (folder / "format").read_text() == "2"


async def test_a_camoufox_profile_is_launched_with_one_fingerprint(monkeypatch):
    from camoufox import async_api, fingerprints

    launches = []

    async def launch(playwright, **options):
        launches.append(options)
        raise RuntimeError("no browser")

    monkeypatch.setattr(pool, "find_browser", lambda *_: Found("camoufox", "camoufox"))
    monkeypatch.setattr(fingerprints, "generate_fingerprint", lambda: {"drawn": len(launches)})
    monkeypatch.setattr(async_api, "AsyncNewBrowser", launch)
    for name in ("work", "work", "home"):
        async with open_tools(Settings(browser={"profile": name})) as tools:
            assert "no browser" in (await tools.call("open_tab", {"url": closed_port_url()})).text
    assert [options["fingerprint"]["drawn"] for options in launches] == [0, 0, 2]
    # Without a path Camoufox may fetch a browser, and with `geoip` a database.
    assert all(each["persistent_context"] and each["executable_path"] and "geoip" not in each for each in launches)


@posix
async def test_our_switches_keep_off_all_that_playwright_turns_off(web, engine):
    if engine != "chromium":
        pytest.skip("these are Chromium's")
    await web.open("<p>Up</p>")
    mine = psutil.Process().children(recursive=True)
    lines = [" ".join(child.info["cmdline"] or []) for child in psutil.process_iter(["cmdline"]) if child in mine]
    main = next(line for line in lines if "--remote-debugging-pipe" in line and "--type=" not in line)
    theirs, ours = (set(it.split(",")) for it in re.findall(r"--disable-features=(\S+)", main))
    assert theirs < ours  # Chromium heeds only the last
