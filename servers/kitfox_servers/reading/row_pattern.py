"""Learns from the items that the model found which elements are a list's rows, and reads further rows by code."""

from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import getitem
from typing import Any

from kitfox_core.text import shorten
from kitfox_servers.reading import field_rules
from kitfox_servers.reading.elements import TEXT, Element
from kitfox_servers.reading.schema import Schema

_LEAST_SHARE = 0.6  # of the model's items that must each have a row
_MOST_SAMPLES = 60


def value_at(item: Any, path: Sequence[str]) -> Any:
    """An empty list counts as no value."""
    value = reduce(getitem, path, item)
    return None if value == [] else value


def holds(row: Element, item: Any, shape: Schema) -> bool:
    values = [value_at(item, path) for path, field in shape.leaves() if field.kind == "value" and not field.is_judged]
    values = sorted((it for it in values if it is not None), key=lambda it: not isinstance(it, str))
    return bool(values) and all(
        field_rules.spans(row.text, value, row.notation) or any(it.href == value for it in row.walk())
        for value in values
    )


def find_rows(page: Element, items: Sequence[Any], shape: Schema) -> dict[int, Element]:
    """The row of each item, by the item's index: of like elements, the outermost that hold one item each."""
    groups: dict[str, list[Element]] = defaultdict(list)

    def gather(element: Element, tags: str) -> None:
        groups[tags].append(element)
        for child in element.children:
            if child.tag != TEXT and child.text:
                gather(child, f"{tags}/{child.tag}")

    gather(page, "")
    best: dict[int, Element] = {}
    for group in groups.values() if len(items) > 1 else ():
        found: dict[int, Element] = {}
        for at, item in enumerate(items):
            if row := next((row for row in group if holds(row, item, shape)), None):
                found[at] = row
                group.remove(row)
        best = found if len(found) > len(best) else best
    return best if len(best) > 1 and len(best) >= _LEAST_SHARE * len(items) else {}


def _paths(row: Element) -> set[str]:
    return {name for (way, name), parts in row.places.items() if way == "path" and any(it.text for it in parts)}


class RowPattern:
    """A row is any element: a list's, or a whole page that is about one item."""

    def __init__(self, shape: Schema) -> None:
        self._shape = shape
        self._samples: list[tuple[Element, Any]] = []
        self._homes: set[tuple[str, str]] = set()
        self._paths: set[str] = set()
        self._rules: dict[Schema, field_rules.Copied | field_rules.Judged] = {}

    def __len__(self) -> int:
        return len(self._samples)

    @property
    def is_sound(self) -> bool:
        """Code gets from the samples what the model did."""
        return bool(self._rules) and all(rule.is_sound for rule in self._rules.values())

    def learn(self, samples: Sequence[tuple[Element, Any]]) -> None:
        self._homes |= {(row.parent.path, row.tag) for row, _ in samples if row.parent}
        self._samples = [*self._samples, *samples][-_MOST_SAMPLES:]
        self._paths = self._paths.union(*(_paths(row) for row, _ in self._samples))
        for path, field in self._shape.leaves():
            self._rules[field] = field_rules.learn(field, [(row, value_at(it, path)) for row, it in self._samples])

    def rows(self, page: Element) -> list[Element]:
        return [it for it in page.walk() if it.parent and (it.parent.path, it.tag) in self._homes and it.text]

    def two_ways(self, row: Element) -> list[str]:
        found = (rule.two_ways(row) for rule in self._rules.values() if isinstance(rule, field_rules.Copied))
        return [f"In “{shorten(row.text, 60)}”: {it}" for it in found if it]

    def read(self, row: Element) -> tuple[Any, str]:
        """The item or None, and if the model should have a look, a key that is the same for like cases."""
        read = {field: rule.read(row) for field, rule in self._rules.items()}
        doubts = [f"{field.name} {doubt}" for field, (_, doubt) in read.items() if doubt]
        if lacking := [field.name for field, (value, _) in read.items() if value is None]:
            doubts += [f"{lacking} {path}" for path in sorted(_paths(row) - self._paths)]

        def fill(node: Schema) -> Any:
            if node.fields:
                return {name: fill(part) for name, part in node.fields.items()}
            return read[node][0] or [] if node.item else read[node][0]

        return None if len(lacking) == len(read) else fill(self._shape), "\n".join(doubts)
