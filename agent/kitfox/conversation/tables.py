"""Extracted data as rows, and as JSON, Markdown, CSV or a workbook."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from kitfox.conversation.records import Answer, Record, Result, Task
from kitfox_core.errors import UsageError
from kitfox_core.sheets import distinct, guarded
from kitfox_core.text import clean

_CELL_LETTERS = 32_767  # Excel's limit


def latest(records: Sequence[Record]) -> Any:
    """Of the last turn that has either: what it collected, else the table in its answer."""
    written = None
    for record in reversed(records):
        if isinstance(record, Answer | Result) and record.data is not None:
            return record.data
        if isinstance(record, Answer):
            written = from_markdown(record.text)
        elif isinstance(record, Task) and written:
            break
    return written


def from_markdown(text: str) -> list[dict[str, str]] | None:
    """The rows of the longest table in a text."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    def words(node: SyntaxTreeNode) -> str:
        inner = "".join(map(words, node.children)) if node.children else node.content
        return f"{inner} ({node.attrs['href']})" if node.type == "link" and node.attrs["href"] != inner else inner

    tree = SyntaxTreeNode(MarkdownIt(options_update={"html": False}).enable("table").parse(text))
    found = [
        [[words(cell) for cell in row.children] for part in node.children for row in part.children]
        for node in tree.walk()
        if node.type == "table"
    ]
    names, *rows = max(found, key=len, default=[[]])
    return [dict(zip(distinct(names), row, strict=False)) for row in rows] or None


def listed(data: Any) -> list[Any] | None:
    """The list that some data is, or is all about."""
    inner = [*data.values()] if isinstance(data, dict) else [data]
    return inner[0] if len(inner) == 1 and isinstance(inner[0], list) else None


def _flat(item: Any, name: str = "") -> dict[str, Any]:
    if not isinstance(item, dict):
        return {name or "value": json.dumps(item, ensure_ascii=False) if isinstance(item, list) else item}
    return {
        key: cell for field, part in item.items() for key, cell in _flat(part, f"{name}.{field}".lstrip(".")).items()
    }


def joined(first: dict[str, Any], second: dict[str, Any], prefix: str) -> dict[str, Any]:
    """The cells of both. A name of the second that the first has too gets the prefix."""
    return first | {f"{prefix}.{name}" if name in first else name: cell for name, cell in second.items()}


def flat_rows(data: Any) -> list[dict[str, Any]]:
    """The single values that stand beside one list of records are repeated in each of its rows."""
    if (items := listed(data)) is not None:
        return [_flat(item) for item in items]
    parts = data if isinstance(data, dict) else {}
    lists = [name for name, part in parts.items() if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) != 1:
        return [_flat(data)]
    shared = _flat({name: part for name, part in parts.items() if name != lists[0]})
    return [joined(shared, _flat(item), lists[0]) for item in parts[lists[0]]]


def table(data: Any) -> list[list[Any]]:
    """The column names, then the rows."""
    rows = flat_rows(data)
    names = list(dict.fromkeys(name for row in rows for name in row))
    return [names, *([row.get(name) for name in names] for row in rows)]


def text_of(cell: Any) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell)


def escaped(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|#~&])", r"\\\1", clean(" ".join(text.split())))


def as_markdown(data: Any) -> str:
    names, *rows = ([escaped(text_of(cell)) for cell in row] for row in table(data))
    return "".join(f"| {' | '.join(row)} |\n" for row in [names, ["---"] * len(names), *rows])


def as_csv(data: Any) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(
        [guarded(cell) if isinstance(cell, str) else text_of(cell) for cell in row] for row in table(data)
    )
    return "\ufeff" + out.getvalue()  # without the mark, Excel does not read UTF-8


def as_json(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def as_json_lines(data: Any) -> str:
    items = listed(data)
    return "".join(json.dumps(item) + "\n" for item in ([data] if items is None else items))


def as_workbook(data: Any) -> bytes:
    """Text is stored as text, and so is never a formula. So is a number with more digits than Excel keeps."""
    from openpyxl import Workbook

    book, out = Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    for number, row in enumerate(table(data), 1):
        for column, value in enumerate(row, 1):
            if not (isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15)):
                sheet.cell(number, column, value)
                continue
            if len(text := re.sub("[\ufffe\uffff]", "", clean(str(value)))) > _CELL_LETTERS:
                raise UsageError(f"A cell of row {number} is longer than Excel allows. Write .csv or .json instead.")
            cell = sheet.cell(number, column, text)
            cell.data_type, cell.number_format = "s", "@"
    sheet.freeze_panes = "A2"
    book.save(out)
    return out.getvalue()


FORMATS: dict[str, Callable[[Any], str | bytes]] = {
    ".csv": as_csv,
    ".json": as_json,
    ".jsonl": as_json_lines,
    ".md": as_markdown,
    ".xlsx": as_workbook,
}
