"""Decides whether a change is done: from requests, storage and a fresh read. The model's word is never enough."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import reduce
from typing import Any

from kitfox.loop import lexical
from kitfox.loop.page import REF, Page, steady
from kitfox.loop.proof import coverage
from kitfox.loop.trace import Step, Trace
from kitfox_core.text import shorten

_LINES_TOLD = 3
_COMPLAINT = re.compile(
    r"(?i)\b((?<!no )errors?|invalid|(a|not) valid|is required|must be|incorrect|wrong|failed|try again"
    r"|already (taken|exists|in use)|(cannot|can.t|could not) be"
    r"|fehler|ungültig\w*|erforderlich|erreur|invalide|obligatoire|inválid[oa]|obligatorio)\b"
)


@dataclass(frozen=True)
class Evidence:
    page: Page | None
    has_box: bool = False  # a confirm box waits for an answer
    keeps_state: bool = False  # the page has been seen to write to a server or to its storage
    reloaded: Page | None = None  # the page of `step_to_check`, loaded anew in another tab


@dataclass(frozen=True)
class Verdict:
    missing: str = ""  # what the model is told
    proof: dict[str, Any] | None = None


def _came(step: Step) -> list[str]:
    """The lines that a step has brought or altered, besides those of the fields that it has set."""
    before, after = step.effect.before, step.effect.after
    if not (before and after):
        return []
    own = [edit.field.control for edit in step.effect.edits if edit.field.control]
    refs = {found.ref for control in own if (found := after.find_control(control, before))}
    gained = Counter(it.bare for it in after.lines) - Counter(it.bare for it in before.lines)
    new = [line for line in after.lines if line.bare in gained]
    return [line.text for line in new if refs.isdisjoint(REF.findall(line.view))]


def _has_shown(step: Step) -> bool:
    before, after = step.effect.before, step.effect.after
    has_lost = not (before and after) or after.url != before.url or len(after.lines) < len(before.lines)
    return bool(has_lost or step.effect.messages or _came(step))


def _row_is_gone(step: Step) -> bool:
    row, before, after = step.move.row, step.effect.before, step.effect.after
    return bool(row and before and after and after.url == before.url and not after.find_record(row.text))


def quoted(texts: list[str]) -> str:
    """The first often only says that there are others. A box of errors holds the text of each."""
    own = [it for it in dict.fromkeys(texts) if not any(it != other and it in other for other in texts)]
    return shorten(" ".join(own), 240)


def _complaints(trace: Trace, page: Page) -> list[str]:
    """The few lines that a form has come back with, where they find fault and no markup says so."""
    last, typed = trace.actions[-1], [edit.value for step in trace.actions for edit in step.effect.edits]
    button, before = last.move.control, last.effect.before
    if not (typed and button and button.form and before and last.effect.writes and page.find_control(button, before)):
        return []
    came = _came(last)
    echoes = [it for it in typed if _COMPLAINT.search(it)]
    own = [it for it in came if _COMPLAINT.search(reduce(lambda text, echo: text.replace(echo, " "), echoes, it))]
    is_form = not any(it in row.text for it in own for row in page.records.values() if len(row.cells) > 2)
    return own if len(came) <= _LINES_TOLD + len(typed) and is_form else []


def errors(trace: Trace, page: Page | None) -> list[str]:
    """Those that the actions have brought."""
    if not (page and (actions := trace.actions)):
        return []
    earlier = actions[0].effect.before.errors if actions[0].effect.before else []
    return [text for text in page.errors if text not in earlier] or _complaints(trace, page)


def refusal(trace: Trace, evidence: Evidence) -> str:
    """What the page or the site holds against the actions."""
    actions = trace.actions
    if evidence.has_box:
        return "A box is waiting for an answer."
    since = max((at + 1 for at, it in enumerate(actions) if it.effect.writes and not it.effect.problem), default=0)
    if problem := next((it.effect.problem for it in reversed(actions[since:]) if it.effect.problem), ""):
        return problem
    return f"The page shows an error: {quoted(shown)}" if (shown := errors(trace, evidence.page)) else ""


def failure(trace: Trace, evidence: Evidence) -> str:
    """What has gone wrong, or waits. A run that has acted cannot end on any proof while there is such a thing."""
    if problem := refusal(trace, evidence):
        return problem
    if (actions := trace.actions) and not trace.written and not _has_shown(actions[-1]):
        return "The edit has not been sent." if actions[-1].effect.edits else "The last action has changed nothing."
    return ""


def _waits(trace: Trace, page: Page) -> bool:
    """A dialog or form that the last action has opened, or one with a button that would save it."""
    last, own = trace.actions[-1], [it for it in page.controls if it.dialog and page.is_modal]
    before = last.effect.before
    is_same = (
        before and before.is_modal and (last.effect.edits or not page.gained_since(before) & {it.ref for it in own})
    )
    if is_same and last.effect.writes:
        return any(
            it.submits and last.move.control and it.form == last.move.control.form and not it.record for it in own
        )
    most_buttons = 2 if last.effect.writes else 0  # of a dialog that only confirms
    if any(it.is_field for it in own) or sum(it.role == "button" for it in own) > most_buttons:
        return True
    has_edited = any(step.effect.edits for step in trace.actions)
    new = page.gained_since(before) if before and before.url == page.url and not has_edited else set()
    return not _row_is_gone(last) and any(it.is_field and it.ref in new and not it.record for it in page.controls)


def _only_loaded(step: Step) -> bool:
    """It has loaded a page that asks "Are you sure?", or a search's results on a site that takes changes by POST."""
    before, after, control = step.effect.before, step.effect.after, step.move.control
    if not (before and after and after.document != before.document):
        return False
    posting = {it.ref for it in after.controls if it.submits and it.method == "post"}
    return bool(posting if control and control.method == "get" else posting & after.gained_since(before))


