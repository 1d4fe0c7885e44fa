"""Whether a task that asks for deeds may be called done."""

import re

from kitfox import wording
from kitfox.situation import Deed
from kitfox.steps import outcomes, repeats
from kitfox.steps.kinds import enters, is_onward, is_search_box, is_submit, reveals, writes
from kitfox.steps.plan import Plan
from kitfox.steps.record import DELETES

_SENDING = "send|submit|save|order|buy|book|pay|post|reply|respond|forward"
_ERROR_TITLE = re.compile(r"^error\b|an error (has )?occurred|page not found|(access|permission) denied", re.I)
_GOING = (
    "search|find|look|filter|type|enter|open|go|show|visit|follow|click|press|navigate|view|take me|read|next|page"
    "|expand|collapse|switch"
)
_ORDER = r"(?:^|(?<=[.,;] )|(?:and|then|please|you) )"
_ORDERED_TO_SEND = rf"{_ORDER}(?:{_SENDING})"
_ORDERED_TO_GO = rf"{_ORDER}(?:{_GOING})(?!.*(?:\band|\bthen|[.,;]) )"  # in the task's last part


def _sends(deed: Deed) -> bool:
    if deed.call.tool not in ("click", "type_into", "select_option") or not deed.control:
        return deed.call.tool not in ("read_tab", "scroll", "navigate", "open_tab", "search")
    if deed.control.label.lower().startswith("search") or is_search_box(deed.control):
        return False
    if deed.call.tool != "click":
        return bool(deed.call.arguments.get("submit"))
    return is_submit(deed.control) or bool(re.search(rf"\b({_SENDING})\b", deed.control.label, re.I))


def _only_moves(plan: Plan, deed: Deed) -> bool:
    """Whether it is a search, or follows a link or opens a menu that the task does not name."""
    control = deed.control
    if not control:
        return deed.call.tool in ("navigate", "search")
    is_search = is_search_box(control) or control.label.lower().startswith("search")
    is_link = (bool(control.href) or control.role in ("link", "tab")) and not control.method
    leads_on = is_link or reveals(control) or "expanded" in control.state
    return is_search or (leads_on and not plan.mentions.find(control.label))


def _is_edited(plan: Plan) -> bool:
    """Going to a record, or searching for it, neither adds, changes nor deletes it."""
    controls = [deed.control for deed in plan.entries if deed.control and deed.changed]
    if plan.edit.verb == "delete":
        chosen = [str(deed.call.arguments.get("value", "")) for deed in plan.entries]
        ticked = any(control.role == "checkbox" and control.ref in plan.named for control in controls)
        return (
            ticked
            or bool(plan.typed - {plan.edit.subject})
            or any(map(DELETES.search, [*chosen, *(c.label for c in controls)]))
        )
    if plan.edit.verb == "add" or plan.edit.subject:
        return any(not control.href or control.label == plan.edit.value for control in controls)
    return True


def _came_to_nothing(plan: Plan) -> bool:
    """Whether the last click had no effect, and nothing was entered that could be the task's whole point."""
    last = plan.acts[-1] if plan.acts else None
    is_idle = bool(last and last.call.tool == "click" and not last.changed)
    return is_idle and not any(map(enters, plan.entries))


def _only_loaded_a_page(plan: Plan) -> bool:
    """Whether a change is ordered, and all that came of the steps is a page fetched by GET, as a filter's is."""
    verb = wording.change_verb(plan.task) or plan.task[slice(*plan.edit.span)]
    last = next((deed for deed in reversed(plan.acts) if deed.changed and deed.call.tool != "read_tab"), None)
    if not (verb and last and last.navigated) or plan.situation.has_sent or plan.mentions.says(_ORDERED_TO_GO):
        return False
    pressed = [deed.control for deed in plan.entries if deed.control and deed.call.tool == "click"]
    has_pressed = any(writes(c) or wording.shared_terms(verb, c.label) for c in pressed)
    return not (has_pressed or any(deed.control and _sends(deed) for deed in plan.acts))


