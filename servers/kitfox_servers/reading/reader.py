"""`extract` and `summarize`: runs the work under its deadline, and says how much of the page the result rests on."""

import asyncio
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, TypeVar

from kitfox_core.errors import KitfoxError
from kitfox_core.model import Completion, Model, ModelError, connect
from kitfox_core.settings import Settings
from kitfox_core.tokens import truncate
from kitfox_core.unsupported_claims import unsupported
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.elements import Element
from kitfox_servers.reading.extract import Extraction
from kitfox_servers.reading.model_calls import ModelCalls
from kitfox_servers.reading.paged_list import PagedList
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.summarize import Answer, Summary
from kitfox_servers.toolkit import Reply, ToolError

_LISTS_KEPT, _MOST_NAMED = 8, 3


@dataclass
class _PageOfList:
    run: Callable[[], Awaitable[None]]


Job = TypeVar("Job", bound=Extraction | Summary | Answer | _PageOfList)


class Reader:
    """Keep one for the server's life: it remembers what the model has read."""

    def __init__(self, settings: Settings, model: Model | None = None) -> None:
        self._settings = settings
        self._model = model or connect(settings.model)
        self._replies: OrderedDict[bytes, Completion] = OrderedDict()
        self._lists: dict[str, PagedList] = {}

    async def extract(self, document: Document, schema: Schema) -> Reply:
        job, work, note = await self._run(document, lambda work: Extraction(work, document, schema))
        data = job.data
        result = {"data": data, "evidence": job.evidence, "coverage": asdict(work.coverage)}
        note = note and f"{note} A null or a missing item may stand in a part that was not read."
        if note := f"{note} {_doubts(work)}".strip():
            result["note"] = note
        return Reply(json.dumps(result, ensure_ascii=False), _meta(document) | {"data": data}, _failed(work))

    async def collect(
        self, document: Document, page: Element | None, schema: Schema, job: str, fields: list[str]
    ) -> Reply:
        """One page of the list that `job` names, or with `fields`, a row's own page. The text names any gap."""
        paged = self._lists[job] = self._lists.pop(job, PagedList(schema))
        self._lists = dict(list(self._lists.items())[-_LISTS_KEPT:])
        found: dict[str, Any] = {"rows": [], "lists": len(paged.lists)}
        read = partial(paged.read_own_page, names=fields) if fields else paged.read
        _, work, note = await self._run(document, lambda work: _PageOfList(partial(read, work, document, page, found)))
        found |= {"rows": list(map(asdict, found["rows"])), "coverage": asdict(work.coverage)}
        for path, node in paged.lists[:1]:
            takes_more = bool(node.item and node.item.fields and not node.item.is_closed)
            found |= {"path": path, "most": node.most, "unique": node.unique, "takes_more": takes_more}
            found["takes_all"] = paged.is_copied or not (node.description or (node.item and node.item.description))
        return Reply(f"{note} {_doubts(work)}".strip(), _meta(document) | found, _failed(work) and not found["rows"])

    async def summarize(self, document: Document, question: str = "") -> Reply:
        if not any(block.text.strip() for block in document.blocks):
            return Reply("The page has no text.", _meta(document))
        question = question.strip()
        job: Answer | Summary
        job, work, note = await self._run(
            document, lambda work: Answer(work, document, question) if question else Summary(work, document)
        )
        text, coverage = job.text, work.coverage
        if note:
            notes = text.splitlines()
            share = max(self._settings.reading.view_tokens // max(len(notes), 1), 20)
            text = "\n".join([note, *(notes if question else (truncate(line, share) for line in notes))])
        elif not text:
            text = "The whole page was read, and no answer was found that it supports."
        elif coverage.read < coverage.total:
            text += f"\n(From the best-matching {coverage.read} of {coverage.total} parts.)"
        if not question and (added := await asyncio.to_thread(_added, job.text, document)):
            text += f"\n(Not on the page, so perhaps made up: {', '.join(added[:10])}.)"
        return Reply(text, _meta(document) | {"coverage": asdict(coverage)}, _failed(work))

    async def _run(self, document: Document, start: Callable[[ModelCalls], Job]) -> tuple[Job, ModelCalls, str]:
        try:
            return await self._run_until_deadline(document, start)
        except ModelError as error:
            raise ToolError(str(error), needs_model=True) from error

    async def _run_until_deadline(
        self, document: Document, start: Callable[[ModelCalls], Job]
    ) -> tuple[Job, ModelCalls, str]:
        """The job as far as it got, and a label if that is not all the way."""
        seconds = self._settings.reading.deadline_seconds
        deadline = asyncio.get_running_loop().time() + seconds
        try:
            async with asyncio.timeout_at(deadline):
                window = (await self._model.info()).window
        except TimeoutError:
            host = self._settings.model.host
            raise KitfoxError(f"{host} did not answer in {seconds:g} seconds. `kitfox doctor` checks it.") from None
        work = ModelCalls(self._model, window, self._settings.chunking, self._replies)
        job, coverage, notes = start(work), work.coverage, list(document.flaws[:_MOST_NAMED])
        try:
            async with asyncio.timeout_at(deadline):
                await job.run()
        except TimeoutError:
            notes.append(
                f"time ran out after {seconds:g} seconds, with {coverage.read} of {coverage.total} parts read. "
                "Repeat the call to go on from there."
            )
        if coverage.failed:
            notes.append(
                f"{coverage.failed} of {coverage.total} parts failed. {work.problem} "
                "Repeat the call to retry them, or use read_tab with a query."
            )
        return job, work, f"Partial result: {' '.join(notes)}" if notes else ""


def _doubts(work: ModelCalls) -> str:
    if not (doubts := list(dict.fromkeys(work.doubts))):
        return ""
    more = f" So can {len(doubts) - _MOST_NAMED} more." if doubts[_MOST_NAMED:] else ""
    return f"{' '.join(doubts[:_MOST_NAMED])}{more} Check that, or ask for the field as a string."


def _added(summary: str, document: Document) -> list[str]:
    return unsupported(summary, "\n".join([document.title, document.url, *(block.text for block in document.blocks)]))


def _meta(document: Document) -> dict[str, object]:
    return {"url": document.url, "title": document.title}


def _failed(work: ModelCalls) -> bool:
    return work.coverage.failed > 0 and work.coverage.read == 0
