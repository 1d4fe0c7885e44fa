import random

import pytest

from kitfox_core.model.thinking import ThinkSplitter

PLAIN = ["fox", " ", "\n", "<", "a < b", "<b>", "<thin", "</th", "<thinking>", "🦊"]


def split(text, chance):
    splitter, deltas, at = ThinkSplitter(), [], 0
    while at < len(text):
        size = chance.randint(1, 9)
        deltas += splitter.feed(text[at : at + size])
        at += size
    return splitter, deltas + splitter.finish()


def test_passages_are_separated_wherever_the_stream_is_cut():
    for seed in range(500):
        chance = random.Random(seed)
        parts = [("".join(chance.choices(PLAIN, k=chance.randint(0, 4))), chance.random() < 0.5) for _ in range(5)]
        stream = "".join(f"<think>{part}</think>" if inside else part for part, inside in parts)
        splitter, deltas = split(stream, chance)
        for thinking, whole in ((False, splitter.text), (True, splitter.thinking)):
            assert whole == "".join(part for part, inside in parts if inside == thinking), seed
            assert whole == "".join(delta.text for delta in deltas if delta.thinking == thinking), seed


def test_unbalanced_tags_give_one_result_however_they_arrive():
    for seed in range(500):
        chance = random.Random(seed)
        stream = "".join(chance.choices([*PLAIN, "<think>", "</think>"], k=15))
        whole = ThinkSplitter()
        whole.feed(stream)
        whole.finish()
        splitter, _ = split(stream, chance)
        assert (splitter.text, splitter.thinking) == (whole.text, whole.thinking), seed
        assert "<think>" not in splitter.text and "</think>" not in splitter.text, seed


@pytest.mark.parametrize(
    ("stream", "text", "thinking"),
    [("hmm</think>Yes", "Yes", "hmm"), ("Yes<think>hmm", "Yes", "hmm"), ("Yes <thi", "Yes <thi", "")],
)
def test_half_tags(stream, text, thinking):
    splitter, _ = split(stream, random.Random(0))
    assert (splitter.text, splitter.thinking) == (text, thinking)
