"""The browser's word of which requests to private addresses no public page has caused, and which one has."""

import asyncio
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
        self._vouched: set[Target] = set()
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
        """Before a connection. Chromium tells of a WebSocket only once that has one, so a known target gets it."""
        if is_guarded and not await self.wait(target, self.requests, self.sockets) and target not in self._vouched:
            raise ConnectionDenied(LED_INSIDE)
        self._vouched.add(target)


class Checker:
    """A browser keeps a connection open for later requests, so all that it sends on one needs a pass too."""

    def __init__(self, passes: Passes, target: Target) -> None:
        self._passes, self._target, self._opened = passes, target, time.monotonic()
        self._is_tls: bool | None = None
        self._is_socket = False

    async def check(self, data: bytes, is_guarded: bool) -> None:
        passes, target = self._passes, self._target
        is_upgrade = self._is_tls is None and b"\r\nupgrade: websocket" in data[:4096].lower()
        self._is_tls = data[0] == _TLS_HANDSHAKE if self._is_tls is None else self._is_tls
        may_be_socket = is_upgrade or (self._is_tls and time.monotonic() - self._opened < 2 * _SHORT_SECONDS)
        if not is_guarded:
            self._is_socket |= is_upgrade or (may_be_socket and target in passes.sockets)
        elif not self._is_socket:
            kinds = [] if is_upgrade else [passes.requests]
            kinds += [passes.sockets] if may_be_socket else []
            found = await passes.wait(target, *kinds)
            self._is_socket = found is passes.sockets
            if not (found or self._is_tls):  # inside TLS, a browser also sends pings, which it does not announce
                raise ConnectionDenied(LED_INSIDE)
