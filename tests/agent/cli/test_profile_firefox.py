"""`kitfox profile import --from firefox`, on what a real Firefox wrote and on older or odd profiles."""

import asyncio
import json
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.async_api import async_playwright

from kitfox.cli import main
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.browser.launch import firefox_cookies, firefox_profiles
from kitfox_servers.browser.launch.pool import Browsers
from kitfox_servers.browser.launch.profiles import profiles_folder

FIREFOX = shutil.which("firefox-esr")


class SignIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        if user := self.path.partition("/in/")[2]:
            self.send_header("Set-Cookie", f"session=secret-{user}; Path=/; HttpOnly")
            self.send_header("Set-Cookie", f"lasting=secret-{user}; Path=/; Max-Age=3600")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<p>{self.headers.get('Cookie', 'nobody')}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), SignIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "user")
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "user"


def install(root):
    (folder := root / "a1.main").mkdir(parents=True)
    (root / "profiles.ini").write_text(
        "\ufeff[Profile0]\r\nName=main 100%\r\nIsRelative=1\r\nPath=a1.main\r\n", "utf-8"
    )
    return folder


def fill(folder, *rows):
    with closing(sqlite3.connect(folder / "cookies.sqlite")) as database, database:
        columns = "name, host, originAttributes, expiry, value, path, isSecure, isHttpOnly, sameSite, lastAccessed"
        database.execute(f"CREATE TABLE moz_cookies ({columns})")
        database.executemany("INSERT INTO moz_cookies VALUES (?, ?, ?, ?, 'secret', '/', 0, 0, 1, 0)", rows)


def imported(*words):
    return main(["profile", "import", "--from", "firefox", *words])


def saved(name):
    return json.loads(next((profiles_folder() / name).glob("*/cookies.json")).read_text())


def test_a_profile_of_the_newer_profile_manager_is_found_under_its_own_name(user, capsys):
    root = user / ".mozilla/firefox"
    fill(install(root), ("old", "example.com", "", 2**40))
    (folder := root / "b2.Profile 2").mkdir()
    fill(folder, ("new", "example.com", "", 2**43))
    (root / "Profile Groups").mkdir()
    with closing(sqlite3.connect(root / "Profile Groups/1a2b.sqlite")) as database:
        database.execute("PRAGMA journal_mode = WAL")  # as Firefox has it while it runs
        with database:
            database.execute("CREATE TABLE Profiles (id, path, name)")
            rows = [(1, "a1.main", "Home"), (2, folder.name, "Büro"), (3, "gone", "Gone")]
            database.executemany("INSERT INTO Profiles VALUES (?, ?, ?)", rows)
        assert [it.name for it in firefox_profiles.installed()] == ["Home", "Büro"]
        assert imported("--firefox-profile", "Büro", "--site", "example.com") == 0
    assert [it["name"] for it in saved("firefox")] == ["new"]


async def seen_by_site(profile, url):
    browsers = Browsers(Settings(), lambda _: None)
    try:
        page = await (await browsers.get(profile)).new_page()
        await page.goto(url)
        return set((await page.inner_text("p")).split("; "))
    finally:
        await browsers.stop()


async def written(folder, containers):
    async with asyncio.timeout(60):
        while True:
            try:
                if [len(it) for it in firefox_cookies.read(folder, ["127.0.0.1"]).values()] == [2] * containers:
                    return
            except KitfoxError:
                pass  # not made yet
            await asyncio.sleep(0.3)


