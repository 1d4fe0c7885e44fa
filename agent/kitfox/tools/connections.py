"""One connection to an MCP server: kitfox's own, or one that the user's settings name."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any, TextIO

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings, child_environment
from kitfox_core.settings.keys import without_credentials
from kitfox_core.settings.schema import McpServerSettings
from kitfox_core.sites import is_loopback
from kitfox_core.text import shorten

if TYPE_CHECKING:
    from mcp import Client
    from mcp_types import Tool

OWN = ("search", "browser")
_START_SECONDS = 60
_SPAWN_SECONDS = 0.005  # for the event loop to spawn Playwright's driver


def described(settings: Settings) -> dict[str, McpServerSettings]:
    """A table named `browser` or `search` takes the place of that server."""
    environment = child_environment(settings)
    own = {
        name: McpServerSettings(command=sys.executable, args=["-P", "-m", f"kitfox_servers.{name}"], env=environment)
        for name in OWN
    }
    return own | settings.mcp_servers


@asynccontextmanager
async def in_process(name: str, settings: Settings, first_url: str | None) -> AsyncIterator[object]:
    """The tools of one of kitfox's servers, which spares starting another Python. They are still reached over MCP."""
    async with import_module(f"kitfox_servers.{name}.tools").open_tools(settings) as tools:
        if name != "browser" or first_url is None:
            yield tools
            return
        launch = asyncio.create_task(tools.call("start_browser", {"url": first_url}))
        try:
            await asyncio.sleep(_SPAWN_SECONDS)  # it then starts while the MCP SDK is imported
            yield tools
        finally:
            launch.cancel()
            await asyncio.wait([launch])


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return shorten(without_credentials(str(error).partition(" for url")[0] or type(error).__name__), 120)


class Server:
    """It lives in a task of its own, because it must be closed by the task that opened it."""

    def __init__(self, name: str, how: McpServerSettings, errors: TextIO, inside: object = None) -> None:
        """`inside` is what `in_process` has yielded."""
        self._inside = inside
        self.name, self._how, self._errors = name, how, errors
        self.tools: list[Tool] = []
        self.client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()
        self._failure = ""

    async def start(self) -> None:
        ready, self._stop, self._failure = asyncio.Event(), asyncio.Event(), ""
        self._task = asyncio.create_task(self._hold(ready))
        try:
            await asyncio.wait_for(ready.wait(), _START_SECONDS)
        except TimeoutError:
            await self.stop()
        if not self.client:
            is_spawned = self.name in OWN and self._how.command == sys.executable
            mend = "run `kitfox doctor`" if is_spawned else f"check mcp_servers.{self.name}"
            cause = self._failure or f"no answer in {_START_SECONDS} s"
            raise KitfoxError(f"The {self.name} server did not start ({cause}). See {self._errors.name}, or {mend}.")

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator["Client"]:
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        how = self._how
        if not (how.url or how.command):
            raise KitfoxError("it has no command and no url")
        async with AsyncExitStack() as stack:
            if self._inside:
                transport: Any = import_module("kitfox_servers.protocol").mcp_server(self._inside)
            elif how.url:
                headers = {"Authorization": f"Bearer {how.token}"} if how.token else {}
                http = httpx2.AsyncClient(
                    headers=headers, timeout=httpx2.Timeout(30, read=None), trust_env=not is_loopback(how.url)
                )
                transport = streamable_http_client(how.url, http_client=await stack.enter_async_context(http))
            else:
                transport = stdio_client(
                    StdioServerParameters(command=how.command, args=how.args, env=how.env), self._errors
                )
            # Only a result's text is used, and the check would list the tools anew after each unlisted one.
            yield await stack.enter_async_context(Client(transport, validate_tool_results=False))

    async def _hold(self, ready: asyncio.Event) -> None:
        try:
            async with self._connect() as client:
                self.tools = (page := await client.list_tools()).tools
                while page.next_cursor:
                    self.tools += (page := await client.list_tools(cursor=page.next_cursor)).tools
                self.client = client
                ready.set()
                await self._stop.wait()
        except Exception as error:  # noqa: BLE001 - the SDK wraps every kind of failure in groups
            self._failure = _cause(error)
            print(f"The connection to the {self.name} server failed: {self._failure}", file=self._errors)
        finally:
            self.client = None
            ready.set()

    async def stop(self) -> None:
        self._stop.set()
        if self._task:
            if not self.client:
                self._task.cancel()
            await asyncio.wait([self._task])
