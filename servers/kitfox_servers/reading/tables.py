"""Maps a table's rows to items by code, where its column names match the wanted fields."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from kitfox_core.notation import Notation
from kitfox_core.terms import plain
from kitfox_core.text import shorten
from kitfox_servers.reading.document import Block, Document
from kitfox_servers.reading.evidence import overlap
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.values import Cell, convert, two_ways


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


def _address(field: Schema, row: Block, cell: str | None) -> str | None:
    """Of the link or picture in the cell, or with no column for the field, in the row."""
    links = row.pictures if field.is_picture else row.links
    if inside := [link.url for link in links if link.label and link.label in (cell or "")]:
        return inside[0]
    if cell and (re.fullmatch(r"\S+\.\S+", cell) or not (field.needs_address or links)):
        return cell
    return links[0].url if links and (cell is None or field.is_picture) else None


@dataclass
class Mapped:
    items: dict[int, Any] = dataclasses.field(default_factory=dict)  # by the index of their row
    used: set[int] = dataclasses.field(default_factory=set)  # all the blocks that they account for
    doubts: list[str] = dataclasses.field(default_factory=list)  # each names a cell that can be read two ways


def _column(field: Schema, rows: Sequence[Block], at: int | None, notation: Notation) -> Iterator[tuple[Any, str]]:
    """Each row's value, and the doubt about it."""
    texts = [None if at is None else row.cells[at] for row in rows]
    if field.is_link:
        yield from ((convert(_address(field, row, text), field), "") for row, text in zip(rows, texts, strict=True))
        return
    filled, is_text = [text for text in texts if text], "string" in field.types
    if not is_text:
        notation = notation.in_column(filled, (cell for row in rows for cell in row.cells))
    are_counts = not is_text and len(filled) > 1 and all(re.fullmatch(r"\([\d,]+\)", text) for text in filled)
    for text in texts:
        value = convert(cell := Cell(text or "", notation), field)
        is_plain = value is None or (is_text and not field.is_date)
        yield value, "" if is_plain else two_ways(cell.text, value) if are_counts else cell.doubt(field)


def map_tables(document: Document, item: Schema) -> Mapped:
    blocks, fields, mapped = document.blocks, item.fields or {item.name: item}, Mapped()
    if any(field.kind != "value" for field in fields.values()):
        return mapped
    tables: dict[int, list[int]] = defaultdict(list)
    for index, block in enumerate(blocks):
        if block.table and block.cells:
            tables[block.table].append(index)
    for indices in tables.values():
        heads = [at for at in indices[:3] if blocks[at].header] or indices[:1]
        head, columns = max(((at, _columns(fields, blocks[at].cells)) for at in heads), key=lambda pair: len(pair[1]))
        names = blocks[head].cells
        body = [at for at in indices if at > head and len(blocks[at].cells) == len(names)]
        if not columns or not body:
            continue
        rows = {at: blocks[at] for at in body if blocks[at].cells != names and at not in heads}
        read = {
            key: [*_column(it, [*rows.values()], columns.get(key), document.notation)] for key, it in fields.items()
        }
        if any(fields[key].is_judged and all(value is None for value, _ in read[key]) for key in columns):
            continue  # the column words it in its own way, which takes a model
        mapped.used |= {*heads, *body}
        for number, (at, row) in enumerate(rows.items()):
            values = {key: column[number][0] for key, column in read.items()}
            if any(value is not None for value in values.values()):
                mapped.items[at] = values if item.fields else values[item.name]
            for key, doubt in ((key, column[number][1]) for key, column in read.items() if column[number][1]):
                mapped.doubts.append(
                    f'Row {number + 1} ({shorten(row.text, 30)}), column "{names[columns[key]]}": {doubt}'
                )
    return mapped
