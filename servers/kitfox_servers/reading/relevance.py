"""Judges whether a value that stands on the page answers what was asked. A small model says yes to almost anything."""

import math
import re
from collections import Counter
from itertools import chain

from kitfox_core import numbers
from kitfox_core.terms import UNSPACED, Query, fold, function_words, language_of, plain
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.evidence import overlap
from kitfox_servers.reading.model_calls import ModelCalls
from kitfox_servers.reading.values import says_nothing

_FEW_TERMS = 3  # a field's bare name is often not on the page: a price needs no word "price"
_NAME = re.compile(r"(?<=[a-z,] )(?:[A-Z]\w+|\w+_\w+)", re.A)
_WANTS_NUMBER = re.compile(
    r"\bhow (many|much|long|large|big|old|far|tall|high|often)\b|\b(what|which) year\b|\b(phone|fax) number\b"
    r"|\bwie (viel|lange|groß|alt|hoch)|\bcombien\b|\bcuánt|\bquant[oaie]|сколько|多少|いくつ|いくら",
    re.I,
)
_WANTS_NAME = re.compile(r"^\W*who\b", re.I)
_AMOUNT_IN_WORDS = re.compile(
    r"\b(free|no|none|never|forever|unlimited|an?|half)\b|\b(da[iy]|week|month|year|hour)", re.I
)
_SURE, _LIKELY = 0.65, 0.5


def _pairs(*patterns: tuple[str, str]) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    return [(re.compile(asks, re.I), re.compile(other, re.I)) for asks, other in patterns]


# What a value must look like, and what shows one where no word names it.
_FORMS = _pairs((r"e-?mail address|^e-?mail$", r"@|\bat\b"), (r"phone number|^(tele)?phone$", r"(\d\D{0,2}){3}"))
_SIGNS = _pairs(
    (r"^(\w+ )?(price|cost|fee|total)$", r"[$€£¥₹] ?\d|\d ?([€円元]|EUR|USD)"),
    (r"^(\w+ )?e-?mail( address)?$", r"\w@\w"),
    (r"^(\w+ )?(tele)?phone( number)?$", r"\btel\b|\bcall\b|\+\d\d"),
    (r"^author$", r"(?m)^(written |posted )?by "),
)


def _bare(word: str) -> str:
    """Without a sentence's punctuation, but with its own signs: "-v" is not "v"."""
    return fold(word).strip("\"'“”‘’(),:;?!").removesuffix(".")


def _script(text: str) -> str:
    letters = Counter(
        "unspaced" if re.match(f"[{UNSPACED}]", letter) else "latin" if letter < "\u0250" else "other"
        for letter in text
        if letter.isalpha()
    )
    return max(letters, key=lambda name: letters[name] * (1 if name == "latin" else 6), default="")


class Relevance:
    """What a question or a field's description asks of one page."""

    def __init__(self, wanted: str, document: Document) -> None:
        self._wanted, self._title = wanted, document.title
        words = [set(block.text.split()) for block in document.blocks]
        sample = " ".join(block.text[:300] for block in document.blocks[:: len(words) // 200 + 1])
        language = language_of(sample.split())
        self._query = Query(wanted, language)
        known = {word: found for word in set(chain.from_iterable(words)) if (found := self._query.terms_in(word))}
        spread = Counter(term for line in words for term in {t for word in line & known.keys() for t in known[word]})
        self._worth = {
            term: weight * math.log(1 + (len(words) + 1) / (spread[term] + 2))
            for term, weight in self._query.weights.items()
            if weight > 0.2
        }
        asked, own = plain(wanted).split(), language_of(plain(wanted).split())
        is_foreign = (
            _script(wanted) != _script(sample) or function_words(asked, own) > function_words(asked, language) + 1
        )
        self._is_sentence = len(self._worth) >= _FEW_TERMS or wanted.rstrip().endswith(("?", "？"))
        self.is_checkable = self._is_sentence and not is_foreign
        # Without spaces the terms are pairs of letters, and those that straddle two words are seldom on the page.
        self._sure = _SURE if self.is_checkable and _script(wanted) != "unspaced" else _LIKELY
        self._names = _NAME.findall(wanted) if self.is_checkable and own == "english" and not wanted.istitle() else []

    def share(self, text: str) -> float:
        """How much of what is asked stands in a text or the page's title. Rare words count most."""
        found = {term for word in {*text.split(), *self._title.split()} for term in self._query.terms_in(word)}
        return sum(self._worth.get(term, 0) for term in found) / sum(self._worth.values()) if self._worth else 1

    def rules_out(self, value: str, nearby: str) -> bool:
        """Whether a value repeats the question, is of the wrong kind, or stands far from what the question names."""
        if any(asks.search(self._wanted) and not form.search(value) for asks, form in _FORMS):
            return True
        if not self._is_sentence:
            return False
        asked = {*plain(self._wanted).split(), *map(_bare, self._wanted.split())}
        added = " ".join(word for word in value.split() if _bare(word) not in asked)
        if not added and not re.search(r"\bor\b", self._wanted):
            return True
        if _WANTS_NUMBER.search(self._wanted) and value.isascii() and not any(numbers.find(added)):
            return not _AMOUNT_IN_WORDS.search(added)
        if _WANTS_NAME.search(self._wanted) and added.isascii() and not re.search(r"[A-Z@]|\b(the|any|all)", added):
            return True
        return any(fold(name)[:6] not in fold(f"{nearby} {self._title}") for name in self._names)

    async def is_met(self, work: ModelCalls, value: object, text: str, is_first: bool) -> bool:
        """Whether the text around a value shows it to be what is asked for.

        Where the words alone do not tell, the model is asked. Over a long page it would say yes to something, so far
        from the question's words its yes counts only if it can also say no.
        """
        share = self.share(text) if self.is_checkable else max(self.share(text), overlap(self._wanted, text))
        if share >= self._sure and not says_nothing(str(value)):
            return True
        if not await work.confirms(text, self._wanted, value):
            return False
        if share >= _LIKELY or (is_first and not self.is_checkable):
            return True
        return any(asks.search(self._wanted) and sign.search(text) for asks, sign in _SIGNS) or await work.discerns()
