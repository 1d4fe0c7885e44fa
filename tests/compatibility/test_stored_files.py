"""Files that the first release wrote open whole."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from kitfox.batch import journal
from kitfox.conversation import exports, history
from kitfox.conversation.records import Answer, Call, Result, Task
from kitfox.conversation.report import Report
from kitfox.loop.observe import site_map
from kitfox.replay import results, script
from kitfox.replay.script import Script, Step
from kitfox.tools import saved_approvals
from kitfox_core import consent
from kitfox_core.secret_store import Secret, Vault
from kitfox_core.settings import keys, load, local, save
from kitfox_servers.browser.launch import cookie_files, profile_source
from kitfox_servers.browser.launch.profiles import Profile

V1 = Path(__file__).with_name("v1")
SHOP = "https://shop.example"
COOKIES = [
    {"name": "session", "value": "made-up-session", "domain": "shop.example", "path": "/", "expires": -1}
    | {"httpOnly": True, "secure": True, "sameSite": "Strict"},
    {"name": "theme", "value": "dark", "domain": ".shop.example", "path": "/", "expires": 32503680000}
    | {"httpOnly": False, "secure": False, "sameSite": "Lax"},
]


@pytest.fixture(autouse=True)
def old_home(home, monkeypatch):
    shutil.copytree(V1 / "home", home)
    monkeypatch.delenv("KITFOX_SEARCH__FALLBACK")


def settings_in(path):
    written = keys.flatten(tomllib.loads(path.read_text("utf-8")))
    assert written.pop(("version",)) == 1
    return written


def test_history(home):
    conversation = history.find(home / "history", "20250102-030405-ab12")
    assert conversation.damaged == 0
    assert conversation.records == [
        Task("List the kettles", at="2025-01-02T03:04:05+01:00", notes="Prices include tax."),
        Call(
            "click",
            {"ref": "e3"},
            label='click "Kettles"',
            given=True,
            target={"role": "link", "label": "Kettles", "near": ["Kitchen"]},
        ),
        Result("e3 is covered by a dialog.", "covered", error=True, url=f"{SHOP}/", title="Shop", tab="t1"),
        Call("extract_tab", {"schema": [{"name": "string", "price": "number"}]}, label="extract"),
        Result("1 row", "1 row", data=[{"name": "Café jug", "price": 4.5}]),
        Answer(
            "One kettle:\nCafé jug",
            "done",
            sources=[{"title": "Shop", "url": f"{SHOP}/"}],
            warnings=["Only the first page was read."],
            quote="Café jug 4.50",
        ),
        Task("Buy it\nCorrection: the blue one", correction="the blue one"),
        Answer("There is none.", "gave_up"),
        Task("Look again"),
        Answer("Out of steps.", "unfinished"),
        Task("Once more"),
        Answer("The model did not answer.", "failed"),
        Task("Last try"),
        Answer("Stopped.", "stopped"),
    ]


def test_a_history_that_goes_on_keeps_what_only_the_first_release_used(home):
    conversation = history.find(home / "history", "20250102-030405-ab12")
    old = conversation.path.read_text("utf-8")
    conversation.add(task := Task("And now?"))
    conversation.hide(["dialog", "e99"])
    masked = old.replace("dialog", "(hidden)").replace("e99", "(hidden)")
    wanted = [*map(json.loads, masked.splitlines()), history.as_data(task)]
    assert list(map(json.loads, conversation.path.read_text("utf-8").splitlines())) == wanted
    assert list(map(json.loads, exports.transcript(conversation, ".jsonl").splitlines())) == wanted
    assert json.loads(exports.transcript(conversation, ".json"))["records"] == wanted[1:]


def test_every_setting_keeps_its_key_and_value(home):
    written = settings_in(home / "config.toml")
    written["agent", "history_dir"] = str(Path.home() / "chats")
    loaded = load()
    values = keys.flatten(loaded.settings.model_dump())
    assert {key: values[key] for key in written} == written
    assert loaded.notices == []


def test_saving_a_setting_changes_only_its_line(home):
    before = (home / "config.toml").read_bytes()
    assert save("agent.max_steps", "9").read_bytes() == before.replace(b"max_steps = 7", b"max_steps = 9")


def test_a_copy_of_the_default_settings(home):
    (home / "config.toml").unlink()
    written = settings_in(V1 / "default-config.toml")
    written["agent", "history_dir"] = str(home / "history")
    values = keys.flatten(load(V1 / "default-config.toml").settings.model_dump())
    assert {key: values[key] for key in written} == written


def test_secrets():
    assert Vault().all() == {
        "shop": Secret(SHOP, "made-up-password", "JBSWY3DPEHPK3PXP"),
        "mail": Secret("https://mail.example", "made-up-pässword"),
    }


def test_approvals():
    assert saved_approvals.read() == {
        ("cookies", SHOP),
        ("secret shop", SHOP),
        (consent.PRIVATE, "http://wiki.example"),
    }


@pytest.mark.skipif(sys.platform == "win32", reason="the consent is to a POSIX path")
def test_consent_to_a_local_config_file():
    assert local._agreed(Path("/project/config.toml"), {("browser", "profile"): "shopping"}, None)


async def test_profile():
    profile = Profile("shopping", "chromium")
    assert await profile.claim()
    try:
        assert profile.cookies() == COOKIES
    finally:
        profile.release()


def test_source_of_an_imported_profile(home):
    assert profile_source.load(home / "profiles" / "shopping") == profile_source.Source(
        folder=Path("/firefox/abcd1234.default"), container=4, container_name="Shopping", sites=["shop.example"]
    )


def test_exported_cookies():
    assert cookie_files.parse((V1 / "cookies.json").read_text("utf-8"), "cookies.json") == COOKIES
    without_same_site = [cookie | {"sameSite": "Lax"} for cookie in COOKIES]  # Netscape's format has no such field
    assert cookie_files.parse((V1 / "cookies.txt").read_text("utf-8"), "cookies.txt") == without_same_site


def test_site_map(monkeypatch, home):
    monkeypatch.setattr(site_map, "_KEPT_SECONDS", float("inf"))
    assert site_map.listed() == [(SHOP, "", 1)] and not list(home.glob("sites/*.json"))
    [place] = site_map.SiteMap.load(f"{SHOP}/").places
    assert (place.start, place.page.url) == (f"{SHOP}/", f"{SHOP}/kettles")
    assert place.way == (site_map.Hop("Kettles", f"{SHOP}/kettles", "navigation"),)


def test_site_map_of_version_2(monkeypatch, home):
    monkeypatch.setattr(site_map, "_KEPT_SECONDS", float("inf"))
    shutil.copytree(V1.parent / "v2/home", home, dirs_exist_ok=True)
    [place] = site_map.SiteMap.load(f"{SHOP}/", "shopping").places
    assert (place.names, [it.label for it in place.page.controls]) == (["Alerts"], ["Weekly digest"])


def test_batch():
    with journal.opened(["kettles.csv", ["run", "Price of {item}", "", None]]) as kept:
        assert (list(kept.results), kept.sent) == (["a-1"], {"c-1"})
        report = Report.from_stored(kept.results["a-1"])
        assert (report.conversation, report.answer) == ("20250102-030405-ab12", Answer("4.50", data=[{"price": 4.5}]))


@pytest.mark.skipif(sys.platform == "win32", reason="the result is that of a POSIX path")
def test_result_of_a_replay():
    kept = results.file_of(Path("/project/kettles.toml"), {"item": "jug"})
    assert results.last(kept) == ["name: Café jug | price: 4.5"]


def test_replay():
    assert script.read(script.path_of("kettles")) == Script(
        task="Order a kettle",
        find="order number",
        required=["password"],
        parameters={"item": "Café jug"},
        steps=[
            Step(do="open", value=f"{SHOP}/"),
            Step(do="search", value="{{item}}"),
            Step(do="go", value=f"{SHOP}/kettles", tab=2),
            Step(
                do="click",
                role="link",
                label="Café jug",
                near=["Kitchen", "4.50"],
                result_of="{{item}}",
                under="Results",
                position=1,
            ),
            Step(do="type", role="textbox", label="Password", value="{{password}}", submit=True),
            Step(do="select", role="combobox", label="Colour", value="Blue", changes=False),
            Step(do="upload", role="button", label="Voucher", value="voucher.pdf"),
            Step(do="press", value="Enter"),
            Step(do="scroll", value="down"),
            Step(do="accept"),
            Step(do="dismiss"),
            Step(do="extract", value='{"total": "number"}'),
            Step(do="summarize", value="When does it come?"),
        ],
    )


def test_a_replay_survives_being_written_again():
    path = script.path_of("kettles")
    script.write(path, old := script.read(path))
    assert script.read(path) == old
