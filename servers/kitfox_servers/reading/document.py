"""A page as the readers see it, whether it came from a browser or from a PDF."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from kitfox_core.notation import Notation

_STRUCK_MARK = "[struck out: "  # as the page script writes it
_STRUCK = re.compile(rf"{re.escape(_STRUCK_MARK)}[^\]]*\]")


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    url: str


@dataclass(frozen=True, slots=True)
class Block:
    """One line of a page: a paragraph, a heading, a list item, a line of code or a table row."""

    text: str  # a row's cells are joined with " | "
    heading: int = 0  # the level, 1 to 6, of a heading
    table: int = 0  # rows of one table share a number above 0
    cells: tuple[str, ...] = ()
    header: bool = False  # a row of column names
    navigation: bool = False  # part of a menu, sidebar, site header or footer
    links: tuple[Link, ...] = ()
    pictures: tuple[Link, ...] = ()  # of its row or card, or else beside it; each with its alternative text
    continues: bool = False  # it is in the same row or card as the block above


@dataclass(frozen=True)
class Document:
    url: str
    title: str
    blocks: list[Block]
    declared: Notation | None = None  # by its language tag, or by its kind of file
    flaws: tuple[str, ...] = ()  # why a part of it is missing or may be misread

    @cached_property
    def notation(self) -> Notation:
        return self.declared or Notation.of_text(" ".join(block.text for block in self.blocks[:300]))

    def current(self) -> "Document":
        """Without the struck-out values that stand beside one that holds."""
        return replace(self, blocks=[_current(block) if _STRUCK_MARK in block.text else block for block in self.blocks])


def _current(block: Block) -> Block:
    def cut(text: str) -> str:
        rest = " ".join(_STRUCK.sub(" ", text).split())
        return rest if any(map(str.isalnum, rest)) or any(map(str.isdigit, text)) else text

    cells = tuple(map(cut, block.cells))
    return replace(block, text=" | ".join(cells) if cells else cut(block.text), cells=cells)
