"""The conversation. Only its latest entries are mounted, so that a long one stays fast."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.containers import VerticalScroll
from textual.widget import Widget
from textual.widgets import Button

from kitfox.conversation import events, tables
from kitfox.conversation.history import changes_untold, listing
from kitfox.conversation.records import Answer, Call, Record, Result, Task
from kitfox.tui.widgets import Evidence, Expander, MarkdownText, PlainText, ResultTable
from kitfox_core.text import clean, shorten

Entry = Callable[[], Widget]
MAX_MOUNTED = 60
_HOW_TO_ANSWER = "Type your answer to go on. Esc drops the task."
_AIMS = {
    "answer": "find the answer",
    "change": "make a change",
    "open": "go to a page",
    "collect": "collect data",
    "summarize": "summarize a page",
}


def _step_entry(label: str, outcome: str, seen: str, error: bool) -> Entry:
    return partial(Expander, f"{label} → {outcome}", seen, error)


def _checklist_text(steps: Sequence[dict[str, str]]) -> str:
    return "\n".join(
        ["Plan:", *(f"  {'☑' if it['state'] == 'done' else '☐'} {shorten(it['step'], 120)}" for it in steps)]
    )


def _plan_text(plan: events.Plan) -> str:
    aim = shorten(plan.expected, 200) or _AIMS.get(plan.kind, plan.kind)
    return "\n".join([f"Plan: {aim}", *(f"  Search: {shorten(query, 100)}" for query in plan.searches)])


def _answer_entries(answer: Answer, last_data: object) -> list[Entry]:
    """`last_data` is the last step's. It is all there is of a stopped task, or one saved before answers had data."""
    data = last_data if answer.data is None else answer.data
    entries: list[Entry] = [partial(ResultTable, data)] if tables.listed(data) else []
    changed = [partial(PlainText, listed, "answer")] if (listed := listing(changes_untold(answer))) else []
    if answer.outcome in ("failed", "stopped"):
        return [
            *entries,
            partial(PlainText, answer.text, "error" if answer.outcome == "failed" else "notice"),
            *changed,
        ]
    text, kind = answer.text, (answer.proof or {}).get("kind")
    if entries:  # the table shows the rows
        text = text.rpartition("```")[2] if text.startswith("```json") else text
        text = "\n".join(line for line in text.splitlines() if not line.startswith("|")).strip()
    # These quote the page's own words. Conversations saved before there was proof mark them by their start.
    is_report = (
        kind in ("change", "reach", "replay", "undo") or answer.outcome != "done" or text.startswith("Steps taken: ")
    )
    if text:
        entries.append(partial(PlainText, text, "answer") if is_report else partial(MarkdownText, text))
    has_evidence = answer.proof or answer.quote or answer.warnings or answer.sources
    hint = [partial(PlainText, _HOW_TO_ANSWER, "notice")] if answer.question else []
    return [*entries, *changed, *([partial(Evidence, answer)] if has_evidence else []), *hint]


class Chat(VerticalScroll):
    def __init__(self) -> None:
        super().__init__()
        self._entries: list[Entry] = []
        self._shown: list[Widget] = []  # of the last entries
        self._earlier = Button("Show earlier", compact=True)
        self._step: Expander | None = None
        self._thought: Expander | None = None
        self._draft: MarkdownText | None = None
        self._last_data: object = None
        self._plan: Widget | None = None  # of the task that runs

    def on_mount(self) -> None:
        self._earlier.display = False
        self.mount(self._earlier)
        self.anchor()

    async def on_button_pressed(self) -> None:
        hidden = len(self._entries) - len(self._shown)
        widgets = [entry() for entry in self._entries[max(hidden - MAX_MOUNTED, 0) : hidden]]
        await self.mount_all(widgets, after=self._earlier)
        self._shown[:0] = widgets
        self._earlier.display = len(self._shown) < len(self._entries)
        self.call_after_refresh(self.scroll_to_widget, widgets[-1], top=True, animate=False)

    async def add(self, *entries: Entry) -> None:
        widgets = [entry() for entry in entries[-MAX_MOUNTED:]]
        is_following = self.scroll_y >= self.max_scroll_y - 1
        self._entries += entries
        self._shown += widgets
        await self.mount_all(widgets)
        if is_following and len(self._shown) > 2 * MAX_MOUNTED:
            await self.remove_children(self._shown[:-MAX_MOUNTED])
            del self._shown[:-MAX_MOUNTED]
        self._earlier.display = len(self._shown) < len(self._entries)

    async def say(self, text: str, kind: str = "notice") -> None:
        await self.add(partial(PlainText, text, kind))

    async def restore(self, records: Sequence[Record]) -> None:
        await self.remove_children([child for child in self.children if child is not self._earlier])
        self._entries, self._shown, self._step, self._thought, self._draft = [], [], None, None, None
        entries: list[Entry] = []
        for before, record in zip([None, *records], records, strict=False):
            if isinstance(record, Task):
                entries.append(partial(PlainText, record.correction or record.text, "task"))
            elif isinstance(record, Result) and isinstance(before, Call):
                entries.append(_step_entry(before.label, record.outcome, record.seen, record.error))
            elif isinstance(record, Answer):
                entries += _answer_entries(record, before.data if isinstance(before, Result) else None)
        await self.add(*entries)
        self.anchor()

    async def _show_draft(self, text: str) -> None:
        if text and not self._draft:
            self._draft = MarkdownText()
            await self.mount(self._draft)
        if self._draft and text:
            old, new = self._draft.source, clean(text)
            await (self._draft.append(new[len(old) :]) if old and new.startswith(old) else self._draft.update(new))
        elif self._draft:
            draft, self._draft = self._draft, None
            await draft.remove()

    def _show_checklist(self, steps: Sequence[dict[str, str]]) -> None:
        if steps and isinstance(self._plan, PlainText) and self._plan in self._shown:
            self._plan.update(clean(text := _checklist_text(steps)))
            self._entries[self._shown.index(self._plan) - len(self._shown)] = partial(PlainText, text, "plan")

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
                    await self.add(partial(Expander, "thinking"))
                    self._thought = self._shown[-1] if isinstance(self._shown[-1], Expander) else None
                assert self._thought
                self._thought.show("thinking", self._thought.details + event.text)
                at = self._shown.index(self._thought) - len(self._shown)
                self._entries[at] = partial(Expander, "thinking", self._thought.details)
            case events.Draft():
                await self._show_draft(event.text)
            case events.StepStarted():
                self._step = Expander(f"{event.label} …")
                await self.mount(self._step)
            case events.StepFinished():
                self._last_data = event.meta.get("data")
                await self._replace_step(_step_entry(event.label, event.outcome, event.seen, event.error))
            case events.Plan():
                if event.searches or not self._plan:  # after a correction, the checklist changes in its place
                    await self.say(_plan_text(event), "plan")
                    self._plan = self._plan if event.searches else self._shown[-1]
            case events.Checklist():
                self._show_checklist(event.steps)
            case events.Notice():
                await self.say(event.text)
            case Answer():
                with self.app.batch_update():
                    await self._show_draft("")
                    cut = (
                        [partial(Expander, f"{self._step.title.removesuffix(' …')} → cut off", "", True)]
                        if self._step
                        else []
                    )
                    await self._replace_step(*cut, *_answer_entries(event, self._last_data))
                self._show_checklist(event.plan)
                self._last_data = self._plan = None
