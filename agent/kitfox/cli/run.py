"""`kitfox run`: one task, with the answer on stdout and progress on stderr."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import AsyncGenerator
from contextlib import aclosing

from kitfox import history
from kitfox.cli import reporting
from kitfox.cli.shared import load_settings, say
from kitfox.events import Event
from kitfox.replay import script
from kitfox.replay.recording import record
from kitfox.user import Terminal
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_servers.browser.shortcuts import expand
from kitfox_servers.browser.urls import normalize


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", help="what to find out or do; - reads it from stdin")
    parser.add_argument("--url", default="", help="open this page first, and show it to the model with the task")
    parser.add_argument("--json", action="store_true", help="print one JSON object: answer, sources, steps and cost")
    parser.add_argument("--save", metavar="NAME", help="keep the steps that worked, for `kitfox replay NAME`")
    parser.add_argument("--resume", nargs="?", const="", default=SUPPRESS, metavar="ID", help="continue a conversation")


def run(args: Namespace) -> int:
    args.task = (sys.stdin.read() if args.task == "-" else args.task).strip()
    if not args.task:
        raise UsageError('The task is empty. Try: kitfox run "What is a fennec?"')
    settings = load_settings(args).settings
    try:
        args.url = args.url and normalize(expand(args.url, settings.shortcuts))
    except KitfoxError as error:
        raise UsageError(f"--url: {error}") from None
    folder = settings.agent.history_dir
    conversation = history.Conversation.new(folder) if args.resume is None else history.find(folder, args.resume)
    path = script.path_of(args.save) if args.save is not None else None

    async def events() -> AsyncGenerator[Event]:
        from kitfox.session import open_session

        async with open_session(settings, Terminal(args.yes)) as session:
            agent = await session.agent(conversation)
            async with aclosing(agent.turn(args.task, args.url)) as stream:
                async for event in stream:
                    yield event

    status = reporting.run(events(), conversation, settings, args)
    if path and status:
        say("The task was not done, so it was not saved.")
    elif path:
        script.write(path, record(conversation.records))
        say(f"Saved {path}")
    return status
