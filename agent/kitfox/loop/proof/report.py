"""Tells the user how far a task has got: its checklist, its rows, and what it has changed."""

from dataclasses import asdict, replace
from typing import Any

from kitfox.conversation import changes
from kitfox.conversation.records import Answer
from kitfox.loop.proof import change, changes_made, coverage
from kitfox.loop.trace import Trace
from kitfox_core.text import shorten

UNDO_VERSION = 1
_MOST_SENTENCES = 3


def checklist(trace: Trace, is_done: bool = False) -> list[dict[str, str]]:
    """Before the end, a change is ticked off only where its write can be told from that of the other steps."""
    done = trace.plan if is_done else coverage.finished_steps(trace)
    return [{"step": str(step), "state": "done" if step in done else "open"} for step in trace.plan]


def files(trace: Trace) -> list[str]:
    steps = [*trace.steps, *(step for row in trace.rows for step in row.steps)]
    return [path for step in steps for path in step.effect.files]


def rows(trace: Trace) -> str:
    """How many rows are done, and why each other one is left."""
    if not (known := [it for it in trace.row_states if it.text]):
        return ""
    left = [f'"{it.name}": {it.problem}' if it.text else it.problem for it in trace.rows_left]
    told = f"{sum(not it.problem for it in known)} of {len(known)} rows done."
    return f"{told} Left: {' '.join(left)}" if left else told


def so_far(trace: Trace) -> str:
    made = changes.sentences((it for write in changes_made.writes(trace) for it in write.changes), files(trace))
    return " ".join(made) if len(made) <= _MOST_SENTENCES else f"Made {len(made)} changes."


def summary(trace: Trace) -> str:
    """A few sentences on a change that is done."""
    if told := rows(trace):
        return told
    said = [text for step in trace.actions[-1:] if not step.effect.files for text in step.effect.messages[-1:]]
    news = [f'The page says "{shorten(text, 160)}".' for text in said]
    news = news or [f'The page now shows "{text}".' for text in filter(None, [change.result_shown(trace)])]
    return " ".join([so_far(trace), *news]).strip() or "Done."


def completed(answer: Answer, trace: Trace) -> Answer:
    """Any ending, with what the task has done on the way."""
    writes = changes_made.writes(trace)
    undo: dict[str, Any] | None = {"version": UNDO_VERSION, "writes": list(map(asdict, writes))} if writes else None
    changed, plan = [it for write in writes for it in write.changes], checklist(trace, answer.outcome == "done")
    count = "" if answer.outcome == "done" else rows(trace)
    text = answer.text if count in answer.text else f"{answer.text} {count}"
    return replace(answer, text=text, plan=plan, changed=changed, files=files(trace), undo=undo)
