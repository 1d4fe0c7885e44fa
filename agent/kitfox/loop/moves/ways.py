"""The moves that need no control. The model is told of them once, and one is suggested where it fits."""

from dataclasses import replace

from kitfox.loop import lexical, schemas
from kitfox.loop.context import Context
from kitfox.loop.trace import Move
from kitfox_core.text import shorten

_RESULTS, _TOOLS, _BROWSERS = 4, 2, 4

FINISH = Move("finish", "finish", "all of the task is done")
ANSWER = Move("answer", "answer", "if the page says it; value: the answer, in a sentence", schema=schemas.text(800))
MORE = Move("more", "more", "other moves; value: words to look for", schema=schemas.text(60))
SEARCH = Move("search", "search", "value: words to search the web for", schema=schemas.text(100))
RESEARCH = Move("research", "research", "if this site cannot tell: ask other websites")
COLLECT = Move("collect", "collect", "this page's whole list; value: its columns", schema=schemas.text(200))
SUMMARIZE = Move("summarize", "summarize", "this whole page")
NOTE = Move("note", "note", "value: a fact to keep for later", schema=schemas.text(300))
ASK = Move("ask", "ask_user", "value: a question that only the user can answer", schema=schemas.text(300))
SCREENSHOT = Move("screenshot", "screenshot", "see the page; value: a PDF's page number", schema=schemas.text(4))
POINT = Move("point", "click_at", "value: x,y in the picture, each from 0 to 1", schema=schemas.text(15))
GIVE_UP = Move("give up", "give_up", "the task cannot be done")


def _call(label: str, about: str, tool: str, **arguments: object) -> Move:
    return Move("call", label, about, tool=tool, arguments=arguments)


def always(context: Context) -> list[Move]:
    moves, tab_id = [FINISH, ANSWER, SEARCH, RESEARCH, NOTE, ASK, GIVE_UP], context.stepper.state.tab_id
    if context.page:
        moves += [MORE, COLLECT, SUMMARIZE, _call("back", "", "navigate", tab_id=tab_id, url="back")]
        moves += [
            _call("scroll", "", "scroll", tab_id=tab_id),
            _call("escape", "", "press_key", tab_id=tab_id, key="Escape"),
        ]
        moves += [SCREENSHOT, POINT] if context.can_see else []
    return moves


def asking(question: str) -> Move:
    """With a question that code has put."""
    return Move("ask", ASK.label, question, caption=question)


def for_file(context: Context) -> list[Move]:
    """A tab that shows a file has no controls."""
    page, trace = context.page, context.trace
    if not (page and page.is_file) or (trace.steps and trace.steps[-1].effect.files):
        return []
    saving = [_call("download", "save this file", "download", tab_id=context.stepper.state.tab_id)]
    return [*(saving if trace.kinds != {"answer"} else []), *([SCREENSHOT] if context.can_see else [])]


def in_box(context: Context) -> list[Move]:
    """The answers to a confirm or prompt box."""
    state = context.stepper.state
    assert state.dialog
    text = schemas.text(200) if state.dialog["type"] == "prompt" else None
    accept = _call("OK", "accept the box", "answer_dialog", tab_id=state.tab_id, accept=True)
    return [replace(accept, schema=text), _call("Cancel", "", "answer_dialog", tab_id=state.tab_id, accept=False)]


def _addresses(context: Context) -> list[Move]:
    state = context.stepper.state
    urls = [*lexical.urls(context.task, bare=True), *([] if state.tab_id else filter(None, [state.former_url]))]
    found = [(shorten(url, 80), "web address", url) for url in urls if url.rstrip("/") not in state.url]
    found += [
        (shorten(it["title"], 70), shorten(it["url"], 60), it["url"])
        for it in state.results[:_RESULTS]
        if not context.page
    ]
    tool, tab = ("navigate", {"tab_id": state.tab_id}) if state.tab_id else ("open_tab", {})
    return [_call(label, about, tool, **tab, url=url) for label, about, url in found]


async def _best(context: Context, moves: list[Move], count: int) -> list[Move]:
    scores = await context.ranker.scores(
        context.trace.queries, [f"{it.label} {it.about}".replace("_", " ") for it in moves]
    )
    return [move for _, move in sorted(zip(scores, moves, strict=True), key=lambda pair: -pair[0])[:count]]


def _other_browsers(context: Context) -> list[Move]:
    """Those from which the page in use has not been seen. The server's own tool list names them."""
    state, page = context.stepper.state, context.page
    listed = context.stepper.toolbox.tools["open_tab"].parameters["properties"].get("browser")
    if not (listed and page):
        return []
    pages = [page, *(it for step in context.trace.steps for it in (step.effect.before, step.effect.after) if it)]
    seen = {it.seen_from.partition(" (")[0] for it in pages if it.url in (page.url, state.address)}
    return [
        _call(f"Open this page from {name}", f"as it is shown in {label}", "open_tab", url=state.address, browser=name)
        for name, label in zip(listed["enum"], listed["description"].split("; "), strict=True)
        if name not in seen
    ]


async def elsewhere(context: Context) -> list[Move]:
    """Other addresses, browsers, tools and tabs."""
    state, others = context.stepper.state, context.stepper.toolbox.others.values()
    tools = [
        Move(
            "call", it.name, f"{shorten(it.description, 120)} value: its arguments", schema=it.parameters, tool=it.name
        )
        for it in others
    ]
    moves = [*_addresses(context), *await _best(context, _other_browsers(context), _BROWSERS)]
    moves += await _best(context, tools, _TOOLS)
    moves += [_call("Close this tab", "to get back", "close_tab", tab_id=state.tab_id)] if state.openers else []
    return moves if context.page else [*moves, SEARCH]
