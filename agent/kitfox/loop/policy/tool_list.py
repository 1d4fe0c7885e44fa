"""The tools that a model with native calls is told of: the servers', and the loop's own moves."""

from dataclasses import replace

from kitfox.loop import schemas
from kitfox.loop.context import Context
from kitfox.loop.moves import ways
from kitfox.loop.moves.for_each import HAVING
from kitfox.loop.trace import FOR_EACH, Move
from kitfox_core.model import ToolSpec

_TEXT = {"type": "string"}
CHOOSE = ToolSpec(
    "choose",
    "Make a listed move, by its name. Or: more (value: words to look for in the whole site, or empty for the "
    "lines left out), collect (value: the columns of a list to read from all its pages), search (value), research.",
    {"type": "object", "properties": {"choice": _TEXT, "value": _TEXT}, "required": ["choice"]},
)
_NUMBER = {"type": "number"}
_CLICK_AT = ToolSpec(
    "click_at", "Click a point of the picture. x and y run from 0 to 1.", schemas.form(x=_NUMBER, y=_NUMBER)
)
_SCREENSHOT = ToolSpec(
    "screenshot",
    "See the page with its refs drawn on it, or a page of a PDF.",
    {"type": "object", "properties": {"page": {"type": "integer"}}},
)
_UPLOAD = ToolSpec(
    "upload_file",
    "Give an attached file, by its name, to a file field or its button.",
    schemas.form(tab_id=_TEXT, ref=_TEXT, path=_TEXT),
)
_FOR_EACH = ToolSpec(
    "for_each",
    f"After you have done one row of a list, do the same for all others that fit, on all pages. having: {HAVING}.",
    {"type": "object", "properties": {"having": _TEXT}},
)
_OWN = {
    "for_each": (Move(FOR_EACH, "for_each"), _FOR_EACH),
    "ask_user": (ways.ASK, ToolSpec("ask_user", "Ask for what only the user knows.", schemas.form(question=_TEXT))),
    "note": (ways.NOTE, ToolSpec("note", "Keep a fact for later in a long task.", schemas.form(text=_TEXT))),
    "give_up": (ways.GIVE_UP, ToolSpec("give_up", "End a task that cannot be done.", schemas.form(reason=_TEXT))),
}
# The agent always works in a tab, so these would cost tokens and add nothing. A call to one still works.
_UNLISTED = {"fetch_snippet", "fetch_urls", "fetch_structure", "extract", "summarize", "list_tabs", "close_all_tabs"}
_NAME_A_TAB = ("read_tab", "close_tab")  # the others work in the tab in use


def own_moves(context: Context) -> dict[str, tuple[Move, ToolSpec]]:
    """The moves that are the loop's, and no server's."""
    seeing = {"screenshot": (ways.SCREENSHOT, _SCREENSHOT), "click_at": (ways.POINT, _CLICK_AT)}
    return _OWN | (seeing if context.can_see else {})


def callable_tools(context: Context) -> dict[str, ToolSpec]:
    uploading = {"upload_file": _UPLOAD} if context.stepper.attachments else {}
    return uploading | context.stepper.toolbox.tools | {name: spec for name, (_, spec) in own_moves(context).items()}


def _without_tab(tool: ToolSpec) -> ToolSpec:
    required = [name for name in tool.parameters.get("required", []) if name != "tab_id"]
    given = tool.parameters.get("properties", {})
    properties = {name: it for name, it in given.items() if name != "tab_id" or tool.name in _NAME_A_TAB}
    return replace(tool, parameters={**tool.parameters, "properties": properties, "required": required})


def listed(context: Context) -> list[ToolSpec]:
    # Beside a page to work on, a small model would search the web at once. It can still choose to.
    unlisted = _UNLISTED | ({"search"} if context.is_on_given_page else set())
    others = context.stepper.toolbox.others
    shown = [
        it if name in others else _without_tab(it)
        for name, it in callable_tools(context).items()
        if name not in unlisted
    ]
    return [CHOOSE, *shown]
