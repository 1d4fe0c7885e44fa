"""`kitfox extract`: fills a schema from pages and files, and prints the data as JSON."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kitfox.cli import data_files, sources
from kitfox.cli.sources import Source
from kitfox.conversation import tables
from kitfox.conversation.records import Answer, Call
from kitfox_core.errors import KitfoxError
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.schema import Schema, parse_schema

if TYPE_CHECKING:
    from kitfox.loop.agent import Agent
    from kitfox.session import Session

_NONE = "It has nothing that fits the schema."


def add_arguments(parser: ArgumentParser) -> None:
    sources.add_arguments(parser)
    parser.add_argument("--schema", type=Path, required=True, metavar="FILE", help="a JSON Schema for the data")


def _is_list(wanted: Schema) -> bool:
    return any(node.item and (node.item.fields or node is wanted) for _, node in wanted.leaves())


async def _all_pages(schema: Any, agent: "Agent", url: str) -> Answer:
    await agent.stepper.step(Call("open_tab", {"url": url}, given=True))
    if problem := agent.state.last_error:
        raise KitfoxError(problem)
    answer = await agent.collect(schema)
    if not answer and (problem := agent.state.last_error):
        raise KitfoxError(problem)
    return answer or Answer(_NONE, "gave_up")


async def _read(schema: Any, session: "Session", agent: "Agent", source: Source, document: Document | None) -> Answer:
    from kitfox_servers.reading.reader import Reader

    wanted = parse_schema(schema)
    if source.is_page and _is_list(wanted):
        return await _all_pages(schema, agent, source.url)
    reply = (
        await Reader(session.settings, session.model).extract(document, wanted)
        if document
        else await agent.stepper.step(Call("extract", {"url": source.url, "schema": schema}, given=True))
    )
    if reply.error:
        raise KitfoxError(json.loads(reply.text).get("note", reply.text) if "data" in reply.meta else reply.text)
    data, note = reply.meta["data"], json.loads(reply.text).get("note")
    if all(cell in (None, "[]") for row in tables.flat_rows(data) for cell in row.values()):
        return Answer(note or _NONE, "gave_up")
    if note:
        return Answer(tables.as_markdown(data), "unfinished", source.cited, [note], data=data)
    proof = {"kind": "collect", "url": source.url or source.name, "rows": len(tables.flat_rows(data))}
    return Answer(tables.as_markdown(data), sources=source.cited, proof=proof, data=data)


def _together(results: sources.Results, schema: Any) -> list[dict[str, Any]]:
    """One list, each item with its source. A row of a long list names its page already."""
    wanted = parse_schema(schema)
    names = {name for _, node in wanted.leaves() if node.item for name in node.item.fields} | wanted.fields.keys()
    column = "from" if "source" in names else "source"
    together = []
    for source, report in results:
        items = tables.listed(report.answer.data)
        for item in [report.answer.data] if items is None else items:
            fields = item if isinstance(item, dict) else {"value": item}
            together.append(fields | {column: fields.get(column, source.name)})
    return together


def run(args: Namespace) -> int:
    schema = data_files.read_schema(args.schema)

    def finish(results: sources.Results) -> None:
        data = results[0][1].answer.data if len(args.sources) == 1 else _together(results, schema)
        if args.output:
            with data_files.else_printing("" if args.json else tables.as_json(data)):
                data_files.write(args.output, data)
        elif not args.json:
            print(tables.as_json(data), end="")

    read, is_list = partial(_read, schema), _is_list(parse_schema(schema))
    return sources.run(args, "Extract from", read, finish, args.schema, follows_pages=is_list)
