"""Extracted data as rows, and as JSON, Markdown or CSV."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

from kitfox.records import Record, Result


def latest(records: Sequence[Record]) -> Any:
    return next((it.data for it in reversed(records) if isinstance(it, Result) and it.data is not None), None)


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


def table(data: Any) -> list[list[Any]]:
    """The column names, then the rows."""
    items = listed(data)
    rows = [_flat(item) for item in ([data] if items is None else items)]
    names = list(dict.fromkeys(name for row in rows for name in row))
    return [names, *([row.get(name) for name in names] for row in rows)]


def text_of(cell: Any) -> str:
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell)


def escaped(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|#~&])", r"\\\1", " ".join(text.split()))


def as_markdown(data: Any) -> str:
    names, *rows = ([escaped(text_of(cell)) for cell in row] for row in table(data))
    return "".join(f"| {' | '.join(row)} |\n" for row in [names, ["---"] * len(names), *rows])


def as_csv(data: Any) -> str:
    """A spreadsheet would run a cell that starts like a formula, and strip or round one that is all digits."""
    out = io.StringIO()
    active = re.compile(r"\s*[=+@＝＋－＠-]|[\t\r]|0\d+$|\d{16,}$|\d+e\d+$", re.I)
    csv.writer(out).writerows(
        [f"'{cell}" if isinstance(cell, str) and active.match(cell) else text_of(cell) for cell in row]
        for row in table(data)
    )
    return "\ufeff" + out.getvalue()  # without the mark, Excel does not read UTF-8


def as_json(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


FORMATS = {".csv": as_csv, ".json": as_json, ".md": as_markdown}
