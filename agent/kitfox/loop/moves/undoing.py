"""Puts back the fields and switches that a task has set, where they still hold what it set."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from kitfox.conversation import changes
from kitfox.conversation.changes import Change
from kitfox.conversation.records import Answer, Record, Task
from kitfox.loop.context import Context
from kitfox.loop.moves import repeating
from kitfox.loop.moves.repeating import Stuck
from kitfox.loop.page import Page
from kitfox.loop.proof.changes_made import FieldChange, Write
from kitfox.loop.proof.report import UNDO_VERSION
from kitfox.loop.routes import Action
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.text import counted

TASK = "Undo the last changes"


def last_writes(records: Sequence[Record]) -> list[Write]:
    """Those of the last task that made any. An undo is no such task."""
    found, task = None, ""
    for record in records:
        task = record.text if isinstance(record, Task) else task
        found = record.undo if isinstance(record, Answer) and record.undo and task != TASK else found
    if not found:
        raise UsageError("No task of this conversation has a list of changes, so there is nothing to undo.")
    if found.get("version") != UNDO_VERSION:
        raise KitfoxError("These changes were stored by a newer kitfox. Update kitfox to undo them.")
    try:
        return TypeAdapter(list[Write]).validate_python(found.get("writes"))
    except ValidationError:
        raise KitfoxError("The stored list of changes is damaged. `kitfox history show` prints the steps.") from None


def _renamed(text: str, write: Write) -> str:
    """A row's key or a heading, with the new values where it had the old ones."""
    for change in write.changes:
        text = text.replace(change["old"], change["new"] or "") if change["old"] else text
    return text


def _as_now(action: Action, write: Write, page: Page | None) -> Action:
    return action if not page or page.row_with(action.row) else replace(action, row=_renamed(action.row, write))


async def _open(context: Context, write: Write) -> None:
    assert write.route
    page = await repeating.follow(context, replace(write.route, actions=()))
    if write.heading and page.heading not in (write.heading, _renamed(write.heading, write)):
        raise Stuck(f'Its address now shows "{page.heading or page.title}".')
    for action in write.route.actions:
        await _make(context, action, write)


async def _make(context: Context, action: Action, write: Write) -> None:
    context.trace.steps.append(step := await repeating.make(context, _as_now(action, write, context.page)))
    if step.effect.problem:
        raise Stuck(step.effect.problem)


def _held(context: Context, field: FieldChange, write: Write) -> str:
    return repeating.find(_as_now(field.field, write, context.page), context.page).held


def _is(held: str, value: str | None) -> bool:
    """A site may store other line ends and spaces than were typed."""
    return held.split() == (value or "").split()


async def _put_back(context: Context, write: Write) -> list[tuple[Change, str]]:
    """Each change, with why it stays. That is empty for one that has been put back."""
    await _open(context, write)
    results, ours = list[tuple[Change, str]](), list[FieldChange]()
    for field in write.fields:
        if _is(held := _held(context, field, write), field.change["new"]):
            ours.append(field)
        elif _is(held, field.change["old"]):
            results.append((field.change, "The field does not hold that now. What its form has created or sent stays."))
        else:
            results.append((field.change, f'It has been changed to "{held}" since.'))
    for field in reversed(ours):
        await _make(context, field.field, write)
    if ours:
        for action in write.save:
            await _make(context, action, write)
        await _open(context, write)
    stays = "After a reload, the site does not have the old value."
    return results + [(it.change, "" if _is(_held(context, it, write), it.change["old"]) else stays) for it in ours]


async def undo(context: Context, writes: Sequence[Write]) -> Answer:
    """The last write first."""
    results = list[tuple[Change, str]]()
    for write in reversed(writes):
        fields = [it.change for it in write.fields]
        results += [(it, "Only fields and switches can be put back.") for it in write.changes if it["pressed"]]
        results += [(it, "Its old value is not known.") for it in write.changes if it["field"] and it not in fields]
        try:
            results += await _put_back(context, write) if fields else []
        except Stuck as reason:
            results += [(change, str(reason)) for change in fields]
    left = [f"Not undone: {changes.sentence(change)} {why}" for change, why in results if why]
    text = "\n".join([f"Put back {len(results) - len(left)} of {counted(len(results), 'change')}.", *left])
    if left:
        return Answer(text, "unfinished")
    return Answer(text, proof={"kind": "undo", "changes": len(results), "reloaded": True})
