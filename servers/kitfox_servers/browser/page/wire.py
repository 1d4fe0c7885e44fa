"""Reads what the page script sends: a whole snapshot, or patches to the last one."""

from bisect import bisect_left
from typing import Any

from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import Control, Line, Snapshot, inert
from kitfox_servers.reading.document import Link


def _controls(document: str, data: dict[str, Any]) -> list[Control]:
    places = data["places"]
    for control in data["controls"]:
        control["place"] = places[control["place"]]
    return [Control(document, **control) for control in data["controls"]]


def _line(given: list[Any], pool: list[Control]) -> Line:
    line = Line(given[0], pool, given[1], given[2], given[3], bool(given[4]))
    if len(given) > 6:
        line.continues, line.mark, line.pictures = bool(given[6]), given[7], [Link(*it) for it in given[8]]
    return line


def whole(data: dict[str, Any], frames: dict[int, Snapshot]) -> Snapshot:
    """The page, with each frame's snapshot in its place."""
    pool = _controls(data["id"], data)
    page = Snapshot(data["id"], data["url"], data["title"], [], list(pool))
    marks = {name: data[name] for name in ("anchor", "top") if name in data}
    blanks = page.memo["blanks"] = []  # patches count the lines that are dropped here
    for number, given in enumerate(data["lines"]):
        raw, region, frame = given[0], given[1], given[5]
        if frame in frames:
            for line in frames[frame].lines:
                line.region = line.region if line.region == "dialog" else region
                line.table = line.table and hash((frame, line.table)) % 2**40 + 1
            page.lines += frames[frame].lines
            page.controls += frames[frame].controls
        elif raw.strip("\x03 "):
            page.lines.append(_line(given, pool))
            if marks:
                for name in [name for name, at in marks.items() if at <= number]:
                    setattr(page, name, page.lines[-1])
                    del marks[name]
        else:
            blanks.append(number)
    if any(control.twin for control in pool):
        _name_records(page.lines, Line(""))
    if data.get("fadesIn"):
        page.memo["fades_in"] = True
    return page


def patched(old: Snapshot, data: dict[str, Any]) -> Snapshot:
    """A new snapshot that shares all unchanged lines and controls with the old one."""
    page = Snapshot(old.id, data["url"], data["title"], list(old.lines), list(old.controls))
    blanks, keeps_order = old.memo["blanks"], True
    for patch in data["patches"]:
        pool, start, end = _controls(old.id, patch), patch["lineFrom"], patch["lineTo"]
        lines = [_line(given, pool) for given in patch["lines"]]
        before, after = bisect_left(blanks, start), bisect_left(blanks, end)
        own = [start + at for at, line in enumerate(lines) if not line.raw.strip("\x03 ")]
        blanks = blanks[:before] + own + [at + len(lines) - (end - start) for at in blanks[after:]]
        lines = [line for line in lines if line.raw.strip("\x03 ")]
        _name_records(lines, page.lines[start - before - 1] if start > before else Line(""))
        page.lines[start - before : end - after] = lines
        replaced = slice(patch["first"], patch["last"])
        keeps_order &= [it.id for it in page.controls[replaced]] == [it.id for it in pool]
        page.controls[replaced] = pool
    page.memo["blanks"] = blanks
    if data.get("reused"):
        page.anchor, page.top = old.anchor, old.top
        page.memo["fades_in"] = old.memo.get("fades_in", False)
    if keeps_order:
        page.places = old.places
    return page


def _name_records(lines: list[Line], first_above: Line) -> None:
    """Put a card's name before its "Add" button, when that name is further up than the line above."""
    for above, line in zip([first_above, *lines], lines, strict=False):
        name = next((text for control in line.controls if control.twin for text in control.context), "")
        if name and name not in line.raw and name not in line.plain and name not in above.plain:
            line.prefix = f"{inert(shorten(name, 50)).rstrip(':')}: "
