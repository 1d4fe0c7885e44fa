"""The `kitfox` command. Each subcommand is a module with `add_arguments` and `run`, imported only when chosen."""

import argparse
import errno
import importlib
import io
import os
import sys
from pathlib import Path

from kitfox_core import __version__, tuning
from kitfox_core.errors import KitfoxError, UsageError

COMMANDS = {
    "run": "do one task without the UI",
    "undo": "put back what the last task changed",
    "record": "do a task yourself in a window, and save it as a replay",
    "replay": "repeat a saved task without the model",
    "extract": "fill a schema from pages and files",
    "summarize": "summarize pages and files, or answer a question from them",
    "tab": "use the browser from a shell",
    "serve": "run one of the MCP servers",
    "setup": "get whatever is missing: browser, Ollama, model",
    "doctor": "try each part and say how to mend what fails",
    "config": "show the settings in force, or save one",
    "history": "list, show and export conversations",
    "login": "sign in to a site by hand, and keep the login",
    "secret": "store passwords and one-time-code seeds by name",
    "profile": "list and delete profiles; import and export cookies",
    "sites": "list or forget what the agent has learnt of sites",
    "approvals": "show or withdraw what is allowed for always",
}
FLAG_DEFAULTS = {"model": None, "config": None, "browser": None, "headed": False, "yes": False, "current_tab": False}
_FROM_A_TAB = ("run", "replay", "record", "tab", "serve")


def add_shared_flags(parser: argparse.ArgumentParser) -> None:
    """These work before and after a command, so an absent one must not overwrite a given one."""
    unset = argparse.SUPPRESS
    parser.add_argument("--model", default=unset, metavar="NAME", help="the model to use")
    parser.add_argument("--config", default=unset, type=Path, metavar="FILE", help="use this in place of ./config.toml")
    parser.add_argument(
        "--browser",
        default=unset,
        metavar="NAME",
        help="work in your running chrome, firefox or firefox:CONTAINER, or in [browsers.NAME]",
    )
    parser.add_argument("--headed", default=unset, action="store_true", help="show the browser's window")
    parser.add_argument("--yes", "-y", default=unset, action="store_true", help="agree to downloads and approvals")


def add_read_only(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--read-only", default=argparse.SUPPRESS, action="store_true", help="refuse every write, even with --yes"
    )


def add_current_tab(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--current-tab",
        default=argparse.SUPPRESS,
        action="store_true",
        help="start from the tab in front in your browser",
    )


def _parser(argv: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kitfox",
        description="A small local model searches, reads and operates the web. With no command, opens the terminal UI.",
    )
    parser.add_argument("--version", action="version", version=f"kitfox {__version__}")
    parser.add_argument(
        "--resume", nargs="?", const="", metavar="ID", help="continue a conversation (default: the last)"
    )
    add_shared_flags(parser)
    add_read_only(parser)
    add_current_tab(parser)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    chosen = {name: COMMANDS[name] for name in argv[:1] if name in COMMANDS}  # each parser takes time to build
    for name, summary in (chosen or COMMANDS).items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv:
            importlib.import_module(f"kitfox.cli.{name}").add_arguments(command)
            add_shared_flags(command)
            if name in ("run", "undo", "replay", "serve", "tab"):
                add_read_only(command)
            if name in _FROM_A_TAB:
                add_current_tab(command)
    return parser


def main(argv: list[str] | None = None) -> int:
    tuning.tune_process()
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Windows gives a pipe its old code page
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    args = _parser(argv).parse_args(argv, argparse.Namespace(**FLAG_DEFAULTS))
    try:
        if args.current_tab and args.command and args.command not in _FROM_A_TAB:
            raise UsageError(f"`kitfox {args.command}` takes no --current-tab. Try: kitfox run --current-tab TASK")
        status: int = importlib.import_module(f"kitfox.cli.{args.command or 'tui'}").run(args)
    except KitfoxError as error:
        print(f"kitfox: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if not (error.filename or is_full):
            raise
        advice = "Free some space." if is_full else "Check the path and its rights."
        print(f"kitfox: Cannot use {error.filename or 'stdout'}: {error.strerror}. {advice}", file=sys.stderr)
        return 1
    return status
