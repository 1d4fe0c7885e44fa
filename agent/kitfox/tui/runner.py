"""Holds the model and the servers behind the screen, and runs one job at a time."""

import asyncio
import importlib
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, aclosing
from typing import TYPE_CHECKING

from kitfox.events import StepFinished
from kitfox.records import Answer
from kitfox.tui.dialogs import AtScreen
from kitfox_core.errors import KitfoxError

if TYPE_CHECKING:
    from kitfox.loop import Agent
    from kitfox.session import Session
    from kitfox.tui.app import KitfoxApp

Job = Callable[[], Awaitable[None]]


class _Telling:
    """What setup says from its thread. Its downloads use `report` for their bar."""

    def __init__(self, app: "KitfoxApp") -> None:
        self._app = app

    def __call__(self, text: str) -> None:
        self._app.call_later(self._app.chat.say, text)

    def report(self, text: str, done: int, total: int) -> None:
        self._app.call_later(self._app.status.tell, text, (done, total or None))


class Runner:
    session: "Session"
    agent: "Agent"

    def __init__(self, app: "KitfoxApp", agrees: bool, held: ExitStack | None) -> None:
        """`held` keeps an Ollama that setup starts; without it the model's server must be running."""
        self._app, self._user, self._held = app, AtScreen(app, agrees), held
        self._jobs: asyncio.Queue[Job] = asyncio.Queue()
        self._serving: asyncio.Task[None] | None = None
        self._job: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None
        self.is_asked = False  # a task is being worked on

    def start(self) -> None:
        if not self._serving or self._serving.done():
            self._serving = asyncio.create_task(self._serve())

    def queue(self, job: Job) -> None:
        self._jobs.put_nowait(job)
        self.start()

    def interrupt(self) -> bool:
        """Stop the job at hand and drop those that wait. Returns whether there were any."""
        waiting = [self._jobs.get_nowait() for _ in range(self._jobs.qsize())]
        return bool(self._job and self._job.cancel()) or bool(waiting)

    async def stop(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])

    async def _prepare(self, held: ExitStack) -> None:
        """The thread is a daemon, so that quitting need not wait for a download."""
        loop, ended = asyncio.get_running_loop(), asyncio.Queue[Exception | None]()

        def ask(question: str) -> bool:
            return asyncio.run_coroutine_threadsafe(self._user.confirm(question), loop).result()

        def prepare() -> None:
            from kitfox.setup import prepared

            failure = None
            try:
                held.enter_context(prepared(self._app.settings, ask, _Telling(self._app), browser=False))
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                failure = error
            if not loop.is_closed():
                loop.call_soon_threadsafe(ended.put_nowait, failure)

        threading.Thread(target=prepare, daemon=True).start()
        if error := await ended.get():
            raise error

    async def _serve(self) -> None:
        app = self._app
        app.status.tell("starting", (0, None))
        try:
            if self._held:
                await self._prepare(self._held)
            app.status.model = app.settings.model.name
            app.status.tell("loading the model", (0, None))
            # Importing is slow, and typing must not wait for it.
            sessions = await asyncio.to_thread(importlib.import_module, "kitfox.session")
            async with sessions.open_session(app.settings, self._user) as self.session:
                self.agent = await self.session.agent(app.conversation)
                self._warming = asyncio.create_task(self.agent.stepper.warm_up())
                self._warming.add_done_callback(self._warmed)
                try:
                    while True:
                        await self._work(await self._jobs.get())
                finally:
                    self._warming.cancel()
        except (KitfoxError, OSError) as error:
            self.interrupt()
            app.call_later(app.chat.say, str(error), "error")
            app.status.tell("not connected; sending a task tries again")

    def _warmed(self, warming: "asyncio.Task[None]") -> None:
        failure = warming.cancelled() or warming.exception()  # it shows again, and is reported, with the first task
        if not (self._job or warming.cancelled()):
            self._app.status.tell("the model did not load" if failure else "ready")

    async def _work(self, job: Job) -> None:
        app, running = self._app, asyncio.ensure_future(job())
        self._job = running
        try:
            await asyncio.wait([running])
        finally:
            running.cancel()
            await asyncio.wait([running])
            self._job = None
        if not running.cancelled() and (error := running.exception()):
            app.call_later(
                app.chat.say, str(error) if isinstance(error, KitfoxError | OSError) else repr(error), "error"
            )
        app.call_later(self._tell_readiness)

    def _tell_readiness(self) -> None:
        if self._warming and not self._warming.done():
            self._app.status.tell("loading the model", (0, None))
        else:
            self._app.status.tell("ready")

    async def list_tabs(self) -> list[dict[str, str]]:
        tabs: list[dict[str, str]] = (await self.session.toolbox.call("list_tabs", {})).meta.get("tabs", [])
        self._app.call_later(self._app.panel.list_tabs, tabs)
        return tabs

    async def turn(self, task: str, url: str = "") -> None:
        """Events go through the app's own queue, where Esc cannot cut a drawing short."""
        app = self._app
        app.status.time(running=True)
        if url:
            app.call_later(app.chat.say, f"Open {url}", "task")
        try:
            if self._warming and not url:
                await asyncio.wait([self._warming])
            self.is_asked = not url
            async with aclosing(self.agent.visit(url) if url else self.agent.turn(task)) as stream:
                async for event in stream:
                    self.is_asked = self.is_asked and not isinstance(event, Answer)
                    app.call_later(app.show, event)
                    if isinstance(event, StepFinished):
                        await self.list_tabs()
        except asyncio.CancelledError:
            app.call_later(app.show, Answer("Stopped.", "stopped"))
            raise
        finally:
            self.is_asked = False
            app.status.time(running=False)
        if late := self.agent.take_corrections():  # they came as the answer was being written
            self.queue(lambda: self.turn(late))
