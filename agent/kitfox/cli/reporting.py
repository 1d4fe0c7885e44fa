"""Shows one turn without the UI: its steps on stderr, and its answer on stdout."""

import asyncio
import json
import signal
import time
from argparse import Namespace
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any

from kitfox import history
from kitfox.cli.shared import asker, say
from kitfox.events import Event, Notice, Progress, StepFinished, Used
from kitfox.records import Answer
from kitfox.setup import prepared
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings


async def _follow(events: AsyncGenerator[Event], report: dict[str, Any]) -> Answer:
    task = asyncio.current_task()
    assert task
    for name in ("SIGTERM", "SIGHUP"):
        with suppress(NotImplementedError, AttributeError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), task.cancel)
    async with aclosing(events):
        async for event in events:
            match event:
                case StepFinished():
                    say(f"{event.label} → {event.outcome}")
                    report["steps"].append({"step": event.label, "outcome": event.outcome, "error": event.error})
                case Progress():
                    say(f"  {event.message}")
                case Notice():
                    say(event.text)
                case Used():
                    report["prompt_tokens"] += event.prompt_tokens
                    report["reply_tokens"] += event.reply_tokens
    assert isinstance(event, Answer)
    return event


def run(
    events: AsyncGenerator[Event],
    conversation: history.Conversation,
    settings: Settings,
    args: Namespace,
    needs_model: bool = True,
) -> int:
    """Returns the exit status."""
    report: dict[str, Any] = {"steps": [], "prompt_tokens": 0, "reply_tokens": 0}
    started = time.monotonic()
    try:
        with prepared(settings, asker(args), say, model=needs_model):
            answer = asyncio.run(_follow(events, report))
    except asyncio.CancelledError:
        return 130
    except KitfoxError as error:
        if not args.json or isinstance(error, UsageError):
            raise
        answer = Answer(str(error), "failed")
    if answer.outcome == "failed":
        say(f"kitfox: {answer.text}")
    if args.json:
        result = {name: getattr(answer, name) for name in ("outcome", "quote", "sources", "warnings")}
        report |= {"seconds": round(time.monotonic() - started, 1), "conversation": conversation.id}
        print(json.dumps({"answer": answer.text} | result | report))
    elif answer.outcome != "failed":
        print(history.answer_text(answer))
    return int(answer.outcome != "done")
