"""Knows a control that would repeat or undo a deed, though its ref is another."""

import re

from kitfox.situation import Control, Deed
from kitfox.steps.kinds import enters, is_onward, is_search_box
from kitfox.steps.plan import Plan

_OPPOSITES = {"enable": "disable", "activate": "deactivate", "close": "reopen", "join": "leave", "archive": "restore"}


def undoes(control: Control, used: Control) -> bool:
    """Whether it is the "Unpin" to the "Pin" that was used, or the other way round, and in the same row."""
    now, before = (re.findall(r"\w+", c.label.lower()) for c in (control, used))
    if not (now and before) or now[1:] != before[1:] or control.context != used.context:
        return False
    return any(b in (f"un{a}", _OPPOSITES.get(a)) for a, b in [(now[0], before[0]), (before[0], now[0])])


def _is_at(deed: Deed, url: str) -> bool:
    return deed.url.partition("?")[0] == url.partition("?")[0]


def _was_on(deed: Deed, control: Control, url: str) -> bool:
    used = deed.control
    if not used or not _is_at(deed, url):
        return False
    return (used.role, used.label, used.context) == (control.role, control.label, control.context)


def goes_in_a_circle(plan: Plan, control: Control) -> bool:
    """Whether using it would only undo, or do again, what was done at this address."""
    here = [deed.control for deed in plan.acts if deed.control and _is_at(deed, plan.situation.url)]
    if control.ref not in plan.named and any(undoes(control, used) for used in here):
        return True
    if control.href or is_onward(control) or is_search_box(control):
        return False
    acts = plan.acts
    last_load = max((at for at, deed in enumerate(acts) if deed.navigated), default=-1)
    earlier = [at for at in range(last_load + 1) if _was_on(acts[at], control, plan.situation.url)]
    if not earlier:
        return False
    if control.role == "textbox":  # the same would be sent twice
        return control.method == "post" and acts[earlier[-1]].call.arguments.get("text") == plan.own_text(control)
    if control.method == "post":  # the pages of a form in several steps may share their address and their button
        return False
    return not any(map(enters, acts[earlier[-1] :])) and len(earlier) >= plan.mentions.how_many
