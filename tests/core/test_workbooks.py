# ruff: noqa: E501 - the cases read best in rows

import io
import zipfile
from datetime import datetime

import pytest
import xlwt
from openpyxl import Workbook

from kitfox_core import workbooks
from kitfox_core.errors import KitfoxError
from kitfox_core.workbooks import cell_formats

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
SHOWN = {"Talks": [["Day", "Code", "Share", "Date"], ["Mon", "02134", "7.5%", "19.07.2031"], ["Mon", "00501", "", ""]]}


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("00000", 2134, "02134"), ("0.0%", 0.075, "7.5%"), ("0%", 0.285, "29%"), ("#,##0.00 [$€-407]", 1234.5, "1,234.50 €"),
        (ACCOUNTING, -340, "$(340.00)"), (ACCOUNTING, 0, "$-"), ("#,##0;[Red]#,##0", -5, "-5"), ('0.0,,"M"', 1234567, "1.2M"),
        ("(###) ###-####", 5551234567, "(555) 123-4567"), ("# ?/?", 1.5, "1 1/2"), ("0.00E+00", 12345, "1.23E+04"),
        ('0 "days"', 3, "3 days"), ("#.##", 0.5, "0.5"), ("[<=9999999]###-####;(###) ###-####", 5551234, "555-1234"),
        ("d mmm yyyy", 45000, "15 Mar 2023"), ("mm/dd/yy h:mm AM/PM", 45000.75, "03/15/23 6:00 PM"), ("[h]:mm", 1.5, "36:00"),
        ("mm:ss", 0.001, "01:26"), ("yyyy", 1e12, "1000000000000"), ("General", 0.1 + 0.2, "0.3"),
    ],
)  # fmt: skip
def test_a_number_is_shown_as_its_format_says(code, value, text):
    assert cell_formats.shown(float(value), code) == text


def as_xlsx():
    book, out = Workbook(), io.BytesIO()
    sheet, sheet.title = book.active, "Talks"
    for row in (SHOWN["Talks"][0], ["Mon", 2134, 0.075, datetime(2031, 7, 19)], [None, 501]):
        sheet.append(row)
    for place, code in {"B2": "00000", "B3": "00000", "C2": "0.0%", "D2": "dd.mm.yyyy"}.items():
        sheet[place].number_format = code
    sheet.merge_cells("A2:A3")
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(out)
    return out.getvalue()


def as_xls():
    book, out = xlwt.Workbook(), io.BytesIO()
    sheet, book.add_sheet("Old").visibility = book.add_sheet("Talks"), 1
    for column, name in enumerate(SHOWN["Talks"][0]):
        sheet.write(0, column, name)
    sheet.write_merge(1, 2, 0, 0, "Mon")
    cells = [
        (1, 1, 2134, "00000"),
        (2, 1, 501, "00000"),
        (1, 2, 0.075, "0.0%"),
        (1, 3, datetime(2031, 7, 19), "dd.mm.yyyy"),
    ]
    for *cell, code in cells:
        sheet.write(*cell, xlwt.easyxf(num_format_str=code))
    book.save(out)
    return out.getvalue()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{it}="urn:oasis:names:tc:opendocument:xmlns:{it}:1.0"' for it in ("office", "table", "text")
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        table = f'<table:table table:name="Talks">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content {spaces}>{table}</office:document-content>")
    return out.getvalue()


def cell(text, more=""):
    return f"<table:table-cell {more}><text:p>{text}</text:p></table:table-cell>"


def as_ods():
    rows = [
        "".join(map(cell, SHOWN["Talks"][0])),
        cell("Mon", 'table:number-rows-spanned="2"')
        + cell("02134")
        + cell("7.5%")
        + cell("19.07.2031", 'office:date-value="2031-07-19"'),
        f'<table:covered-table-cell/>{cell("00501")}<table:table-cell table:number-columns-repeated="16000"/>',
    ]
    empty = '<table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>'
    return ods("".join(f"<table:table-row>{it}</table:table-row>" for it in rows) + empty)


@pytest.mark.parametrize("saved", [as_xlsx, as_xls, as_ods])
def test_each_kind_reads_as_its_program_shows_it(saved):
    assert workbooks.read(saved()) == SHOWN
    assert workbooks.read(saved(), iso_dates=True)["Talks"][1][3] == "2031-07-19"


def test_a_stray_cell_far_away_costs_nothing():
    book, out = Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "name", "x"
    book.save(out)
    assert list(filter(None, workbooks.read(out.getvalue())["Sheet"])) == [["name", ""], ["", "x"]]


@pytest.mark.parametrize(
    "rows",
    [
        f"""<table:table-row table:number-rows-repeated="900000">{cell("x", 'table:number-columns-repeated="900"')}</table:table-row>""",
        f"<table:table-row>{cell('x')}</table:table-row>" * 100_000,
    ],
    ids=["repeated", "packed"],
)
def test_a_small_file_that_stands_for_a_huge_sheet_is_refused(rows):
    with pytest.raises(KitfoxError, match=r"too many cells|unpacks"):
        workbooks.read(ods(rows))
