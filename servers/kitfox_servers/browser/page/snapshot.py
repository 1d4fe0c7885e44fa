"""A page at one moment, as lines and controls. Pure data: nothing here touches the browser."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kitfox_core.notation import Notation
from kitfox_core.text import shorten
from kitfox_servers.reading.document import Block, Document, Link

# Stands where a ref will. Refs are numbered only when shown, which keeps them short.
SLOT = "[e000]"
TOGGLES = ("checkbox", "switch", "radio")
_MARK = re.compile("\x01(\\d+)\x02")
_FAKE_REF = re.compile(r"\[(?=e\d+\])")
_SILENT_ROLES = {"link", "button", "clickable", "menuitem", "option", "treeitem"}  # one just clicks these
_TEXT_TYPES = {"", "text", "search", "multiline"}
_OPTIONS_SHOWN = 10


def inert(text: str) -> str:
    """Page text must not pass for a ref."""
    return _FAKE_REF.sub("[ ", text) if "[e" in text else text


@dataclass(slots=True)
class Control:
    document: str
    id: int
    role: str
    label: str
    href: str = ""
    state: Iterable[str] = ()
    value: str = ""
    type: str = ""
    options: Iterable[str] = ()
    range: str = ""  # of a slider
    form: int = 0
    method: str = ""
    action: str = ""  # where its form goes
    submits: bool = False
    radio_group: str = ""
    context: Iterable[str] = ()  # the text of its row
    twin: bool = False  # another control has the same label
    place: Sequence[str] = ("", "", "")  # the heading above it, its group and its dialog

    @property
    def key(self) -> tuple[str, int]:
        return self.document, self.id

    def alternatives(self, controls: Iterable["Control"]) -> list["Control"]:
        """The options or radio buttons of the same list, itself included."""
        own = (self.document, self.role, self.form, self.radio_group)
        return [it for it in controls if (it.document, it.role, it.form, it.radio_group) == own]

    def caption(self) -> str:
        """What follows the ref in a view."""
        if self.href:
            return inert(f"{self.label} ({', '.join(self.state)})" if self.state else self.label)
        kind = "" if self.role in _SILENT_ROLES else self.role if self.type in _TEXT_TYPES else self.type
        kind = "textbox, " + kind if self.role == "textbox" and kind != "textbox" else kind
        notes = ", ".join(filter(None, [kind.replace("droparea", "drop area"), self.range, *self.state]))
        if self.value:
            notes += f': "{shorten(self.value, 200)}"'
        if others := [shorten(option, 40) for option in self.options if option != self.value]:
            more = f", +{len(others) - _OPTIONS_SHOWN} more" if len(others) > _OPTIONS_SHOWN else ""
            notes += f"; or {', '.join(others[:_OPTIONS_SHOWN])}{more}"
        return inert(f"{self.label} ({notes})".lstrip() if notes else self.label)

    def words(self) -> str:
        """What stands for it in plain text."""
        return inert(f"{self.label}: {self.value}" if self.value else self.label)


@dataclass(slots=True)
class Line:
    raw: str  # control number N stands in it as \x01N\x02, and \x03 parts cells
    pool: list[Control] = field(default_factory=list)  # the controls of its document
    region: str = ""  # "dialog", "main", "navigation", "value" (a long field's whole text) or none
    heading: int = 0
    table: int = 0
    header: bool = False
    prefix: str = ""  # which record its controls belong to, where the line itself does not say
    continues: bool = False  # it is in the same row or card as the line above
    mark: str = ""  # how its row stands out, such as "unread"
    pictures: Sequence[Link] = ()

    @property
    def controls(self) -> list[Control]:
        return [self.pool[int(number)] for number in _MARK.findall(self.raw)] if "\x01" in self.raw else []

    @property
    def view(self) -> str:
        text = inert(self.raw)
        if "\x01" in text:
            text = _MARK.sub(
                lambda mark: f"{SLOT} {self.pool[int(mark[1])].caption()}", text.replace("\x02\x01", "\x02 \x01")
            )
        return self._dress(f"{self.prefix}({self.mark}) {text}" if self.mark else self.prefix + text)

    @property
    def plain(self) -> str:
        return self._dress(self._words())

    def _words(self) -> str:
        return _MARK.sub(lambda mark: self.pool[int(mark[1])].words(), inert(self.raw).replace("\x02\x01", "\x02 \x01"))

    def _dress(self, text: str) -> str:
        text = text.replace("\x03", " | ") if "\x03" in text else text
        return f"{'#' * self.heading} {text}" if self.heading else text

    def block(self) -> Block:
        cells = tuple(self._words().split("\x03"))
        links = tuple(Link(control.label, control.href) for control in self.controls if control.href)
        text, row, navigation = " | ".join(cells), cells if self.table else (), self.region == "navigation"
        return Block(
            text, self.heading, self.table, row, self.header, navigation, links, tuple(self.pictures), self.continues
        )


@dataclass
class Snapshot:
    id: str  # of the main document: a new one means a navigation
    url: str
    title: str
    lines: list[Line]
    controls: list[Control] = field(default_factory=list)
    anchor: Line | None = None  # where the URL's fragment points
    top: Line | None = None  # the first line in the window
    memo: dict[str, Any] = field(default_factory=dict)  # renderings, kept for paging
    language: str = ""  # its tag
    source: Document | None = None  # of a file

    @cached_property
    def document(self) -> Document:
        blocks = [line.block() for line in self.lines]
        if self.source:
            return replace(self.source, url=self.url, title=self.title, blocks=blocks)
        return Document(self.url, self.title, blocks, Notation.of(self.language) if self.language else None)

    @property
    def is_ascii(self) -> bool:
        texts = [self.title, *(line.raw for line in self.lines), *(it.label + it.value for it in self.controls)]
        return all(map(str.isascii, texts))

    @cached_property
    def places(self) -> dict[tuple[str, int], int]:
        """Each control's position in `controls`."""
        return {(control.document, control.id): place for place, control in enumerate(self.controls)}

    @cached_property
    def live(self) -> Mapping[tuple[str, int], Control]:
        return _ControlsByKey(self.controls, self.places)

    def form_of(self, control: Control) -> list[Control]:
        """The controls of the form that this one is in, if it is in any."""
        own = (control.document, control.form)
        return [other for other in self.controls if (other.document, other.form) == own] if control.form else []


class _ControlsByKey(Mapping[tuple[str, int], Control]):
    """Looks through `places`, which a patched snapshot shares with the one before it."""

    def __init__(self, controls: list[Control], places: dict[tuple[str, int], int]) -> None:
        self._controls, self._places = controls, places

    def __getitem__(self, key: tuple[str, int]) -> Control:
        return self._controls[self._places[key]]

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def from_document(document: Document) -> Snapshot:
    """A snapshot of something that has no controls, such as a PDF."""
    lines = [Line(re.sub("[\x01-\x03]", "", block.text), heading=block.heading) for block in document.blocks]
    return Snapshot(f"file {id(document)}", document.url, document.title, lines, source=document)