def _unsaved(trace: Trace, evidence: Evidence) -> str:
    """A page that keeps no state, such as a calculator, proves a change by a result that it shows."""
    last = trace.actions[-1]
    is_posted = any(it.move.control and it.move.control.method == "post" for it in trace.actions)
    if trace.written or evidence.keeps_state or is_posted or _only_loaded(last):
        if trace.unsent:
            return "The edit has not been saved."
        if not trace.written:
            return "Nothing was sent or stored."
        return "" if any(it.effect.edits or _has_shown(it) for it in trace.actions) else "The page shows no change."
    result = [line for line in _came(last) if line not in last.effect.messages]
    before, after = (it.content if it else [] for it in (last.effect.before, last.effect.after))
    gained = Counter(" ".join(after).split()) - Counter(" ".join(before).split())
    new_words, was = lexical.without(" ".join(gained), last.move.label), set(map(steady, before))
    is_clock = all(steady(it) in was and not lexical.held(trace.queries[-1], it) and ":" in it for it in result)
    if (result and (is_clock or not new_words)) or (not result and last.effect.messages):
        return "Nothing was sent or stored."
    return ""


def step_to_check(trace: Trace) -> Step | None:
    """The last one whose result a fresh read can confirm: it has set a field, or acted on a row."""
    steps = (it for it in reversed(trace.actions) if it.effect.before and (it.effect.edits or it.move.row))
    return next(steps, None) if trace.written else None


def _is_same_place(trace: Trace, fresh: Page) -> bool:
    pages = [page for it in trace.made for page in (it.effect.before, it.effect.after) if page]
    return {steady(line) for line in fresh.content} <= {steady(line) for page in pages for line in page.content}


