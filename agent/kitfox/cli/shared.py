"""What the commands share: settings from flags, and questions to the user."""

import sys
from argparse import Namespace
from collections.abc import Callable

from kitfox_core import logs
from kitfox_core.settings import Loaded, load
from kitfox_core.text import clean


def say(text: str) -> None:
    """Tell the user something that is not the command's result."""
    print(clean(text), file=sys.stderr, flush=True)


def asker(args: Namespace) -> Callable[[str], bool]:
    """A yes-or-no question. `--yes` agrees; with no terminal the answer is no."""

    def ask(question: str) -> bool:
        if args.yes:
            say(f"{question} Yes (--yes).")
            return True
        if not (sys.stdin and sys.stdin.isatty()):
            return False
        print(f"{clean(question)} [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask


def load_settings(args: Namespace) -> Loaded:
    flags: dict[str, object] = {}
    if args.model:
        flags["model.name"] = args.model
    if args.headed:
        flags["browser.headless"] = False
    loaded = load(args.config, flags, asker(args))
    logs.configure(loaded.settings.logging.level)
    for notice in loaded.notices:
        say(notice)
    return loaded
