"""Maps a table's rows to items by code, where its column names match the wanted fields."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from kitfox_core.terms import plain
from kitfox_servers.reading.document import Block
from kitfox_servers.reading.evidence import overlap
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.values import Scalar, convert

_DECIMAL_COMMA = re.compile(r"\d,\d{1,2}(?![\d,])|\d\.\d{3}[.,]\d")


def _likeness(field: Schema, column: str) -> float:
    if not (name := plain(column)):
        return 0
    if name.replace(" ", "") in (plain(field.name).replace(" ", ""), plain(field.description).replace(" ", "")):
        return 3
    there, back = overlap(field.words, column), overlap(column, field.words)
    shared = bool(set(re.findall(r"\w{3}", name)) & set(re.findall(r"\w{3}", plain(field.words))))
    if shared and max(there, back) == 1 and min(there, back) > 0:
        return there + back
    return 0.5 if f" {name} " in f" {plain(field.description)} " and len(name) > 3 else 0


def _columns(fields: dict[str, Schema], names: Sequence[str]) -> dict[str, int]:
    """Each field's column, or nothing if the table is about something else or a model must tell."""
    pairs = [(_likeness(field, name), key, at) for key, field in fields.items() for at, name in enumerate(names)]
    columns: dict[str, int] = {}
    for likeness, key, at in sorted(pairs, key=lambda pair: -pair[0]):
        if likeness and key not in columns and at not in columns.values():
            columns[key] = at
    missing = [key for key, field in fields.items() if key not in columns and not field.is_link]
    return columns if not missing or len(columns) == len(names) > 1 else {}


def _link(row: Block, cell: str) -> str | None:
    inside = [link.url for link in row.links if link.label and link.label in cell]
    if inside:
        return inside[0]
    return cell if re.fullmatch(r"\S+\.\S+", cell) else None


def map_tables(blocks: Sequence[Block], item: Schema) -> tuple[dict[int, Any], set[int]]:
    """The items by the index of their row, and all the blocks that this accounts for."""
    fields = item.fields or {item.name: item}
    items: dict[int, Any] = {}
    used: set[int] = set()
    if any(field.kind != "value" for field in fields.values()):
        return items, used
    tables: dict[int, list[int]] = defaultdict(list)
    for index, block in enumerate(blocks):
        if block.table and block.cells:
            tables[block.table].append(index)
    for rows in tables.values():
        heads = [at for at in rows[:3] if blocks[at].header] or rows[:1]
        head, columns = max(((at, _columns(fields, blocks[at].cells)) for at in heads), key=lambda pair: len(pair[1]))
        names = blocks[head].cells
        body = [at for at in rows if at > head and len(blocks[at].cells) == len(names)]
        if not columns or not body:
            continue
        comma = {key: any(_DECIMAL_COMMA.search(blocks[at].cells[c]) for at in body) for key, c in columns.items()}
        found: dict[int, dict[str, Scalar | None]] = {}
        for at in body:
            row = blocks[at]
            if row.cells != names and at not in heads:
                cells = {key: row.cells[column] for key, column in columns.items()}
                found[at] = {
                    key: _value(field, row, cells.get(key), comma.get(key, False)) for key, field in fields.items()
                }
        if any(fields[key].is_judged and all(it[key] is None for it in found.values()) for key in columns):
            continue  # the column words it in its own way, which takes a model
        used |= {*heads, *body}
        for at, values in found.items():
            if any(value is not None for value in values.values()):
                items[at] = values if item.fields else values[item.name]
    return items, used


def _value(field: Schema, row: Block, cell: str | None, decimal_comma: bool) -> Scalar | None:
    if not field.is_link:
        return convert(cell, field, decimal_comma)
    if cell is not None:
        return convert(_link(row, cell), field)
    return convert(row.links[0].url, field) if row.links else None
