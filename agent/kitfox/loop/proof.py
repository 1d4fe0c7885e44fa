"""Decides whether a change is done: from requests, storage and a fresh read. The model's word is never enough."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from kitfox.loop import dialogs, lexical, offering, prompts, pruning, target
from kitfox.loop.context import Context
from kitfox.loop.options import ON_OFF, Option, of_controls
from kitfox.loop.page import Page
from kitfox.loop.scouting import scout_tab
from kitfox.loop.site_map import Place
from kitfox.loop.work import Action, Work
from kitfox_core.text import shorten

_LEAST_FIT = 0.3
_LINES_TOLD = 4
_OPEN = "A dialog is still open."


@dataclass(frozen=True)
class Verdict:
    missing: str = ""  # what the model is told
    proof: dict[str, Any] | None = None


def _difference(before: Page | None, after: Page | None) -> tuple[list[str], list[str]]:
    """The lines that came, and those that went."""
    old, new = (Counter(page.content if page else []) for page in (before, after))
    return list(new - old), list(old - new)


def _state_changes(action: Action, page: Page) -> list[str]:
    """What became of the control and the row that an action was about."""
    option, before = action.option, action.before
    told = []
    if option.record and before and page.url == before.url and not page.find_record(option.record.text):
        told.append("The row is gone from the list.")
    elif option.kind == "choose" and option.parts and before:
        radio = next((part.control for part in option.parts if part.name.casefold() == action.value.casefold()), None)
        if radio and (chosen := page.find_control(radio, before)) and chosen.is_on:
            told.append(f'"{option.name}" is now {chosen.label}.')
    elif option.control and before and (now := page.find_control(option.control, before)):
        if now.is_field and now.shown != option.control.shown and not option.parts:
            told.append(f'"{option.name}" is now {shorten(now.shown, 60)}.')
    elif option.record and option.control and (row := page.find_record(option.record.text)):
        old = {it.words for it in option.record.controls}
        told += [f'"{option.name}" became "{it.words}".' for it in row.controls if it.words not in old][:1]
    return told


def report(context: Context, work: Work) -> list[str]:
    """What was done and what it changed, in a few lines."""
    actions, page = work.changes or work.actions, work.page
    lines = [f'Opened "{work.focus_name}".'] if work.focus and work.is_inside else []
    lines += [action.told for action in actions[-4:]]
    states = [told for action in actions[-3:] for told in (_state_changes(action, page) if page else [])]
    messages = list(dict.fromkeys(text for action in actions[-3:] for text in action.messages))
    lines += states + [f"Message: {shorten(text, 120)}" for text in messages[-2:]]
    came, went = _difference(actions[0].before, page)
    came = sorted(
        (line for line in came if line not in messages), key=lambda line: -lexical.overlap(context.task, line)
    )
    if came and not states:
        lines.append(f"Now shown: {' / '.join(shorten(line, 100) for line in came[: 1 if messages else _LINES_TOLD])}")
    elif went and not (states or messages):
        lines.append(
            f"No longer shown: {shorten(max(went, key=lambda line: lexical.overlap(context.task, line)), 100)}"
        )
    return lines


def _waits_in_dialog(page: Page, work: Work) -> bool:
    """A box that only announces the result is not waiting."""
    own = [it for it in page.controls if it.dialog and page.is_modal]
    return any(it.is_field for it in own) or sum(it.role == "button" for it in own) > 2 * bool(work.written)


async def _close_dialog(context: Context, work: Work) -> bool:
    """Returns whether none is left. This comes last, since the evidence is in the dialog."""
    if button := await dialogs.closer(context, work):
        await context.stepper.act("click", ref=button.ref)
        work.page = await context.stepper.look()
        return bool(work.page and not work.page.is_modal)
    return True


async def _unfinished(context: Context, work: Work) -> str:
    """What is still open, unsent or failed."""
    state, page, changes = context.stepper.state, work.page, work.changes
    if state.dialog:
        return "A box is waiting for an answer."
    if not changes:
        return "Nothing has been changed yet."
    last_write = max((at for at, action in enumerate(changes) if action.writes and not action.problem), default=-1)
    if problem := next((action.problem for action in reversed(changes[last_write + 1 :]) if action.problem), ""):
        return problem
    if not page:
        return "" if work.written else "The page is gone."
    if _waits_in_dialog(page, work) and not await dialogs.closer(context, work):
        return _OPEN
    earlier = changes[0].before.errors if changes[0].before else []
    if errors := [text for text in page.errors if text not in earlier]:
        return f"The page shows an error: {shorten(errors[0], 120)}"
    if work.unsent and (edit := work.unsent[-1]).option.control:
        is_sent = edit.is_submitted or (edit is not changes[-1] and changes[-1].option.kind == "click")
        if state.keeps_state or work.written or edit.option.control.method == "post":
            return "The edit has not been saved."
        if not is_sent and await offering.senders(context, page, edit.option.control):
            return "The edit has not been sent."
    if not work.written:
        if not any(it.is_edit for it in changes) and any(it.is_field and it.ref in work.fresh for it in page.controls):
            return "The fields that came up are as they were."
        promises = await context.ranker.label_similarity(pruning.STORING, (it.option.name for it in changes))
        if (
            state.keeps_state
            or max(promises) > 0.85
            or any(it.option.control and it.option.control.method == "post" for it in changes)
        ):
            return "Nothing was sent or stored."
    is_same = _difference(changes[0].before, page) == ([], [])
    if is_same and not any(action.messages or _state_changes(action, page) for action in changes):
        return "The page shows no change."
    return ""


async def _off_target(context: Context, work: Work, told: list[str]) -> str:
    """Whether what was done has to do with what was asked."""
    goal, page = context.goal, work.page
    done = " ".join([*told, *(f"{it.value} {it.option.words} {it.option.about}" for it in work.changes)])
    around = " ".join([done, *(target.surroundings(action.option, work) for action in work.changes)])
    if names := target.missing_names(context, around):
        return f"Nothing that was done mentions {', '.join(names)}."
    if named := target.passed_over(context, work):
        return f'"{shorten(named, 60)}" is as it was.'
    shown = " ".join([around, *(work.place.names if work.place else []), *_difference(work.changes[0].before, page)[0]])
    said = [
        *lexical.quotes(context.task),
        *(it for it in lexical.names(context.task) if lexical.holds(goal.restated + " " + goal.expected, it)),
    ]
    is_hidden = any(
        part.control and part.control.type == "password"
        for it in work.changes
        for part in [it.option, *it.option.parts]
    )
    if left := [
        it
        for it in said
        if lexical.terms(it)
        and lexical.overlap(it, shown) < 0.5
        and not (is_hidden or (it.isalpha() and any(map(str.isdigit, goal.value))))
    ]:
        return f"Nothing has been done about {', '.join(left[:3])}."
    toggles = [it for it in work.changes if it.option.kind == "toggle" and it.value in ON_OFF]
    if (
        goal.value.lower() in ON_OFF
        and toggles
        and toggles[-1].value != goal.value.lower()
        and not toggles[-1].option.record
    ):
        return f"It was to be {goal.value}."
    if goal.kind and max(await context.ranker.scores(context.queries, [*told, done]), default=0) < _LEAST_FIT:
        return "What was done does not fit the task."
    return ""


async def ready_to_send(context: Context, work: Work) -> Option | None:
    """The button that sends the last edit, once the edits are all that the task asks for."""
    edit, page = work.actions[-1], work.page
    if not (page and work.unsent and edit is work.unsent[-1] and edit.option.control) or edit.is_submitted:
        return None
    buttons, told = await offering.senders(context, page, edit.option.control), report(context, work)
    if not buttons or await _off_target(context, work, told) or not await _agrees(context, work, told):
        return None
    work.agreed_at = len(work.actions) + 1
    return next(of_controls(buttons[:1], page), None)


async def _agrees(context: Context, work: Work, told: list[str]) -> bool | None:
    return work.agreed_at == len(work.actions) or await context.asker.agrees(prompts.judging(context.task, told))


async def _reread(context: Context, work: Work) -> str | None:
    """Load the page anew, apart from the tab that may only pretend. Returns what has not stuck, or None if unread."""
    page = work.page
    if not (page and context.settings.agent.scout_seconds):
        return None
    action = next(
        (it for it in reversed(work.changes) if it.before and (it.is_edit or it.option.record)), work.changes[0]
    )
    if not (before := action.before):
        return None
    is_at_place = work.place and work.place.page.url == before.url
    place = work.place if work.place and is_at_place else Place(before.url, (), before)
    async with scout_tab(context) as tab:
        fresh = await tab.go(place) if tab else None
    if not fresh or fresh.url != before.url:
        return None
    option = action.option
    for part in option.parts if option.kind == "form" else [option] * action.is_edit:
        control = next((it.control for it in part.parts if it.name == action.value), part.control)
        now, anew = (each.find_control(control, before) if control else None for each in (page, fresh))
        # An empty field, as for a new comment, is empty again after its text was stored.
        if control and now and anew and control.shown and anew.shown == control.shown != now.shown:
            return f'After a reload, "{part.name}" is still {shorten(anew.shown, 40)}.'
    if option.record and not action.is_edit:
        looks = [
            [(it.label, it.state) for it in row.controls] + [row.text]
            if (row := each.find_record(option.record.text))
            else None
            for each in (before, page, fresh)
        ]
        if page.url == before.url and looks[0] == looks[2] != looks[1]:
            return "After a reload, the row is as it was."
    went = _difference(before, page)[1]
    if (
        page.url == before.url
        and went
        and not action.is_edit
        and fresh.content == before.content
        and not any(it.is_edit for it in work.changes)
    ):
        return "After a reload, the page is as it was."
    return ""


async def prove_change(context: Context, work: Work, is_claimed: bool) -> Verdict:
    """`is_claimed`: the model has said that it is finished, so its silence on the narrow question is no objection."""
    work.claimed_at = len(work.actions)
    if missing := await _unfinished(context, work):
        return Verdict(missing)
    told = report(context, work)
    if missing := await _off_target(context, work, told):
        return Verdict(missing)
    reread = await _reread(context, work) if work.written else None
    if reread:
        return Verdict(reread)
    agrees = await _agrees(context, work, told)
    if agrees is False or (agrees is None and not is_claimed):
        return Verdict("That is not yet what the task asks for.")
    if not await _close_dialog(context, work):
        return Verdict(_OPEN)
    writes = list(dict.fromkeys(write for action in work.written for write in action.writes))
    proof = {"kind": "change", "expected": context.goal.expected, "writes": writes, "observed": told}
    return Verdict(proof=proof | {"reloaded": reread is not None})


async def prove_arrival(context: Context, work: Work) -> Verdict:
    """A page is the wanted one if its title or heading, or the way to it, names the thing."""
    page, last = work.page, work.actions[-1] if work.actions else None
    if not page or context.stepper.state.last_error:
        return Verdict(context.stepper.state.last_error or "No page is open.")
    headings = [line.text for line in page.lines if line.heading and line.region != "navigation"][:2]
    has_moved = last and last.before and _difference(last.before, page) != ([], [])
    told = [
        *([last.told] if last and (has_moved or not last.before) else []),
        f"Now open: {' / '.join([page.title, *headings])}",
    ]
    text = " ".join([*told, page.url])
    fit = max(await context.ranker.scores([context.goal.thing, context.task], [*told, text]))
    if fit < _LEAST_FIT or target.missing_names(context, text):
        return Verdict("This is not that page.")
    if not await context.asker.agrees(prompts.judging(context.task, told)):
        return Verdict("That is not yet what the task asks for.")
    return Verdict(proof={"kind": "reach", "expected": context.goal.expected, "url": page.url, "observed": told})
