"""Tells from a trace when a task is going nowhere."""

from kitfox.loop.trace import Step, Trace

_MOST_REPEATS, _MOST_IDLE_STEPS, _MOST_REFUSALS = 3, 6, 3
REPEATING = "You are repeating yourself, and the page does not change."


def _state(step: Step) -> int:
    page, note = step.effect.after, step.value if step.move.kind == "note" else ""
    return hash((step.effect.read, note, *((page.url, *(it.bare for it in page.lines)) if page else ())))


def repeats(trace: Trace) -> int:
    """How often of late the last move has been made with the same result."""
    marks = [(it.move.key, str(it.move.arguments), str(it.value), _state(it)) for it in trace.steps[-_MOST_IDLE_STEPS:]]
    return marks.count(marks[-1]) if marks else 0


def _did_something(step: Step) -> bool:
    return (step.effect.has_acted or step.effect.has_moved) and not step.effect.is_vain and step.move.kind != "go"


def in_vain(trace: Trace) -> set[tuple[str, ...]]:
    """The keys of the moves that were refused or did nothing since one did, and of the fields just set."""
    keys = set[tuple[str, ...]]()
    for step in reversed(trace.steps):
        keys.update(edit.field.key for edit in step.effect.edits if not step.effect.problem)
        if _did_something(step):
            break
        keys.add(step.move.key)
    return keys | ({trace.steps[-1].move.key} if repeats(trace) > 1 else set())


def _is_idle(trace: Trace) -> bool:
    """None of the last steps has shown anything that an earlier one had not."""
    earlier, late = trace.steps[:-_MOST_IDLE_STEPS], trace.steps[-_MOST_IDLE_STEPS:]
    return bool(earlier) and set(map(_state, late)) <= set(map(_state, earlier)) | {hash(("", ""))}


def _goes_round(trace: Trace) -> bool:
    """The same few moves, an edit among them, thrice in a row and stored at most once. A clock may change the page."""
    for length in range(2, _MOST_IDLE_STEPS):
        late = trace.steps[-_MOST_REPEATS * length :]
        marks = [(it.move.key, str(it.move.arguments), str(it.value)) for it in late]
        if len(late) == _MOST_REPEATS * length and marks[length:] == marks[:-length]:
            return any(it.effect.edits for it in late) and not any(it.effect.writes for it in late[length:])
    return False


def _refusals(trace: Trace) -> int:
    """Of attempts to end, since the last write."""
    since = max((at for at, step in enumerate(trace.steps) if step.effect.writes), default=0)
    return sum(bool(step.effect.objection) and not step.move.control for step in trace.steps[since:])


def warning(trace: Trace) -> str:
    late = [step for step in trace.steps if step.said][-_MOST_REPEATS:]
    is_stuck = sum(bool(step.move.control) and not _did_something(step) for step in late) == _MOST_REPEATS
    is_looping = repeats(trace) >= _MOST_REPEATS or is_stuck or _is_idle(trace) or _goes_round(trace)
    return "The agent stopped as it kept repeating itself." if is_looping and _refusals(trace) < _MOST_REFUSALS else ""


def has_ended(trace: Trace) -> bool:
    return bool(warning(trace)) or _refusals(trace) >= _MOST_REFUSALS