@pytest.mark.slow
@pytest.mark.skipif(not FIREFOX, reason="needs firefox-esr")
async def test_two_containers_of_a_running_firefox_stay_two_users(user, url, capsys):
    folder = install(user / ".mozilla/firefox")
    often = {"browser.sessionstore.interval": 200, "browser.sessionstore.interval.idle": 200}
    async with async_playwright() as playwright:
        firefox = await playwright.firefox.launch_persistent_context(
            folder, channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=often
        )
        for name in ("ann", "bob"):
            container = await firefox.browser.new_context()
            await (await container.new_page()).goto(f"{url}/in/{name}")
        await written(folder, 2)
        async with asyncio.timeout(30):
            while not set(firefox_cookies.read(folder, ["127.0.0.1"])) <= set(firefox_profiles.containers(folder)):
                await asyncio.sleep(0.3)
        assert await asyncio.to_thread(imported, "--site", url, "--refresh") == 0
        out = capsys.readouterr().out
        assert out.count("127.0.0.1: 2 cookies") == 2 and "secret" not in out
        ann, bob = (line.partition(":")[0] for line in out.splitlines() if ": from" in line)
        assert {it["value"] for it in saved(bob)} == {"secret-bob"}
        assert await seen_by_site(ann, url) == {"session=secret-ann", "lasting=secret-ann"}
        await firefox.close()

    shutil.rmtree(folder)
    assert "lasting=secret-ann" in await seen_by_site(ann, url)  # a source that is gone costs no login
    folder.mkdir()
    number = json.loads((profiles_folder() / ann / "source.json").read_text())["container"]
    fill(folder, ("new", "127.0.0.1", f"^userContextId={number}", time.time() + 3600))
    assert await seen_by_site(ann, url) == {"new=secret"}


def test_takes_only_the_named_sites_own_cookies_and_leaves_firefox_alone(user, capsys):
    folder, soon = install(user / ".mozilla/firefox"), int(time.time()) + 3600
    (folder / "containers.json").write_text('{"identities": [{"userContextId": 2, "public": true}]}')
    fill(
        folder,
        ("seconds", "shop.example.com", "", soon),
        ("milliseconds", "eu.shop.example.com", "", soon * 1000),
        ("shared", ".example.com", "", soon),
        ("own-partition", "shop.example.com", "^partitionKey=%28https%2Cexample.com%29", soon),
        ("work", "shop.example.com", "^userContextId=2", soon),
        ("parent-only", "example.com", "", soon),
        ("alike", "myshop.example.com", "", soon),
        ("alike", "shop.example.com.test", "", soon),
        ("third-party", "shop.example.com", "^partitionKey=%28https%2Cother.test%29", soon),
        ("expired", "shop.example.com", "", (soon - 7200) * 1000),
    )
    state = lambda: {it: (it.stat().st_mtime_ns, it.stat().st_size) for it in user.rglob("*")}  # noqa: E731
    before = state()
    assert imported("--site", "https://Shop.example.com/cart,absent.test") == 0
    assert {it["name"]: it["expires"] for it in saved("firefox")} == dict.fromkeys(
        ["seconds", "milliseconds", "shared", "own-partition"], soon
    )
    assert [it["name"] for it in saved("firefox-work")] == ["work"]
    assert state() == before
    assert "no cookies for absent.test" in capsys.readouterr().out
    for words, cause in {
        ("firefox", "--container", "work", "--site", "example.com"): "Give another name",
        ("--container", "play", "--site", "example.com"): "It has: none, Work",
        ("--site", "com"): "no cookies for com",
        ("example.com",): "after --site",
    }.items():
        assert imported(*words) != 0
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "place",
    [
        "snap/firefox/common/.mozilla/firefox",
        ".var/app/org.mozilla.firefox/.mozilla/firefox",
        ".config/mozilla/firefox",
        "Library/Application Support/Firefox",
        "AppData/Roaming/Mozilla/Firefox",
    ],
)
def test_lists_each_kind_of_install(user, place, capsys):
    fill(folder := install(user / place))
    assert imported() == 0
    assert f"main 100%  {folder}" in capsys.readouterr().out


def test_a_file_is_still_imported_with_a_flag_between_its_words(tmp_path):
    (file := tmp_path / "cookies.txt").write_text("example.com\tFALSE\t/\tFALSE\t0\ta\tb\n")
    assert main(["profile", "import", "work", "--yes", str(file)]) == 0
    assert [it["name"] for it in saved("work")] == ["a"]
