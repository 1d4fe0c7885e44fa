"""`kitfox history`: list, show and export conversations."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from kitfox.cli.shared import load_settings, say
from kitfox.conversation import exports, history, tables
from kitfox.conversation.records import Task
from kitfox_core.errors import KitfoxError, UsageError

_SUFFIXES = {"markdown": ".md", "json": ".json"}
_PLAIN = ("", ".txt", ".markdown")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "show", "export"], default="list")
    parser.add_argument("id", nargs="?", default="", help="a conversation's id or a part of it (default: the last)")
    parser.add_argument("--format", choices=["markdown", "json"], help="default: by the output's name, else markdown")
    parser.add_argument(
        "--output",
        "-o",
        type=Path,
        metavar="FILE",
        help="a new file: the conversation as .md or .json, or its last table as .csv, .jsonl or .xlsx",
    )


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
    named, asked = args.output.suffix.lower() if args.output else "", _SUFFIXES.get(args.format)
    if asked and named in tables.FORMATS and named != asked:
        raise UsageError(f"--format {args.format} does not fit the name {args.output}. Leave one of them out.")
    suffix = asked or (".md" if named in _PLAIN else named)
    if not args.output:
        print(exports.transcript(conversation, suffix), end="")
    elif suffix in _SUFFIXES.values():
        exports.check_new(args.output)
        exports.put(args.output, exports.transcript(conversation, suffix))
    else:
        say(f"Wrote {exports.write(args.output, conversation)} to {args.output}")
    return 0