def could_be_done(plan: Plan) -> bool:
    """Something has changed, what was to be sent was sent, and no quotation, name or date is unaccounted for."""
    if plan.mentions.says(_ORDERED_TO_SEND) and not any(map(_sends, plan.acts)):
        return False
    is_dead_end = bool(plan.acts and plan.acts[-1].navigated and _ERROR_TITLE.search(plan.situation.title))
    if plan.confirming or is_dead_end or not _is_edited(plan) or _came_to_nothing(plan) or _only_loaded_a_page(plan):
        return False
    clicked = [deed.control.label for deed in plan.acts if deed.control and deed.call.tool == "click"]
    boxed = {d.call.arguments.get("text") for d in plan.acts if d.control and is_search_box(d.control)}
    entered = {deed.call.arguments.get("text") for deed in plan.entries}
    only_sought = set() if plan.mentions.says("search|find|look|filter|type|enter") else boxed - entered
    used = " ".join([*(plan.typed - only_sought), *clicked]).lower()
    if plan.unseen_names or plan.date_fields or any(quote.lower() not in used for quote in plan.quotes):
        return False
    deeds = [deed for deed in plan.acts if deed.changed and deed.call.tool != "read_tab"]
    if all(_only_moves(plan, deed) for deed in deeds) and not plan.mentions.says(_GOING):
        return False
    only_paged = all(
        deed.control and is_onward(deed.control) and not plan.mentions.find(deed.control.label) for deed in deeds
    )
    return bool(deeds) and (not only_paged or plan.mentions.says("next|more|page"))


def _last_clause_done(plan: Plan) -> int:
    """How far into the task the deeds reach: the values typed and chosen, and the links followed to the form."""
    values = [str(deed.call.arguments.get(name, "")) for deed in plan.entries for name in ("text", "value")]
    reached = [mention.clause for value in values if (mention := plan.mentions.find(value))]
    ways = " ".join(deed.control.label for deed in plan.entries if deed.control and deed.control.href)
    clauses = enumerate(plan.mentions.clauses)
    followed = [at for at, clause in clauses if reached and wording.shared_terms(clause, ways)]
    return max([0, *reached, *followed])


def is_complete(plan: Plan) -> bool:
    """Whether the last thing that the task names has just been done, so that any further move could only harm."""
    last = plan.acts[-1] if plan.acts else None
    if plan.is_question or not last or not last.control or plan.unsent or last.call.tool == "select_option":
        return False
    control, says = last.control, plan.mentions.says
    mention, final = plan.mentions.find(control.label), len(plan.mentions.clauses) - 1
    if last.call.arguments.get("submit") or (control.role != "textbox" and is_submit(control) and not control.href):
        only_searched = is_search_box(control) or control.label.lower().startswith("search")
        if only_searched and not (mention or says("search|find|look")):  # its results are where the task begins
            return False
        is_last = (mention.clause if mention else _last_clause_done(plan)) == final
        return is_last and (bool(plan.typed) or not plan.left) and could_be_done(plan)
    rest = plan.task[mention.end :] if mention else ""
    has_flipped = any(repeats.undoes(other, control) for other in plan.shown.values())
    is_last_order = len(rest.split()) <= 2 or (has_flipped and not re.search(r",|\b(and|all|each|every|both)\b", rest))
    ends_task = mention is not None and is_last_order and mention.clause == final
    return ends_task and last.call.tool == "click" and could_be_done(plan) and not (plan.left or plan.to_click)


def was_turned_away(plan: Plan) -> bool:
    """Whether a password was sent and is asked for again."""
    sent = {deed.control.label for deed in plan.acts if deed.control and deed.control.type == "password"}
    return any(field.type == "password" and field.label in sent for field in plan.fields)


def objection(plan: Plan) -> str:
    """Why the page has turned down the form that was just sent."""
    deeds = plan.situation.deeds
    if plan.is_question or not deeds or deeds[-1].error:
        return ""
    return outcomes.objection(deeds[-1], list(plan.shown.values()), "\n".join(deed.reply for deed in deeds[:-1]))
