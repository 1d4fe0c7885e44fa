"""A socket that carries commands, their answers and events, as both CDP and WebDriver BiDi do."""

import asyncio
import itertools
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from filelock import AsyncFileLock
from playwright.async_api import Error
from websockets.asyncio.client import connect
from websockets.asyncio.connection import Connection
from websockets.exceptions import ConnectionClosed, WebSocketException

from kitfox_core import paths
from kitfox_servers.browser.launch.running import keeper
from kitfox_servers.browser.launch.running.keeper import SOCKET, Message

_OWN_IDS = 1 << 30  # Playwright's stay below
# As a grandchild, the keeper is spared when kitfox ends its children.
_DETACH = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)"


class Wire:
    """Sending never waits, so messages leave in the order in which they were sent."""

    def __init__(self, socket: Connection, hear: Callable[[Message], object]) -> None:
        self._socket, self._hear, self._ids = socket, hear, itertools.count(_OWN_IDS)
        self._outbox = asyncio.Queue[str]()
        self._waiting: dict[int, asyncio.Future[Message]] = {}
        self.reading = asyncio.create_task(self._read())

    def send(self, message: Message) -> None:
        self._outbox.put_nowait(json.dumps(message))

    def post(self, command: Message) -> "asyncio.Future[Message]":
        """A command whose answer need not be awaited."""
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        if self.reading.done():
            answer.set_result({"error": "Connection closed"})
        else:
            self._waiting[number := next(self._ids)] = answer
            self.send(command | {"id": number})
        return answer

    async def run(self, command: Message) -> Any:
        if "error" in (answer := await self.post(command)):
            error = answer["error"]
            raise Error(error["message"] if isinstance(error, dict) else str(answer.get("message", error)))
        return answer.get("result")

    async def call(self, method: str, /, **params: Any) -> Any:
        return await self.run(command(method, **params))

    async def _write(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                await self._socket.send(await self._outbox.get())

    async def _read(self) -> None:
        writing = asyncio.create_task(self._write())
        try:
            with suppress(ConnectionClosed):
                async for text in self._socket:
                    message = json.loads(text)
                    if "method" in message or not (answer := self._waiting.pop(message["id"], None)):
                        self._hear(message)
                    elif not answer.done():
                        answer.set_result(message)
                        await asyncio.sleep(0)  # so that it is dealt with before the events that follow it
        finally:
            writing.cancel()
            for answer in (it for it in self._waiting.values() if not it.done()):
                answer.set_result({"error": "Connection closed"})

    async def close(self) -> None:
        await self._socket.close()


def command(method: str, /, **params: Any) -> Message:
    return {"method": method, "params": params}


async def _join(address: str) -> Connection:
    socket = await connect(address, proxy=None, open_timeout=5, **SOCKET)
    await socket.recv()  # a keeper that is ending closes instead
    return socket


async def _start_keeper(browser: str) -> str:
    program, pipe = [sys.executable, "-P", keeper.__file__], asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-IS", "-c", _DETACH, *program, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(f"{browser}\n".encode())
        told = json.loads(await process.stdout.readline() or '{"error": "its keeper did not start"}')
    finally:
        process._transport.close()  # type: ignore[attr-defined]
    if "error" in told:
        raise Error(told["error"])
    return str(told["address"])


async def reach(browser: str, is_shared: bool) -> Connection:
    """A socket to the browser at this address, through a keeper."""
    if not is_shared:
        return await _join(await _start_keeper(browser))
    file = paths.private_dir(paths.data_dir() / "keepers") / browser.split(":")[2].partition("/")[0]
    async with AsyncFileLock(file.parent / "lock"):
        with suppress(OSError, WebSocketException):
            return await _join(file.read_text("utf-8"))
        paths.write_private(file, address := await _start_keeper(browser))
        return await _join(address)
