"""A batch's results beside their rows, with no password among the cells."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from kitfox.batch.rows import Row, key_of
from kitfox.conversation import exports, tables
from kitfox.conversation.report import Report
from kitfox_core.text import shorten


class Output:
    def __init__(self, doubtful: Collection[str], watches: bool) -> None:
        """`doubtful` values count as passwords until a row has typed them into an ordinary field."""
        self._is_password, self._watches = dict.fromkeys(doubtful, True), watches
        self._seen: set[str] = set()

    def learn(self, report: Report) -> None:
        for name, is_password in report.is_password.items():
            self._is_password[name] = is_password or (name in self._seen and self._is_password[name])
            self._seen.add(name)

    def input_of(self, row: Row) -> dict[str, str]:
        hidden = {key_of(name) for name, is_password in self._is_password.items() if is_password}
        return {name: "***" if cell and key_of(name) in hidden else cell for name, cell in row.cells.items()}

    def label_of(self, row: Row) -> str:
        shown = [value for name, value in row.values.items() if value and not self._is_password.get(name)]
        return f"Row {row.number}: {shorten(', '.join(dict.fromkeys(shown)), 80)}".removesuffix(": ")

    def as_json(self, row: Row, report: Report) -> dict[str, Any]:
        return {"row": row.number, "input": self.input_of(row), "uncertain": report.is_uncertain} | report.as_json()

    def _as_rows(self, row: Row, report: Report) -> list[dict[str, Any]]:
        data = report.answer.data
        found = (data is not None and tables.flat_rows(data)) or [report.as_row()]
        state: dict[str, Any] = {"outcome": "uncertain" if report.is_uncertain else report.answer.outcome}
        state |= {"changed": bool(report.changes)} if self._watches else {}
        return [tables.joined(tables.joined(self.input_of(row), state, "run"), cells, "result") for cells in found]

    def write(self, path: Path, rows: Sequence[Row], reports: Mapping[int, Report]) -> None:
        pairs = [(row, reports[row.number]) for row in rows if row.number in reports]
        if path.suffix.lower() in (".json", ".jsonl"):
            exports.write_data(path, [self.as_json(*pair) for pair in pairs])
        else:
            exports.write_data(path, [cells for pair in pairs for cells in self._as_rows(*pair)])
