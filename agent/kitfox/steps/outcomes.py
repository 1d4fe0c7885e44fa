"""What a page's answer to the last deed means: a question that must be confirmed, or a form that was turned down."""

import re

from kitfox.situation import REF, Control, Deed
from kitfox.steps.kinds import is_search_box, is_submit

_ASKS = re.compile(
    r"are you sure|do you (really )?(want|wish) to|please confirm|confirm (the )?(deletion|removal)"
    r"|\b(delete|remove)\b[^.\n]{0,80}\?",
    re.I,
)
_AGREES = re.compile(r"\W*(yes|ok|okay|confirm|delete|remove|continue|proceed)\b", re.I)
_OBJECTS = re.compile(
    r"already (exists|taken|in use|registered)|is (required|invalid|not valid|too (short|long|common))"
    r"|(enter|provide|select) a valid|(correct|fix) the (following )?errors?|(could not|cannot|can't) be (saved|blank)"
    r"|(do not|don't|didn.t) match|(permission|access) denied|not (allowed|permitted) to|do not have permission",
    re.I,
)


def _news(deed: Deed) -> list[str]:
    return [line for line in deed.reply.splitlines() if not line.startswith("Gone: ")]


def confirming(deed: Deed, shown: list[Control]) -> list[Control]:
    """The button that says yes, where a click has brought "Are you sure?"."""
    news = "\n".join(_news(deed))
    if deed.call.tool != "click" or not _ASKS.search(news):
        return []
    refs = set(REF.findall(news)) - {deed.control.ref if deed.control else ""}
    agreeing = [c for c in shown if c.ref in refs and c.role != "textbox" and _AGREES.match(c.label)]
    buttons = [control for control in agreeing if not control.href] or agreeing
    return buttons if len(buttons) == 1 else []


def objection(deed: Deed, shown: list[Control], before: str) -> str:
    """What the page holds against a form that was just sent and is still here. `before` is what it said till then."""
    control = deed.control
    if not control or not (is_submit(control) or deed.call.arguments.get("submit")) or is_search_box(control):
        return ""
    lines = [REF.sub("", line) for line in _news(deed)]
    said = [line for line in lines if (found := _OBJECTS.search(line)) and found[0] not in before and len(line) < 200]
    marked = [f'"{field.label}" is marked as invalid.' for field in shown if "invalid" in field.state]
    is_still_here = any(other.label == control.label for other in shown) or bool(marked)
    return " ".join(said[:3] or marked[:1]) if is_still_here else ""
