"""Collects a list or summarizes a page, and proves that by how much was read."""

import json
from itertools import groupby
from typing import Any

from kitfox.conversation import tables
from kitfox.conversation.events import StepFinished, StepStarted
from kitfox.conversation.records import Answer, Call, Result
from kitfox.loop.browser import step_labels
from kitfox.loop.browser.stepper import Stepper
from kitfox.loop.context import Context
from kitfox.loop.lists.whole_list import SOURCE, WholeList
from kitfox.loop.ranking import Ranker
from kitfox.tools.toolbox import Output
from kitfox_core.settings import Settings

_MOST_COLUMNS = 12


def _schema(context: Context, columns: str) -> Any:
    planned = next((step.value for step in context.trace.plan if step.kind == "collect"), "")
    names = [it.strip() for it in (planned or columns).split(",") if it.strip()][:_MOST_COLUMNS] or ["name"]
    item = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    return context.schema if context.schema is not None else {"type": "array", "items": item}


def _has_values(data: Any) -> bool:
    return any(cell not in (None, "", "[]") for row in tables.table(data)[1:] for cell in row)


def _with_rows(data: Any, path: list[str], rows: list[Any]) -> Any:
    return data | {path[0]: _with_rows(data[path[0]], path[1:], rows)} if path else rows


def _data(found: WholeList) -> Any:
    """Rows from several pages name their source, where the schema has room for that."""
    if not found.rows:
        return found.first.get("data")
    is_spread = found.pages > 1 or any(row.own_url for row in found.rows)
    values = [row.value for row in found.rows]
    if is_spread and found.first["takes_more"] and SOURCE not in values[0]:
        values = [row.value | {SOURCE: row.own_url or row.page["url"]} for row in found.rows]
    return _with_rows(found.first["data"], found.first["path"], values)


def _sources(found: WholeList) -> list[dict[str, str]]:
    """Each page, with the numbers of the rows that it gave."""
    sources, start = [], 1
    for page, rows in groupby(found.rows, lambda row: row.page):
        end = start + len(list(rows))
        sources.append(page | {"rows": f"{start}-{end - 1}"})
        start = end
    return sources or [{"title": found.first["title"], "url": found.first["url"]}]


async def collect_all(stepper: Stepper, ranker: Ranker, settings: Settings, schema: Any) -> Answer | None:
    """What fits the schema on the page in use, and on the further pages of its list. None if it has none of it.

    It all goes on the record as one `extract_tab`, whose result has that tool's form.
    """
    state, arguments = stepper.state, {"tab_id": stepper.state.tab_id, "schema": schema}
    label = step_labels.describe("extract_tab", arguments, None, {})
    stepper.conversation.add(Call("extract_tab", arguments, label))
    stepper.emit(StepStarted(label))
    await (found := WholeList(stepper, ranker, settings.reading, schema)).run()
    data, gaps = _data(found), list(dict.fromkeys(found.gaps))
    reply = {"data": data, "evidence": found.first.get("evidence"), "coverage": found.coverage}
    reply |= {"note": f"Partial result: {' '.join(gaps)}"} if gaps else {}
    text = json.dumps(reply, ensure_ascii=False) if found.first else " ".join(gaps)
    output = Output(text, not found.first, {"url": state.url, "title": state.title, "data": data})
    state.last_error, outcome = text if output.error else "", step_labels.outcome(output)
    stepper.conversation.add(Result(text, outcome, output.error, state.url, state.title, data=data))
    stepper.emit(StepFinished(label, outcome, text, output.error, output.meta))
    if not _has_values(data):
        return None
    rows = len(found.rows) or len(tables.table(data)) - 1
    proof = {"kind": "collect", "url": found.first["url"], "rows": rows, "pages": found.pages or 1}
    text, sources = tables.as_markdown(data), _sources(found)
    if gaps:
        warning = f"The list is not whole, or not sure: it has {rows} rows so far. {' '.join(gaps[:5])}"
        return Answer(text, "unfinished", sources, [warning, *found.notes], data=data)
    return Answer(text, "done", sources, found.notes, proof=proof, data=data)


async def collect(context: Context, columns: str) -> Answer | str:
    """The list, or why there is none. `columns` are names with commas between them."""
    answer = await collect_all(context.stepper, context.ranker, context.settings, _schema(context, columns))
    return answer or context.stepper.state.last_error or "This page has none of it."


async def after_claim(context: Context) -> Answer | None:
    """The model says that its last call was enough. If that extracted a list, the other pages are read too."""
    stepper = context.stepper
    if not (answer := from_last_call(context)) or answer.data is None:
        return answer
    call = stepper.conversation.records[-2]
    assert isinstance(call, Call)
    parts = answer.data.values() if isinstance(answer.data, dict) else [answer.data]
    if context.schema is None and not any(isinstance(part, list) for part in parts):
        return answer
    if call.tool == "extract":
        await stepper.open(call.arguments["url"])
    elif call.arguments["tab_id"] != stepper.state.tab_id:
        await stepper.step(Call("read_tab", {"tab_id": call.arguments["tab_id"]}))
    if stepper.state.last_error:
        return None
    schema = call.arguments["schema"] if context.schema is None else context.schema
    return await collect_all(stepper, context.ranker, context.settings, schema)


def from_last_call(context: Context) -> Answer | None:
    """A summary or an extraction is proven by how much of its page was read."""
    state = context.stepper.state
    *_, call, result = [None, None, *context.stepper.conversation.records]
    if not (isinstance(call, Call) and isinstance(result, Result)) or result.error:
        return None
    note = "" if result.data is None else json.loads(result.seen).get("note", "")
    proof = {"kind": "collect" if result.data is not None else "summarize", "url": result.url}
    if call.tool in ("extract", "extract_tab") and any(any(row) for row in tables.table(result.data)[1:]):
        rows = len(tables.table(result.data)) - 1
        text, proof = tables.as_markdown(result.data), proof | {"rows": rows}
    elif call.tool in ("summarize", "summarize_tab") and not call.arguments.get("question"):
        text = result.seen
    else:
        return None
    sources = [{"title": state.title, "url": state.url}]
    if note or "Partial result" in result.seen:
        return Answer(text, "unfinished", sources, [note or "Not all of the page could be read."], data=result.data)
    return Answer(text, "done", sources, proof=proof, data=result.data)
