import subprocess
import sys
import time
from contextlib import ExitStack

import httpx2
import psutil
import pytest

from kitfox.setup import conda, server
from kitfox.setup.server import serving
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ModelSettings
from support.model import as_json
from support.site import closed_port_url

OLLAMA = """
import os
from http.server import *
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(str(os.getpid()).encode())
HTTPServer(("127.0.0.1", int(os.environ["OLLAMA_HOST"].rpartition(":")[2])), Handler).serve_forever()
"""
KITFOX = """
import sys
from kitfox.setup.server import *
with serving(ModelSettings(host=sys.argv[1]), lambda _: False, lambda _: None):
    print("up", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def settings(program):
    program("ollama", OLLAMA)
    return ModelSettings(host=closed_port_url())


@pytest.fixture
def kitfox(settings):
    def start():
        command = [sys.executable, "-c", KITFOX, settings.host]
        return stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))

    with ExitStack() as stack:
        yield start


def pid_at(settings):
    return int(httpx2.get(settings.host, trust_env=False).text)


def ends(pid, within):
    deadline = time.monotonic() + within
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        pass
    return True


def test_an_installed_ollama_runs_for_the_block(settings, user):
    with serving(settings, user.ask, user.say):
        pid = pid_at(settings)
    assert ends(pid, within=1)
    assert user.asked == []


def test_a_running_ollama_is_left_alone(program, model, user):
    with serving(model.settings, user.ask, user.say):
        assert user.told == user.asked == []
    assert httpx2.get(model.url, trust_env=False).is_success


def test_ollama_does_not_outlive_a_killed_kitfox(settings, kitfox):
    process = kitfox()
    assert process.stdout.readline() == b"up\n"
    pid = pid_at(settings)
    process.kill()
    assert ends(pid, within=10)


def test_ollama_does_not_outlive_its_keeper(settings, user):
    with serving(settings, user.ask, user.say):
        pid = pid_at(settings)
        psutil.Process(pid).parent().kill()
        assert ends(pid, within=10)


def test_ollama_stays_until_its_last_user_leaves(settings, kitfox, user, monkeypatch, tmp_path):
    starters = [kitfox(), kitfox()]
    assert [process.stdout.readline() for process in starters] == [b"up\n", b"up\n"]
    monkeypatch.setenv("KITFOX_HOME", str(tmp_path / "another home"))
    with serving(settings, user.ask, user.say):
        pid = pid_at(settings)
        for process in starters:
            process.stdin.close()
            assert process.wait(20) == 0
        assert not ends(pid, within=0.6)
    assert ends(pid, within=10)


def test_an_ollama_that_fails_to_start_is_quoted(settings, program, user):
    program("ollama", "raise SystemExit('Error: the disk is full')")
    with pytest.raises(KitfoxError, match=r"the disk is full.*\n.*ollama\.log"), serving(settings, user.ask, user.say):
        pass


def test_declining_the_private_copy_names_the_mend(program, user, home):
    user.refuses = ["25 MB"]
    settings = ModelSettings(host=closed_port_url())
    with pytest.raises(KitfoxError, match="kitfox setup --yes"), serving(settings, user.ask, user.say):
        pass
    assert not (home / "ollama").exists()


def test_ollama_is_not_started_for_another_machine(settings, user, monkeypatch):
    monkeypatch.setattr(server, "is_loopback", lambda _: False)
    monkeypatch.setenv("no_proxy", "*")
    with pytest.raises(KitfoxError, match="Start it there"), serving(settings, user.ask, user.say):
        pass


def test_an_openai_server_is_only_asked_whether_it_answers(settings, site, user):
    settings.provider = "openai"
    with pytest.raises(KitfoxError, match="No model server"), serving(settings, user.ask, user.say):
        pass
    settings.host = f"{site.url}/v1"
    site.add("/v1/models", lambda seen: as_json({}, 200 if seen.headers.get("Authorization") == "Bearer k" else 401))
    with pytest.raises(KitfoxError, match="api_key"), serving(settings, user.ask, user.say):
        pass
    settings.api_key = "k"
    with serving(settings, user.ask, user.say):
        assert {seen.path for seen in site.seen} == {"/v1/models"}


@pytest.mark.parametrize("has_card", [True, False])
def test_a_machine_with_a_graphics_card_is_led_to_ollamas_own_release(tmp_path, monkeypatch, has_card):
    if has_card:
        (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    said = []
    with pytest.raises(KitfoxError, match="not running or installed"):
        conda.install_ollama(lambda _: False, said.append)
    assert any("graphics card" in it and "ollama.com/download" in it for it in said) == has_card
