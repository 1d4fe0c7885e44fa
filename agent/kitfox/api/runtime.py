"""Runs tasks for a program, where nobody can be asked. The browser and the model start when first needed."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

from kitfox import local_files
from kitfox.api.results import Event, Result
from kitfox.conversation import events, history
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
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


async def follow(stream: AsyncGenerator[events.Event], on_event: OnEvent | None) -> Answer:
    async with aclosing(stream):
        async for event in stream:
            if on_event and (public := _public(event)):
                on_event(public)
    assert isinstance(event, Answer)
    return event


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
                    open_session(self.settings, self._user, gets_model)
                )
            return self._session

    async def session(self, needs_model: bool) -> Session:
        """A start goes on when its caller is cancelled, since setup's thread cannot be stopped."""
        starting = asyncio.create_task(self._start(needs_model))
        starting.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(starting)

    def conversation(self) -> Conversation:
        return Conversation.new(self.settings.agent.history_dir)

    async def run(
        self, task: str, url: str, on_event: OnEvent | None, resume: str = "", attach: Iterable[str | Path] = ()
    ) -> Result:
        """Each task has tabs of its own, and a conversation too unless it resumes one."""
        if not task.strip():
            raise UsageError('The task is empty. Say what to find out or do, as in "What is a fennec?"')
        conversation = history.find(self.settings.agent.history_dir, resume) if resume else self.conversation()
        paths = [attach] if isinstance(attach, str | Path) else attach
        files = [await asyncio.to_thread(local_files.attachment, path) for path in paths]
        session, tabs = await self.session(needs_model=True), set[str]()
        agent = await session.agent(conversation)
        for file in files:
            agent.attach(file)

        async def stream() -> AsyncGenerator[events.Event]:
            async with session.warming(agent, bool(url)), aclosing(agent.turn(task.strip(), url)) as turn:
                async for event in turn:
                    if isinstance(event, events.StepFinished) and "tab_id" in event.meta:
                        tabs.add(event.meta["tab_id"])
                    yield event

        try:
            it = await follow(stream(), on_event)
        finally:
            if not self.is_closed:
                await session.toolbox.close_tabs(tabs)
        more = it.question or None, it.plan, [dict(change) for change in it.changed], it.files
        return Result(it.outcome, it.text, it.sources, it.proof, it.data, it.warnings, conversation.id, *more)

    async def close(self) -> None:
        self.is_closed = True
        async with self._starting:
            await self._stack.aclose()
