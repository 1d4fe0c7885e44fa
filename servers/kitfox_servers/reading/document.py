"""A page as the readers see it, whether it came from a browser or from a PDF."""

from dataclasses import dataclass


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


@dataclass(frozen=True)
class Document:
    url: str
    title: str
    blocks: list[Block]
