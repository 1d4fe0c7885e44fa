"""Finds secret values in text, however a page has escaped, spaced or cut them, and puts their names there."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from html.entities import codepoint2name
from typing import Any
from urllib.parse import quote

_SEAM, _MARK = "\0", "\ufdd0"
_SHORT = 6  # a value below this length is found only as a whole word
_LEAST_ENCODED = 4  # the base64 of a shorter value turns up by chance
_LEAST_PREFIX, _LEAST_PART, _MOST_PART = 3, 10, 100


def _spellings(letter: str) -> str:
    code = ord(letter)
    name = "apos" if letter == "'" else codepoint2name.get(code)
    entities = filter(None, [f"#0*{code}", f"#x0*{code:x}", name])
    units = letter.encode("utf-16-be", "replace").hex()
    forms = [
        r"[\s+]" if letter.isspace() else rf"\\{{0,3}}{re.escape(letter)}" if letter in "\"'/\\" else re.escape(letter),
        "".join(f"%(?:25)?{byte:02x}" for byte in letter.encode(errors="replace")),
        f"&(?:amp;)?(?:{'|'.join(entities)});",
        "".join(rf"\\u{units[at : at + 4]}" for at in range(0, len(units), 4)),
    ]
    times = "{0,9}" if letter.isspace() else ""  # pages collapse and trim white space
    return f"(?:{'|'.join(forms)}){times}"


def _base64(data: bytes, offset: int, gap: str) -> str:
    """A pattern for bytes that stand `offset` bytes into a group of three, in either alphabet."""
    encoded = base64.b64encode(bytes(offset) + data).decode()
    end, spare_bits = divmod((offset + len(data)) * 8, 6)
    signs = {"+": f"(?:{_spellings('+')}|[- ])", "/": f"(?:{_spellings('/')}|_)"}
    own = gap.join(signs.get(letter, letter) for letter in encoded[(0, 2, 3)[offset] : end])
    # The last letter holds bits of both the value and what follows it.
    return f"{own}(?:[A-Za-z0-9+/_-]{_spellings('=')}{{0,2}})?" if spare_bits else own


def _encodings(value: str, gap: str) -> list[str]:
    """What is encoded may be JSON or a URL that holds the value, and a page's `btoa` takes Latin-1."""
    quoted = (json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    forms = {text.encode(errors="replace") for text in (value, *quoted, quote(value, "!*'()", errors="replace"))}
    forms |= {value.encode("latin-1")} if max(value) <= "\xff" else set()
    return [_base64(form, offset, gap) for form in sorted(forms, key=len, reverse=True) for offset in range(3)]


def _whole(value: str) -> re.Pattern[str]:
    letters = [_spellings(letter) for letter in re.sub(r"\s+", " ", value.strip())]
    if len(value) < _SHORT:
        encoded = [f"(?-i:{form})" for form in _encodings(value, "") if len(value) >= _LEAST_ENCODED]
        return re.compile("|".join([rf"(?<![^\W_]){''.join(letters)}(?![^\W_])", *encoded]), re.I)
    plain = rf"[\s{_SEAM}\x03\u200b\xad]{{0,3}}".join(letters)
    return re.compile("|".join([plain, *_encodings(value, rf"[\r\n {_SEAM}]{{0,3}}")]), re.I)


class _Value:
    def __init__(self, value: str, name: str) -> None:
        self._name, self._whole = name, _whole(value)
        letters = [_spellings(letter) for letter in value]
        head, tail = letters[_LEAST_PREFIX:_MOST_PART], letters[-_MOST_PART:-_LEAST_PART]
        start = "".join(letters[:_LEAST_PREFIX]) + "".join(f"(?:{letter}" for letter in head) + ")?" * len(head)
        self._cut = re.compile(f"{start}(?:%[0-9a-f]?)?(?=…)", re.I)
        # Each part has a quick search for its least form, and a slow one for as much of it as there is.
        end = "".join(letters[-_LEAST_PART:])
        parts = [("".join(letters[:_LEAST_PART]), start), (end, "(?:" * len(tail) + ")?".join([*tail, end]))]
        self._parts = [[re.compile(it, re.I) for it in part] for part in parts if len(value) > _LEAST_PART]

    def mask(self, text: str) -> str:
        text = self._whole.sub(lambda found: _MARK + _SEAM * found[0].count(_SEAM), text)
        text = self._cut.sub(_MARK, text) if "…" in text else text
        for least, most in self._parts:
            if least.search(text):
                text = most.sub(lambda found: _MARK if len(found[0]) >= _LEAST_PART else found[0], text)
        return text.replace(_MARK, self._name)


class Masker:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` maps each value to what stands for it."""
        self._rules = [_Value(value, names[value]) for value in sorted(filter(str.strip, names), key=len, reverse=True)]
        self._names = re.compile(f"({'|'.join(map(re.escape, names.values()))})")

    def __bool__(self) -> bool:
        return bool(self._rules)

    def text(self, text: str) -> str:
        """Also masks a long start or end of a value, and a short start that stands before a "…"."""
        for rule in self._rules:
            parts = self._names.split(text)  # a name may hold a value: "secret" is a common password
            text = "".join(part if at % 2 else rule.mask(part) for at, part in enumerate(parts))
        return text

    def cut(self, text: str) -> str:
        """For a text that may have been cut short without a mark."""
        return self.text(f"{text}…").removesuffix("…")

    def pieces(self, pieces: Sequence[str]) -> list[str]:
        """A value may run from one piece into the next."""
        return self.text(_SEAM.join(piece.replace(_SEAM, "") for piece in pieces)).split(_SEAM) if pieces else []

    def data(self, value: Any) -> Any:
        if not self._rules:
            return value
        if isinstance(value, dict):
            return {key: self.data(part) for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(part) for part in value]
        return self.text(value) if isinstance(value, str) else value
