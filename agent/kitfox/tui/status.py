"""The status line: current activity, progress, model, context use, speed and elapsed time."""

import time

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import ProgressBar, Static

from kitfox.conversation import events
from kitfox_core.text import clean, shorten

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Status(Horizontal):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.model, self.activity, self.context_used = model, "", 0.0
        self._speed = self._seconds = self._started = 0.0
        self._left, self._right = Static(id="activity", markup=False), Static(id="figures", markup=False)
        self._bar = ProgressBar(show_eta=False, show_percentage=False)

    def compose(self) -> ComposeResult:
        yield self._left
        yield self._bar
        yield self._right

    def on_mount(self) -> None:
        self.set_interval(0.25, lambda: self._draw() if self._started else None)

    def set_activity(self, activity: str, progress: tuple[float, float | None] | None = None) -> None:
        """`progress` is (done, total). A total of None gives an indeterminate bar."""
        self.activity, self._bar.display = clean(activity), progress is not None
        self._bar.update(total=progress[1] if progress else 1, progress=progress[0] if progress else 0)
        self._draw()

    def set_running(self, running: bool) -> None:
        self._started = time.monotonic() if running else 0

    def _draw(self) -> None:
        self._seconds = time.monotonic() - self._started if self._started else self._seconds
        spinner = f"{_SPINNER[int(self._seconds * 4) % len(_SPINNER)]} " if self._started else ""
        figures = [shorten(self.model.rpartition("/")[2], 22), f"{self.context_used:.0%} full"]
        if self._speed:
            figures.append(f"{self._speed:.0f} tok/s")
        if self._seconds:
            figures.append(f"{int(self._seconds) // 60}:{int(self._seconds) % 60:02}")
        self._left.update(spinner + self.activity, layout=False)
        self._right.update(" · ".join(figures), layout=len(" · ".join(figures)) != len(str(self._right.content)))

    def show(self, event: events.Event) -> None:
        match event:
            case events.Waiting():
                self.context_used = event.prompt_tokens / event.window
                self.set_activity("the model is reading")
            case events.Thinking():
                self.set_activity("thinking")
            case events.Draft() if event.text:
                self.set_activity("answering")
            case events.Used() if event.reply_seconds:
                self._speed = event.reply_tokens / event.reply_seconds
            case events.StepStarted():
                self.set_activity(event.label)
            case events.Progress():
                self.set_activity(event.message, (event.done, event.total))
