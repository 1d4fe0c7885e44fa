"""Extracts a list: tables by code, the rest of the page chunk by chunk, merged in page order."""

import asyncio
import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from kitfox_core.notation import Notation
from kitfox_core.text import shorten
from kitfox_core.tokens import count
from kitfox_servers.reading.chunks import Chunk, Chunker
from kitfox_servers.reading.document import Block, Document
from kitfox_servers.reading.evidence import Finder, Occurrence, addresses
from kitfox_servers.reading.model_calls import ModelCalls, Unusable
from kitfox_servers.reading.prompts import items_prompt, reply_format
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.tables import map_tables
from kitfox_servers.reading.values import Cell, convert

_LARGEST_CHUNK = 700  # the reply can be several times as long as the text
_REACH = 12  # how many lines from an item's anchor its other values may stand

Place = tuple[int, int]


@dataclass
class Item:
    value: Any
    place: Place
    quote: str
    spots: list[Occurrence]


def _join(old: Any, new: Any) -> Any:
    """Two sightings of one item as one. Raises ValueError if they disagree."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: _join(old[key], new[key]) for key in old}
    if isinstance(old, list) and isinstance(new, list):
        return old + [part for part in new if part not in old]
    if old is not None and new is not None and old != new:
        raise ValueError
    return new if old is None else old


def _limit(values: list[Any], node: Schema) -> list[int]:
    """Which of a list's values its uniqueItems and maxItems keep."""
    first: dict[object, int] = {}
    for at, value in enumerate(values):
        first.setdefault(json.dumps(value) if node.unique else at, at)
    return list(first.values())[: node.most]


class _Grounder:
    """Keeps of one reply's items only what stands in the chunk."""

    def __init__(self, chunk: Chunk, notation: Notation) -> None:
        self._finder, self._notation = Finder(chunk, notation), notation
        self._cells = {cell for line in chunk.lines for cell in line.block.cells or [line.text]}
        self._taken: set[tuple[str, Place]] = set()
        self._cursor: Place = (-1, 0)

    def _convert(self, raw: Any, node: Schema) -> Any:
        """A model's "unknown" is no value, unless a cell or a line says just that."""
        return convert(Cell(raw, self._notation) if isinstance(raw, str) and raw in self._cells else raw, node)

    def item(self, raw: Any, node: Schema) -> Item | None:
        """The item is anchored at its rarest value, past the item before if possible."""
        options = sorted(
            self._sightings(raw, node), key=lambda spots: (not isinstance(spots[0].value, str), len(spots))
        )
        signature = json.dumps(raw)
        free = [spot for spots in options[:1] for spot in spots if (signature, spot.place) not in self._taken]
        if not free:
            return None

        def apart(spot: Occurrence) -> int:
            return sum(min(abs(other.row - spot.row) for other in spots) for spots in options)

        anchor = min(free, key=lambda spot: (apart(spot), spot.place <= self._cursor))
        self._cursor = anchor.place
        self._taken.add((signature, anchor.place))
        spots: list[Occurrence] = []
        value = self._ground(raw, node, anchor, spots, _REACH)
        quote = "\n".join(dict.fromkeys(spot.quote for spot in sorted(spots, key=lambda spot: spot.place)))
        return Item(value, anchor.place, quote, spots) if spots else None

    def _sightings(self, raw: Any, node: Schema) -> list[list[Occurrence]]:
        if node.fields:
            parts = raw if isinstance(raw, dict) else {}
            return [spots for key, part in node.fields.items() for spots in self._sightings(parts.get(key), part)]
        if node.item:
            return self._sightings(raw[0], node.item) if isinstance(raw, list) and raw else []
        value = None if node.is_picture else self._convert(raw, node)
        return [spots] if value is not None and (spots := self._finder.find(value, node)) else []

    def _ground(self, raw: Any, node: Schema, anchor: Occurrence, spots: list[Occurrence], reach: int) -> Any:
        if node.fields:
            parts = raw if isinstance(raw, dict) else {}
            return {key: self._ground(parts.get(key), part, anchor, spots, reach) for key, part in node.fields.items()}
        if node.item:
            kept = []
            for part in raw if isinstance(raw, list) else []:
                seen = len(spots)
                inner = self._ground(part, node.item, anchor, spots, len(self._finder.lines))
                if len(spots) > seen or (node.item.is_judged and inner is not None):
                    kept.append(inner)
            return [kept[at] for at in _limit(kept, node)]
        value = self._convert(raw, node)
        near = [it for it in ([] if value is None else self._finder.find(value, node)) if _belongs(it, anchor, reach)]
        if node.is_picture and (own := anchor.line.block.pictures):
            near = [it for it in near if any(it.value == link.url for link in own)]
        if not near and node.is_link:
            links = [link for link in addresses(anchor.line.block, node) if node.allows(link.url)]
            links = [link for link in links if link.label and link.label in str(anchor.value)] or links
            near = [self._finder.link_spot(anchor.row, link) for link in links[:1]]
        if not near:
            return value if node.is_judged else None
        spots.append(min(near, key=lambda it: _distance(it, anchor, value)))
        return value if node.is_judged else spots[-1].value


def _distance(spot: Occurrence, anchor: Occurrence, value: Any) -> tuple[int, ...]:
    return abs(spot.row - anchor.row), spot.row < anchor.row, spot.value != value, abs(spot.offset - anchor.offset)


