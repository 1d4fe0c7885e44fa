import pytest

from kitfox_core.errors import UsageError
from kitfox_core.settings import keys, load
from kitfox_core.settings.layers import bundled_file


def never(question):
    pytest.fail(f"asked: {question}")


@pytest.mark.parametrize(
    "text",
    [
        'baseURL = "https://example.org/"\ntitle = "Blog"\n[params]\nauthor = "A"',
        '[build]\ntarget = "wasm32-unknown-unknown"',
        'version = 2\nroot = "/var/lib/x"',
        'model = "other"\napproval_policy = "never"',
        '[model]\nname = "resnet"\nlayers = 50\n[training]\nepochs = 3',
        "[logging]\nlevel = {{ level }}\n[database]\nhost = {{ host }}\nport = 1",
        "title: Blog\ntheme: plain\n",
        '[site]\ntitle = "Café"'.encode("cp1252"),
    ],
)
def test_another_programs_file_is_skipped_with_a_notice(write, home, text):
    write("config.toml", text)
    loaded = load(consent=never)
    [notice] = loaded.notices
    assert "another program" in notice
    assert loaded.settings.model.name == "qwen3.5:9b"
    assert loaded.settings.agent.history_dir == str(home / "history")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[model]\nnmae = 'x'", "Did you mean"),
        ("[brwoser]\nheadless = false", "Did you mean"),
        ("[model]\nname = 'x'\ncolour = 'red'", "Unknown setting model.colour"),
        ("[model]\nname = qwen", "not valid TOML"),
        ("[model\nname = 'x'", "not valid TOML"),
        ("[model", "not valid TOML"),
        ("[model]\nname = 'café'".encode("cp1252"), "UTF-8"),
    ],
)
def test_our_own_broken_file_is_an_error(write, text, words):
    write("config.toml", text)
    with pytest.raises(UsageError, match=words):
        load()


@pytest.mark.parametrize(
    "line",
    [
        "model.host = 'box.example'",
        "model.name = 'large:120b-cloud'",
        "searxng.url = 'https://search.example'",
        "search.provider = 'ddgs'",
        "browser.executable = './browser'",
    ],
)
def test_a_risky_setting_needs_consent_once(write, line):
    write("config.toml", f"{line}\nagent.max_steps = 3")
    name = line.partition(" ")[0]
    key, asked = tuple(name.split(".")), []
    for consent in (None, lambda question: False):
        refused = load(consent=consent)
        assert keys.flatten(refused.settings.model_dump())[key] == keys.DEFAULTS[key]
        assert refused.settings.agent.max_steps == 3 and name in refused.notices[0]
    agreed = load(consent=lambda question: asked.append(question) or True)
    assert name in asked[0] and agreed.origins[key] != "default"
    assert load(consent=never) == agreed


def test_consent_is_for_those_values_in_that_folder(write, monkeypatch):
    text = "browser.executable = './one'\n"
    write("config.toml", text)
    load(consent=lambda question: True)
    write("config.toml", text + "agent.max_steps = 3")
    assert load(consent=never).settings.browser.executable == "./one"
    write("config.toml", text.replace("one", "two"))
    assert load().settings.browser.executable == ""
    monkeypatch.chdir(write("other/config.toml", text).parent)
    assert load().settings.browser.executable == ""


@pytest.mark.parametrize(
    "line",
    [
        "",
        "model.host = '0.0.0.0'",
        "model.host = ':8000'",
        "searxng.url = 'localhost:1'",
        "search.fallback = 'false'",
        "search.fallback = true",
    ],
)
def test_harmless_settings_need_no_consent(write, line):
    write("config.toml", line)
    assert load(consent=never).notices == []


def test_turning_the_fallback_back_on_needs_consent(write, home):
    write(home / "config.toml", "search.fallback = false")
    write("config.toml", "search.fallback = true")
    assert load().settings.search.fallback is False


def test_a_named_file_and_the_users_own_are_trusted(write, home, monkeypatch):
    path = write("config.toml", "browser.executable = './one'")
    assert load(path, consent=never).settings.browser.executable == "./one"
    write(home / "config.toml", "browser.executable = './two'")
    monkeypatch.chdir(home)
    assert load(consent=never).settings.browser.executable == "./two"


def test_only_the_edits_in_a_copy_of_the_defaults_outrank_the_users_file(write, home):
    write(home / "config.toml", "model.name = 'mine'\nagent.max_steps = 5")
    write("config.toml", bundled_file().read_text("utf-8").replace("max_steps = 100", "max_steps = 9"))
    settings = load(consent=never).settings
    assert (settings.model.name, settings.agent.max_steps) == ("mine", 9)
