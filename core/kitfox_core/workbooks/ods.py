"""Reads the sheets of an .ods file, which stores each cell's text as it is shown."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from kitfox_core.workbooks.archive import attributes, elements
from kitfox_core.workbooks.grid import Grid, Reading


def _words(element: Any) -> str:
    """Spaces and line breaks are elements of their own."""
    inner = (f"{_words(it) or ' '}{it.tail or ''}" for it in element)
    return f"{element.text or ''}{''.join(inner)}"


def _text(cell: Any, given: dict[str, str], reading: Reading) -> str:
    if reading.iso_dates and "date-value" in given:
        return given["date-value"].removesuffix("T00:00:00").replace("T", " ")
    shown = "\n".join(map(_words, cell.iterchildren("{*}p")))
    return given.get("boolean-value") or shown or given.get("value") or given.get("date-value", "")


def _put_row(grid: Grid, element: Any, row: int, times: int, reading: Reading) -> None:
    column = 0
    for cell in element:
        given = attributes(cell)
        width = int(given.get("number-columns-repeated", 1))
        if not cell.tag.endswith("covered-table-cell") and (text := _text(cell, given, reading)):
            reading.repeat(times * width - 1)
            for at in range(times * width):
                grid.put(row + at // width, column + at % width, text)
            if (height := int(given.get("number-rows-spanned", 1))) > 1:
                grid.merge(row, column, height)
        column += width


def sheets(archive: ZipFile, reading: Reading) -> Iterator[tuple[str, Grid]]:
    hidden, grid, row = set[str](), Grid(reading), 0
    for name, element in elements(archive, "content.xml", "style", "table-row", "table"):
        given = attributes(element)
        if name == "style" and any(attributes(it).get("display") == "false" for it in element):
            hidden.add(given["name"])
        elif name == "table-row":
            _put_row(grid, element, row, times := int(given.get("number-rows-repeated", 1)), reading)
            row += times
        if name == "table" and given.get("style-name") not in hidden:
            yield given["name"], grid
        if name == "table":
            grid, row = Grid(reading), 0
        elif grid.is_full:
            yield "", grid
            return


def language(archive: ZipFile) -> str:
    """That of the file's default style."""
    styles = elements(archive, "styles.xml", "text-properties") if "styles.xml" in archive.namelist() else ()
    given = next((found for _, it in styles if "language" in (found := attributes(it))), {})
    return f"{given.get('language', '')}-{given.get('country', '')}"
