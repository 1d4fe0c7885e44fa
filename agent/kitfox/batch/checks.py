"""Refuses a sheet's rows that are no records: those with a formula's error, with units, or with totals."""

import re
from collections.abc import Collection, Sequence
from decimal import Decimal

from kitfox_core import numbers
from kitfox_core.errors import KitfoxError
from kitfox_core.terms import plain

Body = Sequence[tuple[int, list[str]]]  # each row with its line in the file

_ERROR = re.compile(r"#(N/[ABDV]|NV|Н/Д|I/T|[^\W\d_a-z][^\sa-z]{1,15}[!?])|Err:\d{3}|#{4,}")
_TOTAL = re.compile(
    r"(grand |sub ?|sous )?(totals?|totale|totaal|totalt)( general| for .*| \d+)?|sum|(zwischen|gesamt|end)?summe"
    r"|(ins)?gesamt|somme|suma|soma|razem|итого|всего|合計|合计|总计|합계"
)
_NOTE = re.compile(r"\(.*\)|\[.*\]|[-–—]?")
_UNIT = re.compile(
    rf"(?i)[(\[].+[)\]]|(in )?([{numbers.SIGNS}%°].{{0,6}}|[kmc]?[gml][²³23]?(/\w+)?|[th]|lbs?|oz|ft|min|k?wh?"
    r"|pcs|pieces|each|units?|number|integer|count|years|days|hours|minutes|percent|euros?|dollars|stück|stk)\.?"
)


def _amount(cell: str) -> Decimal | None:
    """A number with at most a unit or a currency beside it."""
    found = numbers.in_cell(cell) if any(map(str.isdigit, cell)) else None
    rest = cell[: found.span.start] + cell[found.span.stop :] if found else ""
    return found.value if found and len(rest.strip()) <= 4 and not any(map(str.isdigit, rest)) else None


def _errors(header: list[str], body: Body, used: Collection[int]) -> None:
    bad = [(line, at, row[at]) for line, row in body for at in sorted(used) if _ERROR.fullmatch(row[at])]
    if bad:
        from openpyxl.utils import get_column_letter

        line, at, text = bad[0]
        more = f", and so do {len(bad) - 1} more" if bad[1:] else ""
        raise KitfoxError(
            f'Cell {get_column_letter(at + 1)}{line} (row {line}, "{header[at]}") holds the error {text}{more}. '
            "Give it a value, or remove the row."
        )


def _is_unit(cell: str) -> bool:
    from babel.numbers import is_currency

    return bool(_UNIT.fullmatch(cell)) or is_currency(cell.removeprefix("in "))


def _units(body: Body) -> None:
    """The first row has no figure where the others have numbers, but a unit or a word by itself; or it is all notes."""
    (line, first), others = body[0], [row for _, row in body[1:50]]
    if not others or any(cell.lstrip("+-")[:1].isdigit() for cell in first):
        return
    columns = [[row[at] for row in others if row[at]] for at in range(len(first))]
    counted = {at for at, cells in enumerate(columns) if cells and all(_amount(it) is not None for it in cells)}
    words = [first[at] for at in counted if first[at] and _amount(first[at]) is None]
    is_bare = len(counted) < len(first) and all(_NOTE.fullmatch(it) for at, it in enumerate(first) if at not in counted)
    is_notes = all(map(_NOTE.fullmatch, first)) and not any(_NOTE.fullmatch(it) for it in others[0] if it)
    if (words and is_bare) or any(map(_is_unit, words)) or is_notes:
        raise KitfoxError(
            f'Row {line} looks like units or notes on the columns ("{", ".join(filter(None, first))}"). '
            "Remove it, or if it is a record, move it further down."
        )


def _sums_up(row: list[str], above: Body) -> bool:
    for at, cell in enumerate(row):
        if total := _amount(cell):
            parts = [part for _, other in above if (part := _amount(other[at]))]
            if len(parts) > 1 and sum(parts) == total:
                return True
    return False


def _totals(body: Body) -> None:
    """It is called a total and has only figures beside that, or it ends the sheet with a sum and no name."""
    for index, (line, row) in enumerate(body[1:], 1):
        is_last, names = index == len(body) - 1, [it for it in row if len(it) < 30 and _TOTAL.fullmatch(plain(it))]
        if not (names or is_last):
            continue
        words = [it for it in row if it and it not in names and _amount(it) is None]
        is_short = sum(map(bool, row)) < sum(map(bool, body[index - 1][1]))
        is_named = bool(names) and not words and (is_last or is_short)
        if is_named or ((names or (is_short and not words)) and _sums_up(row, body[:index])):
            raise KitfoxError(
                f'Row {line} looks like a row of totals ("{", ".join(filter(None, row))}"). '
                "Remove it, or if it is a record, move it to the top."
            )


def check(header: list[str], body: Body, used: Collection[int]) -> None:
    """`used` are the columns whose values would be sent."""
    if body:
        _errors(header, body, used)
        _units(body)
        _totals(body)
