"""The status line: what is happening and how far it is, the model, its window, its speed, and the time so far."""

import time

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import ProgressBar, Static

from kitfox import events
from kitfox_core.text import clean, shorten

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Status(Horizontal):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.model, self.doing, self.full = model, "", 0.0
        self._speed = self._seconds = self._started = 0.0
        self._left, self._right = Static(id="doing", markup=False), Static(id="figures", markup=False)
        self._bar = ProgressBar(show_eta=False, show_percentage=False)

    def compose(self) -> ComposeResult:
        yield self._left
        yield self._bar
        yield self._right

    def on_mount(self) -> None:
        self.set_interval(0.25, lambda: self._draw() if self._started else None)

    def tell(self, doing: str, progress: tuple[float, float | None] | None = None) -> None:
        """A total of None gives a bar that only shows that something goes on."""
        self.doing, self._bar.display = clean(doing), progress is not None
        self._bar.update(total=progress[1] if progress else 1, progress=progress[0] if progress else 0)
        self._draw()

    def time(self, running: bool) -> None:
        self._started = time.monotonic() if running else 0

    def _draw(self) -> None:
        self._seconds = time.monotonic() - self._started if self._started else self._seconds
        spinner = f"{_SPINNER[int(self._seconds * 4) % len(_SPINNER)]} " if self._started else ""
        figures = [shorten(self.model.rpartition("/")[2], 22), f"{self.full:.0%} full"]
        figures += [f"{self._speed:.0f} tok/s"] * bool(self._speed)
        figures += [f"{int(self._seconds) // 60}:{int(self._seconds) % 60:02}"] * bool(self._seconds)
        self._left.update(spinner + self.doing, layout=False)
        self._right.update(" · ".join(figures), layout=len(" · ".join(figures)) != len(str(self._right.content)))

    def show(self, event: events.Event) -> None:
        match event:
            case events.Waiting():
                self.full = event.prompt_tokens / event.window
                self.tell("the model is reading")
            case events.Thinking():
                self.tell("thinking")
            case events.Draft() if event.text:
                self.tell("answering")
            case events.Used() if event.reply_seconds:
                self._speed = event.reply_tokens / event.reply_seconds
            case events.StepStarted():
                self.tell(event.label)
            case events.Progress():
                self.tell(event.message, (event.done, event.total))
