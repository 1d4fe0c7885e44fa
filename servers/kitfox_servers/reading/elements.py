"""A page's elements as a tree, for telling where its rows and their values stand."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from kitfox_core.notation import Notation
from kitfox_servers.reading.document import Link

TEXT = "#"  # the tag of a run of text


class Element:
    def __init__(self, wire: Any, notation: Notation, parent: "Element | None" = None) -> None:
        """`wire` is a text, or [tag, classes, address, is inline, children]. An `img` has its picture's address."""
        self.notation = notation
        self.parent, self._own = parent, wire if isinstance(wire, str) else ""
        tag, classes, href, is_inline, children = (TEXT, "", "", True, []) if isinstance(wire, str) else wire
        self.tag: str = tag
        self.href: str = href
        self.is_inline: bool = is_inline
        self.classes = re.sub(r"\d+", "0", classes).split()
        self.look = ".".join([self.tag, *self.classes[:1]])
        self.path: str = f"{parent.path}/{self.look}" if parent else ""
        self.children: list[Element] = [Element(child, notation, self) for child in children]

    @cached_property
    def _raw(self) -> str:
        if self.tag == "tr":
            return "\n" + " | ".join(cell.text for cell in self.children if cell.tag != TEXT) + "\n"
        inner = self._own or "".join(child._raw for child in self.children)
        return inner if self.is_inline else f"\n{inner}\n"

    @cached_property
    def text(self) -> str:
        return " ".join(self._raw.split())

    @property
    def lines(self) -> list[str]:
        return [" ".join(line.split()) for line in self._raw.splitlines() if line.strip()]

    @cached_property
    def links(self) -> tuple[Link, ...]:
        return tuple(Link(it.text, it.href) for it in self.walk() if it.href and it.tag != "img")

    @property
    def pictures(self) -> tuple[Link, ...]:
        return tuple(Link(it.text, it.href) for it in self.walk() if it.href and it.tag == "img")

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @cached_property
    def places(self) -> dict[tuple[str, str], list["Element"]]:
        """Its parts, under each way of finding them: by the text before, by class, by path, and by position."""
        places: dict[tuple[str, str], list[Element]] = {}
        order = "".join(it.tag for it in self.walk() if it.tag != TEXT)

        def visit(part: Element, before: str, position: str) -> None:
            keys = [("label", before)] if 0 < len(before) < 40 else []
            keys += [("class", name) for name in part.classes]
            for key in [*keys, ("path", part.path[len(self.path) :]), ("position", f"{hash(order)}{position}")]:
                places.setdefault(key, []).append(part)
            before = ""
            for at, child in enumerate(it for it in part.children if it.text or it.tag != TEXT):
                visit(child, before, f"{position}/{at}")
                before = child.text

        visit(self, "", "")
        return places
