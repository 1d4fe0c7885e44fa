"""Stands between Playwright and the user's browser, and shows Playwright only the tabs that kitfox may use."""

import asyncio
import secrets
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from playwright.async_api import BrowserContext, Error, Page, Playwright
from websockets.asyncio.server import ServerConnection, serve

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import RunningBrowser
from kitfox_servers.browser.launch.running import finding, wire
from kitfox_servers.browser.launch.running.keeper import SOCKET, Message
from kitfox_servers.browser.launch.running.wire import Wire, command
from kitfox_servers.network.gate import Gate

_DRIVEN_SECONDS = 10.0  # a new tab or a download this soon after kitfox's input is kitfox's doing


@dataclass(eq=False)
class Shown:
    """A tab that Playwright sees."""

    id: str
    is_lent: bool  # it is the user's, and is given back and not closed
    driven: float = float("-inf")  # when kitfox last sent it input or an address
    held: dict[str, Message] = field(default_factory=dict)  # what would fail each request that waits for the guard

    @property
    def is_driven(self) -> bool:
        return time.monotonic() - self.driven < _DRIVEN_SECONDS


T = TypeVar("T", bound=Shown)


class Relay(ABC, Generic[T]):
    name: ClassVar[str]
    tab_type: type[T]
    is_shared: ClassVar[bool]  # the browser takes only one connection
    context: BrowserContext
    browser: Wire
    client: Wire  # to Playwright

    def __init__(self, settings: RunningBrowser, gate: Gate, spool: Path) -> None:
        self.settings, self.gate, self.spool = settings, gate, spool
        self.is_by_hand = False  # the user does the work, as in a recording
        self.tabs: dict[str, T] = {}
        self._pages: dict[str, Page] = {}  # of the lent tabs
        self._verdicts: dict[str, asyncio.Task[bool]] = {}
        self._downloads: dict[str, bool] = {}  # whether kitfox has caused each
        self._tasks: set[asyncio.Task[Any]] = set()
        self._doors: dict[str, Callable[[ServerConnection], Awaitable[None]]] = {}
        self._lending = asyncio.Lock()

    @abstractmethod
    async def _connect(self, playwright: Playwright, address: str, stack: AsyncExitStack) -> BrowserContext:
        """Let Playwright attach to the relay at this address."""

    @abstractmethod
    def _from_client(self, message: Message) -> None: ...

    @abstractmethod
    def _from_browser(self, message: Message) -> None: ...

    @abstractmethod
    async def _front_tab(self) -> tuple[str, str]:
        """Its id and address."""

    @abstractmethod
    async def _borrow(self, tab_id: str) -> None: ...

    @abstractmethod
    def _refusal(self, reason: str) -> str:
        """What to tell the user when the browser turns the connection down."""

    async def attach(self, playwright: Playwright, stack: AsyncExitStack) -> BrowserContext:
        address = await asyncio.to_thread(finding.address_of, self.settings)
        try:
            self.browser = Wire(await wire.reach(address, self.is_shared), self._from_browser)
        except Error as error:
            raise KitfoxError(self._refusal(error.message)) from None
        stack.push_async_callback(self._leave)
        self._server = await serve(self._admit, "127.0.0.1", 0, **SOCKET)
        stack.callback(self._server.close)
        self.browser.reading.add_done_callback(lambda _: self._server.close())
        self.context = await self._connect(playwright, self.door(self._serve_client), stack)
        stack.push_async_callback(self._leave)  # before Playwright, which would let held requests go
        return self.context

    def door(self, serve_one: Callable[[ServerConnection], Awaitable[None]]) -> str:
        """An address that takes one connection."""
        self._doors[path := f"/{secrets.token_hex(16)}/session"] = serve_one
        return f"ws://127.0.0.1:{next(iter(self._server.sockets)).getsockname()[1]}{path}"

    async def _admit(self, socket: ServerConnection) -> None:
        if socket.request and (serve_one := self._doors.pop(socket.request.path, None)):
            await serve_one(socket)

    async def _serve_client(self, socket: ServerConnection) -> None:
        self.client = Wire(socket, self._from_client)
        await self.client.reading
        await self._leave()

    async def _leave(self) -> None:
        await self.browser.post(command("keeper.leave"))
        await self.browser.close()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        async def quietly() -> Any:
            with suppress(Error):  # its tab has gone
                return await work

        self._tasks.add(task := asyncio.create_task(quietly()))
        task.add_done_callback(self._tasks.discard)
        return task

    def at_exit(self, key: str, *commands: Message) -> None:
        """Leave commands with the keeper. A tab's id as the key also tells other relays that it is taken."""
        self.browser.post(command("keeper.atExit", key=key, commands=commands))

    def not_at_exit(self, key: str) -> None:
        self.browser.post(command("keeper.forget", key=key))

    def show_popup(self, tab_id: str, opener: T | None) -> T | None:
        """What the user opens from a tab of theirs is theirs."""
        if not opener or tab_id in self.tabs or (opener.is_lent and not (opener.is_driven or self.is_by_hand)):
            return None
        self.tabs[tab_id] = self.tab_type(tab_id, opener.is_lent and not opener.is_driven, opener.driven)
        return self.tabs[tab_id]

    def hold(self, tab: Shown, request: str, url: str, fail: Message, is_for_guard: bool) -> None:
        """Judge a request that the browser has paused by the site rules. `release` must follow."""
        self._verdicts[request] = asyncio.create_task(self.gate.admits(url))
        tab.held[request] = fail
        if is_for_guard:
            self.at_exit(request, fail)

    async def release(self, request: str, answer: Message) -> None:
        """Send the answer to a paused request, or fail it if the site rules are against it."""
        is_allowed = await verdict if (verdict := self._verdicts.pop(request, None)) else True
        fail = next((tab.held.pop(request) for tab in self.tabs.values() if request in tab.held), None)
        if fail:
            self.browser.post(answer if is_allowed else fail)
            self.not_at_exit(request)

    def drop_held(self, tab: Shown) -> None:
        """A browser sends what is still paused when it is left alone."""
        while tab.held:
            request, fail = tab.held.popitem()
            self._verdicts.pop(request, None)
            self.browser.post(fail)
            self.not_at_exit(request)

    def download_begins(self, name: str, tab: Shown) -> None:
        self._downloads[name] = tab.is_driven

    async def download_ends(self, name: str, source: str | None, goal: Path) -> bool:
        """The browser saves as the user has set it to. Returns whether the file is now where Playwright expects it."""
        fetch = shutil.move if self._downloads.pop(name, False) else shutil.copyfile
        with suppress(OSError):
            return bool(source and await asyncio.to_thread(fetch, source, goal))
        return False

    def _forget_page(self, tab_id: str) -> None:
        del self._pages[tab_id]

    async def borrow_front_tab(self) -> Page:
        async with self._lending:
            tab_id, url = await self._front_tab()
            if page := self._pages.get(tab_id):
                return page
            if tab_id in self.tabs or (await self.browser.call("keeper.has", key=tab_id))["has"]:
                raise KitfoxError(
                    f"The tab in front in {self.name} is in use by kitfox already. Bring one of yours to the front, "
                    "or end the kitfox that has it, as with `kitfox tab stop`."
                )
            if not sites.origin_of(url):
                raise KitfoxError(f"The tab in front in {self.name} shows no web page. Bring one to the front.")
            with self.gate.passing(url):
                if not await self.gate.admits(url):
                    raise KitfoxError(f"The tab in front in {self.name} cannot be used: {self.gate.cause(url)}.")
            async with self.context.expect_page(lambda page: sites.origin_of(page.url) == sites.origin_of(url)) as new:
                await self._borrow(tab_id)
            self._pages[tab_id] = page = await new.value
            page.on("close", lambda _: self._forget_page(tab_id))
            return page
