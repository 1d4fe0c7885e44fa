"""What `kitfox extract` and `kitfox summarize` share: reading each URL, file or stdin that the user named.

A local file is read here, in the command's own process. No server takes a path, so no page or model can name one.
"""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from kitfox.cli import data_files, reporting
from kitfox.cli.reporting import Report
from kitfox.cli.shared import inside, load_settings, say
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.tools.user import Terminal
from kitfox_core import sheets
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import decode_file
from kitfox_servers.network.shortcuts import expand
from kitfox_servers.network.urls import normalize
from kitfox_servers.reading.document import Document

if TYPE_CHECKING:
    from kitfox.loop.agent import Agent
    from kitfox.session import Session

# A name with such an ending is a file's, even if it is missing and could pass for a host's.
FILE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".docx", ".doc", ".pdf", ".txt", ".json", ".jsonl")
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
_PAGE = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|meta|title|h1|div|p>|table|ul)")


@dataclass(frozen=True)
class Source:
    name: str  # as it was given
    url: str = ""
    path: Path | None = None  # with neither, it is stdin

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
    is_named_as_file = first.lower().endswith((*FILE_SUFFIXES, *_PAGE_SUFFIXES, ".md"))
    if "://" in name or not (is_named_as_file or os.path.lexists(first) or os.path.lexists(name)):
        with suppress(KitfoxError):
            return Source(name, normalize(expand(name, settings.shortcuts)))
    return Source(name, path=Path(name))


def _document(source: Source) -> Document:
    from kitfox_servers.reading import formats, markup

    limit = max(formats.MAX_BYTES.values())
    try:
        with source.path.open("rb") if source.path else open(sys.stdin.fileno(), "rb", closefd=False) as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise KitfoxError(f"{error.strerror}. Give a file's path, or an http or https URL.") from None
    if not data.strip():
        raise KitfoxError("It is empty.")
    suffix, title = (source.path.suffix.lower(), source.path.name) if source.path else ("", "")
    declared = "application/vnd.ms-excel" if suffix in (".xls", ".xlsx", ".docx") else "application/octet-stream"
    if suffix in _PAGE_SUFFIXES or (not suffix and _PAGE.match(data)):
        declared = "text/html"
    if not formats.kind_of(declared, data[:1024]):
        raise KitfoxError("It is a binary file. Only text, HTML, PDF, Word and Excel files can be read.")
    kind = formats.check("It", declared, data[:1024], len(data))
    if kind == "html":
        found, blocks = markup.read(formats.decode(data, declared)[1], "")
        return Document(source.name, found or title, blocks)
    if kind == "text":
        try:
            data = (text := decode_file(data)).encode()
        except UnicodeError:
            raise KitfoxError("It is not in UTF-8. Save it as UTF-8.") from None
        declared = f"text/{'csv' if not suffix and sheets.is_table(text) else 'plain'}; charset=utf-8"
    return replace(formats.read_file(kind, data, declared, "", title), url=source.name)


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
        return None if source.url else _document(source)
    except KitfoxError as error:
        return Report(Answer(str(error), "failed"))


def run(args: Namespace, task: str, read: Read, finish: Callable[[Results], None], *inputs: Path) -> int:
    """Returns the exit status. `finish` gets what was read, even if something then cut the work short."""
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
        async with open_session(settings, Terminal(args.yes), False, inside(settings)) as session:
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
