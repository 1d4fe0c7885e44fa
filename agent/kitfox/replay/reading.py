"""What a replay reads out: describes the text that the user has pointed at, and finds its counterpart again."""

import re
from collections.abc import Iterator
from itertools import takewhile

from kitfox.loop.page import Line, Page, steady
from kitfox.replay.script import PARAMETER, Step, fill, name_from
from kitfox_core import sheets
from kitfox_core.errors import KitfoxError

_READ = "{}"  # in a pattern, the part that is read out
_CAPTION = re.compile(r"[^\W\d][^:|]{0,40}: ")
_SENTENCE_WORDS = 3


def _cells(line: Line) -> list[str]:
    return [cell.strip() for cell in f" {line.text} ".split(" | ")]


def _tables(page: Page) -> Iterator[tuple[Line, list[Line]]]:
    """Each header, with its rows."""
    for at, header in enumerate(page.lines):
        if header.is_header and (width := len(_cells(header))) > 1:
            below = takewhile(lambda line: " | " in f" {line.text} " and not line.is_header, page.lines[at + 1 :])
            yield header, [line for line in below if len(_cells(line)) == width]


def _loosened(text: str, parameters: dict[str, str]) -> str:
    """With each parameter's name in its value's place, and any number for a number."""
    names = {value: name for name, value in parameters.items() if value.strip()}
    known = "|".join(rf"(?<!\w){re.escape(it)}(?!\w)" for it in sorted(names, key=len, reverse=True))
    varying = re.compile("|".join(filter(None, [known, r"\d(?:[\d.,:/-]*\d)?"])))
    return varying.sub(lambda found: f"{{{{{names[found[0]]}}}}}" if found[0] in names else "*", text)


def _in_table(page: Page, line: Line, text: str, parameters: dict[str, str]) -> Step | None:
    for header, rows in _tables(page):
        columns = _cells(header)
        if line is header:
            return Step(do="read", role="table", near=list(filter(None, columns)), value="rows")
        if any(line is row for row in rows) and (found := [at for at, it in enumerate(_cells(line)) if text in it]):
            cells, names = _cells(line), {value: f"{{{{{name}}}}}" for name, value in parameters.items()}
            at = min(found, key=lambda at: len(cells[at]))
            own = [it for it in cells if it and it != cells[at] and sum(it in _cells(row) for row in rows) == 1]
            keys = [names[it] for it in cells if it in names] or (own if len(rows) > 1 else [])
            return Step(do="read", role="cell", label=columns[at], near=keys[:1], value=name_from(columns[at]))
    return None


def step_for(page: Page, text: str, around: str, parameters: dict[str, str]) -> Step:
    """`text` is what was pointed at, and `around` the text of its row or paragraph."""
    words = set(around.split())
    lines = [(at, line) for at, line in enumerate(page.lines) if text and text in line.text]
    if not lines:
        raise KitfoxError("That cannot be read out. Point at one line, one cell, a field, or the header of a table.")
    at, line = min(lines, key=lambda it: len(words ^ (set(it[1].text.split()) - {"|"})))
    if step := _in_table(page, line, text, parameters):
        return step
    before, _, after = line.text.partition(text)
    if text == line.text and (caption := _CAPTION.match(text)):
        before = caption[0]
    above = [_loosened(page.lines[at - 1].text, parameters)] if at else []
    if re.search(r"[^\W\d]", before):
        pattern, name = f"{_loosened(before, parameters)}{_READ}", re.split(r"[|,;] ", before.strip(" |:"))[-1]
        pattern += " | *" if after.startswith(" | ") else _loosened(after, parameters)
    elif (pattern := _loosened(line.text, parameters)) != line.text and len(pattern.split()) >= _SENTENCE_WORDS:
        name = "text"
    else:  # only its place tells what it is
        pattern, name = _READ, page.lines[at - 1].text if at else ""
    return Step(do="read", role="text", label=pattern, near=above, value=name_from(steady(name)))


def _expression(pattern: str, values: dict[str, str]) -> re.Pattern[str]:
    parts = re.split(r"(\{\{\w+\}\}|\{\}|\*)", pattern)
    wild = {_READ: "(.*?)", "*": ".*?"}
    texts = (wild.get(it) or re.escape(fill(it, values) if PARAMETER.fullmatch(it) else it) for it in parts)
    return re.compile("".join(texts), re.I)


def _text(page: Page, step: Step, values: dict[str, str]) -> str:
    wanted, above = _expression(step.label, values), [_expression(it, values) for it in step.near[:1]]
    found = [(at, match) for at, line in enumerate(page.lines) if (match := wanted.fullmatch(line.text))]
    placed = [(at, it) for at, it in found if (at and above[0].fullmatch(page.lines[at - 1].text) if above else not at)]
    texts = {match[match.lastindex or 0] for _, match in (placed if step.label == _READ else placed or found)}
    if len(texts) != 1:
        what = f'what follows "{step.near[0]}"' if step.label == _READ and step.near else f'"{step.label}"'
        raise KitfoxError(f"{'Several lines fit' if texts else 'No line of the page fits'} {fill(what, values)}.")
    return texts.pop()


def _table_with(page: Page, columns: list[str]) -> list[dict[str, str]]:
    found = [it for it in _tables(page) if set(map(steady, columns)) <= set(map(steady, _cells(it[0])))]
    if not found:
        raise KitfoxError(f"No table on the page has the columns {', '.join(columns)}.")
    names = sheets.distinct(_cells(found[0][0]))
    return [
        dict(zip(names, _cells(row), strict=True))
        for it in found
        if _cells(it[0]) == _cells(found[0][0])
        for row in it[1]
    ]


def _cell(page: Page, step: Step, values: dict[str, str]) -> str:
    keys = {fill(it, values).casefold() for it in step.near}
    rows = [row for row in _table_with(page, [step.label]) if keys <= set(map(str.casefold, row.values()))]
    if len(rows) != 1:
        which = f' with "{fill(step.near[0], values)}"' if step.near else ""
        raise KitfoxError(f"The table has {len(rows) or 'no'} rows{which}, where it had one.")
    return next(cell for name, cell in rows[0].items() if steady(name) == steady(step.label))


def read(page: Page, step: Step, values: dict[str, str]) -> str | list[dict[str, str]]:
    """A text, a table's cell, or a table's rows."""
    if step.role == "table":
        return _table_with(page, step.near)
    return _cell(page, step, values) if step.role == "cell" else _text(page, step, values)
