"""Reads the sheets of an .xls file, Excel's format before 2007."""

import io
from collections.abc import Iterator

from kitfox_core.workbooks import cell_formats
from kitfox_core.workbooks.grid import Grid, Reading

_FIRST_CUSTOM = 164  # the number of a format


def sheets(data: bytes, reading: Reading) -> Iterator[tuple[str, Grid]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    numbers = [style.format_key for style in book.xf_list]
    codes = [cell_formats.built_in(it) if it < _FIRST_CUSTOM else book.format_map[it].format_str for it in numbers]

    def text(cell: xlrd.sheet.Cell) -> str:
        if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return cell_formats.shown(cell.value, codes[cell.xf_index], bool(book.datemode), reading.iso_dates)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code[cell.value])
        return str(bool(cell.value)).lower() if cell.ctype == xlrd.XL_CELL_BOOLEAN else str(cell.value)

    for sheet in (it for it in book.sheets() if not it.visibility):
        grid = Grid(reading)
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                grid.put(row, column, text(cell))
        for top, bottom, left, _ in sheet.merged_cells:
            grid.merge(top, left, bottom - top)
        yield sheet.name, grid
