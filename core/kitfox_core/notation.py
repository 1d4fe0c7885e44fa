"""Which mark parts a number's decimals in a page, a file or a column, and which words scale a number there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from kitfox_core.terms import function_words, language_of

if TYPE_CHECKING:
    from babel import Locale

_ONE_NUMBER = re.compile(r"\D*?(\d[\d.,'’ \u00a0\u202f]*\d)\D*")
_GROUPED = {mark: re.compile(rf"(?!0)\d{{1,3}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}") for mark in ".,"}
_SPACES = re.compile(r"[\s'’]")
_LEAST_FUNCTION_WORDS = 5  # from which a text's words tell its language
_EVERYWHERE = {"hundred": 10**2, "mio": 10**6, "mn": 10**6, "bn": 10**9, "万": 10**4, "億": 10**8, "亿": 10**8}


def by_point(digits: str) -> dict[str, str]:
    """For each decimal mark with which the digits are a number, that number as Python writes it."""
    joined, found = _SPACES.sub("", digits), {}
    for point, group in (".,", ",."):
        whole, _, fraction = joined.partition(point)
        is_whole = group not in whole or (joined == digits and _GROUPED[group].fullmatch(whole))
        if is_whole and "." not in fraction and "," not in fraction:
            found[point] = f"{whole.replace(group, '')}.{fraction}".rstrip(".")
    return found


def _points(cells: Iterable[str]) -> set[str]:
    """The decimal marks that those cells show which can be read in one way only."""
    numbers = (_ONE_NUMBER.fullmatch(cell) for cell in set(cells) if len(cell) < 30 and ("." in cell or "," in cell))
    readings = (by_point(number[1]) for number in numbers if number)
    return {point for found in readings if len(found) == 1 for point in found}


@cache
def _locale(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for name in (tag := language.strip().replace("-", "_"), tag.partition("_")[0]):
        try:
            return Locale.parse(name)
        except (ValueError, UnknownLocaleError):
            continue
    return None


@cache
def _scales(language: str) -> dict[str, int]:
    """The words of a language's compact formats, such as "Mio." in "0 Mio.". A single letter keeps its space."""
    locale, found = _locale(language), dict[str, int]()
    for width in locale.compact_decimal_formats.values() if locale else ():
        for power, form in (pair for forms in width.values() for pair in forms.items()):
            if parts := re.fullmatch(r"(0+)(\s?)(\D+)", form.pattern.replace("'", "")):
                name = " ".join(parts[3].casefold().split()) if parts[3][1:] else f" {parts[3]}" if parts[2] else ""
                found |= {name: int(power) // 10 ** (len(parts[1]) - 1)} if name else {}
    return found


@cache
def _all_scales(language: str) -> dict[str, int]:
    return _EVERYWHERE | _scales("en") | _scales(language)


@dataclass(frozen=True)
class Notation:
    """The default is for text of which nothing is known."""

    point: str = "."
    doubts: str = "."  # the marks that, alone before three digits, may as well part thousands as decimals
    language: str = "en"

    @classmethod
    def of(cls, language: str) -> "Notation | None":
        """From a tag such as de-CH. None if that names no language."""
        from babel.numbers import get_decimal_symbol

        locale = _locale(language[:35])
        return cls("," if get_decimal_symbol(locale) == "," else ".", "", str(locale)) if locale else None

    @classmethod
    def of_text(cls, text: str) -> "Notation":
        words = text[:20_000].lower().split()
        if function_words(words, name := language_of(words)) < _LEAST_FUNCTION_WORDS:
            return cls()
        return cls.named(name)

    @classmethod
    def named(cls, language: str) -> "Notation":
        """From a language's English name."""
        english = _locale("en")
        assert english
        return cls.of(next(tag for tag, name in english.languages.items() if name.lower() == language)) or cls()

    @property
    def scales(self) -> dict[str, int]:
        return _all_scales(self.language)

    def in_column(self, column: Iterable[str], table: Iterable[str] = ()) -> "Notation":
        """A column's own values tell best. The rest of its table tells too, unless the language says otherwise."""
        if own := _points(column):
            return replace(self, point=own.pop(), doubts="") if len(own) == 1 else replace(self, doubts=".,")
        if len(others := _points(table)) != 1:
            return self
        point = others.pop()
        return replace(self, point=point, doubts="" if self.doubts or point == self.point else ".,")
