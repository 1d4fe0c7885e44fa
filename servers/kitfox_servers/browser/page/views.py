"""Turns a snapshot into text within a budget: the view modes, paging and queries."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.page.reading_order import arrange
from kitfox_servers.browser.page.snapshot import SLOT, Control, Line, Snapshot

Mode = Literal["snippet", "text", "urls", "structure", "tables"]
Namer = Callable[[Control], str]
Row = tuple[str, list[Control]]  # text, and the control for each SLOT in it

_FOOTER_TOKENS = 16
_EMPTY = {"urls": "The page has no links.", "tables": "The page has no tables."}


@dataclass
class View:
    text: str
    next_offset: int | None = None


class PagedText:
    """A long text, made only as far as it is read. Offsets count its characters, whatever numbers the refs get."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = iter(rows)
        self._texts: list[str] = []
        self._controls: list[list[Control]] = []
        self._starts = [0]

    def _grow(self, enough: Callable[[], bool]) -> None:
        while not enough() and (row := next(self._rows, None)):
            self._texts.append(row[0] + "\n")
            self._controls.append(row[1])
            self._starts.append(self._starts[-1] + len(row[0]) + 1)

    def offset_of_row(self, index: int) -> int:
        self._grow(lambda: len(self._texts) >= index)
        return self._starts[index]

    def read(self, offset: int, budget: int, name: Namer) -> View:
        reach = offset + 25 * budget  # no token is longer
        self._grow(lambda: self._starts[-1] > reach)
        if offset and not 0 < offset < self._starts[-1]:
            raise KitfoxError(f"offset={offset} is outside the page, which ends at {self._starts[-1]}. Use offset=0.")
        first, last = bisect_left(self._starts, offset + 1) - 1, bisect_left(self._starts, reach)
        text, start = "".join(self._texts[first:last]), offset - self._starts[first]
        controls = [control for row in self._controls[first:last] for control in row][text.count(SLOT, 0, start) :]
        allowed = budget
        while True:
            end = _outside_slot(text, start, tokens.fit(text, allowed, start))
            head, *tails = text[start:end].split(SLOT)
            shown = head + "".join(f"[{name(control)}]{tail}" for control, tail in zip(controls, tails, strict=False))
            extra = len(shown) - (end - start)  # each digit beyond the slot's three is a token
            if extra <= budget - allowed:
                break
            allowed = budget - extra
        stop = self._starts[first] + end
        return View(shown.rstrip(), stop if stop < self._starts[-1] - 1 else None)


def _outside_slot(text: str, start: int, end: int) -> int:
    """Move a cut back so that it parts no ref from its label."""
    slot = text.rfind(SLOT, start + 1, end + len(SLOT) - 1)
    return slot if slot > 0 and end - slot < 40 and "\n" not in text[slot:end] else end


def rows(lines: Iterable[Line]) -> Iterator[Row]:
    return ((line.view, line.controls) for line in lines)


def ordered(page: Snapshot) -> list[Line]:
    if "order" not in page.memo:
        page.memo["order"] = arrange(page.lines)
    lines: list[Line] = page.memo["order"]
    return lines


def _links(page: Snapshot, refs: bool) -> Iterator[Row]:
    seen = set()
    for control in (control for line in ordered(page) for control in line.controls):
        if control.href and control.href not in seen:
            seen.add(control.href)
            text = f"{control.words()} {control.href.replace('[', '%5B')}"
            yield (f"{SLOT} {text}", [control]) if refs else (text, [])


def _outline(page: Snapshot, refs: bool) -> Iterator[Row]:
    """Headings with the offsets to read them from, fields and buttons, and each table's size and columns."""
    lines, body = ordered(page), sheet(page, "snippet", refs)
    for table, group in groupby(enumerate(lines), lambda item: item[1].table):
        items = list(group)
        if table:
            index, line = items[0]
            yield f"table, {len(items)} rows: {shorten(line.plain, 120)} (at {body.offset_of_row(index)})", []
        for index, line in items:
            if line.heading:
                yield f"{line.plain} (at {body.offset_of_row(index)})", []
            for control in line.controls:
                if not control.href and (not table or control.form):
                    yield (f"{SLOT} {control.caption()}", [control]) if refs else (control.caption(), [])


