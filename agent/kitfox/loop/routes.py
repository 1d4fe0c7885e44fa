"""Steps of a trace in a form that can be stored and made again: on another row, or after the page was loaded anew."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kitfox.loop.place import Hop
from kitfox.loop.trace import EDITS, Move, Step


@dataclass(frozen=True)
class Action:
    """A move on a control, or else a call that needs none."""

    kind: str
    value: str | None = None
    ref: str = ""
    excerpt: dict[str, Any] = field(default_factory=dict)  # of the outline, around the control
    row: str = ""  # the cell that tells its row from the others
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, move: Move, value: object = None) -> "Action":
        if not (move.control and move.page):
            return cls("call", None if value is None else str(value), tool=move.tool, arguments=move.arguments)
        gesture = move.arguments.get("gesture", "click")
        kind = "download" if move.tool == "download" else gesture if gesture != "click" else move.kind
        kind = "click" if value is None and kind in EDITS else kind
        row = move.page.key_of(move.row) if move.row else ""
        return cls(kind, None if value is None else str(value), move.control.ref, move.page.excerpt(move.control), row)


@dataclass(frozen=True)
class Route:
    """How to get a page as it was: its address or its place on the site map, and then what was opened on it."""

    url: str
    start: str = ""
    hops: tuple[Hop, ...] = ()
    actions: tuple[Action, ...] = ()


def presses_of(step: Step) -> list[Action]:
    """What a step has done besides its edits."""
    actions = [] if step.effect.edits else [Action.of(step.move, step.value)]
    return [*actions, Action("enter")] if step.move.arguments.get("submit") else actions


def actions_of(step: Step) -> list[Action]:
    return [*(Action.of(edit.field, edit.value) for edit in step.effect.edits), *presses_of(step)]


def route_to(steps: Sequence[Step], target: Step) -> Route:
    """What only led up to an earlier write is left out, and so is a password."""
    assert target.effect.before
    route, is_past_write = Route(target.effect.before.url), False
    for step in reversed(steps[: next(at for at, it in enumerate(steps) if it is target)]):
        before, after = step.effect.before, step.effect.after
        if step.move.kind == "go" and (place := step.move.place):
            return replace(route, start=place.start, hops=place.way)
        if not (before and after and before.url == route.url and before.document == after.document):
            break
        is_past_write |= bool(step.effect.writes and step.effect.has_acted)
        is_secret = any(edit.field.control and edit.field.control.type == "password" for edit in step.effect.edits)
        leads_there = step.effect.has_moved or not is_past_write
        if step.move.control and leads_there and not (step.effect.problem or is_secret):
            route = replace(route, actions=(*actions_of(step), *route.actions))
    return route
