"""Reads the pages of one list. The model reads the first; code reads the rest, and asks about rows that do not fit."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any

from kitfox_servers.reading.document import Block, Document, Link
from kitfox_servers.reading.elements import Element
from kitfox_servers.reading.extract import Extraction
from kitfox_servers.reading.lists import Item, Listing
from kitfox_servers.reading.model_calls import ModelCalls
from kitfox_servers.reading.row_pattern import RowPattern, find_rows, holds, value_at
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.tables import Mapped, map_tables

_OWN_PAGES_READ = 2  # by the model, before code reads the others


@dataclass
class Row:
    value: Any
    text: str
    links: tuple[Link, ...]


def _headers(document: Document) -> list[Block]:
    return [block for block in document.blocks if block.header][:1]


def _as_row(item: Item, document: Document) -> Row:
    blocks = [spot.line.block for spot in item.spots] or [document.blocks[item.place[0]]]
    return Row(item.value, item.quote, tuple(dict.fromkeys(link for block in blocks for link in block.links)))


def _filled(item: Any, other: Any) -> Any:
    if isinstance(item, dict) and isinstance(other, dict):
        return {name: _filled(value, other[name]) for name, value in item.items()}
    return other if item is None else item


class PagedList:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        leaves = list(schema.leaves())
        # A list of plain values beside other fields, such as a product's tags, belongs to its page.
        self.lists = [(path, it) for path, it in leaves if it.item and (it.item.fields or len(leaves) == 1)]
        self._pattern: RowPattern | None = None
        self._own_pattern: RowPattern | None = None
        self._header: list[str] = []
        self._is_table = self._has_begun = False
        self._known: dict[str, Any] = {}  # by a row's text, what the model made of it
        self._settled: dict[str, bool] = {}  # by a doubt, whether such an element is a row

    @property
    def is_copied(self) -> bool:
        """Code takes every row, so no condition in the schema has left one out."""
        return self._is_table or bool(self._pattern)

    async def read(self, work: ModelCalls, document: Document, page: Element | None, found: dict[str, Any]) -> None:
        """Puts the page's `rows` into `found`, and for the first page its whole `data` and `evidence`."""
        whole = Extraction(work, document, self.schema)
        is_first, self._has_begun = not self._has_begun, True
        if len(self.lists) != 1:
            try:
                return await whole.run()
            finally:
                found |= {"data": whole.data, "evidence": whole.evidence}
        listing, document = whole.listing(self.lists[0][1]), whole.document
        shape = listing.shape
        mapped = await asyncio.to_thread(map_tables, document, shape) if is_first or self._is_table else Mapped()
        self._is_table |= bool(table := mapped.items)
        work.doubts += mapped.doubts
        rows = [_as_row(Item(value, (at, 0), document.blocks[at].text, []), document) for at, value in table.items()]
        if not is_first and (rows := rows or await self._by_pattern(work, document, page)):
            found["rows"] = rows
            return None
        try:
            await (whole.run() if is_first else listing.read())
        finally:
            found["rows"] = rows = [_as_row(item, document) for item in listing.items]
            found |= {"data": whole.data, "evidence": whole.evidence} if is_first else {}
        if page and not table and (others := await asyncio.to_thread(self._learn, page, rows, shape)) is not None:
            self._header = [block.text for block in _headers(document)]
            found["rows"] = [*taken, *others] if (taken := await self._by_pattern(work, document, page)) else rows
        return None

    def _learn(self, page: Element, rows: list[Row], shape: Schema) -> list[Row] | None:
        """Returns the rows that stand apart from the others, or None if there is no pattern."""
        places, pattern = find_rows(page, [row.value for row in rows], shape), RowPattern(shape)
        pattern.learn([(element, rows[at].value) for at, element in places.items()])
        if not (places and pattern.is_sound):
            return None
        self._pattern, elements = pattern, pattern.rows(page)
        self._known |= {element.text: rows[at].value for at, element in places.items()}
        for element in elements[: min(map(elements.index, places.values()))]:
            if pattern.read(element)[1]:  # a title or a header above the first row
                self._known[element.text] = None

        def given(row: Row) -> int:
            return sum(value_at(row.value, path) is not None for path, _ in shape.leaves())

        least = max(min(given(rows[at]) for at in places), 2)
        return [row for row in rows if given(row) >= least and not any(holds(it, row.value, shape) for it in elements)]

    async def _by_pattern(self, work: ModelCalls, document: Document, page: Element | None) -> list[Row]:
        pattern, rows = self._pattern, []
        if not (page and pattern) or [block.text for block in _headers(document)] != self._header:
            return []
        for element in pattern.rows(page):
            value, doubt = pattern.read(element)
            if doubt and doubt not in self._settled and element.text not in self._known:
                said = self._known[element.text] = await self._ask(work, document, element)
                if said is not None:
                    await asyncio.to_thread(pattern.learn, [(element, said)])
                value, left = pattern.read(element)
                if said is None or said == value:
                    self._settled[left] = said is not None
            if element.text in self._known:
                value = None if (said := self._known[element.text]) is None else _filled(said, value)
            elif doubt and not self._settled[doubt]:
                continue
            if value is not None:
                rows.append(Row(value, element.text, element.links))
                work.doubts += pattern.two_ways(element)
        return rows

    async def _ask(self, work: ModelCalls, document: Document, row: Element) -> Any:
        blocks = [
            Block(line, links=tuple(it for it in row.links if it.label in line), pictures=row.pictures)
            for line in row.lines
        ]
        header = [Block(block.text) for block in _headers(document) if row.tag == "tr"]
        path, node = self.lists[0]
        listing = Listing(
            work, replace(document, blocks=[*header, *blocks], declared=row.notation), ".".join(path) or "items", node
        )
        await listing.read()
        return listing.items[0].value if listing.items else None

    async def read_own_page(
        self, work: ModelCalls, document: Document, page: Element | None, found: dict[str, Any], names: list[str]
    ) -> None:
        """Puts into `found` the `data` of these fields, from the page of one row."""
        item = self.lists[0][1].item
        assert item
        shape = replace(item, fields={name: item.fields[name] for name in names})
        if (pattern := self._own_pattern) is None:
            pattern = self._own_pattern = RowPattern(shape)
        if page and pattern.is_sound and len(pattern) >= _OWN_PAGES_READ:
            found["data"], doubt = pattern.read(page)
            if found["data"] and not doubt:
                return
        await (extraction := Extraction(work, document, shape)).run()
        found["data"] = extraction.data
        if page and not work.coverage.failed:
            await asyncio.to_thread(pattern.learn, [(page, extraction.data)])
