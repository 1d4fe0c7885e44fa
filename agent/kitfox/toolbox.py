"""Spawns the MCP servers, and lists and calls their tools."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, TextIO

from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.shared.dispatcher import ProgressFnT

from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError
from kitfox_core.logs import open_log
from kitfox_core.model import ToolSpec
from kitfox_core.settings import Settings, child_environment
from kitfox_core.text import clean, shorten
from kitfox_core.vault import Vault

ACTIONS = ("click", "type_into", "press_key", "select_option", "scroll", "answer_dialog")


@dataclass(frozen=True)
class Output:
    text: str
    error: bool = False
    meta: dict[str, Any] = field(default_factory=dict)


class Server:
    """One connection. It lives in a task of its own, because it must be closed by the task that opened it."""

    def __init__(self, name: str, parameters: StdioServerParameters, errors: TextIO) -> None:
        self.name, self._parameters, self._errors = name, parameters, errors
        self.tools: list[ToolSpec] = []
        self.client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()

    async def start(self) -> None:
        ready, self._stop = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._hold(ready))
        await ready.wait()
        if not self.client:
            raise KitfoxError(f"The {self.name} server did not start. See {self._errors.name}, or run `kitfox doctor`.")

    async def _hold(self, ready: asyncio.Event) -> None:
        try:
            async with Client(stdio_client(self._parameters, errlog=self._errors)) as client:
                listed = (await client.list_tools()).tools
                self.tools = [ToolSpec(tool.name, tool.description or "", tool.input_schema) for tool in listed]
                self.client = client
                ready.set()
                await self._stop.wait()
        except Exception as error:  # noqa: BLE001 - the SDK wraps every kind of failure in groups
            print(f"The connection to the {self.name} server failed: {error!r}", file=self._errors)
        finally:
            self.client = None
            ready.set()

    async def stop(self) -> None:
        self._stop.set()
        if self._task:
            if not self.client:
                self._task.cancel()
            await asyncio.wait([self._task])


class Toolbox:
    def __init__(self, servers: list[Server]) -> None:
        self._servers = {tool.name: server for server in servers for tool in server.tools}
        self.tools = {tool.name: tool for server in servers for tool in server.tools}
        own = ("search", "browser")
        self.others = {tool.name: tool for server in servers if server.name not in own for tool in server.tools}
        self.asks_first: dict[str, str] = {}  # tools that may change something, each with its server
        self.vault = Vault()

    async def call(
        self,
        name: str,
        arguments: dict[str, Any],
        progress: ProgressFnT | None = None,
        approved: list[Question] | None = None,
    ) -> Output:
        """With `approved`, a kitfox server sends back a question in place of doing what needs another yes."""
        if name in ACTIONS and name not in self.tools:
            name, arguments = "interact", {"action": name, **arguments}
        server = self._servers[name if name in self._servers else "open_tab"]  # only the browser has unlisted tools
        meta: Any = None if approved is None else {"kitfox": {"approved": [asdict(it) for it in approved]}}
        if not server.client:
            await server.start()
        assert server.client
        try:
            result = await server.client.call_tool(name, arguments, progress_callback=progress, meta=meta)
        except MCPError as error:
            await server.stop()  # the next call starts it again
            reason = shorten(str(error), 100)
            return Output(f"The {server.name} server failed ({reason}). Its tabs are lost; open the page again.", True)
        text = "\n".join(getattr(part, "text", f"({part.type})") for part in result.content)
        return Output(self.vault.masker.text(clean(text)), result.is_error, (result.meta or {}).get("kitfox", {}))


@asynccontextmanager
async def open_toolbox(settings: Settings) -> AsyncIterator[Toolbox]:
    """Start both servers. They close their tabs and browser when their stdin closes, however kitfox ends."""
    environment = child_environment(settings)
    with open_log("servers") as errors:
        servers = [
            Server(
                name,
                StdioServerParameters(
                    command=sys.executable, args=["-P", "-m", f"kitfox_servers.{name}"], env=environment
                ),
                errors,
            )
            for name in ("search", "browser")
        ]
        try:
            await asyncio.gather(*(server.start() for server in servers))
            yield Toolbox(servers)
        finally:
            await asyncio.gather(*(server.stop() for server in servers))
