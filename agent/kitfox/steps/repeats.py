"""Knows a control again after its page has loaded anew, when its ref is another."""

from kitfox.situation import Control, Deed
from kitfox.steps.kinds import TICKS, is_onward, is_search_box
from kitfox.steps.plan import Plan


def _was_on(deed: Deed, control: Control, url: str) -> bool:
    used = deed.control
    if not used or deed.url.partition("?")[0] != url.partition("?")[0]:
        return False
    return (used.role, used.label, used.context) == (control.role, control.label, control.context)


def _enters(deed: Deed) -> bool:
    return bool(deed.control and deed.control.role in ("textbox", "select", *TICKS))


def goes_in_a_circle(plan: Plan, control: Control) -> bool:
    """Whether using it would only do again what was done at this address."""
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
    return not any(map(_enters, acts[earlier[-1] :])) and len(earlier) >= plan.mentions.how_many
