"""The `kitfox` command. Each subcommand is a module with `add_arguments` and `run`, imported only when chosen."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from kitfox_core import __version__
from kitfox_core.errors import KitfoxError

COMMANDS = {
    "run": "do one task without the UI",
    "replay": "repeat a saved task without the model",
    "tab": "use the browser from a shell",
    "serve": "run the browser or search MCP server",
    "setup": "get whatever is missing: browser, Ollama, model",
    "doctor": "try each part and say how to mend what fails",
    "config": "show the settings in force, or save one",
    "history": "list, show and export conversations",
    "login": "sign in to a site by hand, and keep the login",
    "secret": "store passwords and one-time-code seeds by name",
    "profile": "list and delete profiles; import and export cookies",
    "approvals": "show or withdraw what is allowed for always",
}


def add_shared_flags(parser: argparse.ArgumentParser) -> None:
    """These work before and after a command, so an absent one must not overwrite a given one."""
    unset = argparse.SUPPRESS
    parser.add_argument("--model", default=unset, metavar="NAME", help="the model to use")
    parser.add_argument("--config", default=unset, type=Path, metavar="FILE", help="use this in place of ./config.toml")
    parser.add_argument("--headed", default=unset, action="store_true", help="show the browser's window")
    parser.add_argument("--yes", "-y", default=unset, action="store_true", help="agree to downloads and approvals")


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
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv:
            importlib.import_module(f"kitfox.cli.{name}").add_arguments(command)
            add_shared_flags(command)
    return parser


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    args = _parser(argv).parse_args(argv, argparse.Namespace(model=None, config=None, headed=False, yes=False))
    try:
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
        if not error.filename:
            raise
        print(f"kitfox: Cannot use {error.filename}: {error.strerror}. Check the path and its rights.", file=sys.stderr)
        return 1
    return status
