"""Decides whether a connection may be made, and to which addresses."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from kitfox_core import sites
from kitfox_core.settings import Settings
from kitfox_core.sites import Reach, Target
from kitfox_servers.network import upstream

Resolver = Callable[[str], Awaitable[list[str]]]

NO_SUCH_HOST = "no such host. Check the address"
_FORBIDDEN = "it is a link-local or cloud metadata address, which kitfox never opens"


class ConnectionDenied(Exception):
    """No connection is made. The message says why, in words that follow "Could not open URL:"."""


@dataclass(frozen=True)
class Route:
    reach: Reach
    addresses: list[str]  # those that were judged: a second lookup could give others
    proxy: str = ""


async def resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return sorted(dict.fromkeys(str(entry[4][0]) for entry in found), key=lambda address: ":" in address)


class Rules:
    def __init__(self, settings: Settings, resolver: Resolver = resolve) -> None:
        self.sites, self._proxy, self._resolve = settings.sites, settings.browser.proxy, resolver

    def check_name(self, target: Target) -> None:
        if sites.reach_of_name(target.host) == "forbidden":
            raise ConnectionDenied(_FORBIDDEN)
        if denied := sites.best_match(target, self.sites.deny):
            raise ConnectionDenied(f"{denied} is in sites.deny. Use another site, or change that setting")
        if self.sites.allow and not sites.best_match(target, self.sites.allow):
            raise ConnectionDenied(f"{target.host} is not in sites.allow. Use another site, or add it to that setting")

    def trusts(self, target: Target) -> bool:
        return bool(sites.best_match(target, self.sites.private))

    async def route(self, target: Target) -> Route:
        """Behind a proxy a name is judged as it stands, since looking it up here would give it away."""
        self.check_name(target)
        if f".{target.host}".endswith(".localhost"):
            return Route("private", ["127.0.0.1", "::1"])
        address = sites.literal(target.host)
        if not (address and address.is_loopback) and (proxy := upstream.choose(self._proxy, target)):
            return Route(sites.reach_of_name(target.host), [], proxy)
        try:
            found = [target.host] if address else await self._resolve(target.host)
        except (OSError, UnicodeError):
            raise ConnectionDenied(NO_SUCH_HOST) from None
        reaches = {text: sites.reach_of_name(text) for text in found}
        if not (usable := [text for text in found if reaches[text] != "forbidden"]):
            raise ConnectionDenied(_FORBIDDEN)
        return Route("private" if "private" in reaches.values() else "public", usable)
