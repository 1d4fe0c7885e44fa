"""A SOCKS5 server on loopback that every connection of the browser and of plain HTTP goes through.

Playwright's interception misses redirects and breaks pages in Camoufox. Here each connection is judged before it is
made, on every engine, and TLS passes untouched. Only the user's own programs may connect to it.
"""

import asyncio
import ipaddress
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TypeVar

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.sites import Reach, Target
from kitfox_core.text import shorten
from kitfox_servers.network import upstream
from kitfox_servers.network.passes import LED_INSIDE, PASS_SECONDS, Checker, Passes
from kitfox_servers.network.peers import Peers
from kitfox_servers.network.rules import ConnectionDenied, Route, Rules
from kitfox_servers.network.upstream import Stream

T = TypeVar("T")

NOTHING_ANSWERS = "nothing answers there. Check the address, or start that server"
_PROXY_FAILED = "the proxy did not let it through. Check browser.proxy"
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)
_CONNECT_SECONDS = 5.0  # for an address that is not the last to try
_REMEMBERED = 5000


def _remember(table: dict[Target, T], target: Target, value: T) -> None:
    table.pop(target, None)
    table[target] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]


async def _pump(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, check: Callable[[bytes], Awaitable[None]] | None = None
) -> None:
    with suppress(OSError, ConnectionDenied):
        while data := await reader.read(1 << 18):
            if check:
                await check(data)
            writer.write(data)
            await writer.drain()
    writer.close()


async def _dial(route: Route, target: Target) -> Stream:
    if route.proxy:
        try:
            return await upstream.connect(route.proxy, target)
        except _BROKEN:
            raise ConnectionDenied(_PROXY_FAILED) from None
    for address in route.addresses:
        with suppress(OSError):
            async with asyncio.timeout(None if address == route.addresses[-1] else _CONNECT_SECONDS):
                return await asyncio.open_connection(address, target.port)
    raise ConnectionDenied(NOTHING_ANSWERS)


class Gate:
    """Once anything public has been reached, a private address needs a pass: word that no public page asked for it."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._server: asyncio.Server | None = None
        self._starting = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._reaches: dict[Target, Reach] = {}
        self._pinned: dict[Target, tuple[Route, float]] = {}
        self._causes: dict[Target, str] = {}
        self.passes, self._peers = Passes(), Peers()
        self._wary = False

    async def url(self) -> str:
        async with self._starting:
            self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0, backlog=512)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def stop(self) -> None:
        if self._server:
            self._server.close()
        for task in self._tasks:
            task.cancel()

    def check(self, url: str) -> None:
        """Refuse a URL at once where its name is enough to tell."""
        try:
            if target := sites.target_of(url):
                self.rules.check_name(target)
        except ConnectionDenied as reason:
            raise KitfoxError(f"Could not open {shorten(url, 100)}: {reason}.") from None

    async def needs_approval(self, url: str) -> bool:
        """Whether a URL is private. The lookup is kept for its connection, so that a name cannot change sides."""
        if not (target := sites.target_of(url)) or self.rules.trusts(target):
            return False
        try:
            route = await self.rules.route(target)
        except ConnectionDenied as reason:
            raise KitfoxError(f"Could not open {shorten(url, 100)}: {reason}.") from None
        _remember(self._pinned, target, (route, time.monotonic() + PASS_SECONDS))
        return route.reach == "private"

    def reach(self, url: str) -> Reach | None:
        """What a URL's host turned out to be, or else looks like. None for a URL without one."""
        target = sites.target_of(url)
        return target and (self._reaches.get(target) or sites.reach_of_name(target.host))

    def cause(self, url: str) -> str:
        """Why the last connection for a URL was not made, if it was not."""
        target = sites.target_of(url)
        return self._causes.get(target, "") if target else ""

    @contextmanager
    def passing(self, url: str) -> Iterator[None]:
        self.passes.grant(holder := object(), url)
        try:
            yield
        finally:
            self.passes.revoke(holder)

    def following(self, url: str, behind: str) -> AbstractContextManager[None]:
        """For a request of kitfox's own, to which the address `behind` has led. A public one may not lead inside."""
        self.check(url)
        if not behind or self.reach(behind) == "private":
            return self.passing(url)
        if (target := sites.target_of(url)) and self.reach(url) == "private" and not self.rules.trusts(target):
            raise KitfoxError(f"Could not open {shorten(url, 100)}: {LED_INSIDE}.")
        return nullcontext()

    def _is_guarded(self, target: Target) -> bool:
        return self._wary and not self.rules.trusts(target)

    def _checking(self, target: Target) -> Callable[[bytes], Awaitable[None]]:
        checker = Checker(self.passes, target)

        async def check(data: bytes) -> None:
            try:
                await checker.check(data, self._is_guarded(target))
            except ConnectionDenied as reason:
                _remember(self._causes, target, str(reason))
                raise

        return check

    async def _judge(self, target: Target) -> Route:
        pinned, due = self._pinned.get(target, (None, 0))
        route = pinned if pinned and due > time.monotonic() else await self.rules.route(target)
        _remember(self._reaches, target, route.reach)
        if route.reach == "private":
            await self.passes.admit(target, self._is_guarded(target))
        return route

    async def admits(self, url: str) -> bool:
        """For each request of a browser that makes its own connections. `cause` then says why not."""
        if not (target := sites.target_of(url)):
            return True
        try:
            route = await self._judge(target)
        except ConnectionDenied as reason:
            _remember(self._causes, target, str(reason))
            return False
        if self._pinned.get(target, (route, 0))[1] < time.monotonic():
            _remember(self._pinned, target, (route, time.monotonic() + PASS_SECONDS))
        self._wary = self._wary or route.reach == "public"
        self._causes.pop(target, None)
        return True

    async def _open(self, target: Target) -> tuple[Route, Stream]:
        route = await self._judge(target)
        stream = await _dial(route, target)
        self._wary = self._wary or route.reach == "public"
        self._causes.pop(target, None)
        return route, stream

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(*_BROKEN):
            if not await self._peers.is_own(writer.get_extra_info("peername"), writer.get_extra_info("sockname")):
                return
            version, methods = await reader.readexactly(2)
            if version != 5:
                return
            await reader.readexactly(methods)
            writer.write(b"\5\0")
            await reader.readexactly(3)
            kind, host, port = await upstream.read_socks_address(reader)
            target = Target(sites.canonical(host.decode() if kind == 3 else str(ipaddress.ip_address(host))), port)
            try:
                route, stream = await self._open(target)
            except ConnectionDenied as reason:
                _remember(self._causes, target, str(reason))
                writer.write(b"\5\5\0\1" + bytes(6))
                return
            writer.write(b"\5\0\0\1" + bytes(6))
            try:
                if route.proxy:
                    await upstream.introduce(route.proxy, target, reader, stream)
                check = self._checking(target) if route.reach == "private" else None
                await asyncio.gather(_pump(reader, stream[1], check), _pump(stream[0], writer))
            except ConnectionError:
                _remember(self._causes, target, _PROXY_FAILED)
            finally:
                stream[1].close()
