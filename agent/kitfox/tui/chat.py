"""The conversation. Only its latest part is mounted, so that a long one stays as quick as a short one."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Button

from kitfox import events, tabular
from kitfox.records import Answer, Call, Record, Result, Task
from kitfox.tui.widgets import Fold, Grounds, Line, Prose, Rows
from kitfox_core.text import clean

Entry = Callable[[], Widget]
MOUNTED = 60


def _of_step(label: str, outcome: str, seen: str, error: bool, data: object) -> list[Entry]:
    rows: list[Entry] = [partial(Rows, data)] if tabular.listed(data) else []
    return [partial(Fold, f"{label} → {outcome}", seen, error), *rows]


def _of_answer(answer: Answer, after_table: bool) -> list[Entry]:
    if answer.outcome in ("failed", "stopped"):
        return [partial(Line, answer.text, "error" if answer.outcome == "failed" else "notice")]
    text = (
        answer.text.rpartition("```")[2].strip() if after_table and answer.text.startswith("```json") else answer.text
    )
    is_report = text.startswith("Steps taken: ")  # the page's own words
    entries: list[Entry] = [partial(Line, text, "answer") if is_report else partial(Prose, text)] if text else []
    return entries + [partial(Grounds, answer)] * bool(answer.quote or answer.warnings or answer.sources)


class Chat(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._shown: list[Widget] = []  # of the last entries
        self._earlier = Button("Show earlier", compact=True)
        self._step: Fold | None = None
        self._thought: Fold | None = None
        self._draft: Prose | None = None
        self._has_table = False

    def on_mount(self) -> None:
        self._earlier.display = False
        self.mount(self._earlier)
        self.anchor()

    async def on_button_pressed(self) -> None:
        hidden = len(self._entries) - len(self._shown)
        widgets = [entry() for entry in self._entries[max(hidden - MOUNTED, 0) : hidden]]
        await self.mount_all(widgets, after=self._earlier)
        self._shown[:0] = widgets
        self._earlier.display = len(self._shown) < len(self._entries)
        self.call_after_refresh(self.scroll_to_widget, widgets[-1], top=True, animate=False)

    async def add(self, *entries: Entry) -> None:
        widgets = [entry() for entry in entries[-MOUNTED:]]
        is_following = self.scroll_y >= self.max_scroll_y - 1
        self._entries += entries
        self._shown += widgets
        await self.mount_all(widgets)
        if is_following and len(self._shown) > 2 * MOUNTED:
            await self.remove_children(self._shown[:-MOUNTED])
            del self._shown[:-MOUNTED]
        self._earlier.display = len(self._shown) < len(self._entries)

    async def say(self, text: str, kind: str = "notice") -> None:
        await self.add(partial(Line, text, kind))

    async def restore(self, records: Sequence[Record]) -> None:
        await self.remove_children([child for child in self.children if child is not self._earlier])
        self._entries, self._shown, self._step, self._thought, self._draft = [], [], None, None, None
        entries: list[Entry] = []
        for before, record in zip([None, *records], records, strict=False):
            if isinstance(record, Task):
                entries.append(partial(Line, record.correction or record.text, "task"))
            elif isinstance(record, Result) and isinstance(before, Call):
                entries += _of_step(before.label, record.outcome, record.seen, record.error, record.data)
            elif isinstance(record, Answer):
                entries += _of_answer(record, isinstance(before, Result) and bool(tabular.listed(before.data)))
        await self.add(*entries)
        self.anchor()

    async def _write(self, text: str) -> None:
        if text and not self._draft:
            self._draft = Prose()
            await self.mount(self._draft)
        if self._draft and text:
            old, new = self._draft.source, clean(text)
            await (self._draft.append(new[len(old) :]) if old and new.startswith(old) else self._draft.update(new))
        elif self._draft:
            draft, self._draft = self._draft, None
            await draft.remove()

    async def _replace_step(self, *entries: Entry) -> None:
        step, self._step = self._step, None
        with self.app.batch_update():
            if step:
                await step.remove()
            await self.add(*entries)

    async def show(self, event: events.Event) -> None:
        match event:
            case events.Waiting():
                self._thought = None
            case events.Thinking():
                if not self._thought:
                    await self.add(partial(Fold, "thinking"))
                    self._thought = self._shown[-1] if isinstance(self._shown[-1], Fold) else None
                assert self._thought
                self._thought.show("thinking", self._thought.details + event.text)
                at = self._shown.index(self._thought) - len(self._shown)
                self._entries[at] = partial(Fold, "thinking", self._thought.details)
            case events.Draft():
                await self._write(event.text)
            case events.StepStarted():
                self._step = Fold(f"{event.label} …")
                await self.mount(self._step)
            case events.StepFinished():
                data = event.meta.get("data")
                self._has_table = bool(tabular.listed(data))
                await self._replace_step(*_of_step(event.label, event.outcome, event.seen, event.error, data))
            case events.Notice():
                await self.say(event.text)
            case Answer():
                with self.app.batch_update():
                    await self._write("")
                    cut = (
                        [partial(Fold, f"{self._step.title.removesuffix(' …')} → cut off", "", True)]
                        if self._step
                        else []
                    )
                    await self._replace_step(*cut, *_of_answer(event, self._has_table))