def _lost_on_reload(trace: Trace, page: Page, fresh: Page) -> str:
    step = step_to_check(trace)
    if not (step and (before := step.effect.before) and _is_same_place(trace, fresh)):
        return ""
    for field in [edit.field for edit in step.effect.edits] or [step.move]:
        for control in filter(None, [part.control for part in field.parts] or [field.control]):
            now, anew = page.find_control(control, before), fresh.find_control(control, before)
            # An empty field, as for a new comment, is empty again after its text was stored.
            was = control.shown, control.is_pressed
            is_back = anew and (anew.shown, anew.is_pressed) == was
            if now and is_back and (now.shown, now.is_pressed) != was and (control.shown or not now.shown):
                return f'After a reload, "{field.label}" is as it was.'
    row = step.move.row
    if row and page.url == before.url and not page.find_record(row.text) and fresh.content == before.content:
        return "After a reload, the row is as it was."
    return ""


def observed(trace: Trace) -> list[str]:
    """What was done and what it changed, in a few sentences."""
    actions = trace.actions
    told = [step.effect.told for step in trace.made if step.effect.has_acted or step.move.row]
    if actions and not any(it.effect.messages for it in actions):
        if _row_is_gone(actions[-1]):
            told.append("The row is gone from the list.")
        elif shown := result_shown(trace):
            told.append(f"Now shown: {shown}")
    return list(filter(None, told))


def result_shown(trace: Trace) -> str:
    """The few lines that the last action has brought. After saved edits, only a short page that answers them."""
    if not (actions := trace.actions) or _row_is_gone(last := actions[-1]):
        return ""
    is_short = last.effect.after and not last.effect.edits and len(last.effect.after.content) <= _LINES_TOLD
    if trace.written and any(it.effect.edits for it in actions) and not is_short:
        return ""
    before, after = last.effect.before, last.effect.after
    is_loaded = before and after and after.document != before.document and not is_short
    came = [line for line in _came(last) if not (after and is_loaded) or line in after.content]
    came = sorted(came, key=lambda line: -lexical.overlap(trace.task, line))[: 1 if is_loaded else _LINES_TOLD]
    return " / ".join(shorten(line, 100) for line in came)


def unproven(trace: Trace, evidence: Evidence) -> str:
    """Why the actions have not taken effect, whatever they were meant for."""
    if missing := failure(trace, evidence):
        return missing
    if not trace.actions:
        return "Nothing has been changed yet."
    if evidence.page and _waits(trace, evidence.page):
        return "A dialog or form is still open."
    return _unsaved(trace, evidence)


def of_change(trace: Trace, evidence: Evidence) -> Verdict:
    page = evidence.page
    if missing := unproven(trace, evidence) or coverage.gap(trace):
        return Verdict(missing)
    if page and evidence.reloaded and (missing := _lost_on_reload(trace, page, evidence.reloaded)):
        return Verdict(missing)
    proof = {"kind": "change", "expected": "; ".join(map(str, trace.plan)), "writes": trace.writes}
    return Verdict(proof=proof | {"observed": observed(trace), "reloaded": bool(evidence.reloaded)})


def of_arrival(trace: Trace, evidence: Evidence, problem: str) -> Verdict:
    """A page is the wanted one if its title, address or heading, or the way to it, has most of the thing's terms."""
    page, last = evidence.page, trace.made[-1:]
    if missing := problem or failure(trace, evidence) or ("" if page else "No page is open."):
        return Verdict(missing)
    assert page
    headings = [line.text for line in page.lines if line.heading and line.region != "navigation"][:2]
    told = [*(it.effect.told for it in last if _has_shown(it)), f"Now open: {' / '.join([page.title, *headings])}"]
    text, thing = " ".join([*told, page.url, page.place_name]), trace.plan[-1].thing if trace.plan else trace.task
    terms = lexical.held(thing, text)
    is_elsewhere = any(lexical.held(thing, it.label) > terms for it in page.controls if it.href or it.leads)
    if 2 * len(terms) < len(lexical.terms(thing)) or is_elsewhere or coverage.missing_names(trace, text):
        return Verdict("This is not that page.")
    return Verdict(proof={"kind": "reach", "expected": f"{thing} is open", "url": page.url, "observed": told})
