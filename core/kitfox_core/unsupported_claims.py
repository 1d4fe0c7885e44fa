"""Numbers, identifiers and names inside a sentence: the parts of a model's text that are either copied or invented."""

import re

from kitfox_core.terms import plain

_SPECIFIC = re.compile(r"\d+(?:[.,:]\d+)*|\w+(?:[_.]\w{2,})+|\b[a-z]+[A-Z]\w*|(?<=[a-z,] )[A-Z]\w{2,}")
_ASIDE = re.compile(r"(?m)^\s*\d+[.)] |https?://[^\s<>\"“”`]+")  # a list's numbering, and URLs


def _words(text: str) -> str:
    return f" {plain(re.sub(r'(?<=[0-9]),(?=[0-9]{3})|(?<=[0-9])(?=[A-Za-z])|(?<=[A-Za-z])(?=[0-9])', _seam, text))} "


def _seam(match: re.Match[str]) -> str:
    return "" if match[0] else " "


def unsupported(answer: str, read: str) -> list[str]:
    """The numbers and names in an answer that do not stand in what was read."""
    parts = dict.fromkeys(_SPECIFIC.findall(_ASIDE.sub("", answer)))
    known = _words(read) if parts else ""
    return [part for part in parts if _words(part) not in known]
