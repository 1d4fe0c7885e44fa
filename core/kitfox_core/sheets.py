"""Reads CSV text as rows, and finds the header among rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from kitfox_core.errors import KitfoxError

Rows = list[list[str]]

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how today's office files start, and those of before 2007
TOP = 30  # rows among which the header is looked for
_DECLARED = re.compile(r'"?sep=(.)"?\1*\n')  # a first line for Excel
_FENCE = re.compile(r"```\w*")  # around a table that was copied from a chat
_ACTIVE = re.compile(r"'*(\s*[=+@＝＋－＠-]|[\t\r]|0\d+$|\d{16,}$|\d+e\d+$)", re.I)


def guarded(cell: str) -> str:
    """A spreadsheet would run a CSV's cell that starts like a formula, and strip or round one that is all digits."""
    return f"'{cell}" if _ACTIVE.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _ACTIVE.match(cell) else cell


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
    """The index of the first row that is more than a title or a note. One row may have a stray separator."""
    counts = [filled(row) for row in rows[:TOP]]
    most = max(counts, default=0)
    if most > 2 and counts.count(most) == 1 and most - 1 in counts[counts.index(most) + 1 :]:
        most -= 1
    return next((at for at, count in enumerate(counts) if count >= most * 0.7), 0)


def split(text: str, separator: str, strict: bool = True) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO("\n" + text[found.end() :] if (found := _DECLARED.match(text)) else text, newline="")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 0
    try:
        for row in reader:
            yield [] if len(row) == 1 and _FENCE.fullmatch(row[0]) else [cell.strip() for cell in row]
            line = reader.line_num
    except csv.Error:
        raise KitfoxError(f"Line {line + 1} has a quotation mark that does not close its cell. Mend it.") from None


def separator_of(text: str) -> str:
    """The one that parts the most rows alike."""
    if declared := _DECLARED.match(text):
        return declared[1]

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in islice(split(text, separator, False), TOP) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 1 if separator == "," else 0))

    return max("\t;,|", key=fit)


def is_table(text: str) -> bool:
    """Whether text that has no file name is CSV: its first rows all part into as many short cells."""
    rows = [row for row in islice(split(text, separator_of(text), False), TOP) if any(row)]
    is_even = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return is_even and all(len(name) < 40 and not name.startswith("{") for name in rows[0])
