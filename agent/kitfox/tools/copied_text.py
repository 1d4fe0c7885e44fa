"""Tells whether text that is about to be sent was copied from what was read, also in pieces or encoded."""

import base64
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from urllib.parse import unquote_plus

from kitfox_core.terms import function_words, language_of, plain

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{2}")  # scripts that do not part their words


def _words(text: str) -> list[str]:
    return plain(text.replace("_", " ")).split()


class Corpus:
    """Texts as their words, and as one run of letters and digits in which to look for parts of words."""

    def __init__(self, *texts: str) -> None:
        self.words, self.run, self._lines = set[str](), "", set[str]()
        self.add(texts)

    def add(self, texts: Iterable[str]) -> None:
        new = [line for text in texts for line in text.splitlines() if line not in self._lines]
        self._lines.update(new)
        self.words.update(words := _words(" ".join(new)))
        self.run += "".join(words)


def _decoded(text: str) -> Iterator[str]:
    """What the runs of base64 or hex in a text say, wherever in them the encoding starts."""
    found = [
        base64.urlsafe_b64decode(run[start : len(run) - ((len(run) - start) % 4 == 1)] + "==")
        for run in re.findall(r"[A-Za-z\d+/_-]{4,}", text, re.A)
        for start in range(4)
    ]
    found += [bytes.fromhex(run) for run in re.findall(r"(?:[0-9a-fA-F]{2}){4,}", text)]
    for data in found:
        yield from (run.decode() for run in re.findall(rb"[ -~]{8,}", data))
        with suppress(UnicodeDecodeError):
            if len(whole := data.decode()) > 3 and "".join(whole.split()).isprintable():
                yield whole


def _readings(pieces: Sequence[str]) -> set[str]:
    readings = {" ".join(pieces)}
    for _ in range(3):  # one encoding may wrap another
        for text in list(readings):
            readings |= {unquote_plus(text), *_decoded(text), *_decoded(text.replace(" ", ""))}
            readings.update(_decoded(text.replace(" ", "/")))  # a path is parted at the slashes of base64
    return readings


def _fragments(run: str) -> Iterator[str]:
    """The stretches of a run that are too long to agree with another text by chance."""
    yield from _UNSPACED.findall(run)
    for at in range(len(run)):
        size = 6 if re.search(r"\d", run[at : at + 6]) else 12
        if at + size <= len(run):
            yield run[at : at + size]


def is_copied(pieces: Sequence[str], read: Corpus, free: Corpus) -> bool:
    """Whether the pieces hold anything of `read` that `free` does not have."""
    for reading in _readings(pieces):
        words = _words(reading)
        language, run = language_of(words), "".join(words)
        if not (own := [it for it in words if it not in free.words and not function_words([it], language)]):
            continue
        if any(it in read.words and len(it) > (2 if it.isalpha() else 1) for it in own):
            return True
        if any(len(it) > 3 and not it.isalpha() and it in read.run for it in own):
            return True
        joined = (run[at : at + size] for at in range(len(run)) for size in range(4, 12))
        if any(it in read.words and it not in free.run and (len(it) > 5 or not it.isalpha()) for it in joined):
            return True
        if any(it not in free.run and it in read.run for it in set(_fragments(run))):
            return True
    return False
