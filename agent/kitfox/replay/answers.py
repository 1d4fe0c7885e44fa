"""What a replay gives as its result: a whole list, the texts that it has read out, or its last reply."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from kitfox.conversation import tables
from kitfox.conversation.records import Answer, Outcome, Result
from kitfox.loop.agent import Agent
from kitfox.loop.context import Context
from kitfox.loop.observe import pagers
from kitfox.tools.toolbox import Output

Proof = dict[str, Any]
_BUSY_READS = 20


async def collected(agent: Agent, schema: str, proof: Proof) -> Answer | str:
    """All pages of a list, in the form that `extract_tab` gives one, or why there is none."""
    found = await agent.collect(schema)
    result = agent.stepper.conversation.records[-1]
    assert isinstance(result, Result)
    if result.error:
        return result.seen
    if not found:  # an empty list is a result too
        outcome: Outcome = "unfinished" if "note" in json.loads(result.seen) else "done"
        found = Answer("", outcome, [{"title": result.title, "url": result.url}], data=result.data)
    return replace(found, text=result.seen, proof=(found.proof or {}) | proof if found.outcome == "done" else None)


def _answer(context: Context, text: str, proof: Proof) -> Answer:
    return Answer(text, sources=context.stepper.state.sources, proof=proof)


def read_out(context: Context, read: dict[str, Any], proof: Proof) -> Answer:
    page, lists = context.page, [it for it in read.values() if isinstance(it, list)]
    lines = [tables.as_markdown(it) if isinstance(it, list) else f"{name}: {it}" for name, it in read.items()]
    answer = replace(
        _answer(context, "\n".join(lines).strip(), proof), data=lists[0] if lists and len(read) == 1 else read
    )
    if lists and page and (any(it.is_next for it in page.controls) or pagers.by_number(page, pagers.current(page))):
        warning = (
            "The table goes on over further pages. To read them all, put an `extract` step in the place of `read`."
        )
        return replace(answer, outcome="unfinished", proof=None, warnings=[warning])
    return answer


async def last_reply(context: Context, last: Output, query: str, proof: Proof) -> Answer:
    """A summary or a search as it came. Of a page, its text, or if that is long what fits the query."""
    if "tab_id" not in last.meta:
        return _answer(context, last.text, proof)
    stepper, wanted = context.stepper, {"tab_id": last.meta["tab_id"], "mode": "text"}
    page = await stepper.peek("read_tab", **wanted)
    for _ in range(_BUSY_READS if last.meta.get("busy") else 0):  # until it has stopped changing
        await asyncio.sleep(0.5)
        before, page = page, await stepper.peek("read_tab", **wanted)
        if page.text == before.text:
            break
    if page.meta.get("next_offset") and query:
        page = await stepper.peek("read_tab", **wanted, query=query)
    return _answer(context, page.text, proof)
