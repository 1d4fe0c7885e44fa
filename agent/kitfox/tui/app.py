"""The chat screen: it shows the loop's events, and passes on tasks and cancellation."""

import asyncio
import importlib
import signal
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Footer, Input, Markdown, Static

from kitfox import events
from kitfox.history import Conversation, answer_text
from kitfox.records import Answer, Call, Result, Task
from kitfox.tui.widgets import Fold, Line
from kitfox.user import User
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import clean

if TYPE_CHECKING:
    from kitfox.loop import Agent

_WELCOME = "Ask a question, or name a site and say what to do there. Open a step to see what the model saw."


class KitfoxApp(App[None]):
    TITLE = "kitfox"
    AUTO_FOCUS = "Input"
    CSS = """
    #chat { padding: 0 1; }
    .task { margin: 1 0 0 0; padding: 0 1; border-left: thick $accent; text-style: bold; }
    .notice, .detail, #status { color: $text-muted; }
    .error, Fold.failed CollapsibleTitle { color: $text-error; }
    Fold { border: none; padding: 0; background: transparent; }
    Markdown { margin: 1 0 0 0; padding: 0 1; }
    #status { height: 1; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "stop", "Stop"),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, settings: Settings, conversation: Conversation, notices: list[str] | None = None) -> None:
        super().__init__()
        self.settings, self.conversation, self._notices = settings, conversation, notices or []
        self._tasks: asyncio.Queue[str] = asyncio.Queue()
        self._turn: asyncio.Task[None] | None = None
        self._serving: asyncio.Task[None] | None = None
        self._step: Fold | None = None
        self._thought: Fold | None = None
        self._reply: Markdown | None = None

    def compose(self) -> ComposeResult:
        yield VerticalScroll(id="chat")
        yield Static(id="status", markup=False)
        yield Input(placeholder="What should kitfox find or do?")
        yield Footer()

    async def on_mount(self) -> None:
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(NotImplementedError, AttributeError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), self.exit, None, 130)
        for text in [*self._notices, *([] if self.conversation.records else [_WELCOME])]:
            await self._add(Line(text, "notice"))
        await self._show_history()
        self.query_one("#chat").anchor()
        self._serving = asyncio.create_task(self._serve())

    async def on_unmount(self) -> None:
        if self._serving:
            self._serving.cancel()
            await asyncio.wait([self._serving])

    async def _show_history(self) -> None:
        label = ""
        for record in self.conversation.records:
            match record:
                case Task():
                    await self._add(Line(record.text, "task"))
                case Call():
                    await self._show(events.StepStarted(label := record.label))
                case Result():
                    await self._show(events.StepFinished(label, record.outcome, record.seen, record.error))
                case Answer():
                    await self._show(record)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        if task := submitted.value.strip():
            submitted.input.clear()
            self._tasks.put_nowait(task)
            if self._turn:
                self.notify("It will run after the current task. Esc stops that one.")
            if self._serving and self._serving.done():
                self._serving = asyncio.create_task(self._serve())

    def action_stop(self) -> None:
        if self._turn:
            self._turn.cancel()

    async def _serve(self) -> None:
        """Hold the servers, warm the model up while the user types, and run each task."""
        self._status("loading the model…")
        await asyncio.to_thread(importlib.import_module, "kitfox.session")  # slow, and typing must not wait for it
        from kitfox.session import open_session

        try:
            async with open_session(self.settings, User()) as session:
                agent = await session.agent(self.conversation)
                warming = asyncio.create_task(agent.stepper.warm_up())
                warming.add_done_callback(self._warmed)
                try:
                    while True:
                        task = await self._tasks.get()
                        self._turn = asyncio.create_task(self._run(agent, task, warming))
                        await asyncio.wait([self._turn])
                        turn, self._turn = self._turn, None
                        if turn.cancelled():
                            self.call_later(self._show, Answer("Stopped.", "stopped"))
                        else:
                            turn.result()
                        self.call_later(self._status, "ready")
                finally:
                    warming.cancel()
                    if self._turn:
                        self._turn.cancel()
                        await asyncio.wait([self._turn])
        except (KitfoxError, OSError) as error:
            await self._add(Line(str(error), "error"))
            self._status("not connected; sending a task tries again")

    def _warmed(self, warming: "asyncio.Task[None]") -> None:
        if not warming.cancelled() and not warming.exception() and not self._turn:
            self._status("ready")

    async def _run(self, agent: "Agent", task: str, warming: "asyncio.Task[None]") -> None:
        self.call_later(self._add, Line(task, "task"))
        self.query_one("#chat").anchor()
        await asyncio.wait([warming])
        async with aclosing(agent.turn(task)) as stream:
            async for event in stream:
                self.call_later(self._show, event)  # in the app's own queue, where Esc cannot cut a drawing short

    def _status(self, text: str) -> None:
        for status in self.query("#status").results(Static):
            status.update(f"{self.settings.model.name} · {text}")

    async def _add(self, widget: Widget) -> None:
        for chat in self.query("#chat"):
            await chat.mount(widget)

    async def _write(self, text: str) -> None:
        if not self._reply and text:
            self._reply = Markdown()
            await self._add(self._reply)
        if self._reply and text:
            await self._reply.update(text)
        elif self._reply:
            await self._reply.remove()
            self._reply = None

    async def _show(self, event: events.Event) -> None:
        match event:
            case events.Waiting():
                self._thought = None
                self._status("thinking…")
            case events.Thinking():
                if not self._thought:
                    await self._add(thought := Fold("thinking"))
                    self._thought = thought
                self._thought.append(event.text)
            case events.Draft():
                await self._write(event.text)
            case events.StepStarted():
                await self._add(step := Fold(event.label))
                self._step = step
                self._status(f"{event.label}…")
            case events.Progress():
                self._status(event.message)
            case events.StepFinished() if self._step:
                self._step.finish(f"{event.label} → {event.outcome}", event.seen, event.error)
            case events.Notice():
                await self._add(Line(event.text, "notice"))
            case Answer(outcome="failed" | "stopped"):
                await self._write("")
                await self._add(Line(event.text, "error" if event.outcome == "failed" else "notice"))
            case Answer():
                await self._write(clean(answer_text(event)))
                self._reply = None
