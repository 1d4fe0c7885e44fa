"""Reads a workbook's sheets as rows of text, as its own program shows them."""

from contextlib import suppress

from kitfox_core.errors import KitfoxError
from kitfox_core.notation import Notation
from kitfox_core.sheets import ZIP, Rows
from kitfox_core.workbooks import ods, xls, xlsx
from kitfox_core.workbooks.archive import open_archive
from kitfox_core.workbooks.grid import Reading


def read(data: bytes, iso_dates: bool = False, most_rows: int | None = None) -> dict[str, Rows]:
    """The sheets that show, by name. A formula gives the value that was saved with it.

    `iso_dates`: a date is given as 2031-07-19, whatever its format. `most_rows`: a sheet is read only that far.
    """
    reading = Reading(iso_dates, most_rows)
    try:
        if not data.startswith(ZIP):
            return {name: grid.rows() for name, grid in xls.sheets(data, reading)}
        with open_archive(data) as archive:
            sheets = ods.sheets if "content.xml" in archive.namelist() else xlsx.sheets
            return {name: grid.rows() for name, grid in sheets(archive, reading)}
    except KitfoxError:
        raise
    except Exception as error:  # each part of a broken file fails in a way of its own
        raise KitfoxError(
            "The file is damaged, needs a password, or is of a kind that cannot be read. "
            "Save it as .xlsx, .docx or PDF, with no password."
        ) from error


def notation(data: bytes) -> Notation:
    """Excel's numbers are written here with a point. An .ods file has them as its own language writes them."""
    with suppress(KitfoxError, KeyError, SyntaxError), open_archive(data) as archive:
        if "content.xml" in archive.namelist():
            return Notation.of(ods.language(archive)) or Notation()
    return Notation(".", "")
