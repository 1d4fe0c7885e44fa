"""Finds where an answer seems to stand, and refuses one that what was read does not support."""

import itertools
import re

from kitfox import wording
from kitfox.situation import REF, Situation
from kitfox_core import specifics, tokens

_RELEVANT = 0.5  # of the question's words, in a passage, its heading and its page's title
_PASSAGE_TOKENS = 180
_NUMBER = (
    r"(?-i:(?<![a-z\d]))\d"  # the digits in a name such as ann42 are none
    r"|\b(zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|none|free|half)\b"
)
_ASKS_NUMBER = re.compile(
    r"\bhow (many|much|long|old|far|tall|big|high)\b|\b(number|year|price|cost) (of|is|was|did)\b", re.I
)
_ASKS_PERSON = re.compile(r"\bwho\b", re.I)
_ASKS_WHETHER = re.compile(
    r"(^|[.,:;?] |and )(is|are|was|were|do|does|did|has|have|can|could|will|would|should|must|may)\b(?! you\b)"
    r"|\b(whether|if)\b",
    re.I,
)
_OWNER = re.compile(r"\b(?i:what|which)(?:'s| is| was)?(?: the)?(?: [a-z]+){1,2} of (?:the )?([A-Z]\w+)")
_EXACT_NAME = re.compile(r"\b(?:\w+(?:[_.]\w+)+|[A-Z]{3,}|[a-z]+[A-Z]\w*)\b")
_CONTROL = re.compile(r"\[([^\[\]]*)\]( \((textbox|checkbox|radio|select)[^)]*\))?")
_FILLED = re.compile(
    r'\[(?P<label>[^\[\]]*)\] \((?:textbox|select)[^:)]*: "(?P<value>[^\W_][^"\n]*)"(?:; or [^)\n]*)?\)'
)
_WORD = re.compile(r"\w[\w.]*\w|\w")


def _prose(seen: str, typed: set[str]) -> list[str]:
    """A view's lines without brackets. Controls lead on and say nothing, but for the values that fields came with."""

    def spelt(field: re.Match[str]) -> str:
        return field[0] if field["value"] in typed else f"{field['label']}: {field['value']}."

    lines = _FILLED.sub(spelt, REF.sub("", seen)).splitlines()
    says = [line if line == "…" or re.search(r"\w", _CONTROL.sub("", line)) else "" for line in lines]
    return [_CONTROL.sub(r"\1", line) for line in says if line]


def _about_another(question: str, text: str) -> bool:
    """Whether the question asks about the "meal allowance", and the text has only a "hotel allowance"."""
    asked = _WORD.findall(question)
    for kind, thing in itertools.pairwise(asked):
        if wording.is_telling(kind) and wording.is_telling(thing) and not wording.shared_terms(kind, text):
            others = re.findall(rf"(\w+) {re.escape(thing)}\b", text, re.I)
            if others and all(
                wording.is_telling(a) and a.isalpha() and not wording.shared_terms(a, question) for a in others
            ):
                return True
    return False


def passage(situation: Situation) -> str:
    """The few lines read of the current page that best match the question, if they match it well."""
    reading = next(reversed(situation.readings.values()), None)
    if not reading or situation.last_error:
        return ""
    entered = {str(deed.call.arguments.get(name)) for deed in situation.deeds for name in ("text", "value")}
    question, lines = wording.topic(situation.task), _prose(reading.text, entered)
    owner = _OWNER.search(question)  # a page without Oslo does not give "the population of Oslo"
    if owner and not wording.shared_terms(owner[1], f"{situation.url} {reading.title} {reading.text}"):
        return ""
    typed = " ".join(
        deed.call.arguments.get("text", "") for deed in situation.deeds[-3:] if deed.call.tool == "type_into"
    )
    # A line that repeats the title is on the subject, and seldom the answer.
    beyond_title = " ".join(
        word for word in question.split() if wording.is_telling(word) and not wording.shared_terms(word, reading.title)
    )
    best, heading, columns = (0.0, ""), "", ""
    for at, line in enumerate(lines):
        heading = line if line.startswith("#") else heading
        columns = "" if " | " not in line else columns or line
        for size in (1, 2, 3):
            window = lines[at : at + size]
            text = "\n".join(window)
            if "…" in window or window[-1].startswith("#") or text == reading.title:
                continue
            if _ASKS_NUMBER.search(question) and not re.search(_NUMBER, text, re.I):
                continue
            around = f"{reading.title}\n{heading}\n{columns}\n{text}"
            own = wording.overlap(question, text)
            named = 0.2 * any(name in text for name in _EXACT_NAME.findall(question))
            if own and (score := wording.overlap(question, f"{around} {typed}") + named) >= _RELEVANT:
                score += 0.5 * (wording.overlap(beyond_title, text) if beyond_title else own) - 0.02 * size
                if score > best[0] and not _about_another(question, around):
                    following = [line for line in lines[at + size : at + size + 1] if line != "…"]
                    best = (score, "\n".join(dict.fromkeys(filter(None, [heading, columns, *window, *following]))))
    return tokens.truncate(best[1], _PASSAGE_TOKENS)


def evidence(answer: str, found_in: str, question: str) -> str:
    """The sentence of a passage that an answer was taken from, unless the answer is that sentence."""
    sentences = [part for part in re.split(r"\n|(?<=[a-z)][.!?]) (?=[A-Z])", found_in) if not part.startswith("#")]
    best = max(
        sentences, key=lambda part: 2 * wording.overlap(answer, part) + wording.overlap(question, part), default=""
    )
    return "" if wording.overlap(best, answer) > 0.9 else best


def is_supported(answer: str, read: str, situation: Situation) -> bool:
    """An answer must be of the kind asked for and add to the question, and what it adds must be in the passage."""
    asked = wording.shared_terms(answer, situation.task)
    added = wording.shared_terms(answer, answer).keys() - asked
    found = wording.shared_terms(answer, read).keys() - asked
    new_words = [word for word in _WORD.findall(answer) if word.lower() not in situation.task.lower().split()]
    question = wording.topic(situation.task)
    if _ASKS_NUMBER.search(question) and not re.search(_NUMBER, " ".join(new_words), re.I):
        return False
    if _ASKS_PERSON.search(question) and not any(not word.islower() and wording.is_telling(word) for word in new_words):
        return False
    is_verdict = bool(re.match(r"(yes|no)\b", answer, re.I) and _ASKS_WHETHER.search(situation.task))
    is_short = is_verdict or (len(answer) < 6 and answer.strip(". ") in read)
    return not specifics.unsupported(answer, f"{situation.task} {situation.title} {read}") and (
        is_short or (bool(found) and 2 * len(found) >= len(added))
    )
