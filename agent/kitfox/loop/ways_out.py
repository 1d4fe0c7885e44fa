"""The options that are no control: answering, finishing, searching, paging, other tools, and "none of these"."""

from typing import TYPE_CHECKING

from kitfox.conversation.records import Answer, Call
from kitfox.loop import collecting, lexical, places, prompts, research
from kitfox.loop.choosing import Picked
from kitfox.loop.context import Context
from kitfox.loop.options import Option, of_controls
from kitfox.loop.scouting import next_page
from kitfox.loop.work import Work
from kitfox_core.text import shorten

if TYPE_CHECKING:
    from kitfox.loop.turn import Turn

_RESULTS, _TOOLS = 4, 2
_SEARCH_SITE = "value: one or two words to search this site for"


async def _on_the_page(context: Context, work: Work, options: list[Option]) -> list[Option]:
    """Where nothing offered is a row or a clear match: the site's own search, and the list's next page."""
    page = work.page
    if not page or page.is_modal or work.focus or work.unsent or any(it.score > 0.7 for it in options):
        return []
    boxes = [it for it in page.controls if it.role == "textbox" and not it.record]
    nearness = await context.ranker.similarity(["search"], [f"{it.label} {it.hint}".lower() for it in boxes])
    searches = [
        it
        for it, near in zip(boxes, nearness, strict=True)
        if it.type == "search" or (near > 0.5 and len(it.label) > 3)
    ][-1:]
    onward = await next_page(context, page)
    offered = {option.control.ref for option in options if option.control and not option.place}
    ways = list(of_controls([it for it in [*searches, *filter(None, [onward])] if it.ref not in offered], page))
    for way in ways:
        way.about = _SEARCH_SITE if way.kind == "type" else "more of this list"
    return [it for it in ways if work.tried[it.key] < (2 if it.kind == "type" else 10) and it.key not in work.rejected]


async def site_search(context: Context, work: Work, options: list[Option]) -> Picked | None:
    """Where the model saw nothing that fits, the site is searched once: for the thing's name, or its longest word."""
    ways = await _on_the_page(context, work, options)
    box = next((it for it in ways if it.about == _SEARCH_SITE and not work.tried[it.key]), None)
    thing = context.goal.thing
    names = [name for name in lexical.quotes(context.task) + lexical.names(context.task) if lexical.holds(thing, name)]
    words = max(names or thing.split(), key=len, default="")
    return Picked(box, words) if box and words else None


async def _other_tools(context: Context) -> list[Option]:
    tools = list(context.stepper.toolbox.others.values())
    scores = await context.ranker.scores(
        context.queries, [f"{it.name.replace('_', ' ')} {it.description}" for it in tools]
    )
    ranked = sorted(zip(scores, tools, strict=True), key=lambda pair: -pair[0])[:_TOOLS]
    return [
        Option("tool", it.name, f"{shorten(it.description, 120)} value: its arguments", schema=it.parameters)
        for score, it in ranked
        if score > 0.1
    ]


def _elsewhere(context: Context, work: Work) -> list[Option]:
    state, ways = context.stepper.state, []
    addresses = [*lexical.urls(context.task, bare=True), *filter(None, [state.former_url * (not state.tab_id)])]
    if not work.page or context.goal.kind == "answer":
        ways += [Option("address", shorten(url, 80), "web address", url) for url in addresses if url not in state.url]
    if context.goal.kind != "answer" and not work.page:
        found = state.results[:_RESULTS]
        ways += [Option("address", shorten(it["title"], 70), shorten(it["url"], 60), it["url"]) for it in found]
    if not work.page or (context.goal.kind in ("answer", "") and work.rejected):
        ways.append(Option("search", "Search the web", "value: the words to search for", schema=prompts.text(100)))
    if state.openers:
        ways.append(Option("close", "Close this tab", "to get back"))
    return [way for way in ways if work.tried[way.key] < (2 if way.kind == "search" else 1)]


async def around(context: Context, work: Work, options: list[Option], can_answer: bool) -> list[Option]:
    """The whole menu."""
    dialog, kind = context.stepper.state.dialog, context.goal.kind
    if dialog:
        text = prompts.text(200) if dialog["type"] == "prompt" else None
        return [Option("accept", "OK", "accept the box", schema=text), Option("dismiss", "Cancel")]
    first = []
    if can_answer:
        first.append(
            Option(
                "answer", "Answer", "if the page says it; value: the answer, in a sentence", schema=prompts.text(500)
            )
        )
    if kind == "collect" and work.page and not work.tried["collect", work.page.url, ""]:
        first.append(Option("collect", "Collect from this page", f"it is {shorten(work.page.title, 60)}"))
    has_row = kind == "change" and any(it.kind == "row" for it in options)  # a small model would rather search
    last = [] if has_row else await _on_the_page(context, work, options)
    last += [*await places.options(context, work), *await _other_tools(context), *_elsewhere(context, work)]
    is_pending = context.stepper.state.keeps_state and (work.unsent or not work.written)
    if kind in ("change", "") and work.changes and not is_pending and work.claimed_at != len(work.actions):
        last.append(Option("finish", "Finished", "the task is done"))
    return [*first, *options, *last, Option("none", prompts.NONE)]


async def take(turn: "Turn", move: Picked) -> Answer | None:
    option, work, state = move.option, turn.work, turn.context.stepper.state
    work.tried[option.key] += 1
    if option.kind == "collect":
        return await collecting.collect(turn)
    if option.kind == "search":
        await research.search(turn, [str(move.value)])
        return None
    arguments: dict[str, object] = {"tab_id": state.tab_id}
    if option.kind == "tool":
        call = Call(option.name, move.value if isinstance(move.value, dict) else {})
    elif option.kind == "address":
        call = (
            Call("navigate", arguments | {"url": option.words})
            if state.tab_id
            else Call("open_tab", {"url": option.words})
        )
    elif option.kind == "place":
        work.tried["place", option.words, state.address] += 1
        call = Call("open_tab", {"url": state.address, "browser": option.words})
    elif option.kind == "close":
        call = Call("close_tab", arguments)
    else:
        text = {"text": str(move.value)} if move.value else {}
        call = Call("answer_dialog", arguments | {"accept": option.kind == "accept"} | text)
    return await turn.called([call])
