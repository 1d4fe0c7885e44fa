"""A SOCKS5 server on loopback that every connection of the browser and of plain HTTP goes through.

Playwright's interception misses redirects and breaks pages in Camoufox. Here each connection is judged before it is
made, on every engine, and TLS passes untouched.
"""

import asyncio
import ipaddress
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.sites import Reach, Target
from kitfox_core.text import shorten
from kitfox_servers.network import upstream
from kitfox_servers.network.rules import ConnectionDenied, Route, Rules
from kitfox_servers.network.upstream import Stream

T = TypeVar("T")

LED_INSIDE = "a public page may not lead to a private address. Open it directly, or add it to sites.private"
_PROXY_FAILED = "the proxy did not let it through. Check browser.proxy"
_BROKEN = (OSError, EOFError, ValueError, asyncio.LimitOverrunError)
_PASS_SECONDS = 60.0
_VOUCH_SECONDS = 1.5  # the browser's word of a request may come after its connection
_CONNECT_SECONDS = 5.0  # for an address that is not the last to try
_REMEMBERED = 5000


def _remember(table: dict[Target, T], target: Target, value: T) -> None:
    table.pop(target, None)
    table[target] = value
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(1 << 18):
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
    raise ConnectionDenied("nothing answers there. Check the address, or start that server")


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
        self._passes: dict[object, tuple[Target, float]] = {}
        self._granted = asyncio.Event()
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
        _remember(self._pinned, target, (route, time.monotonic() + _PASS_SECONDS))
        return route.reach == "private"

    def reach(self, url: str) -> Reach | None:
        """What a URL's host turned out to be, or else looks like. None for a URL without one."""
        target = sites.target_of(url)
        return target and (self._reaches.get(target) or sites.reach_of_name(target.host))

    def cause(self, url: str) -> str:
        """Why the last connection for a URL was not made, if it was not."""
        target = sites.target_of(url)
        return self._causes.get(target, "") if target else ""

    def grant(self, holder: object, url: str) -> None:
        if target := sites.target_of(url):
            now = time.monotonic()
            while self._passes and next(iter(self._passes.values()))[1] < now:
                del self._passes[next(iter(self._passes))]
            self._passes[holder] = target, now + _PASS_SECONDS
            self._granted.set()

    def revoke(self, holder: object) -> None:
        self._passes.pop(holder, None)

    @contextmanager
    def passing(self, url: str) -> Iterator[None]:
        self.grant(holder := object(), url)
        try:
            yield
        finally:
            self.revoke(holder)

    async def _await_pass(self, target: Target) -> None:
        try:
            async with asyncio.timeout(_VOUCH_SECONDS):
                while not any(to == target and due > time.monotonic() for to, due in self._passes.values()):
                    self._granted.clear()
                    await self._granted.wait()
        except TimeoutError:
            raise ConnectionDenied(LED_INSIDE) from None

    async def _open(self, target: Target) -> tuple[Route, Stream]:
        pinned, due = self._pinned.get(target, (None, 0))
        route = pinned if pinned and due > time.monotonic() else await self.rules.route(target)
        _remember(self._reaches, target, route.reach)
        if route.reach == "private" and self._wary and not self.rules.trusts(target):
            await self._await_pass(target)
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
                await asyncio.gather(_pump(reader, stream[1]), _pump(stream[0], writer))
            except ConnectionError:
                _remember(self._causes, target, _PROXY_FAILED)
            finally:
                stream[1].close()