def _tables(page: Snapshot) -> Iterator[Row]:
    title, current = "", 0
    for line in ordered(page):
        if not line.table:
            title = shorten(line.plain, 80)
            continue
        if line.table != current:
            yield f"{chr(10) if current else ''}Table: {title}".removesuffix(": "), []
            title, current = "", line.table
        cells = [cell.replace("|", "\\|") for cell in line.block().cells]
        yield f"| {' | '.join(cells)} |", []
        if line.header:
            yield "|" + "---|" * len(cells), []


def sheet(page: Snapshot, mode: Mode, refs: bool = True) -> PagedText:
    mode = "text" if mode == "snippet" and not refs else mode
    key = f"{mode} {refs}"
    if key not in page.memo:
        makers: dict[str, Callable[[], Iterable[Row]]] = {
            "snippet": lambda: rows(ordered(page)),
            "text": lambda: ((line.plain, []) for line in ordered(page)),
            "urls": lambda: _links(page, refs),
            "structure": lambda: _outline(page, refs),
            "tables": lambda: _tables(page),
        }
        page.memo[key] = PagedText(makers[mode]())
    made: PagedText = page.memo[key]
    return made


def offset_of(page: Snapshot, line: Line) -> int:
    index = next(index for index, other in enumerate(ordered(page)) if other is line)
    return sheet(page, "snippet").offset_of_row(index)


def _paged(text: PagedText, offset: int, budget: int, name: Namer, empty: str) -> View:
    view = text.read(offset, max(budget - _FOOTER_TOKENS, 30), name)
    if view.next_offset:
        view.text += f"\n(more: offset={view.next_offset})"
    view.text = view.text or empty
    return view


def read(page: Snapshot, mode: Mode, offset: int, budget: int, name: Namer | None) -> View:
    """One view. Without `name` it has no refs."""
    empty = _EMPTY.get(mode, "The page shows no text.")
    return _paged(sheet(page, mode, name is not None), offset, budget, name or str, empty)


def _matches(page: Snapshot, mode: Mode, query: str) -> Iterator[Row]:
    from kitfox_servers.reading.rank import best_passages

    headings, above = [], None
    for line, below in zip(page.lines, [*page.lines[1:], Line("")], strict=False):
        is_in_row = line.continues or below.continues  # a row's own heading is not the next row's
        above = line if (line.heading and not is_in_row) or line.header else above
        headings.append(above)
    shown: set[int] = set()
    for passage in best_passages(page.document.blocks, query):
        start, stop = passage.start, passage.stop
        while start and page.lines[start].continues:
            start -= 1
        while stop < len(page.lines) and page.lines[stop].continues:
            stop += 1
        title, lines = headings[start], page.lines[start:stop]
        if title and (title.heading or title.table == lines[0].table):
            lines.insert(0, title)
        lines = list({id(line): line for line in lines if id(line) not in shown}.values())
        if mode == "urls":
            yield from _links(Snapshot("", "", "", lines), refs=True)
            continue
        if mode == "tables":
            lines = [line for line in lines if line.table]
        if shown and lines:
            yield "…", []
        shown.update(map(id, lines))
        yield from rows(lines) if mode != "text" else ((line.plain, []) for line in lines)


def find(page: Snapshot, mode: Mode, query: str, offset: int, budget: int, name: Namer) -> View:
    """The passages that match best, best first."""
    if page.memo.get("query") != (mode, query):
        page.memo["query"], page.memo["matches"] = (mode, query), PagedText(_matches(page, mode, query))
    return _paged(page.memo["matches"], offset, budget, name, "Nothing on the page matches. Try other words.")
