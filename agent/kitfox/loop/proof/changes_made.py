"""Reads from a trace what each write has changed, and what it would take to put that back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kitfox.conversation.changes import Change
from kitfox.conversation.records import HIDDEN
from kitfox.loop import lexical
from kitfox.loop.page import Page
from kitfox.loop.proof.runs import is_sent
from kitfox.loop.routes import Action, Route, presses_of, route_to
from kitfox.loop.trace import DOWNLOAD, Edit, Move, Step, Trace
from kitfox_core.text import shorten


@dataclass(frozen=True)
class FieldChange:
    change: Change
    field: Action  # that gives it the old value


@dataclass(frozen=True)
class Write:
    """With no `fields`, it cannot be undone."""

    changes: tuple[Change, ...]
    route: Route | None = None
    heading: str = ""  # of the page, where only its address says which record it shows
    fields: tuple[FieldChange, ...] = ()
    save: tuple[Action, ...] = ()


def _leaves(step: Step, opened: Move | None) -> bool:
    """It goes by the navigation, or by a link to a page that is not named for the record."""
    control, page = step.move.control, step.effect.after
    name = opened.control.label if opened and opened.control else ""
    is_link = page and control and control.is_plain_link
    return step.move.leaves_record or bool(page and is_link and not lexical.holds(f"{page.title} {page.heading}", name))


def _runs(steps: Sequence[Step]) -> Iterator[tuple[Move | None, list[Step]]]:
    """The actions up to each write, with the move that opened their record. A further Save belongs to them."""
    opened, run, sent = None, list[Step](), list[Step]()
    for step in steps:
        if sent and step.effect.writes and step.move.is_save:
            sent.append(step)
            continue
        if sent:
            yield opened, sent
            sent, page = [], step.effect.before
            opened = None if opened and opened.page and page and page.url == opened.page.url else opened
        if step.effect.is_vain and not step.effect.edits:
            continue
        if step.effect.has_moved:
            run, opened = [], step.move if step.move.row else None if _leaves(step, opened) else opened
        elif step.effect.writes or not step.effect.problem:
            run.append(step)
            if step.effect.writes:
                run, sent = [], [] if step.effect.writes == (DOWNLOAD,) else run
    if sent:
        yield opened, sent


def _flipped(step: Step) -> list[Edit]:
    """A button that stays down is a switch."""
    control, home, after = step.move.control, step.move.page, step.effect.after
    now = after.find_control(control, home) if control and home and after and step.move.kind == "click" else None
    return [Edit(step.move, now.held)] if now and control and now.is_pressed != control.is_pressed else []


def _name(page: Page | None) -> str:
    """Its heading, with what its title puts before that."""
    if not page:
        return ""
    before, found, _ = page.title.partition(f" | {page.heading} | ")
    return shorten(f"{before}, {page.heading}" if found else page.heading or page.title, 80)


def _press(place: str, label: str, step: Step) -> Change:
    url = step.effect.before.url if step.effect.before else ""
    return Change(place=place, field=None, old=None, new=None, pressed=label, url=url)


def _field_changes(edits: list[tuple[Step, Edit]], place: str) -> list[FieldChange]:
    """A field that was set twice has its first old value and its last new one."""
    found: dict[tuple[str, ...], FieldChange] = {}
    for _, edit in edits:
        field, control = edit.field, edit.field.control
        assert control and field.page
        old, new = field.held, edit.value
        new = {"true": "on", "false": "off"}.get(new.lower(), new) if field.kind == "toggle" else new
        old, new = ("", HIDDEN) if control.type in ("password", "code") else (old, new)
        own = field.owner if field.row else place
        change = Change(place=own, field=field.label, old=old, new=new, pressed=None, url=field.page.url)
        first = found.get(key := (own, field.name, control.section))
        found[key] = (
            replace(first, change=first.change | {"new": new}) if first else FieldChange(change, Action.of(field, old))
        )
    return [it for it in found.values() if it.change["old"] != it.change["new"]]


def _write(steps: Sequence[Step], opened: Move | None, run: list[Step]) -> Write:
    row = next((it.move for it in run if it.move.row), opened)
    place, last = row.owner if row else _name(run[0].effect.before), run[-1]
    edits = [(it, edit) for it in run for edit in it.effect.edits or _flipped(it) if is_sent(it, edit, run)]
    ticked = [
        edit.field for it, edit in edits if edit.field.row and edit.field.kind == "toggle" and not it.effect.writes
    ]
    presses = [it for it in run if it.move.control and not it.effect.edits]
    if ticked and presses and not last.move.is_save:  # the boxes only chose the rows for an action
        label = next((edit.value for _, edit in edits if not edit.field.row), presses[0].move.label)
        return Write(tuple(_press(it.owner, label, last) for it in ticked))
    if not (fields := _field_changes(edits, place)):
        chosen = (str(it.value) if it.move.values and it.value else it.move.label for it in presses or [last])
        return Write((_press(place, " > ".join(dict.fromkeys(chosen)), run[0]),))
    first, final = edits[0][0], next(at for at, it in enumerate(run) if it is edits[-1][0])
    save = [it for step in run[final:] if not _flipped(step) for it in presses_of(step)]
    route = route_to(steps, first)
    heading = "" if route.actions or first.move.row or not first.effect.before else first.effect.before.heading
    known = [it for it in fields if it.change["new"] != HIDDEN and it.field.kind != "upload"]
    return Write(tuple(it.change for it in fields), route, heading, tuple(known), tuple(save))


def writes(trace: Trace) -> list[Write]:
    """In the order in which they were made, those on further rows last."""
    traces = [trace.made, *(Trace("", steps=row.steps).made for row in trace.rows)]
    return [_write(steps, opened, run) for steps in traces for opened, run in _runs(steps)]
