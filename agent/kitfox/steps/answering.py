"""Finds where an answer seems to stand, and refuses one that what was read does not support."""

from collections.abc import Sequence

from kitfox import grounding, wording
from kitfox.records import Record, Result
from kitfox.situation import REF, Situation
from kitfox_core import tokens

_RELEVANT = 0.6  # of the question's words, in a passage and its page's title
_PASSAGE_TOKENS = 160


def passage(situation: Situation, records: Sequence[Record]) -> str:
    """The few lines of the last result that best match the question, if they match it well."""
    result = records[-1]
    if not isinstance(result, Result) or result.error:
        return ""
    question, lines = wording.topic(situation.task), REF.sub("", result.seen).splitlines()
    windows = ["\n".join(lines[at : at + size]) for size in (1, 2, 3) for at in range(len(lines))]
    windows = [window for window in windows if "…" not in window.split("\n")]
    best = max(windows, key=lambda window: wording.overlap(question, window), default="")
    if wording.overlap(question, f"{result.title}\n{best}") < _RELEVANT:
        return ""
    return tokens.truncate(best, _PASSAGE_TOKENS)


def is_supported(answer: str, situation: Situation) -> bool:
    """An answer from the web must add something to the question, and what it adds must have been read."""
    if not situation.deeds:
        return True
    read = " ".join(reading.text for reading in situation.readings.values())
    asked = wording.shared_terms(answer, situation.task)
    added = wording.shared_terms(answer, answer).keys() - asked
    found = wording.shared_terms(answer, read).keys() - asked
    return not grounding.unsupported(answer, situation) and 2 * len(found) >= len(added)
