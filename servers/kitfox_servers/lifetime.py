"""What every way of serving shares: how it is told to stop, and leaving no process behind."""

import asyncio
import signal
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, suppress

import psutil

from kitfox_core.settings import Settings
from kitfox_servers.toolkit import Toolset

OpenTools = Callable[[Settings], AbstractAsyncContextManager[Toolset]]


def on_signals(stop: Callable[[], object]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(NotImplementedError, AttributeError):  # Windows
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), stop)


def end_children(earlier: Iterable[psutil.Process] = ()) -> None:
    for child in {*earlier, *psutil.Process().children(recursive=True)}:
        with suppress(psutil.Error):
            child.kill()
