"""The manual's commands parse, its settings and replays load, and its links lead somewhere."""

import re
import shlex
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from kitfox import cli
from kitfox.replay import script
from kitfox_core import settings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = ("kitfox", "scripts/start")


def blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def spans(page):
    return [span for block in blocks(page) for span in block.children or []]


def fenced(page, *languages):
    return [block.content for block in blocks(page) if block.type == "fence" and block.info in languages]


def commands(page):
    """Lines of shell examples, and commands in running text. A bare `kitfox tab` there is only a command's name."""
    lines = [line for text in fenced(page, "sh", "") for line in text.splitlines()]
    lines += [span.content for span in spans(page) if span.type == "code_inline" and len(span.content.split()) > 2]
    return [line for line in lines if line.partition(" ")[0] in PROGRAMS]


def arguments(command):
    """Nothing is run in a shell, so a word stands in for the output of `$(...)`."""
    return shlex.split(re.sub(r"\$\(.*?\)", "0123456789abcdef" * 2, command), comments=True)[1:]


def saved_settings(page):
    return [command for command in commands(page) if arguments(command)[:2] == ["config", "set"]]


def replays(page):
    return [text for text in fenced(page, "toml") if "[[steps]]" in text]


def settings_files(page):
    return [text for text in fenced(page, "toml") if text not in replays(page)]


def links(page):
    addresses = [span.attrs.get("href") or span.attrs.get("src") for span in spans(page)]
    return [address for address in addresses if address and not urlsplit(address).scheme]


def anchors(page):
    """As GitHub makes them from headings."""
    found = blocks(page)
    headings = [found[at + 1].content for at, block in enumerate(found) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def each(find):
    """Runs a test on every example that `find` takes from a page."""
    examples = [(page, example) for page in PAGES for example in dict.fromkeys(find(page))]
    assert examples, f"The manual has no {find.__name__}."
    names = [f"{page.name}: {example.splitlines()[0][:60]}" for page, example in examples]
    return pytest.mark.parametrize(("page", "example"), examples, ids=names)


@each(commands)
def test_a_command_parses(page, example):
    argv = arguments(example)
    cli._parser(argv).parse_args(argv)


@each(saved_settings)
def test_a_setting_can_be_saved(page, example):
    assert cli.main(arguments(example)) == 0


@each(settings_files)
def test_a_settings_file_loads(page, example, tmp_path):
    path = tmp_path / "example.toml"
    path.write_text(example, "utf-8")
    assert str(path) in settings.load(path).origins.values()


@each(replays)
def test_a_replay_loads(page, example, tmp_path):
    path = tmp_path / "example.toml"
    path.write_text(example, "utf-8")
    replay = script.read(path)
    replay.values(dict.fromkeys(replay.required, ""))  # fails if a step uses a parameter that is not declared


@each(links)
def test_a_link_resolves(page, example):
    path, _, anchor = unquote(example).partition("#")
    target = page.parent / path if path else page
    assert target.exists()
    assert not anchor or anchor in anchors(target)
