"""What `kitfox extract` and `kitfox summarize` share: reading each URL, file or stdin that the user named."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kitfox import local_files
from kitfox.cli import data_files, reporting
from kitfox.cli.shared import load_settings, say
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.conversation.report import Report
from kitfox.tools.user import Terminal
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.network.shortcuts import expand
from kitfox_servers.network.urls import normalize
from kitfox_servers.reading.document import Document

if TYPE_CHECKING:
    from kitfox.loop.agent import Agent
    from kitfox.session import Session

# A name with such an ending is a file's, even if it is missing and could pass for a host's.
FILE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".docx", ".doc", ".pdf", ".txt", ".json", ".jsonl")


@dataclass(frozen=True)
class Source:
    name: str  # as it was given
    url: str = ""
    path: Path | None = None  # with neither, it is stdin

    @property
    def is_page(self) -> bool:
        return bool(self.url) and not urlsplit(self.url).path.lower().endswith(FILE_SUFFIXES)

    @property
    def cited(self) -> list[dict[str, str]]:
        return [{"title": "", "url": self.url or self.name}]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a URL, a file, or - for stdin")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each source, as `run` does")
    data_files.add_output(parser)


def _source(name: str, settings: Settings) -> Source:
    if name == "-":
        return Source(name)
    if name.lower().startswith("file:"):
        return Source(name, path=Path(url2pathname(urlsplit(name).path)))
    first = name.partition("/")[0]
    is_named_as_file = first.lower().endswith((*FILE_SUFFIXES, *local_files.PAGE_SUFFIXES, ".md"))
    if "://" in name or not (is_named_as_file or os.path.lexists(first) or os.path.lexists(name)):
        with suppress(KitfoxError):
            return Source(name, normalize(expand(name, settings.shortcuts)))
    return Source(name, path=Path(name))


# Reads one source in an agent's turn. The document is that of a file or of stdin.
Read = Callable[["Session", "Agent", Source, Document | None], Awaitable[Answer]]
Results = list[tuple[Source, Report]]


async def _turn(session: "Session", source: Source, document: Document | None, task: str, read: Read) -> Report:
    conversation = Conversation.new(session.settings.agent.history_dir)
    agent = session.agent_without_model(conversation)
    events = agent.turn(f"{task} {source.url or source.name}", lead=lambda: read(session, agent, source, document))
    report = await reporting.follow(events, conversation)
    await session.toolbox.close_tabs(report.tabs)
    return report


def _load(source: Source) -> Document | Report | None:
    """A local source's document, or the report of why there is none."""
    try:
        return None if source.url else local_files.document(source.name, source.path)
    except KitfoxError as error:
        return Report(Answer(str(error), "failed"))


def run(
    args: Namespace,
    task: str,
    read: Read,
    finish: Callable[[Results], None],
    *inputs: Path,
    follows_pages: bool = False,
) -> int:
    """Returns the exit status. `finish` gets what was read, even if something then cut the work short.

    `follows_pages`: a list is read from all its pages, which needs the browser and the ranking model.
    """
    from kitfox.session import open_session

    settings, results = load_settings(args).settings, Results()
    sources = [_source(name, settings) for name in dict.fromkeys(args.sources)]
    data_files.check_output(args.output, *inputs, *(source.path for source in sources))
    loaded = {source: _load(source) for source in sources}
    for source, found in loaded.items():
        if isinstance(found, Report):
            say(f"kitfox: {source.name}: {found.answer.text}")

    def add(source: Source, report: Report) -> None:
        results.append((source, report))
        if args.json:
            print(json.dumps({"source": source.name} | report.as_json()), flush=True)

    async def work() -> None:
        first_url = next((it.url for it in sources if follows_pages and it.is_page), None)
        async with open_session(settings, Terminal(args.yes), thinks=False, first_url=first_url) as session:
            if first_url:
                session.ranker.start_loading()
            for source, found in loaded.items():
                if isinstance(found, Report):
                    add(source, found)
                    continue
                add(source, report := await _turn(session, source, found, task, read))
                has_result = report.answer.outcome in ("done", "unfinished")
                for problem in report.answer.warnings if has_result else [report.answer.text]:
                    say(f"kitfox: {source.name}: {problem}")

    if all(isinstance(found, Report) for found in loaded.values()):
        for source, found in loaded.items():
            assert isinstance(found, Report)
            add(source, found)
        return 1 if all(source.path is None or source.path.is_file() for source in sources) else 2
    try:
        reporting.execute(work, settings, args, browser=any(source.url for source in sources))
    finally:
        if useful := [it for it in results if it[1].answer.outcome in ("done", "unfinished")]:
            finish(useful)
    return max(report.status for _, report in results)
