"""What the commands share: settings from flags, and questions to the user."""

import sys
from argparse import Namespace
from collections.abc import Callable

from kitfox_core import logs
from kitfox_core.current_tab import CURRENT_TAB, NO_CURRENT_TAB
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Loaded, Settings, load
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
    if args.browser:
        flags["browser.default"] = args.browser
    if getattr(args, "read_only", False):
        flags["approvals.read_only"] = True
    loaded = load(args.config, flags, asker(args))
    if args.current_tab and not loaded.settings.running_browser():
        raise UsageError(NO_CURRENT_TAB)
    logs.configure(loaded.settings.logging.level)
    for notice in loaded.notices:
        say(notice)
    return loaded


def start_url(args: Namespace, settings: Settings) -> str:
    from kitfox_servers.network.shortcuts import expand
    from kitfox_servers.network.urls import normalize

    if args.current_tab and args.url:
        raise UsageError("Give either --url or --current-tab.")
    try:
        return CURRENT_TAB if args.current_tab else normalize(expand(args.url, settings.shortcuts))
    except KitfoxError as error:
        raise UsageError(f"--url: {error}") from None
