"""`kitfox run`: one task, with the answer on stdout and progress on stderr."""

import asyncio
import json
import signal
import sys
import time
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import aclosing, suppress
from typing import Any

from kitfox import history
from kitfox.cli.shared import asker, load_settings, say
from kitfox.events import Notice, Progress, StepFinished, Used
from kitfox.records import Answer
from kitfox.setup import prepared
from kitfox.user import Terminal
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_servers.browser.shortcuts import expand
from kitfox_servers.browser.urls import normalize


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", help="what to find out or do; - reads it from stdin")
    parser.add_argument("--url", default="", help="open this page first, and show it to the model with the task")
    parser.add_argument("--json", action="store_true", help="print one JSON object: answer, sources, steps and cost")
    parser.add_argument("--resume", nargs="?", const="", default=SUPPRESS, metavar="ID", help="continue a conversation")


async def _turn(
    settings: Settings, conversation: history.Conversation, args: Namespace, report: dict[str, Any]
) -> Answer:
    from kitfox.session import open_session

    task = asyncio.current_task()
    assert task
    for name in ("SIGTERM", "SIGHUP"):
        with suppress(NotImplementedError, AttributeError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), task.cancel)
    async with open_session(settings, Terminal(args.yes)) as session:
        agent = await session.agent(conversation)
        async with aclosing(agent.turn(args.task, args.url)) as events:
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


def run(args: Namespace) -> int:
    args.task = (sys.stdin.read() if args.task == "-" else args.task).strip()
    if not args.task:
        raise UsageError('The task is empty. Try: kitfox run "What is a fennec?"')
    settings, started = load_settings(args).settings, time.monotonic()
    try:
        args.url = args.url and normalize(expand(args.url, settings.shortcuts))
    except KitfoxError as error:
        raise UsageError(f"--url: {error}") from None
    folder = settings.agent.history_dir
    conversation = history.Conversation.new(folder) if args.resume is None else history.find(folder, args.resume)
    report: dict[str, Any] = {"steps": [], "prompt_tokens": 0, "reply_tokens": 0}
    try:
        with prepared(settings, asker(args), say):
            answer = asyncio.run(_turn(settings, conversation, args, report))
    except asyncio.CancelledError:
        return 130
    except KitfoxError as error:
        if not args.json or isinstance(error, UsageError):
            raise
        answer = Answer(str(error), "failed")
    if answer.outcome == "failed":
        say(f"kitfox: {answer.text}")
    if args.json:
        result = {
            "answer": answer.text,
            "outcome": answer.outcome,
            "quote": answer.quote,
            "sources": answer.sources,
            "warnings": answer.warnings,
        }
        report |= {"seconds": round(time.monotonic() - started, 1), "conversation": conversation.id}
        print(json.dumps(result | report))
    elif answer.outcome != "failed":
        print(history.answer_text(answer))
    return int(answer.outcome != "done")
