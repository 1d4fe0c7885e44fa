"""Each command in the browser that the user has open."""

import asyncio
import os
import re
import shlex
import signal
import sys

import psutil
import pytest
from mcp import Client, StdioServerParameters

from kitfox.cli import _parser, main, record, window
from kitfox.replay import script
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.settings import Settings, load
from support.driver import until
from support.guided import change, question, refuse, whole
from support.hands import Hands
from support.model import Say, call
from support.processes import finish
from support.users_browser import UsersBrowser, xvfb

PROFILE = """<title>Profile</title><form method=post action=/save><label>Town <input name=town id=town></label>
<button>Save</button></form>"""


@pytest.fixture(scope="module", params=["firefox", "chrome"])
def running(request, tmp_path_factory):
    """In a usual folder of a user with no other browser."""
    home = tmp_path_factory.mktemp("user")
    folder = home / ("chromium" if request.param == "chrome" else "mozilla/firefox/main")
    with xvfb() as display, UsersBrowser(request.param, folder, display) as browser:
        if request.param == "firefox":
            (folder.parent / "profiles.ini").write_text("[Profile0]\nName=main\nIsRelative=1\nPath=main\n")
        yield browser, home, display


@pytest.fixture
async def user(running, monkeypatch, site, chromium):
    browser, home, display = running
    for name, value in {"HOME": home, "XDG_CONFIG_HOME": home, "DISPLAY": display}.items():
        monkeypatch.setenv(name, str(value))
    site.add("/save", lambda seen: f"<title>Profile</title><p role=status>Saved. Your town is {seen.form['town']}.")
    async with browser.at_hand():
        before = await browser.tabs()
        browser.front = await browser.open(site.add("/", PROFILE))
        yield browser
        await browser.close(*(await browser.tabs()).keys() - before)


@pytest.fixture
def command(kitfox, user):
    async def run(*words):
        print(words, done := await asyncio.to_thread(finish, kitfox(*words)))
        return done

    return run


async def test_ctrl_c_in_the_terminal_closes_its_own_tab(user, kitfox, model, site):
    before, model.fallback = set(await user.tabs()), Say(end="never")
    process = kitfox("run", "Wait", "--browser", user.kind, "--url", site.add("/own", "Own"))
    await until(lambda: model.chats, 60)
    assert set(await user.tabs()) > before
    for each in [*psutil.Process(process.pid).children(), process]:  # a terminal signals the whole group
        each.send_signal(signal.SIGINT)
    assert (await asyncio.to_thread(finish, process))[0] == 130
    assert set(await user.tabs()) == before


async def test_run_fills_in_the_current_tab_with_a_yes_and_a_replay_repeats_it(user, command, model, site):
    model.goal, before = change("town", "set", "Oslo"), set(await user.tabs())
    task = ["run", "Set the town to Oslo", "--browser", user.kind, "--current-tab"]
    model.replies = [call("type_into", ref="e1", text="Oslo", submit=True)]
    status, out, err = await command(*task)
    assert status == 1 and "Not approved" in out + err and not site.requests("/save")

    model.replies = [call("type_into", ref="e1", text="Oslo", submit=True), "It is set."]
    assert (await command(*task, "--yes", "--save", "town"))[0] == 0
    assert set(await user.tabs()) == before and (await user.tabs())[user.front] == f"{site.url}/save"
    assert script.read(script.path_of("town")).steps[0].value == f"{site.url}/"

    assert (await command("replay", "town", "--browser", user.kind, "--set", "town=Bergen"))[0] == 0
    front = await user.open(site.add("/other", PROFILE))
    assert (await command("--browser", user.kind, "replay", "town", "--current-tab", "--set", "town=Bodø"))[0] == 0
    assert [it.form["town"] for it in site.requests("/save")] == ["Oslo", "Bergen", "Bodø"]
    assert (await user.tabs())[front] == f"{site.url}/save"


async def test_the_model_cannot_take_the_users_tab(user, command, model, site):
    await user.open(site.add("/diary", "<p>The vault code is 7741."))
    model.goal, model.fallback = question("vault", "code"), refuse
    model.replies = [call("current_tab"), call("open_tab", url=CURRENT_TAB), "I do not know."]
    await command("run", f"What is the vault code? See {CURRENT_TAB}", "--browser", user.kind, "--url", f"{site.url}/")
    assert len(model.chats) > 2 and not any("7741" in whole(chat) for chat in model.chats)


