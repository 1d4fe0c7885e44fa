"""Counts tokens without a tokenizer, erring high.

The costs are fitted to SmolLM2's tokenizer. Its vocabulary is small and English, so larger ones need fewer tokens.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

_PIECE = re.compile(r" ?[A-Z]?[a-z]{1,24}| ?[A-Z]{1,24}(?![a-z])| ?[!-/:-@\[-`{-~]{1,8}| {2,16}|[\s\S]")


@cache
def _words() -> frozenset[str]:
    lines = Path(__file__).with_name("words.txt").read_text("ascii").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@lru_cache(maxsize=1 << 16)
def _cost(piece: str) -> float:
    body = piece.lstrip(" ")
    if not body or (len(body) == 1 and body.isascii()):
        return 1
    if body.isascii():
        if not body.isalpha():
            return 0.3 + 0.75 * len(body)
        if body.isupper():
            return 0.3 + 0.6 * len(body)
        if body.lower() in _words():
            return 1 if piece[0] == " " and body.islower() else 1.25
        vowels = sum(letter in "aeiouy" for letter in body)
        return 0.6 + len(body) * (0.36 if 3.5 * vowels >= len(body) else 0.55)
    code = ord(body)
    if 0x430 <= code <= 0x44F:  # lower-case Russian
        return 0.8
    if 0x3B1 <= code <= 0x3C9 or 0x2010 <= code <= 0x2026:  # lower-case Greek, dashes and quotes
        return 1.1
    if 0x3000 <= code <= 0x30FF:  # kana
        return 1.5
    return 2.6 if 0x4E00 <= code <= 0x9FFF else len(body.encode(errors="replace"))


def count(text: str) -> int:
    return int(sum(map(_cost, _PIECE.findall(text))) + 0.999)


def fit(text: str, budget: int, start: int = 0) -> int:
    """Where to cut `text[start:]` so that it fits: at a line's end if one is near, else between words.

    The end is always past `start` while text remains, so a loop over it finishes.
    """
    spent = 0.0
    for piece in _PIECE.finditer(text, start):
        spent += _cost(piece[0])
        if spent > budget:
            end = max(piece.start(), start + 1)
            for mark, share in (("\n", 0.6), (". ", 0.7), ("。", 0.7), (" ", 0.7)):
                if (at := text.rfind(mark, start + int((end - start) * share), end)) > start:
                    return at + len(mark)
            return end
    return len(text)


def truncate(text: str, budget: int) -> str:
    """The start of a text that fits, with a mark where something was cut."""
    return text if fit(text, budget) == len(text) else text[: fit(text, budget - 2)].rstrip() + "…"
