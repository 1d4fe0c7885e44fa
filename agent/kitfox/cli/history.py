"""`kitfox history`: list, show and export conversations."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from kitfox import history
from kitfox.cli.shared import load_settings, say
from kitfox.records import Task
from kitfox_core.errors import KitfoxError, UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "show", "export"], default="list")
    parser.add_argument("id", nargs="?", default="", help="a conversation's id or a part of it (default: the last)")
    parser.add_argument("--format", choices=["markdown", "json"], help="default: by the output's name, else markdown")
    parser.add_argument("--output", "-o", type=Path, metavar="FILE", help="write to a new file, not to stdout")


def _list(folder: str) -> None:
    paths = history.files(folder)
    for path in paths:
        try:
            conversation = history.read(path)
        except KitfoxError as error:
            say(str(error))
            continue
        turns = sum(isinstance(record, Task) for record in conversation.records)
        print(f"{conversation.id}  {turns:>3} turn{'s' if turns != 1 else ' '}  {conversation.title}")
    if not paths:
        say(f"There are no conversations in {folder} yet.")


def run(args: Namespace) -> int:
    folder = load_settings(args).settings.agent.history_dir
    if args.action == "list":
        _list(folder)
        return 0
    conversation = history.find(folder, args.id)
    if conversation.damaged:
        say(f"Skipped {conversation.damaged} damaged line(s) of {conversation.path}.")
    text = conversation.markdown()
    if (args.format or (args.output and args.output.suffix[1:])) == "json":
        records = [{"type": type(record).__name__.lower(), **asdict(record)} for record in conversation.records]
        text = json.dumps({"version": history.FORMAT_VERSION, "id": conversation.id, "records": records}, indent=2)
    if not args.output:
        print(text)
    elif args.output.exists():
        raise UsageError(f"{args.output} exists. Choose another name, or remove it first.")
    else:
        args.output.write_text(text + "\n", "utf-8")
    return 0