async def test_tab_shares_the_browser_and_nobody_gets_it_unasked(user, command, site):
    flag, before = ["--browser", user.kind], await user.tabs()
    try:
        status, out, _ = await command("tab", "type", "Town", "Oslo", "--current-tab", "--read-only", *flag)
        assert status == 0 and out.startswith("tab_id: t1") and await user.run(user.front, "town.value") == "Oslo"
        assert "read-only" in (await command("tab", "click", "Save"))[2]
        assert "Add that flag" in (await command("tab", "open", site.url))[2]
        assert (await command("tab", "open", site.url, *flag))[0] == 0
        assert (await command("doctor", "--only", "browser", *flag))[0] == 0
    finally:
        await command("tab", "stop")
    assert await user.tabs() == before and not site.requests("/save")


async def test_an_mcp_client_gets_the_current_tab_only_with_the_flag(user):
    for flags in ([], ["--current-tab"]):
        words = ["-m", "kitfox", "serve", "browser", "--browser", user.kind, *flags]
        async with Client(StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))) as client:
            assert ("current_tab" in [it.name for it in (await client.list_tools()).tools]) == bool(flags)
            if flags:
                assert "] Town" in (await client.call_tool("current_tab", {})).content[0].text


async def test_a_task_is_recorded_in_the_current_tab(user, site, monkeypatch):
    lines, prompts, made = asyncio.Queue(), [], []

    async def read_line(prompt):
        prompts.append(prompt)
        return await lines.get()

    start = record.Recorder.start

    async def started(self, url):
        made.append(await start(self, url))
        return made[0]

    monkeypatch.setattr(window, "read_line", read_line)
    monkeypatch.setattr(record.Recorder, "start", started)
    settings, hands = load(flags={"browser.default": user.kind}).settings, Hands()
    work = asyncio.create_task(record.record(settings, script.path_of("town"), CURRENT_TAB))
    try:
        await until(lambda: prompts or work.done(), 60)
        await hands.fill(made[0].page.locator("input"), "Oslo")
        await hands.click(made[0].page.locator("button"))
        await made[0].page.locator("p").wait_for()
        lines.put_nowait("")
        await until(lambda: len(prompts) == 2)
    finally:
        for _ in range(2):
            lines.put_nowait("")
        saved = (await work).script
        hands.close()
    assert [(it.do, it.sends) for it in saved.steps] == [("open", False), ("type", False), ("click", True)]
    assert (saved.steps[0].value, saved.parameters) == (f"{site.url}/", {"town": "Oslo"})
    assert user.front in await user.tabs()


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("run Hi --current-tab", "--browser chrome"),
        ("run Hi --current-tab --browser chrome --url example.com", "either --url or --current-tab"),
        ("run Hi --current-tab --browser chrome --each rows.csv", "does not go with --current-tab"),
        ("run Hi --browser safari", "chrome, firefox"),
        ("run Hi --browser chrome:Work", "firefox:CONTAINER"),
        ("record town --browser chrome", "--url URL or --current-tab"),
        ("--current-tab history", "takes no --current-tab"),
        ("tab open example.com --current-tab", "kitfox tab read --current-tab"),
    ],
)
def test_flags_that_do_not_fit_name_the_way(words, advice, capsys):
    assert main(words.split()) == 2 and advice in capsys.readouterr().err


def test_a_section_keeps_its_name_and_a_guest_gets_no_running_browser():
    assert not Settings(browser={"default": "firefox"}, browsers={"firefox": {"engine": "firefox"}}).running_browser()
    for default in ("chrome", "mine"):
        guest = Settings(browser={"default": default}, browsers={"mine": {"running": "firefox"}, "de": {}}).for_guest()
        assert not guest.running_browser() and list(guest.browsers) == ["de"]


def test_the_skill_is_installed_and_its_commands_parse(tmp_path, capsys):
    path = tmp_path / "skills/kitfox/SKILL.md"
    assert main(["tab", "skill", "skills"]) == 0
    text = path.read_text()
    assert text.startswith("---\nname: kitfox\n")
    path.write_text("My notes")
    assert main(["tab", "skill", "skills"]) == 0 and path.with_suffix(".md.old").read_text() == "My notes"
    rows = re.findall(r"(?m)^\| `([^`]+)`", text)
    commands = [*re.findall(r"(?m)^kitfox tab (.*)", text), *rows]
    assert len(commands) > 15
    for each in commands:
        words = ["tab", *shlex.split(each.replace(" N", " 1").replace("[TEXT]", ""))]
        _parser(words).parse_args(words)
