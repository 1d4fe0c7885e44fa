"""Runs tasks for a program, where nobody can be asked. The browser and the model start when first needed."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from pathlib import Path

from kitfox import local_files
from kitfox.api.results import Event, Result, RowResult
from kitfox.api.shapes import schema_of
from kitfox.batch import running
from kitfox.batch.rows import Row
from kitfox.batch.running import Batch, Options, Pass, Watcher
from kitfox.batch.tasks import Task
from kitfox.conversation import events, exports, history
from kitfox.conversation.history import Conversation
from kitfox.conversation.report import Listener, Report
from kitfox.replay.running import Replay
from kitfox.session import Session, open_session
from kitfox.setup import prepared
from kitfox.tools.user import User
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings

log = logging.getLogger(__name__)
OnEvent = Callable[[Event], object]


def _public(event: events.Event) -> Event | None:
    match event:
        case events.Plan():
            return Event("plan", event.expected or "; ".join(event.searches) or event.kind)
        case events.StepFinished():
            return Event("step", f"{event.label} → {event.outcome}")
        case events.Progress():
            return Event("progress", event.message)
        case events.Notice():
            return Event("notice", event.text)
        case events.Draft():
            return Event("draft", event.text)
    return None


def listener(on_event: OnEvent | None) -> Listener:
    return lambda event: on_event and (public := _public(event)) and on_event(public)


def _result(report: Report) -> Result:
    it = report.answer
    more = it.question or None, it.plan, [dict(change) for change in it.changed], it.files
    return Result(it.outcome, it.text, it.sources, it.proof, it.data, it.warnings, report.conversation, *more)


class _RowEvents(Watcher):
    def __init__(self, work: Pass, listen: Listener) -> None:
        self._work, self._listen = work, listen

    def started(self, row: Row) -> None:
        done, total = len(self._work.reports), len(self._work.batch.rows)
        self._listen(events.Progress(done, total, f"[{row.number}/{total}] {self._work.output.label_of(row)}"))

    def hear(self, event: events.Event) -> None:
        self._listen(event)


class Runtime:
    def __init__(self, settings: Settings, approves: bool, downloads: bool) -> None:
        self.settings, self._user, self._downloads = settings, User(approves), downloads
        self._stack, self._starting = AsyncExitStack(), asyncio.Lock()
        self._session: Session | None = None
        self._has_model = self.is_closed = False

    async def _start(self, needs_model: bool) -> Session:
        async with self._starting:
            if self.is_closed:
                raise UsageError("This client is closed. Make a new one.")
            # Setup may settle on another model, which the servers must know of when they start.
            gets_model = (needs_model or self._downloads) and not self._has_model
            if gets_model or not self._session:
                setup = prepared(
                    self.settings, lambda _: self._downloads, log.info, browser=not self._session, model=gets_model
                )
                await asyncio.to_thread(self._stack.enter_context, setup)
                self._has_model |= gets_model
            if not self._session:
                self._session = await self._stack.enter_async_context(
                    open_session(self.settings, self._user, gets_model, spawns_browser_server=True)
                )
            return self._session

    async def session(self, needs_model: bool) -> Session:
        """A start goes on when its caller is cancelled, since setup's thread cannot be stopped."""
        starting = asyncio.create_task(self._start(needs_model))
        starting.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(starting)

    def conversation(self) -> Conversation:
        return Conversation.new(self.settings.agent.history_dir)

    async def task(self, text: str, url: str, attach: Iterable[str | Path] = (), schema: object = None) -> Task:
        if not text.strip():
            raise UsageError('The task is empty. Say what to find out or do, as in "What is a fennec?"')
        paths = [attach] if isinstance(attach, str | Path) else attach
        files = [await asyncio.to_thread(local_files.attachment, path) for path in paths]
        return Task(text.strip(), url, schema_of(schema), files)

    async def run(self, task: Task, on_event: OnEvent | None, resume: str = "") -> Result:
        """Each task has tabs of its own, and a conversation too unless it resumes one."""
        conversation = history.find(self.settings.agent.history_dir, resume) if resume else self.conversation()
        return _result(await task.run_and_close(await self.session(needs_model=True), conversation, listener(on_event)))

    async def replay(self, replay: Replay, on_event: OnEvent | None) -> Result:
        return _result(
            await replay.play(await self.session(replay.needs_model), self.conversation(), listener(on_event))
        )

    async def each(self, batch: Batch, options: Options, on_event: OnEvent | None) -> list[RowResult]:
        if options.output:
            exports.check(options.output, batch.path)
        with running.opened(batch, self.settings, options) as work:
            try:
                if work.waiting:
                    await work.run(await self.session(batch.needs_model), _RowEvents(work, listener(on_event)))
            finally:
                work.write()
            work.end()
        pairs = ((row, work.reports[row.number]) for row in batch.rows)
        return [RowResult(row.number, work.output.input_of(row), it.is_uncertain, _result(it)) for row, it in pairs]

    async def close(self) -> None:
        self.is_closed = True
        async with self._starting:
            await self._stack.aclose()
