"""Reads the sheets of an .xlsx file. The libraries for it fill in every empty cell, or give no formats or merges."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from kitfox_core.workbooks import cell_formats
from kitfox_core.workbooks.archive import attributes, elements
from kitfox_core.workbooks.grid import Grid, Reading


@dataclass
class _Book:
    strings: list[str]
    formats: list[str]  # by the number of a style
    is_1904: bool
    reading: Reading


def _related(archive: ZipFile, part: str) -> list[tuple[str, str, str]]:
    """The id, the role and the name of each part that this one refers to."""
    folder, name = posixpath.split(part)
    found = (
        dict(it.attrib) for _, it in elements(archive, posixpath.join(folder, f"_rels/{name}.rels"), "Relationship")
    )
    return [
        (it["Id"], it["Type"].rpartition("/")[2], posixpath.normpath(posixpath.join(folder, it["Target"])).lstrip("/"))
        for it in found
    ]


def _string(element: Any) -> str:
    """Without the hints on how to say it."""
    text = "".join(it.text or "" for it in element.iter("{*}t") if not it.getparent().tag.endswith("rPh"))
    return re.sub(r"_x([0-9A-F]{4})_", lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _formats(archive: ZipFile, part: str) -> list[str]:
    codes, used = dict[int, str](), list[int]()
    for name, element in elements(archive, part, "numFmts", "cellXfs"):
        if name == "numFmts":
            codes = {int(it.get("numFmtId")): it.get("formatCode") for it in element}
        else:
            used = [int(it.get("numFmtId", 0)) for it in element]
    return [codes.get(number) or cell_formats.built_in(number) for number in used]


def _text(cell: Any, book: _Book) -> str:
    kind = cell.get("t", "n")
    if kind == "inlineStr":
        return _string(cell)
    if not (value := next((it.text for it in cell if it.tag.endswith("v")), "")):
        return ""
    if kind != "n":
        return book.strings[int(value)] if kind == "s" else str(value == "1").lower() if kind == "b" else value
    code = book.formats[style] if (style := int(cell.get("s", 0))) < len(book.formats) else ""
    return cell_formats.shown(float(value), code, book.is_1904, book.reading.iso_dates)


def _place(name: str) -> tuple[int, int]:
    letters, column = name.rstrip("0123456789"), 0
    for letter in letters:
        column = column * 26 + ord(letter) - 64
    return int(name[len(letters) :]) - 1, column - 1


def _grid(archive: ZipFile, part: str, book: _Book) -> Grid:
    grid, row = Grid(book.reading), -1
    for name, element in elements(archive, part, "row", "mergeCell"):
        if name == "mergeCell":
            first, _, last = element.get("ref").partition(":")
            top, left = _place(first)
            grid.merge(top, left, _place(last or first)[0] - top + 1)
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            column = _place(place)[1] if (place := cell.get("r")) else column + 1
            if len(cell):
                grid.put(row, column, _text(cell, book))
        if grid.is_full:
            break
    return grid


def sheets(archive: ZipFile, reading: Reading) -> Iterator[tuple[str, Grid]]:
    main = next(part for _, role, part in _related(archive, "") if role == "officeDocument")
    parts, listed = (
        _related(archive, main),
        [attributes(it) for _, it in elements(archive, main, "sheet", "workbookPr")],
    )
    book = _Book([], [], any(it.get("date1904") in ("1", "true") for it in listed), reading)
    for _, role, part in parts:
        if role == "sharedStrings" and part in archive.namelist():
            book.strings = [_string(it) for _, it in elements(archive, part, "si")]
        elif role == "styles" and part in archive.namelist():
            book.formats = _formats(archive, part)
    worksheets = {id_: part for id_, role, part in parts if role == "worksheet"}
    for sheet in listed:
        if sheet.get("state", "visible") == "visible" and (part := worksheets.pop(sheet.get("id", ""), "")):
            yield sheet["name"], _grid(archive, part, book)
