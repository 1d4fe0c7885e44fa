"""Fits a conversation into the model's window. Pure.

The prompt grows only at its end, so that the server's cache holds. When it no longer fits it shrinks in bulk:
old views give way to the facts found in them, then old steps and old turns go. The task at hand always stays.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from kitfox import wording
from kitfox.records import Answer, Call, Record, Result, Task
from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.model import Message

Render = Callable[[Sequence[Record]], list[Message]]

_PER_MESSAGE = 6  # the template's tokens around each
_AFTER_SHRINKING = 0.6  # of the budget, so that many steps pass before the next time
_DIGEST_SHARE = 0.25
_count = lru_cache(maxsize=1024)(tokens.count)


@dataclass(frozen=True)
class Cuts:
    """How far the conversation has been shrunk, as positions in its records."""

    brief: int = 0  # before here, results are only their facts
    steps: int = 0  # before here, steps are gone, and their facts stand with their task
    turns: int = 0  # before here, nothing is left


def size(messages: Sequence[Message]) -> int:
    calls = (json.dumps(m.call.arguments) + m.call.name for m in messages if m.call and m.role == "assistant")
    return sum(_count(m.content) + _PER_MESSAGE for m in messages) + sum(_count(call) + 20 for call in calls)


def _note(result: Result) -> str:
    return " ".join(filter(None, [result.facts or result.outcome, result.url and f"({result.url})"]))


def _digest(task: Task, dropped: Sequence[Record], budget: int) -> Task:
    """A task with what its dropped steps found, each fact with its source, and the last few things done."""
    results = [record for record in dropped if isinstance(record, Result) and record.facts]
    notes = list(dict.fromkeys(map(_note, results)))
    kept, spent = set(), 0
    worth = {note: (wording.overlap(task.text, note), at) for at, note in enumerate(notes)}  # best, then latest
    for note in sorted(notes, key=worth.__getitem__, reverse=True):
        if spent + _count(note) <= budget:
            kept.add(note)
            spent += _count(note) + 1
    notes = [note for note in notes if note in kept]
    done = [tokens.truncate(record.label, 20) for record in dropped if isinstance(record, Call)]
    lines = [f"Done so far: {'…, ' * (len(done) > 6)}{', '.join(done[-6:])}"] if done else []
    return replace(task, earlier="\n".join([*lines, *(["Found so far:", *notes] if notes else [])]))


def _kept(records: Sequence[Record], cuts: Cuts, budget: int) -> Iterator[Record]:
    last_task = max((at for at, record in enumerate(records) if isinstance(record, Task)), default=0)
    for at, record in enumerate(records[cuts.turns :], cuts.turns):
        if isinstance(record, Task):
            dropped = records[at : cuts.steps] if at == last_task else []
            yield _digest(record, dropped, int(budget * _DIGEST_SHARE)) if len(dropped) > 1 else record
        elif isinstance(record, Answer):
            yield record if at >= cuts.steps else replace(record, text=tokens.truncate(record.text, 150), said="")
        elif at >= cuts.steps:
            yield replace(record, seen=_note(record)) if isinstance(record, Result) and at < cuts.brief else record


def _deeper(records: Sequence[Record], cuts: Cuts) -> Iterator[Cuts]:
    """Ever deeper cuts. The last step stays whole, since the next move depends on it."""
    results = [at for at, record in enumerate(records) if isinstance(record, Result)]
    tasks = [at for at, record in enumerate(records) if isinstance(record, Task)]
    last = results[-1] if results else 0
    for at in results[-3:]:
        if at > cuts.brief:
            yield (cuts := replace(cuts, brief=at))
    calls = [at for at, record in enumerate(records) if isinstance(record, Call) and at < last]
    for at in sorted({*tasks, *calls[-1:], *calls[::4]}):
        if at > cuts.steps:
            yield (cuts := replace(cuts, steps=at))
    for at in tasks:
        if at > cuts.turns:
            yield (cuts := replace(cuts, turns=at))


def fit(records: Sequence[Record], render: Render, budget: int, cuts: Cuts) -> tuple[list[Message], Cuts]:
    """The messages to send, and the cuts to pass in next time."""
    messages = render(list(_kept(records, cuts, budget)))
    if size(messages) <= budget:
        return messages, cuts
    goal = size(render([])) * (1 - _AFTER_SHRINKING) + budget * _AFTER_SHRINKING
    for cuts in _deeper(records, cuts):  # noqa: B020 - the generator has its own copy
        messages = render(list(_kept(records, cuts, budget)))
        if size(messages) <= goal:
            break
    if (excess := size(messages) - budget) > 0:
        kept = list(_kept(records, cuts, budget))
        for at, record in enumerate(kept):
            if isinstance(record, Result) and (room := _count(record.seen) - excess - 8) > 20:
                kept[at] = replace(record, seen=tokens.truncate(record.seen, room))
                return render(kept), cuts
        raise KitfoxError("The task does not fit the model's window. Shorten it, or raise model.context_tokens.")
    return messages, cuts
