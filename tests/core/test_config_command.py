import io
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from unittest.mock import patch

import pytest

from kitfox.cli import main


def kitfox(*arguments):
    with (
        patch("sys.stdin", io.StringIO()),
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
    ):
        try:
            status = main(list(arguments))
        except SystemExit as ending:
            status = ending.code
    return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())


def in_new_process(*arguments):
    command = [sys.executable, "-m", "kitfox", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL, timeout=60)
    assert "Traceback" not in done.stderr
    return done


def test_set_then_show_with_origins(home):
    assert in_new_process("config", "set", "agent.max_steps", "7").returncode == 0
    lines = [re.sub(" +", " ", line) for line in kitfox("--model", "tiny", "config", "--headed").stdout.splitlines()]
    assert f"agent.max_steps = 7 # {home / 'config.toml'}" in lines
    assert 'model.name = "tiny" # the command line' in lines
    assert "browser.headless = false # the command line" in lines
    assert "search.fallback = false # KITFOX_SEARCH__FALLBACK" in lines
    assert "reading.view_tokens = 1000 # default" in lines


def test_set_says_when_something_outranks_it():
    done = kitfox("config", "set", "search.fallback", "true")
    assert done.returncode == 0 and "KITFOX_SEARCH__FALLBACK" in done.stderr


def test_set_writes_to_the_named_file(tmp_path, home):
    done = kitfox("config", "set", "model.name", "tiny", "--config", "mine.toml")
    assert (done.returncode, done.stderr) == (0, "")
    assert 'name = "tiny"' in (tmp_path / "mine.toml").read_text() and not (home / "config.toml").exists()


def test_keys_and_passwords_are_hidden(write, home):
    write(home / "config.toml", "model.api_key = 'hunter2'\nsearxng.url = 'http://me:hunter2@localhost:1'")
    shown = kitfox("config").stdout
    assert "hunter2" not in shown and "http://(hidden)@localhost:1" in shown


def test_yes_agrees_once_to_a_risky_local_file(write):
    write("config.toml", "browser.executable = './one'")
    refused = kitfox("config")
    assert refused.returncode == 0 and "./one" not in refused.stdout and "kitfox config --yes" in refused.stderr
    assert "./one" in kitfox("config", "--yes").stdout
    later = kitfox("config")
    assert "./one" in later.stdout and later.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("config --config absent.toml", "absent.toml"),
        ("config --config .", "Cannot read"),
        ("config --config broken.toml", "line 2"),
        ("serve search --config broken.toml", "line 2"),
        ("config set model.nmae x", "model.name"),
        ("config set browser.headless maybe", "boolean"),
    ],
)
def test_wrong_settings_exit_with_2_and_a_line_or_two(write, arguments, words):
    write("broken.toml", "[model]\nname = tiny\n")
    done = kitfox(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr and len(done.stderr.splitlines()) <= 2


@pytest.mark.parametrize("arguments", ["config set model.name", "confg", "config --no-such-flag"])
def test_wrong_usage_exits_with_2(arguments):
    done = kitfox(*arguments.split())
    assert done.returncode == 2 and "usage:" in done.stderr


def test_a_home_that_cannot_be_written_exits_with_1(write, home):
    write(home, "a file, not a folder")
    done = in_new_process("config", "set", "model.name", "tiny")
    assert done.returncode == 1 and str(home) in done.stderr
