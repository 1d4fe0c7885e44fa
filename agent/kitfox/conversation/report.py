"""How one turn went, as a command prints it and a batch keeps it."""

import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any

from kitfox.conversation import history
from kitfox.conversation.events import Event, StepFinished, Used
from kitfox.conversation.records import Answer, from_stored
from kitfox_core.text import clean

Listener = Callable[[Event], object]


@dataclass
class Report:
    answer: Answer
    conversation: str = ""
    steps: list[dict[str, Any]] = field(default_factory=list)
    prompt_tokens: int = 0
    reply_tokens: int = 0
    seconds: float = 0
    tabs: list[str] = field(default_factory=list)  # that it worked in
    changes: list[str] | None = None  # with --changed: the lines that went (-) and came (+)
    has_written: bool = False  # in a batch: a write has left, and the site has not plainly refused it
    is_password: dict[str, bool] = field(default_factory=dict)  # for each parameter that a replay has typed

    @classmethod
    def from_stored(cls, data: dict[str, Any]) -> "Report":
        return replace(cls(**data), answer=from_stored(Answer, data["answer"]))

    @property
    def status(self) -> int:
        return 1 if self.answer.outcome != "done" else 3 if self.changes else 0

    @property
    def is_uncertain(self) -> bool:
        return self.has_written and self.answer.outcome != "done"

    @property
    def text(self) -> str:
        return clean(history.answer_text(self.answer) if self.changes is None else "\n".join(self.changes))

    def as_json(self) -> dict[str, Any]:
        told = ("outcome", "quote", "sources", "warnings", "proof", "data", "plan", "changed", "files")
        own = ("steps", "prompt_tokens", "reply_tokens", "seconds", "conversation")
        found = {"answer": self.answer.text} | {name: getattr(self.answer, name) for name in told}
        found |= {"question": self.answer.question or None} | {name: getattr(self, name) for name in own}
        return found if self.changes is None else found | {"changes": self.changes}

    def as_row(self) -> dict[str, str]:
        """For a table, where nothing was collected."""
        answer = self.answer
        row = {"answer": answer.text, "sources": " ".join(source["url"] for source in answer.sources)}
        return row | ({"warnings": " ".join(answer.warnings)} if answer.warnings else {})


async def report_of(events: AsyncGenerator[Event], conversation: history.Conversation, listen: Listener) -> Report:
    report, started = Report(history.STOPPED, conversation.id), time.monotonic()
    async with aclosing(events):
        async for event in events:
            listen(event)
            match event:
                case StepFinished():
                    report.steps.append({"step": event.label, "outcome": event.outcome, "error": event.error})
                    if (tab_id := event.meta.get("tab_id")) and tab_id not in report.tabs:
                        report.tabs.append(tab_id)
                case Used():
                    report.prompt_tokens += event.prompt_tokens
                    report.reply_tokens += event.reply_tokens
                case Answer():
                    report.answer = event
    report.seconds = round(time.monotonic() - started, 1)
    return report
