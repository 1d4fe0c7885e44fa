import os
import tomllib
from pathlib import Path

import pytest

from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings, child_environment, inherited, keys, load
from kitfox_core.settings.layers import bundled_file
from kitfox_core.settings.schema import FORMAT_VERSION

SAMPLE = '# Réglages\n[model]\nname = "café"\n\n[agent]\nmax_steps = 7\n'


def test_the_bundled_file_states_exactly_the_defaults():
    stated = keys.flatten(tomllib.loads(bundled_file().read_text("utf-8")))
    assert stated == keys.DEFAULTS | {("version",): FORMAT_VERSION}


def test_each_layer_outranks_the_one_before(write, home, monkeypatch):
    def in_force(**arguments):
        loaded = load(**arguments)
        return loaded.settings.model.name, loaded.origins["model", "name"]

    assert in_force() == ("qwen3.5:9b", "default")
    user = write(home / "config.toml", "[model]\nname = 'user'\ntemperature = 0.5")
    assert in_force() == ("user", str(user))
    here = write("config.toml", "[model]\nname = 'here'\nthinking = true")
    assert in_force() == ("here", str(here))
    named = write("other.toml", "model.name = 'named'")
    assert in_force(config=named) == ("named", str(named))
    monkeypatch.setenv("KITFOX_MODEL__NAME", "variable")
    assert in_force(config=named) == ("variable", "KITFOX_MODEL__NAME")
    assert in_force(config=named, flags={"model.name": "flag"}) == ("flag", "the command line")

    model = load(named).settings.model
    assert (model.temperature, model.thinking) == (0.5, False)  # --config replaces ./config.toml, not the user's file


def test_variables_are_converted_and_an_empty_one_is_unset(write, home, monkeypatch):
    write(home / "config.toml", "[model]\nname = 'user'\n[browser]\nexecutable = '/opt/browser'")
    variables = {"AGENT__MAX_STEPS": "3", "BROWSER__HEADLESS": "no", "LOGGING__LEVEL": "debug", "SECRET_A__B": "x"}
    for name, text in (variables | {"MODEL__NAME": "", "BROWSER__EXECUTABLE": ""}).items():
        monkeypatch.setenv(f"KITFOX_{name}", text)
    settings = load().settings
    assert (settings.agent.max_steps, settings.browser.headless, settings.logging.level) == (3, False, "DEBUG")
    assert (settings.model.name, settings.browser.executable) == ("user", "")


def test_a_variable_with_one_underscore_gets_a_notice(monkeypatch):
    monkeypatch.setenv("KITFOX_AGENT_MAX_STEPS", "3")
    [notice] = load().notices
    assert "KITFOX_AGENT__MAX_STEPS" in notice


@pytest.mark.parametrize(
    ("given", "host"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("box", "http://box:11434"),
        ("[::1]:9", "http://[::1]:9"),
        ("https://box.example/", "https://box.example"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, given, host):
    monkeypatch.setenv("OLLAMA_HOST", given)
    assert load().settings.model.host == host
    monkeypatch.setenv("KITFOX_MODEL__HOST", "http://localhost:1")
    assert load().settings.model.host == "http://localhost:1"


@pytest.mark.parametrize("name", ["config.toml", "home/config.toml"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_files_as_editors_save_them(write, name, newline, mark, encoding):
    write(name, (mark + SAMPLE.replace("\n", newline)).encode(encoding))
    settings = load().settings
    assert (settings.model.name, settings.agent.max_steps) == ("café", 7)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[model]\ntemprature = 1", "Did you mean model.temperature?"),
        ("[modle]\nname = 'x'", "Did you mean model.name?"),
        ("[agent]\nmax-steps = 1", "Did you mean agent.max_steps?"),
        ("[model]\nheadless = false", "Did you mean browser.headless?"),
        ("max_steps = 1", "Did you mean agent.max_steps?"),
        ("zzz = 1", "`kitfox config` lists"),
        ("model = 'x'", "is a section, not a value. Its keys are name, host"),
        ("[agent]\nmax_steps = 0", "greater than or equal to 1"),
        ("[model]\ntemperature = nan", "finite"),
        ("[model]\napi_key = 123456", "api_key = (hidden)"),
        ("[browser]\nengine = 'chrome'", "'chromium'"),
        ("[searxng]\nurl = 'ftp://box'", "http or https"),
        ("[agent]\nhistory_dir = '~no-such-user/chats'", "unknown user"),
        ("version = 2", "Update kitfox"),
        ("version = '1'", "Write version = 1"),
        ("[model]\nname = “x”\n", "straight quotes"),
        ("[model]\nname =", "straight quotes"),
        ("[model]\nname\u00a0= 'x'\n", "non-breaking"),
        ("```toml\n[model]\n```\n", "Remove the ```"),
        ("[model]\n[model]\n", "there twice"),
        ('[browser]\nexecutable = "C:\\Program Files\\x.exe"\n', "single quotes"),
        ('[browser]\nexecutable = "C:\\tools\\browser.exe"\n', "single quotes"),
        (SAMPLE.encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_file_is_named_with_the_mend(write, text, words):
    path = write("mine.toml", text)
    with pytest.raises(UsageError) as caught:
        load(path)
    assert words in str(caught.value) and str(path) in str(caught.value)


def test_a_misspelt_variable_is_named(monkeypatch):
    monkeypatch.setenv("KITFOX_MODEL__NAEM", "x")
    with pytest.raises(UsageError, match=r"KITFOX_MODEL__NAEM\. Did you mean model\.name"):
        load()


def test_where_history_goes(write, home, tmp_path):
    def history(config=None):
        return Path(load(config).settings.agent.history_dir)

    assert history() == home / "history"
    write("config.toml", SAMPLE)
    assert history() == tmp_path / "history"
    write(home / "config.toml", "agent.history_dir = 'chats'")
    assert history() == home / "chats"
    assert history(write("a.toml", "agent.history_dir = '~/chats'")) == Path.home() / "chats"


def test_a_spawned_server_gets_exactly_the_parents_settings(monkeypatch):
    settings = Settings(model={"name": "parent"})
    monkeypatch.setattr(os, "environ", child_environment(settings) | {"KITFOX_MODEL__NAME": "variable"})
    assert inherited() == settings
    assert inherited().model.name == "variable"  # they are not passed on to the server's own children
