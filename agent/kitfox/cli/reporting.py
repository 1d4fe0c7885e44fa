"""Shows turns without the UI: their steps on stderr, and their answers on stdout."""

import asyncio
import json
import signal
import time
from argparse import Namespace
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kitfox.cli.shared import asker, say
from kitfox.conversation import history
from kitfox.conversation.events import Event, Notice, Progress, StepFinished, Used
from kitfox.conversation.records import Answer
from kitfox.setup import prepared
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_core.text import clean

T = TypeVar("T")


@dataclass
class Report:
    """How one turn went."""

    answer: Answer
    conversation: str = ""
    steps: list[dict[str, Any]] = field(default_factory=list)
    prompt_tokens: int = 0
    reply_tokens: int = 0
    seconds: float = 0
    tabs: list[str] = field(default_factory=list)  # that it worked in
    changes: list[str] | None = None  # with --changed: the lines that went (-) and came (+)

    @property
    def status(self) -> int:
        return 1 if self.answer.outcome != "done" else 3 if self.changes else 0

    @property
    def text(self) -> str:
        return clean(history.answer_text(self.answer) if self.changes is None else "\n".join(self.changes))

    def as_json(self) -> dict[str, Any]:
        told = ("outcome", "quote", "sources", "warnings", "proof", "data", "plan", "changed", "files")
        own = ("steps", "prompt_tokens", "reply_tokens", "seconds", "conversation")
        found = {"answer": self.answer.text} | {name: getattr(self.answer, name) for name in told}
        found |= {"question": self.answer.question or None} | {name: getattr(self, name) for name in own}
        return found if self.changes is None else found | {"changes": self.changes}


async def follow(
    events: AsyncGenerator[Event], conversation: history.Conversation, tell: Callable[[str], None] = say
) -> Report:
    report, started = Report(history.STOPPED, conversation.id), time.monotonic()
    async with aclosing(events):
        async for event in events:
            match event:
                case StepFinished():
                    tell(f"{event.label} → {event.outcome}")
                    report.steps.append({"step": event.label, "outcome": event.outcome, "error": event.error})
                    if (tab_id := event.meta.get("tab_id")) and tab_id not in report.tabs:
                        report.tabs.append(tab_id)
                case Progress():
                    tell(f"  {event.message}")
                case Notice():
                    tell(event.text)
                case Used():
                    report.prompt_tokens += event.prompt_tokens
                    report.reply_tokens += event.reply_tokens
                case Answer():
                    report.answer = event
    report.seconds = round(time.monotonic() - started, 1)
    return report


def execute(
    work: Callable[[], Awaitable[T]], settings: Settings, args: Namespace, model: bool = True, browser: bool = True
) -> T:
    """Gets what is missing, then does the work. Being told to end counts as Ctrl-C."""

    async def until_told() -> T:
        task = asyncio.current_task()
        assert task
        for name in ("SIGTERM", "SIGHUP"):
            with suppress(NotImplementedError, AttributeError):  # Windows
                asyncio.get_running_loop().add_signal_handler(getattr(signal, name), task.cancel)
        return await work()

    try:
        with prepared(settings, asker(args), say, model=model, browser=browser):
            return asyncio.run(until_told())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def show(
    work: Callable[[], Awaitable[Report]],
    conversation: history.Conversation,
    settings: Settings,
    args: Namespace,
    needs_model: bool = True,
) -> Report:
    """Does one turn, and prints its result."""
    started = time.monotonic()
    try:
        report = execute(work, settings, args, needs_model)
    except KitfoxError as error:
        if not args.json or isinstance(error, UsageError):
            raise
        report = Report(Answer(str(error), "failed"), conversation.id)
    report.seconds = round(time.monotonic() - started, 1)
    if report.answer.outcome == "failed":
        say(f"kitfox: {report.answer.text}")
    if args.json:
        print(json.dumps(report.as_json()))
    elif report.answer.outcome != "failed" and report.changes != []:
        print(report.text)
    return report