def _belongs(spot: Occurrence, anchor: Occurrence, reach: int) -> bool:
    """A value in another row of the item's table is a neighbour's."""
    block = spot.line.block
    if spot.row == anchor.row or ((block.heading or block.header) and spot.row < anchor.row):
        return True
    other_row = block.table and block.table == anchor.line.block.table and len(block.cells) > 2
    return not other_row and abs(spot.row - anchor.row) <= reach


def _shape(value: Any) -> tuple[object, ...]:
    """Which of an item's values are there, and which have digits."""
    parts = value.values() if isinstance(value, dict) else [value]
    return tuple(None if part is None else bool(re.search(r"\d", str(part))) for part in parts)


class Listing:
    def __init__(self, work: ModelCalls, document: Document, name: str, node: Schema) -> None:
        assert node.item
        self._work, self._blocks, self._name, self._node, self.shape = work, document.blocks, name, node, node.item
        self._document = document
        self._chunks: list[Chunk] = []
        self._items: list[Item] = []
        self._seen: dict[Place, list[Item]] = defaultdict(list)
        self._row_shapes: set[tuple[object, ...]] = set()

    @property
    def items(self) -> list[Item]:
        """What has been found so far, in page order."""
        items = sorted(self._items, key=lambda item: item.place)
        return [items[at] for at in _limit([item.value for item in items], self._node)]

    async def plan(self) -> None:
        work = self._work
        if self.shape.is_picture and not (self._node.description or self.shape.description):
            own = {
                it.url: (at, it)
                for at, block in enumerate(self._blocks)
                if not block.navigation
                for it in block.pictures
            }
            if items := [Item(url, (at, n), it.label, []) for n, (url, (at, it)) in enumerate(own.items())]:
                self._items = items
                return
        mapped = await asyncio.to_thread(map_tables, self._document, self.shape)
        rows, used = mapped.items, mapped.used
        work.doubts += mapped.doubts
        self._items = [Item(value, (at, 0), self._blocks[at].text, []) for at, value in rows.items()]
        shapes = {_shape(value) for value in rows.values()}
        self._row_shapes = {shape for shape in shapes if shape.count(None) == min(it.count(None) for it in shapes)}
        rest = [Block("") if at in used else block for at, block in enumerate(self._blocks)]
        if rows and all(block.heading or not block.text for block in rest):
            rest = []
        size = min(work.chunking.chunk_tokens, _LARGEST_CHUNK, work.room(items_prompt(self._name, self._node, "")) // 3)
        self._chunks = await asyncio.to_thread(lambda: Chunker(rest, size, work.chunking.overlap_tokens).in_order())
        tables = len({self._blocks[at].table for at in used})
        work.coverage.read += tables
        work.coverage.total += tables + len(self._chunks)

    async def run(self) -> None:
        for chunk in self._chunks:
            await self._work.read(chunk, self._read)

    async def read(self) -> None:
        await self.plan()
        await self.run()

    async def _read(self, chunk: Chunk) -> None:
        prompt = items_prompt(self._name, self._node, chunk.text)
        budget = min(6 * count(chunk.text) + 200, self._work.room(prompt[:1]) - count(prompt[1].content))
        replied = await self._work.ask_json(prompt, {"items": reply_format(self._node)}, max(budget, 100), self._check)
        grounder = _Grounder(chunk, self._document.notation)
        for raw in replied:
            if (item := grounder.item(raw, self.shape)) and self._is_like_the_rows(item):
                self._add(item)
                self._work.doubts += [f"In “{shorten(it.quote, 60)}”: {it.doubt}" for it in item.spots if it.doubt]

    def _check(self, reply: Any) -> list[Any]:
        if isinstance(reply, dict):
            keys = [key for key in ("items", self._node.name) if key in reply]
            reply = reply[keys[0]] if keys else [reply] if reply.keys() & self.shape.fields.keys() else reply
        if reply is None:
            return []
        wanted = dict if self.shape.fields else list if self.shape.item else str | int | float
        if not isinstance(reply, list) or not all(part is None or isinstance(part, wanted) for part in reply):
            raise Unusable("The model's reply was not a list of the wanted items.")
        if self.shape.fields and any(part and not part.keys() & self.shape.fields.keys() for part in reply):
            raise Unusable("The model's items had none of the fields.")
        return reply

    def _is_like_the_rows(self, item: Item) -> bool:
        """Once a table has given the list, the text around it must not add its captions and menus."""
        if not self._row_shapes:
            return True
        lines = [spot.line for spot in item.spots]
        if _shape(item.value) not in self._row_shapes or any(line.block.navigation for line in lines):
            return False
        if len(lines) == 1:
            return str(item.spots[0].value) in lines[0].block.cells
        return len({line.index for line in lines}) == 1

    def _add(self, item: Item) -> None:
        """Items are the same if they agree and share a place on the page, so two equal rows stay two."""
        anchored = [old for spot in item.spots for old in self._seen[spot.place]]
        for old in anchored:
            if item.place in (spot.place for spot in old.spots) or old.place in (spot.place for spot in item.spots):
                try:
                    old.value = _join(old.value, item.value)
                except ValueError:
                    continue
                old.quote = "\n".join(dict.fromkeys(f"{old.quote}\n{item.quote}".split("\n")))
                return
        mention = isinstance(item.value, str) and 2 * len(item.value) < len(item.spots[0].line.text)
        if mention and not item.spots[0].line.block.table and any(old.value == item.value for old in self._items):
            return
        self._items.append(item)
        for spot in item.spots:
            self._seen[spot.place].append(item)
