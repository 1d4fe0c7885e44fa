"""The parts that need no browser."""

import inspect
import random
import re
from collections import Counter

import pytest

from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.actions import keyboard
from kitfox_servers.browser.actions.option_matching import Choice, pick
from kitfox_servers.browser.launch.discover import Found
from kitfox_servers.browser.launch.engine import launch_options
from kitfox_servers.browser.page import views
from kitfox_servers.browser.page.changes import compare
from kitfox_servers.browser.page.snapshot import Control, Line, Snapshot
from kitfox_servers.browser.tabs.refs import Refs
from kitfox_servers.network import urls

WORDS = ["mill", "Straße", "図書館", "🦊", "x" * 90, "12,5", "[e3]", "—", "the"]


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("example.com", "https://example.com"),
        (" <example.com/a?b=c:d> ", "https://example.com/a?b=c:d"),
        ("example.com:8443/a", "https://example.com:8443/a"),
        ("//example.com", "https://example.com"),
        ("localhost:3000", "http://localhost:3000"),
        ("127.0.0.1/a", "http://127.0.0.1/a"),
        ("[::1]:80", "http://[::1]:80"),
        ("HTTP://example.com", "HTTP://example.com"),
    ],
)
def test_short_addresses_are_completed(given, url):
    assert urls.normalize(given) == url


@pytest.mark.parametrize(
    "given",
    [
        "file:///a",
        "java\nscript:f()",
        "data:,a",
        "about:blank",
        "view-source:http://a.test",
        "",
        "a b",
        "/a",
        "word",
        "http://",
    ],
)
def test_other_addresses_are_refused(given):
    with pytest.raises(KitfoxError, match="http"):
        urls.normalize(given)


def test_key_names_are_read_as_people_write_them():
    given = ["ctrl+a", "esc", "page down", " ", "Shift++", "Ctrl + Enter", "down"]
    names = ["Control+a", "Escape", "PageDown", "Space", "Shift++", "Control+Enter", "ArrowDown"]
    assert [keyboard.normalize(key) for key in given] == names
    for key in ("", "hello", "a+b"):
        with pytest.raises(KitfoxError, match="not a key"):
            keyboard.normalize(key)


def test_a_choice_goes_by_label_then_value_then_words():
    choices = [Choice("1", "2"), Choice("2", "3"), Choice("Paris", "fr", "France"), Choice("Paris", "tx", "Texas")]
    assert [pick(choices, wanted) for wanted in ("2", "3", "tx", "france > paris")] == [1, 1, 3, 2]
    assert pick([Choice("New York"), Choice("Newark")], "new") == 0
    with pytest.raises(KitfoxError, match=r"several options\. Choose from: France > Paris, Texas > Paris"):
        pick(choices, "Paris")


def random_page(rng):
    pool, lines = [], []
    for _ in range(rng.randrange(1, 120)):
        parts = rng.choices(WORDS, k=rng.choice([1, 5, 200]))
        for _ in range(rng.choice([0, 1, 9])):
            parts.insert(rng.randrange(len(parts) + 1), f"\x01{len(pool)}\x02")
            pool.append(Control("d", len(pool), "button", f"b{len(pool)}b"))
        lines.append(Line(" ".join(parts), pool, rng.choice(["", "", "navigation", "main", "dialog"])))
    return Snapshot("d", "http://a.test/", "", lines, pool)


@pytest.mark.parametrize("seed", range(20))
def test_paging_loses_nothing_keeps_the_budget_and_pairs_each_ref_with_its_label(seed):
    rng = random.Random(seed)
    page, refs, budget = random_page(rng), Refs(), rng.choice([100, 300, 1000])
    offset, whole = 0, ""
    while offset is not None:
        view = views.read(page, "snippet", offset, budget, refs.of)
        assert tokens.count(view.text) <= budget
        whole, offset = whole + re.sub(r"\n\(more: offset=\d+\)$", "", view.text), view.next_offset
    shown = re.findall(r"\[(e\d+)\] (b\d+b)", whole)
    assert len(shown) == len(page.controls) and all(refs.find(ref)[1].label == label for ref, label in shown)
    expected = "".join(line.view for line in page.lines)
    got, wanted = (Counter(re.sub(r"\[e\d+\]", "", "".join(text.split()))) for text in (whole, expected))
    assert got == wanted


@pytest.mark.parametrize("seed", range(20))
def test_changes_hold_every_new_line_and_miss_no_edit(seed):
    rng = random.Random(seed)
    old = [f"line {rng.randrange(rng.choice([5, 9999]))}" for _ in range(rng.choice([3, 40, 900]))]
    new = list(old)
    for number in range(rng.randrange(1, 4)):
        at = rng.randrange(len(new) + 1)
        new[at : at + rng.randrange(2)] = [f"new {number}"] * rng.randrange(2)
    before, after = (Snapshot("d", "", "", [Line(text) for text in texts]) for texts in (old, new))
    changes = compare(before, after)
    assert bool(changes) == (old != new) and not compare(before, before)
    assert set(new) - set(old) <= {line.raw for line in changes.new} <= set(new)


def test_losing_one_of_several_equal_lines_is_a_change():
    def page(*texts):
        return Snapshot("d", "", "", [Line(text) for text in texts])

    assert compare(page("a", "x", "b", "x", "c", "x"), page("x", "b", "c", "x", "a"))
    assert compare(page("x", "a", "x", "b", "x"), page("a", "x", "b"))


def test_camoufox_knows_every_option_it_is_given():
    from camoufox.utils import launch_options as camoufox_options

    options = launch_options(Found("camoufox", "camoufox"), BrowserSettings(), "socks5://127.0.0.1:1")
    assert options.keys() <= inspect.signature(camoufox_options).parameters.keys()
