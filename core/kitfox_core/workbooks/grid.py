"""Keeps only the cells of a sheet that hold something, so that one stray cell far away costs nothing."""

from bisect import bisect_left
from dataclasses import dataclass

from kitfox_core.errors import KitfoxError
from kitfox_core.sheets import Rows

_MAX_CELLS, _MAX_REPEATED, _MAX_LETTERS, _LAST_ROW = 10_000_000, 200_000, 100_000_000, 1 << 20
_TOO_LARGE = "A sheet has too many cells to read. Delete its unused rows and columns, or split it."


@dataclass
class Reading:
    """What holds for all sheets of a file."""

    iso_dates: bool
    most_rows: int | None
    repeated: int = 0  # cells that a merge or a repetition has filled
    letters: int = 0

    def repeat(self, cells: int) -> None:
        self.repeated += cells
        if self.repeated > _MAX_REPEATED:
            raise KitfoxError(_TOO_LARGE)


class Grid:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._rows, self._merges = reading, dict[int, dict[int, str]](), list[tuple[int, int, int]]()

    @property
    def is_full(self) -> bool:
        return self._reading.most_rows is not None and len(self._rows) > self._reading.most_rows

    def put(self, row: int, column: int, text: str) -> None:
        self._reading.letters += len(text)
        if self._reading.letters > _MAX_LETTERS or (text and row >= _LAST_ROW):
            raise KitfoxError(_TOO_LARGE)
        if text := text.strip():
            self._rows.setdefault(row, {})[column] = text

    def merge(self, row: int, column: int, height: int) -> None:
        """The cell's text holds for each row that it spans. It stands in the first of its columns."""
        self._merges.append((row, column, height))

    def rows(self) -> Rows:
        """Empty columns are left out. Empty rows stay, so that a row's index tells its number."""
        filled = sorted(self._rows)
        for row, column, height in self._merges:
            if text := self._rows.get(row, {}).get(column):
                below = filled[bisect_left(filled, row + 1) : bisect_left(filled, row + height)]
                self._reading.repeat(len(below))
                for other in below:
                    self.put(other, column, text)
        columns = sorted({column for cells in self._rows.values() for column in cells})
        if len(columns) * len(filled) > _MAX_CELLS:
            raise KitfoxError(_TOO_LARGE)
        rows: Rows = [[]] * (filled[-1] + 1 if filled else 0)
        for row, cells in self._rows.items():
            rows[row] = [cells.get(column, "") for column in columns]
        return rows
