"""Runs the agent session in the background, one job at a time."""

import asyncio
import importlib
import threading
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, aclosing
from typing import TYPE_CHECKING

from kitfox.conversation.events import StepFinished
from kitfox.conversation.records import Answer
from kitfox.tui.dialogs import DialogUser
from kitfox.tui.view import AppView
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.errors import KitfoxError

if TYPE_CHECKING:
    from kitfox.loop.agent import Agent
    from kitfox.session import Session

Job = Callable[[], Awaitable[None]]


class _SetupReporter:
    """Shows setup's messages and download progress. It is called from setup's thread."""

    def __init__(self, app: AppView) -> None:
        self._app = app

    def __call__(self, text: str) -> None:
        self._app.call_later(self._app.chat.say, text)

    def report(self, text: str, done: int, total: int) -> None:
        self._app.call_later(self._app.status.set_activity, text, (done, total or None))


class Runner:
    session: "Session"
    agent: "Agent"

    def __init__(self, app: AppView, agrees: bool, exit_stack: ExitStack | None) -> None:
        """`exit_stack` owns any Ollama server that setup starts. Without it, setup is skipped."""
        self._app, self._user, self._exit_stack = app, DialogUser(app, agrees), exit_stack
        self._jobs: asyncio.Queue[Job] = asyncio.Queue()
        self._serving: asyncio.Task[None] | None = None
        self._job: asyncio.Task[None] | None = None
        self._warming: asyncio.Task[None] | None = None
        self.is_running_task = False

    def start(self) -> None:
        if not self._serving or self._serving.done():
            self._serving = asyncio.create_task(self._serve())

    def queue(self, job: Job) -> None:
        self._jobs.put_nowait(job)
        self.start()

    def interrupt(self) -> bool:
        """Cancel the running job and drop the queued ones. Returns whether there were any."""
        waiting = [self._jobs.get_nowait() for _ in range(self._jobs.qsize())]
        return bool(self._job and self._job.cancel()) or bool(waiting)

    async def stop(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])

    async def _prepare(self, exit_stack: ExitStack) -> None:
        """Run setup in a daemon thread, so that quitting need not wait for a download."""
        loop, ended = asyncio.get_running_loop(), asyncio.Queue[Exception | None]()

        def ask(question: str) -> bool:
            return asyncio.run_coroutine_threadsafe(self._user.confirm(question), loop).result()

        def prepare() -> None:
            from kitfox.setup import prepared

            failure = None
            try:
                exit_stack.enter_context(prepared(self._app.settings, ask, _SetupReporter(self._app), browser=False))
            except Exception as error:  # noqa: BLE001 - raised again where it is awaited
                failure = error
            if not loop.is_closed():
                loop.call_soon_threadsafe(ended.put_nowait, failure)

        threading.Thread(target=prepare, daemon=True).start()
        if error := await ended.get():
            raise error

    async def _serve(self) -> None:
        app = self._app
        app.status.set_activity("starting", (0, None))
        try:
            if self._exit_stack:
                await self._prepare(self._exit_stack)
            app.status.model = app.settings.model.name
            app.status.set_activity("loading the model", (0, None))
            # Importing is slow, and typing must not wait for it.
            await asyncio.to_thread(importlib.import_module, "mcp")
            sessions = await asyncio.to_thread(importlib.import_module, "kitfox.session")
            async with sessions.open_session(app.settings, self._user, spawns_browser_server=True) as self.session:
                self.agent = await self.session.agent(app.conversation)
                self._warming = asyncio.create_task(self.agent.warm_up())
                self._warming.add_done_callback(self._on_warmed_up)
                try:
                    while True:
                        await self._run_job(await self._jobs.get())
                finally:
                    self._warming.cancel()
        except (KitfoxError, OSError) as error:
            self.interrupt()
            app.call_later(app.chat.say, str(error), "error")
            app.status.set_activity("not connected; sending a task tries again")

    def _on_warmed_up(self, warming: "asyncio.Task[None]") -> None:
        failure = warming.cancelled() or warming.exception()  # it shows again, and is reported, with the first task
        if not (self._job or warming.cancelled()):
            self._app.status.set_activity("the model did not load" if failure else "ready")

    async def _run_job(self, job: Job) -> None:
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
        app.call_later(self._show_readiness)

    def _show_readiness(self) -> None:
        if self._warming and not self._warming.done():
            self._app.status.set_activity("loading the model", (0, None))
        else:
            self._app.status.set_activity("ready")

    async def list_tabs(self) -> list[dict[str, str]]:
        tabs: list[dict[str, str]] = (await self.session.toolbox.call("list_tabs", {})).meta.get("tabs", [])
        self._app.call_later(self._app.panel.list_tabs, tabs)
        return tabs

    def drop_question(self) -> bool:
        """The next message is a new task. Returns whether it would have been an answer."""
        if awaited := hasattr(self, "agent") and self.agent.awaits_answer:
            self.agent.awaits_answer = False
        return awaited

    async def turn(self, task: str, url: str = "", undoes: bool = False) -> None:
        """Run a task, open a URL or undo. Events go through the app's queue, so that Esc cannot interrupt a redraw."""
        app = self._app
        app.status.set_running(running=True)
        app.call_later(app.sources.reset)
        if url:
            app.call_later(app.chat.say, "Use the current tab" if url == CURRENT_TAB else f"Open {url}", "task")
        has_begun = False
        try:
            if self._warming and task:
                await asyncio.wait([self._warming])
            self.is_running_task = bool(task)
            turn = self.agent.undo() if undoes else self.agent.visit(url) if url else self.agent.turn(task)
            async with aclosing(turn) as stream:
                async for event in stream:
                    self.is_running_task = self.is_running_task and not isinstance(event, Answer)
                    app.call_later(app.show, event)
                    has_begun = True
                    if isinstance(event, StepFinished):
                        await self.list_tabs()
        except asyncio.CancelledError:
            last = app.conversation.records[-1:] if has_begun else []
            changed = next((it.changed for it in last if isinstance(it, Answer) and it.outcome == "stopped"), [])
            app.call_later(app.show, Answer("Stopped.", "stopped", changed=changed))
            raise
        finally:
            self.is_running_task = False
            app.status.set_running(running=False)
        if late := self.agent.take_corrections():  # they came as the answer was being written
            self.queue(lambda: self.turn(late))
