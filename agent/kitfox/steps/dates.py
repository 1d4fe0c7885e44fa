"""The dates and times in a task, and the way to a date through a calendar drawn on the page."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from kitfox.situation import Control

_DATE = re.compile(r"\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|\d{1,2} [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d{1,2}, \d{4}")
_DATE_FORMS = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
_TIME = re.compile(r"\d{1,2}:\d\d(?: ?[AP]M)?", re.I)
_TIME_FORMS = ("%I:%M %p", "%I:%M%p", "%H:%M")
_MONTH = re.compile(r"(?<!\d )\b[A-Z][a-z]{2,8} \d{4}\b")
_EARLIER = re.compile(r"\bprev(ious)?\b|^[<‹←]$", re.I)
_LATER = re.compile(r"\bnext\b|^[>›→]$", re.I)
_LONGER_THAN_A_WEEK = 8  # a month's grid also shows some days of the month before


def _readings(text: str, forms: Iterable[str]) -> list[datetime]:
    readings = []
    for form in forms:
        with suppress(ValueError):
            readings.append(datetime.strptime(text, form))
    return readings


def dates_in(task: str) -> list[list[datetime]]:
    """For each date, what it may mean: 03/04/2031 has two readings."""
    return [readings for text in _DATE.findall(task) if (readings := _readings(text, _DATE_FORMS))]


def times_in(task: str) -> list[datetime]:
    return [reading for text in _TIME.findall(task) for reading in _readings(text, _TIME_FORMS)]


def blanked(task: str) -> str:
    """The task, at the same length, with no parts of dates and times that could pass for labels."""
    return _TIME.sub(_blank, _DATE.sub(_blank, task))


def _blank(found: re.Match[str]) -> str:
    return "_" * len(found[0])


def _grids(controls: Iterable[Control]) -> list[dict[int, Control]]:
    """Each month in view, as its days."""
    runs: list[dict[int, Control]] = []
    for control in controls:
        if control.label.isdecimal() and control.role != "textbox":
            day = int(control.label)
            if not runs or day != max(runs[-1]) + 1:
                runs.append({})
            runs[-1][day] = control
    return [run for run in runs if len(run) >= _LONGER_THAN_A_WEEK and 28 <= max(run) <= 31]


def towards(wanted: datetime, controls: list[Control], seen: str) -> Control | None:
    """In an open calendar: the day, or the arrow to its month. `seen` is all that was shown, the latest last."""
    if not (grids := _grids(controls)):
        return None
    headings = [month for text in _MONTH.findall(seen) for month in _readings(text, ("%B %Y", "%b %Y"))[:1]]
    if len(headings) < len(grids):
        return None
    months, month = headings[-len(grids) :], wanted.replace(day=1)
    if month in months:
        return grids[months.index(month)].get(wanted.day)
    pattern, first = _EARLIER if month < months[0] else _LATER, controls.index(next(iter(grids[0].values())))
    arrows = [at for at, c in enumerate(controls) if pattern.search(c.label) and "year" not in c.label.lower()]
    return controls[min(arrows, key=lambda at: abs(at - first))] if arrows else None
