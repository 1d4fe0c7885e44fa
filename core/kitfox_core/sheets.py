"""Reads CSV text and workbooks as rows of text."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice

from kitfox_core.errors import KitfoxError

Rows = list[list[str]]

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how today's office files start, and those of before 2007
TOP = 30  # rows among which the header is looked for
_MAX_UNPACKED, _MAX_CELLS = 200_000_000, 50_000_000
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_DECLARED = re.compile(r'"?sep=(.)"?\1*\n')  # a first line for Excel


def distinct(names: Iterable[str]) -> list[str]:
    """Column names, of which none is empty or stands twice."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = " ".join(name.split()) or f"column {number}"
        while name in found:
            name = f"{name} {number}"
        found[name] = None
    return list(found)


def filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def header_of(rows: Rows) -> int:
    """The index of the first row that is more than a title or a note."""
    counts = [filled(row) for row in rows[:TOP]]
    most = max(counts, default=0)
    return next((at for at, count in enumerate(counts) if count >= most * 0.7), 0)


def split(text: str, separator: str, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO("\n" + text[found.end() :] if (found := _DECLARED.match(text)) else text, newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for row in reader:
            yield [cell.strip() for cell in row]
            line = reader.line_num
    except csv.Error:
        raise KitfoxError(f"Line {line + 1} has a quotation mark that does not close its cell. Mend it.") from None


def separator_of(text: str) -> str:
    """The one that parts the most rows alike."""
    if declared := _DECLARED.match(text):
        return declared[1]

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in islice(split(text, separator, False), TOP) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 1 * (separator == ",")))

    return max("\t;,|", key=fit)


def is_table(text: str) -> bool:
    """Whether text that has no file name is CSV: its first rows all part into as many short cells."""
    rows = [row for row in islice(split(text, separator_of(text), False), TOP) if any(row)]
    is_even = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return is_even and all(len(name) < 40 and not name.startswith("{") for name in rows[0])


def parts_of(data: bytes) -> list[str]:
    """The names in a zipped office file. Refuses one that would not fit in memory."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED:
                raise KitfoxError(f"The file unpacks to over {_MAX_UNPACKED // 10**6} MB. Use a smaller one.")
            for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/sheet")):
                with archive.open(name) as sheet:
                    extent = _EXTENT.search(sheet.read(4096))
                columns = sum((letter - 64) * 26**at for at, letter in enumerate(extent[1][::-1])) if extent else 0
                if extent and columns * int(extent[2]) > _MAX_CELLS:
                    raise KitfoxError(
                        f"A sheet spans over {_MAX_CELLS // 10**6} million cells. Delete its unused rows and columns."
                    )
            return archive.namelist()
    except KitfoxError:
        raise
    except Exception as error:  # each way of packing has an error of its own
        raise KitfoxError("The file is damaged or incomplete. Look for another copy.") from error


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).strip()


def workbook(data: bytes) -> dict[str, Rows]:
    """The sheets that show, by name. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    if data.startswith(ZIP):
        parts_of(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return {
            name: [list(map(_text, row)) for row in book.get_sheet_by_name(name).to_python(skip_empty_area=False)]
            for name in shown
        }
    except PasswordError:
        raise KitfoxError("The file needs a password. Save a copy without one.") from None
    except CalamineError:
        raise KitfoxError(
            "The file is damaged, needs a password, or is of a kind that cannot be read. "
            "Save it as .xlsx, .docx or PDF, with no password."
        ) from None
