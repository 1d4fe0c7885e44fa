"""`kitfox summarize`: summarizes pages and files, or answers a question from each."""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import TYPE_CHECKING

from kitfox.cli import data_files, sources
from kitfox.cli.shared import say
from kitfox.cli.sources import Source
from kitfox.conversation import exports, markup
from kitfox.conversation.records import Answer, Call
from kitfox_core.errors import KitfoxError
from kitfox_core.text import clean
from kitfox_servers.reading.document import Document

if TYPE_CHECKING:
    from kitfox.loop.agent import Agent
    from kitfox.session import Session


def add_arguments(parser: ArgumentParser) -> None:
    sources.add_arguments(parser)
    parser.add_argument("--question", "-q", default="", metavar="TEXT", help="answer this, in place of a summary")


async def _read(question: str, session: "Session", agent: "Agent", source: Source, document: Document | None) -> Answer:
    from kitfox_servers.reading.reader import Reader

    reply = (
        await Reader(session.settings, session.model).summarize(document, question)
        if document
        else await agent.stepper.step(Call("summarize", {"url": source.url, "question": question}, given=True))
    )
    if reply.error:
        raise KitfoxError(reply.text)
    if "coverage" not in reply.meta or reply.text.startswith("The whole page was read, and no answer"):
        return Answer(reply.text, "gave_up")
    if reply.text.startswith("Partial result"):
        return Answer(reply.text, "unfinished", source.cited, ["Not all of it could be read."])
    return Answer(reply.text, sources=source.cited, proof={"kind": "summarize", "url": source.url or source.name})


def run(args: Namespace) -> int:
    def finish(results: sources.Results) -> None:
        has_titles = len(args.sources) > 1
        parts = [(f"## {it.name}\n\n" if has_titles else "") + report.answer.text for it, report in results]
        text = clean("\n\n".join(parts))
        with data_files.else_printing("" if args.json else text + "\n"):
            if args.output and args.output.suffix.lower() == ".md":
                exports.put(args.output, markup.inert(text) + "\n")
                say(f"Wrote {args.output}")
            elif args.output:
                column = "answer" if args.question else "summary"
                data_files.write(
                    args.output, [{"source": it.name, column: report.answer.text} for it, report in results]
                )
            elif not args.json:
                print(text)

    task = f"{args.question} Answer from" if args.question else "Summarize"
    return sources.run(args, task, partial(_read, args.question), finish)
