"""Named browsers: behind proxies and on Playwright servers, all on loopback."""

import asyncio
import json
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import psutil
import pytest

from kitfox.replay.recording import record
from kitfox.tools.toolbox import open_toolbox
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings, load
from kitfox_servers.browser.launch import remote
from kitfox_servers.browser.tools import open_tools
from support.guided import claim, labels, offered, pick, question
from support.model import call
from support.site import Site, closed_port_url

SHOP = "http://shop.test/kettle"  # only the proxies know it
PAGE = "<title>Kettle</title><p>The price of the kettle is {}.</p>"


@pytest.fixture(scope="module")
async def abroad(tmp_path_factory):
    with Site() as home, Site() as de, Site() as us, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KITFOX_HOME", str(tmp_path_factory.mktemp("home")))
        home.add(SHOP, PAGE.format("31 GBP"))
        de.add(
            SHOP,
            PAGE.format("19 EUR") + "<script>document.write(Intl.DateTimeFormat().resolvedOptions().timeZone)</script>",
        )
        us.add(SHOP, PAGE.format("25 USD"))
        berlin = {"proxy": de.url, "locale": "de-DE", "timezone": "Europe/Berlin", "location": "Berlin"}
        settings = Settings(browser={"proxy": home.url}, browsers={"de": berlin, "us": {"proxy": us.url}})
        opening = open_toolbox(settings)
        yield await opening.__aenter__(), de
        await opening.__aexit__(None, None, None)


@pytest.fixture
def toolbox(abroad):
    return abroad[0]


async def test_a_tab_goes_through_its_browser_and_says_where_it_is(abroad, toolbox):
    proxy = abroad[1]
    assert toolbox.tools["open_tab"].parameters["properties"]["browser"]["enum"] == ["de", "us"]
    opened = await toolbox.call("open_tab", {"url": SHOP, "browser": "DE"})
    assert all(words in opened.text for words in ("19 EUR", "Europe/Berlin", "Seen from de (Berlin)."))
    assert (opened.meta["browser"], opened.meta["location"]) == ("de", "Berlin")
    assert proxy.requests(SHOP)[0].headers["Accept-Language"].startswith("de-DE")
    assert "from de (Berlin): Kettle" in (await toolbox.call("list_tabs", {})).text
    assert "The browsers are de, us" in (await toolbox.call("open_tab", {"url": SHOP, "browser": "fr"})).text


async def test_one_task_compares_two_places_and_cites_both(agent, model, mode, turn):
    agent = await agent(mode)
    second = call("open_tab", url=SHOP, browser="us") if mode == "native" else pick("from us")
    swapped = [claim("The price is 25 USD from de and 19 EUR from us.")] * (mode == "native")
    right = "The price is 19 EUR from de and 25 USD from us."
    model.goal, model.replies = question("kettle", "price"), [pick("from de"), second, *swapped, claim(right)]
    events = await turn(agent, "Compare this price as seen from de and us", SHOP)
    assert labels(events)[1:] == [f"open {SHOP} from de", f"open {SHOP} from us"]
    assert events[-1].text == f"{right} [1][2]"
    assert [it["title"] for it in events[-1].sources] == ["Kettle, seen from de (Berlin)", "Kettle, seen from us"]
    assert not [name for name in offered(model.chats[2]) if name.startswith("Open this page")]
    assert [step.browser for step in record(agent.conversation.records).steps] == ["", "de", "us"]


def kill(process):
    for each in [*psutil.Process(process.pid).children(recursive=True), process] if process.poll() is None else []:
        with suppress(psutil.NoSuchProcess):
            each.kill()


@pytest.fixture
def farm(chromium):
    """The settings of a name with two real servers, and their processes."""
    command = [sys.executable, "-m", "playwright", "run-server", "--host", "127.0.0.1", "--unsafe", "--port"]
    with ExitStack() as stack:
        servers, endpoints = [], []
        for _ in range(2):
            port = closed_port_url().rpartition(":")[2]
            servers.append(stack.enter_context(subprocess.Popen([*command, port], stdout=subprocess.PIPE)))
            stack.callback(kill, servers[-1])
            assert servers[-1].stdout.readline()
            endpoints.append(f"ws://127.0.0.1:{port}/")
        yield {"endpoint": endpoints, "executable": chromium}, servers


async def test_tabs_spread_and_a_dead_server_loses_only_its_own(farm, site, monkeypatch):
    monkeypatch.setattr(remote, "BACK_OFF", ())
    (named, servers), wanted = farm, {"url": site.add("/", "<p>Hello</p>"), "browser": "farm"}
    async with open_tools(Settings(browsers={"farm": named})) as tools:
        opened = await asyncio.gather(*(tools.call("open_tab", wanted) for _ in range(4)))
        kill(servers[0])
        read = [await tools.call("read_tab", {"tab_id": it.meta["tab_id"]}) for it in opened]
        assert [it.error for it in read] == [True, False, True, False]
        assert "Hello" in (await tools.call("open_tab", wanted)).text
        kill(servers[1])
        assert "browsers.farm.endpoint" in (await tools.call("open_tab", wanted)).text


def test_rows_run_side_by_side_on_the_servers(farm, site, kitfox, tmp_path):
    both = threading.Barrier(2)

    def page(seen):
        both.wait(20)  # neither is answered until the other has been asked for
        return f"<p>Page {seen.query['q']}</p>"

    url, named = site.add("/", page), farm[0]
    (config := tmp_path / "farm.toml").write_text(
        "[browsers.farm]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in named.items())
    )
    (saved := tmp_path / "look.toml").write_text(
        f'required = ["q"]\n[[steps]]\ndo = "open"\nvalue = "{url}?q={{{{q}}}}"\n'
    )
    (rows := tmp_path / "rows.csv").write_text("q\none\ntwo\n")
    process = kitfox("replay", str(saved), "--each", str(rows), "--browser", "farm", "--config", str(config), "--yes")
    out, errors = process.communicate(timeout=60)
    assert process.returncode == 0 and "Page one" in out and "Page two" in out, errors
    assert not both.broken


def test_a_folders_file_needs_consent_for_its_browsers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.toml").write_text('[browsers.de]\nendpoint = "ws://127.0.0.1:1/"\n')
    assert not load().settings.browsers and "browsers.de.endpoint" in load().notices[0]
    assert load(consent=lambda _: True).settings.browsers["de"].endpoint == ["ws://127.0.0.1:1/"]
    with pytest.raises(UsageError, match="The browsers are de"):
        load(flags={"browser.default": "us"})
