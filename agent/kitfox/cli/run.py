"""`kitfox run`: one task, with the answer on stdout and progress on stderr."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from kitfox import local_files
from kitfox.batch import rows
from kitfox.batch.tasks import Task
from kitfox.cli import data_files, each, reporting
from kitfox.cli.shared import load_settings, say, start_url
from kitfox.conversation import history
from kitfox.conversation.report import Report
from kitfox.replay import script
from kitfox.replay.recording import record
from kitfox.tools.user import Terminal
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings
from kitfox_servers.network.shortcuts import expand
from kitfox_servers.network.urls import normalize

if TYPE_CHECKING:
    from kitfox.session import Session


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", help="what to find out or do; - reads it from stdin")
    parser.add_argument("--url", default="", help="open this page first, and show it to the model with the task")
    parser.add_argument("--json", action="store_true", help="print one JSON object: answer, data, steps and cost")
    parser.add_argument("--schema", type=Path, metavar="FILE", help="collect data that fits this JSON Schema")
    parser.add_argument(
        "--attach", action="append", default=[], metavar="FILE", help="a file to take values from, or to upload"
    )
    data_files.add_output(parser)
    each.add_arguments(parser, "{column} in the task or --url is its value")
    parser.add_argument("--save", metavar="NAME", help="keep the steps that worked, for `kitfox replay NAME`")
    parser.add_argument("--resume", nargs="?", const="", default=SUPPRESS, metavar="ID", help="continue a conversation")


def _session(settings: Settings, args: Namespace) -> AbstractAsyncContextManager["Session"]:
    from kitfox.session import open_session

    return open_session(settings, Terminal(args.yes), first_url="" if args.each else args.url)


def _each(task: Task, settings: Settings, args: Namespace) -> int:
    if args.save is not None or args.resume:
        raise UsageError("--each does not go with --save or --resume ID. A batch resumes when you repeat the command.")
    batch = task.for_each(args.each, lambda url: normalize(expand(url, settings.shortcuts)))
    return each.run(batch, lambda: _session(settings, args), settings, args)


def run(args: Namespace) -> int:
    args.task = (sys.stdin.read() if args.task == "-" else args.task).strip()
    if not args.task:
        raise UsageError('The task is empty. Try: kitfox run "What is a fennec?"')
    each.check_arguments(args)
    schema = data_files.read_schema(args.schema) if args.schema else None
    data_files.check_output(args.output, args.schema, args.each, *map(Path, args.attach))
    files = list(map(local_files.attachment, args.attach))
    settings = load_settings(args).settings
    if (args.url or args.current_tab) and not (args.each and rows.columns_in(args.url)):
        args.url = start_url(args, settings)
    task = Task(args.task, args.url, schema, files)
    if args.each:
        return _each(task, settings, args)
    folder = settings.agent.history_dir
    conversation = history.Conversation.new(folder) if args.resume is None else history.find(folder, args.resume)
    path = script.path_of(args.save) if args.save is not None else None

    async def work() -> Report:
        async with _session(settings, args) as session:
            return await task.run(session, conversation, reporting.tell_of)

    report = reporting.show(work, conversation, settings, args)
    if report.answer.question and not args.json:
        say(f'To answer: kitfox run "ANSWER" --resume {conversation.id}')
    if path and report.status:
        say("The task was not done, so it was not saved.")
    elif path:
        script.write(path, record(conversation.records))
        say(f"Saved {path}")
    status = data_files.write_result(args.output, report, schema is not None) if args.output else report.status
    return 1 if conversation.unsaved else status
