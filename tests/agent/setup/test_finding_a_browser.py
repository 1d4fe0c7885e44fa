import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from kitfox.setup.browser import ensure_browser
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import Found, find_browser
from support.site import closed_port_url


def in_new_process(code):
    """Camoufox fixes its folder on import."""
    start = "import sys; from kitfox_servers.browser.launch.discover import *\n"
    return subprocess.run(
        [sys.executable, "-c", start + code], capture_output=True, text=True, check=True
    ).stdout.strip()


def test_the_best_browser_wins_unless_an_engine_is_set(program):
    firefox = program("firefox-esr")
    assert find_browser(BrowserSettings()) == Found("firefox", firefox)
    for name in ("microsoft-edge", "chromium", "google-chrome"):
        assert Found("chromium", program(name)) == find_browser(BrowserSettings())
    assert find_browser(BrowserSettings(engine="firefox")) == Found("firefox", firefox)
    with pytest.raises(KitfoxError, match=r"browser\.engine.*kitfox setup"):
        find_browser(BrowserSettings(engine="camoufox"))


def test_an_executable_gives_its_engine(program):
    assert find_browser(BrowserSettings(executable=program("opt/firefox-nightly"))).engine == "firefox"
    assert Found("chromium", program("brave")) == find_browser(BrowserSettings(executable="brave"))
    with pytest.raises(UsageError, match=r"browser\.executable"):
        find_browser(BrowserSettings(executable="/no/such/browser"))


def test_playwrights_chromium_is_found_where_playwright_looks(program):
    code = "from playwright.sync_api import *\nwith sync_playwright() as p: print(p.chromium.executable_path)"
    path = Path(program(in_new_process(code)))
    with pytest.raises(KitfoxError, match="kitfox setup"):
        find_browser(BrowserSettings())
    (path.parents[1] / "INSTALLATION_COMPLETE").touch()
    assert find_browser(BrowserSettings()) == Found("chromium", str(path))


def test_an_old_camoufox_folder_is_kept_and_camoufox_is_not_imported(program, tmp_path):
    old = Path(program(tmp_path / "cache/camoufox/camoufox-bin"))
    program("chromium")
    assert (
        in_new_process("print(find_browser(BrowserSettings()).engine, 'camoufox' in sys.modules)") == "chromium False"
    )
    assert old.exists()


def test_camoufox_counts_only_when_a_launch_would_download_nothing(program, tmp_path, monkeypatch):
    pin = json.loads(Path(find_spec("camoufox").origin).with_name("browser-pin.json").read_text())
    root = tmp_path / "cache/camoufox"
    build = Path(program(root / f"browsers/official/{pin['version']}-{pin['build']}/camoufox-bin"))
    build.with_name("version.json").write_text(json.dumps({"version": pin["version"], "build": pin["build"]}))
    (root / ".0.5_FLAG").touch()
    program("chromium")
    monkeypatch.setenv("FPGEN_MODEL_URL", closed_port_url())  # stands for an installed fingerprint model
    chosen = "print(find_browser(BrowserSettings()).executable)"
    assert in_new_process(chosen).endswith("chromium")
    program(root / "addons/UBO/manifest.json")
    assert in_new_process(chosen) == str(build)


def test_each_source_is_offered_with_its_size_and_declining_names_the_mend(program, user):
    program("apt-get")
    user.refuses = ["?"]
    with pytest.raises(KitfoxError, match="kitfox setup --yes"):
        ensure_browser(BrowserSettings(), user.ask, user.say)
    for question, name in zip(user.asked, ["Camoufox", "Playwright", "apt-get"], strict=True):
        assert name in question and " MB" in question


def test_failed_downloads_fall_through_to_the_systems_package(program, user, monkeypatch, capfd, broken_browsers):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "PLAYWRIGHT_DOWNLOAD_HOST"):
        monkeypatch.setenv(name, closed_port_url())
    packaged = program("packages/chromium")
    installed = str(Path(packaged).parents[1] / "chromium")
    program("apt-get", f"import os, sys\nif 'chromium' in sys.argv: os.rename({packaged!r}, {installed!r})")
    program("sudo", "import os, sys\nargs = [a for a in sys.argv[1:] if a != '-n']\nos.execvp(args[0], args)")
    assert ensure_browser(BrowserSettings(), user.ask, user.say) == Found("chromium", installed)
    assert user.told == ["Could not get Camoufox.", "Could not get Playwright's Chromium.", f"Trying {installed}."]
    assert capfd.readouterr().out == ""


def test_a_browser_that_does_not_start_is_passed_over_and_not_tried_again(request, user, tmp_path):
    if not (real := shutil.which("firefox-esr")):
        pytest.skip("needs Firefox")
    path, program = os.environ["PATH"], request.getfixturevalue("program")
    broken = program("google-chrome", "raise SystemExit(1)")
    working = program("firefox", f"import os, sys; os.environ['PATH'] = {path!r}; os.execv({real!r}, sys.argv)")
    assert ensure_browser(BrowserSettings(), user.ask, user.say) == Found("firefox", working)
    assert f"Passed over {broken}, since it could not open a page" in user.told[-1]
    user.told.clear()
    assert ensure_browser(BrowserSettings(), user.ask, user.say) == Found("firefox", working)
    assert not any("Trying" in line for line in user.told) and user.asked == []


def test_a_new_build_is_tried_again(program, user, broken_browsers):
    chrome, firefox = program("google-chrome"), program("firefox")
    broken_browsers[chrome] = "it could not type"
    assert ensure_browser(BrowserSettings(), user.ask, user.say).executable == firefox
    broken_browsers.clear()
    program("google-chrome", "# a later version")
    assert ensure_browser(BrowserSettings(), user.ask, user.say).executable == chrome


def test_a_named_browser_that_fails_is_never_used(program, user, broken_browsers):
    broken_browsers[snap := program("firefox")] = "it could not open a page"
    with pytest.raises(KitfoxError, match=r"does not work: it could not open a page.*snap"):
        ensure_browser(BrowserSettings(executable=snap), user.ask, user.say)


def test_setup_offers_camoufox_beside_chrome_and_says_why(program, user, broken_browsers):
    chrome, user.refuses = program("google-chrome"), ["Camoufox"]
    assert ensure_browser(BrowserSettings(), user.ask, user.say).executable == chrome and user.asked == []
    assert ensure_browser(BrowserSettings(), user.ask, user.say, review=True).executable == chrome
    assert "robot" in user.asked[0] and " MB" in user.asked[0]


def test_a_camoufox_that_an_upgrade_left_unusable_is_named(program, tmp_path):
    program(tmp_path / "cache/camoufox/version.json")
    chrome = program("chromium")
    notice = find_browser(BrowserSettings()).notice
    assert "Camoufox is here, but" in notice and "kitfox setup" in notice and chrome in notice
