"""A process that holds the socket to the user's browser, and tidies up after each relay, however that one ends.

Firefox has one session, which it keeps until told to end it, so all relays share one keeper there. A relay leaves
commands with it for its own end: to close its tabs, and to fail the requests that wait for a yes.
It reads the browser's address from stdin, and writes its own address or an error to stdout.
"""

import asyncio
import itertools
import json
import secrets
import signal
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed, WebSocketException

Message = dict[str, Any]

SOCKET: dict[str, Any] = {"max_size": None, "compression": None, "ping_interval": None, "close_timeout": 1}
ALLOW_SECONDS = 60  # for the user to answer Chrome's question, or for Firefox to finish starting
_COMMAND_SECONDS, _BUSY_TRIES = 5, 8


@dataclass
class _Client:
    socket: ServerConnection
    at_exit: dict[str, list[Message]] = field(default_factory=dict)


class _Keeper:
    def __init__(self, browser: ClientConnection) -> None:
        self._browser, self._ids = browser, itertools.count(1)
        self._waiting: dict[int, tuple[_Client, int] | asyncio.Future[Message]] = {}
        self._clients: list[_Client] = []
        self._has_session = False
        self.path, self.is_over = f"/{secrets.token_hex(16)}", asyncio.Event()

    async def _call(self, command: Message, seconds: float = _COMMAND_SECONDS) -> Message:
        self._waiting[number := next(self._ids)] = answer = asyncio.Future[Message]()
        with suppress(ConnectionClosed, TimeoutError):
            await self._browser.send(json.dumps({"params": {}, **command, "id": number}))
            return await asyncio.wait_for(answer, seconds)
        return {"error": "timeout", "message": "it does not answer"}

    async def read(self) -> None:
        with suppress(ConnectionClosed):
            async for text in self._browser:
                message, clients = json.loads(text), self._clients
                if "id" in message:
                    waiter = self._waiting.pop(message["id"], None)
                    if not isinstance(waiter, tuple):
                        if waiter and not waiter.done():
                            waiter.set_result(message)
                        continue
                    clients, text = [waiter[0]], json.dumps(message | {"id": waiter[1]})
                for client in list(clients):
                    await _tell(client, text)
        self.is_over.set()

    async def start_session(self) -> str:
        """Why it failed. An earlier keeper may just be ending its own."""
        wishes = {"alwaysMatch": {"unhandledPromptBehavior": {"default": "ignore"}}}
        for _ in range(_BUSY_TRIES):
            answer = await self._call({"method": "session.new", "params": {"capabilities": wishes}}, ALLOW_SECONDS)
            if "error" not in answer:
                self._has_session = True
                return ""
            if answer["error"] == "timeout":
                break
            await asyncio.sleep(0.2)
        return str(answer["message"])

    async def end_if_unused(self) -> None:
        if not self._clients and self.path:
            self.path = ""
            if self._has_session:
                await self._call({"method": "session.end"})
            self.is_over.set()

    async def _tidy(self, client: _Client) -> None:
        """In the reverse of the order in which they were left."""
        while client.at_exit:
            for command in client.at_exit.popitem()[1]:
                await self._call(command)

    async def _take(self, client: _Client, message: Message) -> None:
        result: Message = {}
        match message["method"]:
            case "keeper.atExit":
                client.at_exit[message["params"]["key"]] = message["params"]["commands"]
            case "keeper.forget":
                client.at_exit.pop(message["params"]["key"], None)
            case "keeper.has":
                result["has"] = any(message["params"]["key"] in other.at_exit for other in self._clients)
            case "keeper.leave":
                await self._leave(client)
            case _:
                self._waiting[number := next(self._ids)] = client, message["id"]
                return await self._browser.send(json.dumps(message | {"id": number}))
        return await _tell(client, json.dumps({"id": message["id"], "result": result}))

    async def _leave(self, client: _Client) -> None:
        await self._tidy(client)
        self._clients = [other for other in self._clients if other is not client]
        await self.end_if_unused()

    async def serve(self, socket: ServerConnection) -> None:
        if not (
            socket.request and self.path and secrets.compare_digest(socket.request.path.encode(), self.path.encode())
        ):
            return
        self._clients.append(client := _Client(socket))
        with suppress(ConnectionClosed):
            await socket.send("{}")
            async for text in socket:
                await self._take(client, json.loads(text))
        await self._leave(client)


async def _tell(client: _Client, text: str | bytes) -> None:
    with suppress(ConnectionClosed):
        await client.socket.send(text)


async def _keep(address: str) -> None:
    try:
        browser = await connect(address, proxy=None, open_timeout=ALLOW_SECONDS, **SOCKET)
    except (OSError, WebSocketException) as error:
        return print(json.dumps({"error": str(error) or "it does not answer"}), flush=True)
    keeper = _Keeper(browser)
    async with browser, serve(keeper.serve, "127.0.0.1", 0, **SOCKET) as server:
        reading = asyncio.create_task(keeper.read())
        problem = await keeper.start_session() if address.endswith("/session") else ""
        own = f"ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}{keeper.path}"
        with suppress(OSError):  # whoever asked has gone
            print(json.dumps({"error": problem} if problem else {"address": own}), flush=True)
        with suppress(TimeoutError):
            await asyncio.wait_for(keeper.is_over.wait(), 0 if problem else 10)
        await keeper.end_if_unused()
        await keeper.is_over.wait()
        await asyncio.sleep(0)
        reading.cancel()
    return None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    asyncio.run(_keep(input()))
