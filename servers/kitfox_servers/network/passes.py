"""The browser's word of which requests to private addresses no public page has caused, and which one has."""

import asyncio
import re
import time
from collections import OrderedDict
from contextlib import suppress

from kitfox_core import sites
from kitfox_core.sites import Target
from kitfox_servers.network.rules import ConnectionDenied

LED_INSIDE = "a public page may not lead to a private address. Open it directly, or add it to sites.private"
PASS_SECONDS = 60.0
_VOUCH_SECONDS = 1.5  # the browser's word of a request may come after its bytes
_SHORT_SECONDS = 5.0
_TLS_HANDSHAKE = 22


class _Notes:
    """Targets by the request that they were noted for, each for a time."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._notes = seconds, OrderedDict[object, tuple[Target, float]]()

    def add(self, holder: object, target: Target) -> None:
        now = time.monotonic()
        while self._notes and next(iter(self._notes.values()))[1] < now:
            self._notes.popitem(last=False)
        self._notes[holder] = target, now + self._seconds

    def remove(self, holder: object) -> None:
        self._notes.pop(holder, None)

    def __contains__(self, target: Target) -> bool:
        return any(to == target and due > time.monotonic() for to, due in self._notes.values())


class Passes:
    def __init__(self) -> None:
        self.requests, self.sockets, self._vetoes = _Notes(PASS_SECONDS), _Notes(_SHORT_SECONDS), _Notes(_SHORT_SECONDS)
        self.known: set[Target] = set()  # the private ones that have been connected to
        self._news = asyncio.Event()

    def _note(self, notes: _Notes, holder: object, url: str) -> None:
        if target := sites.target_of(url):
            notes.add(holder, target)
            self._news.set()

    def grant(self, holder: object, url: str) -> None:
        self._note(self.requests, holder, url)

    def grant_socket(self, url: str) -> None:
        """For a WebSocket, whose connection is its own for as long as it lasts."""
        self._note(self.sockets, object(), url)

    def veto(self, holder: object, url: str) -> None:
        """A public page has asked for this. Until that has failed, no other request's pass may serve it."""
        self._note(self._vetoes, holder, url)

    def revoke(self, holder: object) -> None:
        self.requests.remove(holder)
        self._vetoes.remove(holder)

    async def unvetoed(self, url: str) -> None:
        """Wait until what public pages have asked of a URL's host has failed."""
        target, deadline = sites.target_of(url), time.monotonic() + _SHORT_SECONDS
        while target and target in self._vetoes and time.monotonic() < deadline:
            await asyncio.sleep(0.02)

    async def wait(self, target: Target, *kinds: _Notes) -> _Notes | None:
        """The kind of pass that has come in time."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_VOUCH_SECONDS):
                while target not in self._vetoes:
                    if found := next((kind for kind in kinds if target in kind), None):
                        return found
                    self._news.clear()
                    await self._news.wait()
                raise ConnectionDenied(LED_INSIDE)
        return None

    async def admit(self, target: Target, is_guarded: bool) -> None:
        """Before a connection. A browser may tell of a WebSocket only once that is open, so a known target gets it."""
        if is_guarded and not await self.wait(target, self.requests, self.sockets) and target not in self.known:
            raise ConnectionDenied(LED_INSIDE)
        self.known.add(target)


class Checker:
    """A browser keeps a connection open for later requests, so all that it sends on one needs a pass too."""

    def __init__(self, passes: Passes, target: Target) -> None:
        self._passes, self._target, self._opened = passes, target, time.monotonic()
        self._is_tls: bool | None = None
        self._is_socket = False

    async def check(self, data: bytes, is_guarded: bool) -> None:
        passes, target = self._passes, self._target
        if self._is_tls is None:
            self._is_tls, head = data[0] == _TLS_HANDSHAKE, data[:8192].decode("latin-1").lower()
            if "\r\nupgrade: websocket" in head:  # in the clear, it names the page that opens it
                origin = re.search(r"\r\norigin: (\S+)", head)
                self._is_socket = bool(origin and sites.target_of(origin[1]) in passes.known)
                if is_guarded and not self._is_socket:
                    raise ConnectionDenied(LED_INSIDE)
        sockets = [passes.sockets] if self._is_tls and time.monotonic() - self._opened < 2 * _SHORT_SECONDS else []
        if not is_guarded:
            self._is_socket |= any(target in kind for kind in sockets)
        elif not self._is_socket:
            found = await passes.wait(target, passes.requests, *sockets)
            self._is_socket = found is passes.sockets
            if not (found or self._is_tls):  # inside TLS, a browser also sends pings, which it does not announce
                raise ConnectionDenied(LED_INSIDE)
