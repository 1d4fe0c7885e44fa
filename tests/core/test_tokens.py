import random

import pytest

from kitfox_core import tokens

PARTS = [
    *["the", "fox", "Surname", "JSON", "xqzt", "camelCaseName", "2026", "https://example.org/a?b=1"],
    *[" ", " ", " ", "\n", "\n\n", ". ", ", ", "    ", "---", "é", "лиса", "狐。", "きつね", "🦊", "\ud83e", "a" * 90],
]


def sample(seed):
    chance = random.Random(seed)
    parts = chance.sample(PARTS, chance.randint(1, len(PARTS)))
    return "".join(chance.choices(parts, k=chance.randint(1, 300))), chance


@pytest.mark.parametrize("batch", range(4))
def test_cuts_always_advance_and_stay_within_the_budget(batch):
    for seed in range(batch * 100, batch * 100 + 100):
        text, chance = sample(seed)
        budget, start = chance.choice([0, 1, 3, 10, 50, 200]), 0
        while start < len(text):
            end = tokens.fit(text, budget, start)
            assert start < end <= len(text), seed
            assert end == start + 1 or tokens.count(text[start:end]) <= budget, seed
            start = end


def test_a_text_that_fits_is_whole_and_one_that_does_not_is_marked():
    for seed in range(200):
        text, chance = sample(seed)
        size, budget = tokens.count(text), chance.randint(10, 100)
        assert tokens.fit(text, size + 1) == len(text), seed
        cut = tokens.truncate(text, budget)
        assert tokens.count(cut) <= budget, seed
        assert cut == text or (cut.endswith("…") and text.startswith(cut[:-1]) and size >= budget), seed


def test_cuts_prefer_the_end_of_a_line_then_of_a_sentence_then_of_a_word():
    for unit, ending in (("one two three\n", "three\n"), ("one two three. ", "three. "), ("extraordinary ", "y ")):
        text = unit * 100
        cut = text[: tokens.fit(text, 50)]
        assert cut.endswith(ending) and tokens.count(cut) >= 30


def test_empty_text():
    assert (tokens.count(""), tokens.fit("", 5), tokens.truncate("", 5)) == (0, 0, "")
