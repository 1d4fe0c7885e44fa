"""Learns, from rows that the model has read, where in a row one field's value stands."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kitfox_core import numbers
from kitfox_core.notation import Notation
from kitfox_servers.reading.elements import TEXT, Element
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.values import Cell, convert

Sample = tuple[Element, Any]  # a row, and the field's value in it

_SEPARATOR = re.compile(r"((?:(?!(?<=\w)[-.,'’/:]\w)[^\w\s]\s*)+)")
_NUMBER = r"-?\d[\d.,]*"
_WAYS = ("class", "label", "path", "position")  # from the surest to the least sure
_LONGEST_CUT, _MOST_WILDCARDS, _TEACHERS = 400, 6, 12


def _form(text: str) -> str:
    """A pattern for texts like this one: the same signs, with other words and numbers between them."""
    parts = _SEPARATOR.split(text)
    for at, part in enumerate(parts):
        if at % 2 or not (core := part.strip()):
            parts[at] = re.escape(part)
        else:
            parts[at] = part.replace(core, _NUMBER if re.fullmatch(_NUMBER, core) else ".+?")
    return "".join(parts)


def _cuts(text: str, span: range) -> Iterator[str]:
    """Patterns that would cut this span from its text, the strictest first."""
    before, value, after = text[: span.start], text[span.start : span.stop], text[span.stop :]
    inner = ".+?" if re.search(r"[^\W\d]", value) else _form(value)
    word_before, word_after = re.search(r"[^\W\d]+\W*$", before), re.match(r"\W*[^\W\d]+", after)
    lefts = [_form(before), *([f".*?{re.escape(word_before[0])}"] if word_before else [])]
    rights = [_form(after), *([f"{re.escape(word_after[0])}.*"] if word_after else [])]
    lefts += [f".*?{re.escape(sign[0])}"] if (sign := re.search(r"[^\w\s]\W*$", before)) else []
    rights += [f"{re.escape(sign[0])}.*"] if (sign := re.match(r"\W*[^\w\s]\s*", after)) else []
    for cut in (f"{left}({inner}){right}" for left in lefts for right in rights):
        if cut.count(".+?") <= _MOST_WILDCARDS:
            yield cut


def spans(text: str, value: Any, notation: Notation) -> list[range]:
    if isinstance(value, str):
        return [range(at, at + len(value))] if (at := text.casefold().find(value.casefold())) >= 0 else []
    return [number.span for number in numbers.find(text, notation) if number.meant_by(value) is not None]


@dataclass(frozen=True)
class _Rule:
    place: tuple[str, str]
    nth: int
    cut: str = ""  # without one, the whole text

    def parts(self, row: Element, field: Schema) -> list[Element]:
        return row.places.get(self.place, [])[self.nth : None if field.item else self.nth + 1]

    def read(self, row: Element, field: Schema) -> Any:
        values = [it for cell in self.cells(row, field) if (it := convert(cell, field.item or field)) is not None]
        return (values if field.item else values[0]) if values else None

    def cells(self, row: Element, field: Schema) -> Iterator[Cell]:
        kind = field.item or field
        for part in self.parts(row, field):
            text = part.href if kind.is_link and part.href else part.text
            if self.cut:
                text = found[1] if len(text) <= _LONGEST_CUT and (found := re.fullmatch(self.cut, text)) else ""
            yield Cell(text, row.notation)


def _guesses(row: Element, value: Any, field: Schema) -> Iterator[_Rule]:
    kind, first = field.item or field, value[0] if field.item else value
    if kind.kind != "value":
        return
    for place, parts in row.places.items():
        for nth, part in enumerate(parts):
            if part.href == first:
                yield _Rule(place, nth)
            elif len(part.text) <= _LONGEST_CUT or part.text == first:
                for span in spans(part.text, first, row.notation):
                    is_inner = any(spans(it.text, first, row.notation) for it in part.children if it.tag != TEXT)
                    for cut in ["", *(() if is_inner or part.text == first else _cuts(part.text, span))]:
                        yield _Rule(place, nth, cut)


def _is_figure(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"\W*\d[\d\W]*", value))


class Copied:
    """A value that the page spells out."""

    def __init__(self, field: Schema, samples: Sequence[Sample]) -> None:
        self._field, self._rules = field, list[_Rule]()
        given = [(row, value) for row, value in samples if value is not None]
        self._are_figures = bool(given) and all(_is_figure(value) for _, value in given)
        teachers = given[: _TEACHERS // 2] + given[_TEACHERS // 2 :][-_TEACHERS // 2 :]
        scored = []
        for rule in dict.fromkeys(rule for row, value in teachers for rule in _guesses(row, value, field)):
            read = [(rule.read(row, field), value) for row, value in samples]
            right = {at for at, (got, value) in enumerate(read) if got is not None and got == value}
            wrong = sum(0.5 if value is None else 2 for got, value in read if got is not None and got != value)
            is_own_label = rule.place[0] == "label" and len(right) == 1 < len(given)
            if len(right) > wrong and not is_own_label:
                scored.append((len(right) - wrong, rule, right))
        ways = _WAYS if len(samples) > 2 else ("label", *_WAYS)  # few samples cannot show that an order holds
        scored.sort(key=lambda it: (-it[0], bool(it[1].cut), ways.index(it[1].place[0]), it[1].nth))
        covered: set[int] = set()
        for _, rule, right in scored:
            if right - covered:
                self._rules.append(rule)
                covered |= right
        self.is_sound = len(covered) >= 0.7 * len(given)

    def two_ways(self, row: Element) -> str:
        """Says so, if the row's value can be read two ways."""
        rule = next((it for it in self._rules if it.read(row, self._field) is not None), None)
        return next(rule.cells(row, self._field)).doubt(self._field.item or self._field) if rule else ""

    def read(self, row: Element) -> tuple[Any, str]:
        """The value, and if there is reason to doubt it, a key that is the same for like cases."""
        for rule in self._rules:
            if (value := rule.read(row, self._field)) is not None:
                return value, _form(value) if self._are_figures and not re.search(r"\d", value) else ""
        return None, " ".join(_form(it.text) for rule in self._rules for it in rule.parts(row, self._field) if it.text)


def _marks(row: Element) -> set[str]:
    texts = (re.sub(r"\d[\d.,]*", "0", it.text) for it in row.walk() if it.tag == TEXT)
    return {mark.strip() for text in texts for mark in _SEPARATOR.split(text)} - {""}


class Judged:
    """A truth value or a choice. Rows with the same telling words, such as "Sold out", get the same one."""

    is_sound = True

    def __init__(self, samples: Sequence[Sample]) -> None:
        seen: dict[str, Counter[Any]] = defaultdict(Counter)
        for row, value in samples:
            for mark in _marks(row):
                seen[mark][value] += 1
        self._telling = {mark for mark, values in seen.items() if len(values) == 1 and values.total() > 1}
        self._values: dict[frozenset[str], set[Any]] = defaultdict(set)
        for row, value in samples:
            self._values[frozenset(_marks(row) & self._telling)].add(value)

    def read(self, row: Element) -> tuple[Any, str]:
        marks = frozenset(_marks(row) & self._telling)
        values = self._values.get(marks, ()) if self._telling else ()
        return (next(iter(values)), "") if len(values) == 1 else (None, row.text)


def learn(field: Schema, samples: Sequence[Sample]) -> Copied | Judged:
    if field.types == ("boolean",):
        return Judged(samples)
    copied = Copied(field, samples)
    return Judged(samples) if field.is_judged and not copied.is_sound else copied
