"""How far two texts agree in their words, and the literals in a text: quotations, addresses, names and numbers."""

import calendar
import re
from functools import lru_cache

from kitfox_core.terms import FUNCTION_WORD, Query, language_of, plain

_QUOTE = re.compile(r'"([^"]+)"|“([^”]+)”|«\s*([^»]+?)\s*»|「([^」]+)」|`([^`]+)`|(?<!\w)[\'‘]([^\'’]+)[\'’](?!\w)')
_URL = re.compile(r"https?://[^\s<>\"“”`]+")
_HOST = re.compile(
    r"(?<![\w@./-])(?:localhost:\d+|(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|gov|edu|info|de|fr|uk|jp))\b(?:/\S*)?", re.I
)
_TOKEN = re.compile(r"[^\s,;:()\[\]|]+")


def quotes(text: str) -> list[str]:
    return list(dict.fromkeys(next(filter(None, groups)) for groups in _QUOTE.findall(text)))


def urls(text: str, bare: bool = False) -> list[str]:
    """The URLs in a text, without the punctuation after them. With `bare`, also names like example.com."""
    found = _URL.findall(text) + (_HOST.findall(_URL.sub(" ", text)) if bare else [])
    trimmed = (url.rstrip(".,;:!?'*]") for url in found)
    return list(dict.fromkeys(url.rstrip(").") if url.count(")") > url.count("(") else url for url in trimmed))


def without_urls(text: str) -> str:
    return " ".join(_URL.sub(" ", text).split())


def names(text: str) -> list[str]:
    """The words that pick out one thing: those with a digit or an @, and those with a capital inside a sentence."""
    found = []
    for sentence in re.split(r"[.!?]\s+", without_urls(text)):
        for at, token in enumerate(_TOKEN.findall(sentence)):
            word = re.sub(r"['’]s$", "", token.strip("\"'“”‘’.!?"))
            if re.search(r"[\d@]", word) or (at and len(word) > 1 and word[0].isupper()):
                found.append(word)
    return found


def literals(text: str) -> list[str]:
    """The exact names, numbers and quotations in a text."""
    return [it for it in dict.fromkeys([*quotes(without_urls(text)), *names(text)]) if terms(it)]


def spelt(value: str) -> str:
    """A date as a field takes it, and as a person writes it."""
    date = re.match(r"\d{4}-(0[1-9]|1[0-2])(?:-(\d\d))?", value)
    return f"{value} {calendar.month_name[int(date[1])]} {int(date[1])} {int(date[2] or 1)}" if date else value


def with_months(text: str) -> str:
    """With the name of the month of each date like 2031-07-19."""
    return " ".join([text, *(calendar.month_name[int(it)] for it in re.findall(r"\b\d{4}-(0[1-9]|1[0-2])-\d\d", text))])


def holds(text: str, phrase: str) -> bool:
    """Whether a phrase stands in a text, whatever its case and punctuation."""
    return bool(plain(phrase)) and f" {plain(phrase)} " in f" {plain(text)} "


def as_written(value: str, task: str) -> str:
    """A value that a model copied from the task, in the task's own spelling and without stray marks."""
    core = value.strip(" ?!.,:;'\"[]")
    if value in quotes(task) or not core:
        return value
    same = [quote for quote in quotes(task) if plain(quote) == plain(value)]
    matches = (re.search(rf"(?<!\w){re.escape(it)}(?!\w)", task, case) for case in (0, re.I) for it in (value, core))
    found = next(filter(None, matches), None)
    return same[0] if same else found[0].rstrip(".") or value if found else value


@lru_cache(maxsize=1 << 13)
def _query(text: str) -> Query:
    return Query(without_urls(text), language_of(text.split()))


def terms(text: str) -> dict[str, float]:
    """A text's telling words, stemmed, each with its weight."""
    return {term: weight for term, weight in _query(text).weights.items() if weight > FUNCTION_WORD}


@lru_cache(maxsize=1 << 16)
def _terms_in(wanted: str, token: str) -> dict[str, float]:
    return _query(wanted).terms_in(token)


def shared_terms(wanted: str, text: str) -> dict[str, float]:
    """The telling words of `wanted` that `text` holds too, in any inflection, each with its weight."""
    weights, found = _query(wanted).weights, dict[str, float]()
    for token in set(text.split()):
        for term, share in _terms_in(wanted, token).items():
            if weights[term] > FUNCTION_WORD:
                found[term] = max(found.get(term, 0), weights[term] * min(share, 1))
    return found


def held(wanted: str, text: str) -> frozenset[str]:
    """The telling words of `wanted` that `text` has as words of its own, and not only inside longer ones."""
    weights = _query(wanted).weights
    return frozenset(term for term, weight in shared_terms(wanted, text).items() if 2 * weight > weights[term])


def has_all(wanted: str, text: str) -> bool:
    return holds(text, wanted) or terms(wanted).keys() <= held(wanted, text)


def overlap(wanted: str, text: str) -> float:
    """How much of `wanted` is in `text`, from 0 to 1."""
    total = sum(terms(wanted).values())
    return sum(shared_terms(wanted, text).values()) / total if total else 0


def without(text: str, known: str) -> str:
    """A text less the words that another one has."""
    return " ".join(word for word in text.split() if not shared_terms(word, known))
