import os
import signal

import pytest

from support.model import ScriptedModel
from support.site import Site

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
    monkeypatch.setenv("KITFOX_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("KITFOX_SEARCH__FALLBACK", "false")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "home"


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
