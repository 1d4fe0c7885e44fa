"""Answers one line of JSON with another, on a socket that only its owner can reach, until it is idle."""

import asyncio
import hmac
import json
import os
import secrets
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

from kitfox_core import paths
from kitfox_core.settings import Settings
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.launch.profiles import try_lock
from kitfox_servers.lifetime import end_children, on_signals
from kitfox_servers.shell.commands import Commands

_LEAVING_SECONDS = 10  # for an earlier server to let go of the lock


class _Server:
    def __init__(self, commands: Commands) -> None:
        self._commands, self.token = commands, secrets.token_hex(16)
        self.stop, self.used = asyncio.Event(), time.monotonic()
        self.busy = 0

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.busy += 1
        try:
            request = json.loads(await asyncio.wait_for(reader.readline(), 10))
            if not hmac.compare_digest(str(request.pop("token")).encode(), self.token.encode()):
                return
            if request["command"] == "stop":
                self.stop.set()
                await asyncio.Future()  # the connection ends with the process, which tells the caller
            work, gone = asyncio.create_task(self._commands.run(request)), asyncio.create_task(reader.read(1))
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            gone.cancel()
            if not work.cancel():  # a caller that has gone stops the model
                writer.write(json.dumps(work.result()).encode() + b"\n")
                await writer.drain()
        except (OSError, ValueError, KeyError):
            pass
        finally:
            self.busy, self.used = self.busy - 1, time.monotonic()
            writer.close()


async def _listen(server: _Server, stack: AsyncExitStack) -> Any:
    """A socket in a private folder; on Windows a port on loopback, where the token alone keeps others out."""
    if sys.platform == "win32":
        listener = await asyncio.start_server(server.answer, "127.0.0.1", 0, limit=1 << 22)
    else:
        short = "/tmp" if len(tempfile.gettempdir()) > 70 else None  # a socket's path has about 100 bytes
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="kitfox-", dir=short))
        listener = await asyncio.start_unix_server(server.answer, Path(folder, "tab"), limit=1 << 22)
    stack.callback(listener.close)
    return listener.sockets[0].getsockname()


async def serve(settings: Settings, flags: str) -> None:
    folder = paths.private_dir(paths.data_dir() / "tab")
    address, deadline = folder / "address.json", time.monotonic() + _LEAVING_SECONDS
    lock = paths.private_opener(str(folder / "lock"), os.O_RDWR | os.O_CREAT)
    while not try_lock(lock):
        if address.exists() or time.monotonic() > deadline:
            return  # another one was started at the same moment
        await asyncio.sleep(0.05)
    browser = Browsing(settings)
    server = _Server(Commands(browser, flags, folder / "count"))
    on_signals(server.stop.set)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(browser.tabs.stop)
        stack.callback(asyncio.create_task(browser.tabs.sweep()).cancel)
        paths.write_private(address, json.dumps({"address": await _listen(server, stack), "token": server.token}))
        stack.callback(address.unlink, missing_ok=True)
        idle = settings.server.idle_minutes * 60
        while not server.stop.is_set() and (server.busy or time.monotonic() - server.used < idle):
            with suppress(TimeoutError):
                await asyncio.wait_for(server.stop.wait(), min(idle, 5))
    end_children()
    os._exit(0)
