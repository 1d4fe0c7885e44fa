"""Reads what came of an action from the server's replies and a new look at the page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kitfox.conversation.records import Answer, Call
from kitfox.loop.browser.stepper import Halted
from kitfox.loop.context import Context
from kitfox.loop.page import Page
from kitfox.loop.proof.change import quoted
from kitfox.loop.trace import DOWNLOAD, Edit, Effect, Move
from kitfox.tools.toolbox import Output
from kitfox_core.text import shorten


def _only_leads(context: Context, move: Move, writes: Sequence[str], has_left: bool) -> bool:
    """Opening a record or a place may write too, as when it marks a message as read."""
    control = move.control
    if not control or control.type == "search":
        return bool(control)
    if move.kind == "open":  # in a form, it picks one of a field's proposals
        return has_left or not context.trace.unsent
    if move.kind != "click" or control.acts:
        return False
    now = context.page.find_control(control, move.page) if context.page and move.page else None
    if control.leads and control.role != "button" and (has_left or (now and "selected" in now.state)):
        return True
    return not writes and (control.is_plain_link or control.leads or (has_left and not context.trace.unsent))


async def _is_apt(context: Context, move: Move) -> bool:
    """A button of a dialog is compared with those of the row that it was opened from."""
    trace = context.trace
    if trace.is_scripted:
        return False
    if not (row := move.row or next((it.move.row for it in reversed(trace.made) if it.move.row), None)):
        return False
    actions = [step.action.lower() for step in trace.plan if step.action] or [context.task]
    labels = [move.label, *(it.words for it in row.controls if it.role == "button")]
    nearness = await context.ranker.label_similarity(actions, labels)
    return nearness[0] == max(nearness)


def _error(before: Page | None, after: Page | None) -> str:
    """One that an action has brought. A form that comes back refused is a new document, whatever it said before."""
    if not (before and after):
        return ""
    is_back = after.document != before.document and any("invalid" in it.state for it in after.controls)
    return quoted([it for it in after.errors if is_back or it not in before.errors])


async def effect_of(
    context: Context, move: Move, told: str, outputs: Sequence[Output], edits: Sequence[Edit] = (), moves: bool = False
) -> Effect:
    """`moves`: the tool that was called only goes somewhere."""
    state, before = context.stepper.state, move.page or context.page
    metas = [output.meta for output in outputs]
    if dropped := next((meta["dropped"] for meta in metas if "dropped" in meta), ""):
        raise Halted(Answer(f"{told} {dropped}", "unfinished"))  # any further move might send it again
    problem, own = state.last_error, [it for meta in metas for it in meta.get("writes", []) if it["is_own"]]
    if any(not write["status"] for write in own):
        problem = problem or "A request got no answer, and may or may not have gone through."
    writes = [
        f"{it['method']} {it['path']} ({it['status']})" for it in own if 0 < it["status"] < 400 and not it["repeats"]
    ]
    writes += ["storage"] if any(meta.get("stored") for meta in metas) else []
    files = tuple(path for meta in metas for path in meta.get("files", []))
    writes += [DOWNLOAD] if files and not writes else []
    if (opened := metas[-1].get("opened")) and not context.trace.is_scripted:
        state.openers.append(state.tab_id)
        await context.stepper.step(Call("read_tab", {"tab_id": opened[0]}))
        problem = problem or state.last_error
    after = await context.look()
    has_left = bool(after and before and (after.url, after.document) != (before.url, before.document))
    has_moved = not (problem or files) and (moves or _only_leads(context, move, writes, has_left))
    messages = tuple(dict.fromkeys(text for meta in metas for text in meta.get("messages", [])))
    news = [problem, *(text for meta in metas for text in meta.get("news", []) if problem not in text or not problem)]
    error = _error(before, after) if writes and not has_moved else ""
    outcome = f'It was sent, and the page shows an error: "{error}"' if error else "The site stored a change."
    news += [outcome] if writes and not (has_moved or problem or files) else []
    news += [f'Message: "{shorten(text, 120)}"' for text in messages[-1:]]
    is_same = all(meta.get("changed", not problem) is False for meta in metas)
    is_vain = (is_same and not writes) or bool(error and before and after and after.errors == before.errors)
    messages += tuple(f"Saved {Path(path).name}" for path in files)
    has_acted = bool(files) or not (has_moved or moves)
    news += ["Nothing changed."] if is_vain and not (problem or error) else []
    told, made = " ".join(filter(None, [told, *news])), tuple(edits) if has_acted else ()
    effect = Effect(told, before, after, has_acted, has_moved, made, tuple(writes), messages, problem)
    return replace(effect, is_apt=await _is_apt(context, move), is_vain=is_vain, files=files)
