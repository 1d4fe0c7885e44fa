"""Reads the rows of a CSV, a workbook or a plain list, and puts their values into a task."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote

from kitfox.batch import checks
from kitfox_core import sheets, workbooks
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.text import clean, decode_file, shorten

MAX_ROWS, MAX_BYTES = 10_000, 20_000_000
_MOST_READ, _MAX_LINES = 2 * MAX_ROWS, 1_100_000  # with repeated headers; with a sheet's empty rows
_TOO_MANY = f"It has over {MAX_ROWS:,} rows. Split it."
_COLUMN = re.compile(r'(?<!\{)\{([^{}"\n]*)\}(?!\})')  # not {{secret:NAME}}, and not JSON


@dataclass(frozen=True)
class Row:
    number: int  # from 1, without the header and empty rows
    cells: dict[str, str]  # by the file's column names
    values: dict[str, str]  # by the names that were asked for


def columns_in(*texts: str) -> list[str]:
    return list(dict.fromkeys(name for text in texts for name in _COLUMN.findall(text)))


def fill(text: str, values: dict[str, str]) -> str:
    return _COLUMN.sub(lambda found: values[found[1]], text)


def fill_url(url: str, values: dict[str, str]) -> str:
    """A value is escaped, unless the address starts with it or is a shortcut."""

    def value(found: re.Match[str]) -> str:
        if not found.start() or url.startswith("@"):
            return values[found[1]]
        return quote(values[found[1]], safe="" if "?" in url[: found.start()] else "/:")

    return _COLUMN.sub(value, url)


def key_of(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def _header(rows: sheets.Rows, wanted: Collection[str]) -> tuple[tuple[int, int], int]:
    """How well the row that names the most wanted columns fits, and its index."""
    keys = set(map(key_of, wanted))
    fits = [(len(keys & set(map(key_of, filter(None, row)))), sheets.filled(row)) for row in rows[: sheets.TOP]]
    return (best := max(fits, default=(0, 0))), fits.index(best) if fits else 0


def _table(path: Path, data: bytes, wanted: Collection[str]) -> sheets.Rows:
    """The sheet, or the reading of the text, that has the wanted columns."""
    if data.startswith((sheets.ZIP, sheets.OLE)):
        book = workbooks.read(data, iso_dates=True, most_rows=_MOST_READ)
        return max(book.values(), key=lambda rows: _header(rows, wanted)[0][0], default=[])
    if (text := decode_file(data)).count("\n") > _MAX_LINES:
        raise KitfoxError(_TOO_MANY)
    fits = {
        separator: _header(list(islice(sheets.split(text, separator, False), sheets.TOP)), wanted)[0]
        for separator in sheets.separator_of(text) + ",;\t|"
    }
    matches, width = fits[separator := max(fits, key=lambda it: fits[it] if fits[it][0] else (0, 0))]
    is_table = width > 1 if matches else sheets.is_table(text) and not set(wanted) <= {"item", ""}
    if len(wanted) == 1 and path.suffix.lower() not in (".csv", ".tsv") and not is_table:
        (name,), lines = wanted, [line.strip() for line in text.split("\n") if line.strip()]
        if lines and key_of(lines[0]) == key_of(name):
            del lines[0]
        return [[name or "item"], *([line] for line in lines)]
    if matches and width == 1 and not re.search(r"(?m)[,;]$", text):
        separator = "\t"  # one column, so a comma is part of its value
    rows, filled = [], 0
    for row in sheets.split(text, separator):
        rows.append(list(map(sheets.unguarded, row)))
        if (filled := filled + any(row)) > _MOST_READ:
            raise KitfoxError(_TOO_MANY)
    return rows


def _rows(table: sheets.Rows, wanted: Collection[str], needed: Collection[str]) -> Iterator[Row]:
    if not any(map(any, table)):
        return
    (matches, _), head = _header(table, wanted := [name or "item" for name in wanted])
    header = table[head if matches else sheets.header_of(table)]
    keys, names = list(map(key_of, header)), sheets.distinct(header)
    if missing := [name for name in (needed if matches else wanted) if key_of(name or "item") not in keys]:
        raise KitfoxError(
            f'It has no column "{missing[0]}". Its columns are: {shorten(", ".join(filter(None, header)), 300)}. '
            "Name one of them, or add a header line."
        )
    if doubled := [name for name in wanted if keys.count(key_of(name)) > 1]:
        raise KitfoxError(f'Two columns are called "{doubled[0]}". Rename one.')
    places = {name: keys.index(key_of(name)) for name in wanted if key_of(name) in keys}
    places |= {"": places["item"]} if "" in needed else {}
    repeated = header if sheets.filled(header) > 1 else None  # as where two exports were joined
    body = [(line, row) for line, row in enumerate(table, 1) if line > head + 1 and any(row) and row != repeated]
    if len(body) > MAX_ROWS:
        raise KitfoxError(_TOO_MANY)
    for line, row in body:
        if any(row[len(header) :]):
            raise KitfoxError(f"Row {line} has more cells than the header. Put quotes around a value with a separator.")
        row[:] = [clean(cell).replace("\xa0", " ") for cell in row[: len(header)]] + [""] * (len(header) - len(row))
    checks.check(header, body, set(places.values()))
    for number, (_, row) in enumerate(body, 1):
        cells = {name: cell for name, title, cell in zip(names, header, row, strict=False) if title or cell}
        yield Row(number, cells, {name: row[at] for name, at in places.items()})


def read(path: Path, wanted: Collection[str], needed: Collection[str]) -> list[Row]:
    """The file must have one of the `wanted` columns, and all that are `needed`. Letter case does not count."""
    try:
        with path.open("rb") as file:
            if len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise KitfoxError(f"It is over {MAX_BYTES // 10**6} MB. Split it.")
        if not (rows := list(_rows(_table(path, data, wanted), wanted, needed))):
            raise KitfoxError("It has no rows. Put one on each line.")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path and its rights.") from None
    except UnicodeError:
        raise UsageError(f'{path} is not in UTF-8. Save it as "CSV UTF-8" or as .xlsx.') from None
    except KitfoxError as error:
        raise UsageError(f"{path}: {error}") from None
    return rows
