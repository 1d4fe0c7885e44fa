import re

import pytest

from kitfox_core.errors import UsageError
from kitfox_core.settings import keys, load, save
from kitfox_core.settings.layers import bundled_file


def test_the_first_save_makes_a_private_versioned_file(home):
    path = save("agent.max_steps", "7")
    assert path == home / "config.toml"
    assert path.read_text() == "version = 1\n\n[agent]\nmax_steps = 7\n"
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('# top\n[model]\nname = "old"  # why\n', '# top\n[model]\nname = "new"  # why\n'),
        ("[model]\n# name = 'x'\nname = \"a # b\"", "[model]\n# name = 'x'\nname = \"new\"\n"),
        ("[agent]\n[model] # m\nthinking = true\n", '[agent]\n[model] # m\nthinking = true\nname = "new"\n'),
        ("[agent]\nmax_steps = 3\n", '[agent]\nmax_steps = 3\n\n[model]\nname = "new"\n'),
        ('model = { name = "old" }\n', 'model = { name = "new" }\n'),
        ("model.thinking = true\n", 'model.thinking = true\nmodel.name = "new"\n'),
        ('\ufeff[model]\r\nname = "old" # é\r\n', '[model]\r\nname = "new" # é\r\n'),
    ],
)
def test_the_rest_of_the_file_stays(write, before, after):
    path = write("mine.toml", before)
    save("model.name", "new", path)
    assert path.read_bytes().decode() == after


def test_a_key_can_be_added_to_an_inline_table(write):
    path = write("mine.toml", "model = { thinking = true }  # why\n")
    save("model.name", "new", path)
    saved = path.read_text("utf-8")
    assert re.fullmatch(r"model = \{.*\}  # why\n", saved)
    assert keys.parse(saved, path) == {("model", "thinking"): True, ("model", "name"): "new"}


def test_text_with_an_apostrophe_can_replace_text_in_single_quotes(write):
    path = write("mine.toml", "[browser]\nexecutable = 'old'\n")
    save("browser.executable", "Ann's browser", path)
    assert keys.parse(path.read_text("utf-8"), path) == {("browser", "executable"): "Ann's browser"}


def test_every_key_of_the_commented_file_can_be_set_in_place(write):
    text = bundled_file().read_text("utf-8")
    path = write("mine.toml", text)
    for key, value in keys.DEFAULTS.items():
        save(".".join(key), str(value), path)
    saved = path.read_text("utf-8")
    assert keys.parse(saved, path) == keys.parse(text, path)
    assert re.findall("#.*|\n", saved) == re.findall("#.*|\n", text)


@pytest.mark.parametrize("text", ["C:\\Program Files\\a.exe", "C:\\tools", 'say "hi" # é', "123", "true", ""])
def test_text_comes_back_as_typed(text):
    save("browser.executable", text)
    assert load().settings.browser.executable == text


def test_a_relative_history_folder_means_the_one_here(tmp_path):
    save("agent.history_dir", "chats")
    assert load().settings.agent.history_dir == str(tmp_path / "chats")


def test_a_wrong_value_in_the_file_can_be_mended(write, home):
    write(home / "config.toml", "[agent]\nmax_steps = 'many'")
    save("agent.max_steps", "4")
    assert load().settings.agent.max_steps == 4


@pytest.mark.parametrize(
    ("before", "name", "text", "words"),
    [
        ("", "model.nmae", "x", "Did you mean model.name"),
        ("", "agent.max_steps", "many", "integer"),
        ("", "model", "x", "section"),
        ("", "model.name", "caf\udce9", "UTF-8"),
        ("[model", "model.name", "x", "not valid TOML"),
        ("version = 2", "model.name", "x", "Update kitfox"),
        ("model = 3", "model.name", "x", "not a section"),
    ],
)
def test_a_refused_save_changes_nothing(write, before, name, text, words):
    path = write("mine.toml", before)
    with pytest.raises(UsageError, match=words):
        save(name, text, path)
    assert path.read_text() == before
