"""The tools of all the agent's MCP servers, under names that do not clash."""

import asyncio
import re
from base64 import b64decode
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

from kitfox.tools.connections import OWN, Server, described, in_process
from kitfox_core import logs, tokens
from kitfox_core.consent import Question, Standing
from kitfox_core.errors import KitfoxError
from kitfox_core.model import ToolSpec
from kitfox_core.secret_store import Vault
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_core.text import clean, shorten

ACTIONS = ("click", "type_into", "fill_form", "press_key", "select_option", "scroll", "answer_dialog")
# The browser's tools for the agent's code.
_UNLISTED = (
    "hand_over",
    "take_back",
    "locate",
    "describe",
    "outline",
    "open_scout",
    "is_private",
    "start_browser",
    "collect",
    "press_offline",
    "drop_held",
    "login_of",
    "wait_for_writes",
    "upload_attachment",
    "picture",
    "click_at",
    "current_tab",
    "pause_guard",
)
_OTHERS_TOKENS = 2000  # of another server's reply
OnProgress = Callable[[float, float | None, str | None], Awaitable[None]]  # done, of how many, and a message


@dataclass(frozen=True)
class Output:
    text: str
    error: bool = False
    meta: dict[str, Any] = field(default_factory=dict)
    image: bytes = b""  # a PNG


@dataclass(frozen=True)
class Consents:
    """What the user has agreed to, as a call carries it."""

    standing: Standing
    is_users_address: bool = False  # the user has written the URL that the call opens
    approved: list[Question] = field(default_factory=list)
    announces: bool = False  # the next write waits until the client has been told of it


class Toolbox:
    def __init__(
        self, servers: list[Server], notices: Sequence[str] = (), rules: ApprovalsSettings | None = None
    ) -> None:
        self.rules = rules or ApprovalsSettings()
        self.notices, self.vault = notices, Vault()
        self.tools: dict[str, ToolSpec] = {}
        self.others: dict[str, ToolSpec] = {}
        self.asks_first: dict[str, str] = {}  # other servers' tools that may change something, each with its server
        browsers = [server for server in servers if server.name == "browser"]
        self._routes = {name: (server, name) for server in browsers for name in (*_UNLISTED, *ACTIONS)}
        for server in servers:
            for tool in server.tools:
                name = tool.name
                while server.name not in OWN and (name in self._routes or name == "upload_file"):
                    name = re.sub(r"\W", "_", f"{server.name}_{name}")
                self._routes[name] = server, tool.name
                self.tools[name] = ToolSpec(name, tool.description or "", tool.input_schema)
                if server.name not in OWN:
                    self.others[name] = self.tools[name]
                    if not (tool.annotations and tool.annotations.read_only_hint):
                        self.asks_first[name] = f"the {server.name} server"

    async def call(
        self,
        name: str,
        arguments: dict[str, Any],
        progress: OnProgress | None = None,
        consents: Consents | None = None,
    ) -> Output:
        """With `consents`, a kitfox server sends back a question in place of doing what needs another yes."""
        from mcp import MCPError

        if name in ACTIONS and name not in self.tools:
            name, arguments = "interact", {"action": name, **arguments}
        if name not in self._routes:
            return Output(f"There is no tool {shorten(name, 40)}. Check the settings that turn it on.", True)
        server, name = self._routes[name]
        is_own = server.name in OWN
        wishes = self.rules.model_dump()  # a server that runs elsewhere has settings of its own
        wishes |= asdict(consents) if consents else {}
        options: dict[str, Any] = {"progress_callback": progress, "meta": {"kitfox": wishes} if is_own else None}
        if not server.client:
            await server.start()
        assert server.client
        try:
            result = await server.client.call_tool(name, arguments, **options)
        except (MCPError, RuntimeError) as error:
            failure = f"The {server.name} server failed ({shorten(clean(str(error)), 100)})."
            if is_own or "closed" in failure.lower():
                await server.stop()  # the next call starts it again
            if server.name == "browser":
                return Output(f"{failure} Its tabs are lost; open the page again.", True, {"tab_lost": True})
            return Output(failure, True)
        masker = self.vault.masker
        images = [part.data for part in result.content if is_own and part.type == "image"]
        parts = [part for part in result.content if not (images and part.type == "image")]
        text = masker.text(clean("\n".join(getattr(part, "text", f"({part.type})") for part in parts)))
        if not is_own:
            return Output(tokens.truncate(text, _OTHERS_TOKENS), result.is_error)
        facts = masker.data((result.meta or {}).get("kitfox", {}))
        return Output(text, result.is_error, facts, b64decode(images[0]) if images else b"")

    async def close_tabs(self, tab_ids: Collection[str]) -> None:
        """Also the tabs that their pages have opened, of which no reply may have told."""
        closed = set[str]()
        while (
            tab_ids and self._routes["list_tabs"][0].client
        ):  # a page may open one more while the others are being closed
            listed = (await self.call("list_tabs", {})).meta.get("tabs", [])
            own = {it["tab_id"] for it in listed if {it["tab_id"], *it.get("openers", [])}.intersection(tab_ids)}
            if own <= closed:
                return
            for tab_id in sorted(own - closed):
                await self.call("close_tab", {"tab_id": tab_id})
            closed |= own


@asynccontextmanager
async def open_toolbox(
    settings: Settings, spawns_browser_server: bool = False, first_url: str | None = None
) -> AsyncIterator[Toolbox]:
    """Start every server. However kitfox ends, the browser goes with it, since the pipe that leads to it closes.

    A browser server in a process of its own cannot hold up a UI or a program, but is slower to start.
    With a `first_url`, which may be empty, one in this process launches its browser at once.
    """
    notices: list[str] = []

    async def start(server: Server) -> None:
        try:
            await server.start()
        except KitfoxError as error:
            if server.name in OWN:
                raise
            notices.append(f"{error} Going on without it.")

    async with AsyncExitStack() as stack:
        errors = stack.enter_context(logs.diverted("kitfox_servers", "servers"))
        inside = {
            name: await stack.enter_async_context(in_process(name, settings, first_url))
            for name in (["search"] if spawns_browser_server else ["browser", "search"])
            if name not in settings.mcp_servers
        }
        servers = [Server(name, how, errors, inside.get(name)) for name, how in described(settings).items()]
        try:
            await asyncio.gather(*map(start, servers))
            if "open_tab" not in {tool.name for server in servers if server.name == "browser" for tool in server.tools}:
                raise KitfoxError("mcp_servers.browser is not kitfox's browser server. Give that table another name.")
            yield Toolbox(servers, notices, settings.approvals)
        finally:
            await asyncio.gather(*(server.stop() for server in servers))
