import functools
import os
import signal

import pytest

from kitfox_core import encoder_files, tuning
from kitfox_core.settings.schema import AgentSettings, BrowserSettings
from kitfox_servers.browser.launch.discover import NoBrowser, find_browser
from support.model import ScriptedModel
from support.site import Site
from support.users_browser import xvfb

# `scripts/test` downloads it. Where it is missing, no test may, and an empty name would mean the default.
RANKING_MODEL = str(encoder_files.find(AgentSettings().ranking_model) or "absent")

tuning.tune_process()

# A shell's background job ignores Ctrl-C, and would hand that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(request, tmp_path, monkeypatch):
    """Each test has a kitfox home and a working folder of its own, and none of the user's variables."""
    if request.node.get_closest_marker("live"):
        return None
    for name in list(os.environ):
        if name == "OLLAMA_HOST" or (name.startswith("KITFOX_") and not name.startswith("KITFOX_TEST_")):
            monkeypatch.delenv(name)
    if "world" not in request.fixturenames:  # the isolated world sets it, and lasts beyond the tests that ask for it
        monkeypatch.delenv("NODE_OPTIONS", raising=False)
    monkeypatch.setenv("KITFOX_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KITFOX_SEARCH__FALLBACK", "false")
    monkeypatch.setenv("KITFOX_AGENT__RANKING_MODEL", RANKING_MODEL)
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture(autouse=True, scope="session")
def one_ranking_model():
    """Each client and each UI would load its own."""
    from kitfox_core import encoder

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "Encoder", functools.cache(encoder.Encoder))
        yield


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def chromium():
    try:
        return find_browser(BrowserSettings(engine="chromium")).executable
    except NoBrowser:
        pytest.skip("needs Chromium")


@pytest.fixture
def screen(monkeypatch):
    with xvfb() as display:
        monkeypatch.setenv("DISPLAY", display)
        yield


# A test that uses one of these starts a browser, or runs programs.
SLOW_FIXTURES = {"world", "toolbox", "kitfox", "probe", "chromium", "tab", "program", "inspect", "screen"}
SLOW_FILES = (
    "test_http.py",
    "test_app.py",
    "test_finding_a_browser.py",
    "test_doctor.py",
    "test_stdio.py",
    "test_keeper.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames) or item.path.name in SLOW_FILES:
            item.add_marker("slow")
