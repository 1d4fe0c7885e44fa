"""Shows turns without the UI: their steps on stderr, and their answers on stdout."""

import asyncio
import json
import signal
import time
from argparse import Namespace
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from kitfox.cli.shared import asker, say
from kitfox.conversation import history
from kitfox.conversation.events import Event, Notice, Progress, StepFinished
from kitfox.conversation.records import Answer
from kitfox.conversation.report import Report, report_of
from kitfox.setup import prepared
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings

T = TypeVar("T")


def tell_of(event: Event, tell: Callable[[str], None] = say) -> None:
    match event:
        case StepFinished():
            tell(f"{event.label} → {event.outcome}")
        case Progress():
            tell(f"  {event.message}")
        case Notice():
            tell(event.text)


async def follow(
    events: AsyncGenerator[Event], conversation: history.Conversation, tell: Callable[[str], None] = say
) -> Report:
    return await report_of(events, conversation, lambda event: tell_of(event, tell))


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
