import json
import shlex
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.site import closed_port_url

OTHER = [sys.executable, str(Path(__file__).with_name("other_server.py"))]


@pytest.fixture
def inspect(probe):
    return lambda *arguments, status=0: probe("inspect_any.py", *arguments, status=status)


def test_it_lists_the_browser_server_by_default(inspect):
    assert "open_tab(url: string)" in inspect().stdout


def test_a_missing_url_is_the_bundled_page(inspect):
    assert "Surname" in inspect("open_tab").stdout


def test_the_three_kinds_of_argument_merge(inspect, tmp_path):
    (tmp_path / "a.json").write_text('{"text": "file", "count": 1, "tags": ["é"]}', encoding="utf-16")
    arguments = ["--args-file", "a.json", "--args", '{"count": 2}', "--kv", "text=123", "loud=true"]
    done = inspect("echo", "--server", shlex.join(OTHER), *arguments)
    assert json.loads(done.stdout) == ["123", 2, True, ["é"]]


def test_a_tools_error_exits_with_1_and_an_unknown_tool_with_2(inspect):
    done = inspect("echo", "--server", shlex.join(OTHER), "--json", "--kv", "text=a=b", "--kv", "count=-1", status=1)
    assert json.loads(done.stdout)["isError"] and "count is negative" in done.stdout
    assert "The tools are echo" in inspect("ecko", "--server", shlex.join(OTHER), status=2).stderr


def test_a_server_on_http(inspect):
    url = closed_port_url()
    port = url.rpartition(":")[2]
    with subprocess.Popen([*OTHER, port]) as server:
        try:
            for _ in range(600):
                with socket.socket() as knock:
                    if knock.connect_ex(("127.0.0.1", int(port))) == 0:
                        break
                time.sleep(0.1)
            listing = inspect("--server", f"{url}/mcp").stdout
        finally:
            server.kill()
    assert listing.startswith("echo(text: string, count?: integer, loud?: boolean, tags?: array | null)\n    Repeat")


@pytest.mark.parametrize("kind", ["absent", "exits", "closed port"])
def test_a_server_that_is_not_there(inspect, kind):
    servers = {"absent": "./absent", "exits": shlex.join([sys.executable, "-c", ""]), "closed port": closed_port_url()}
    assert inspect("--server", servers[kind], status=1).stderr.startswith("Cannot talk to")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("echo --args {text:1}", "not JSON"),
        ("echo --args [1]", "JSON object"),
        ("echo --kv text", "is not KEY=VALUE"),
        ("echo --args-file absent.json", "cannot read"),
        ("--kv text=1", "name the tool"),
    ],
)
def test_wrong_arguments(inspect, arguments, words):
    assert words in inspect(*arguments.split(), status=2).stderr
