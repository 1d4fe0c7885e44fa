"""Origins, site patterns, and which addresses are public, private or never to be reached. Pure functions."""

import ipaddress
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

Reach = Literal["public", "private", "forbidden"]
Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
# Cloud metadata services that stand outside the link-local ranges: AWS, Google, Alibaba, Azure and Oracle.
_METADATA = {"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192"}
_METADATA_NAMES = {"metadata.google.internal", "metadata.goog", "instance-data.ec2.internal"}
_PRIVATE_NAMES = (".localhost", ".local", ".internal", ".home.arpa", ".lan")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_STAND_INS = ipaddress.ip_network("198.18.0.0/15")  # what some VPNs resolve every public name to


class Target(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def literal(host: str) -> Address | None:
    """The address that a host spells, in any of the forms that browsers accept, such as 0x7f.1."""
    with suppress(ValueError):
        return ipaddress.ip_address(host.partition("%")[0])
    if re.fullmatch(r"(0x[0-9a-f]*|\d+)(\.(0x[0-9a-f]*|\d+)){0,3}", host):
        with suppress(OSError):
            return ipaddress.IPv4Address(socket.inet_aton(host))
    return None


def canonical(host: str) -> str:
    host = unquote(host).strip("[]").lower()
    with suppress(UnicodeError):
        host = host if host.isascii() else host.encode("idna").decode()
    return str(literal(host.rstrip(".")) or host.rstrip("."))


def target_of(url: str) -> Target | None:
    """Where a browser connects for a URL; None for one that needs no connection."""
    try:
        parts = urlsplit(url.removeprefix("blob:").replace("\\", "/"))
        if parts.hostname and parts.scheme in _PORTS:
            return Target(canonical(parts.hostname), parts.port or _PORTS[parts.scheme])
    except ValueError:
        pass
    return None


def origin_of(url: str) -> str:
    """Scheme, host and any unusual port; empty for a URL that has no origin of its own."""
    if not (target := target_of(url)) or url.startswith("blob:"):
        return ""
    scheme = urlsplit(url).scheme
    return f"{scheme}://{str(target).removesuffix(f':{_PORTS[scheme]}')}"


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList  # only the browser server needs it

    return PublicSuffixList()


def _registered_domain(host: str) -> str:
    return host if literal(host) else _public_suffixes().privatesuffix(host) or host


def is_same_site(url: str, other: str) -> bool:
    """Whether two URLs share a registered domain, as api.shop.co.uk and shop.co.uk do, and ads.co.uk does not."""
    one, two = (target.host if (target := target_of(it)) else "" for it in (url, other))
    return one == two or _registered_domain(one) == _registered_domain(two)


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or host.endswith(".localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def reach_of_address(address: Address) -> Reach:
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if address.is_link_local or str(address) in _METADATA:
        return "forbidden"
    return "public" if (address.is_global and not address.is_multicast) or address in _STAND_INS else "private"


def reach_of_name(host: str) -> Reach:
    """As far as the name alone tells. One that looks public may still resolve to a private address."""
    if address := literal(host):
        return reach_of_address(address)
    if host in _METADATA_NAMES:
        return "forbidden"
    return "private" if "." not in host or host.endswith(_PRIVATE_NAMES) else "public"


def pattern(text: str) -> str:
    """A site as settings hold it: a host, with a port if one was given. Raises ValueError."""
    parts = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
    host = canonical((parts.hostname or "").removeprefix("*").lstrip("."))
    if not re.fullmatch(r"[\w.:-]+", host) or parts.path.strip("/") or parts.query or parts.username:
        raise ValueError("each site must be a host such as example.com or localhost:8080, without a path")
    return str(Target(host, parts.port or 0)).removesuffix(":0")


def best_match(target: Target, patterns: Iterable[str]) -> str:
    """The longest pattern that covers a target, or "". A pattern covers its subdomains, and without a port all."""

    def covers(site: str) -> bool:
        parts = urlsplit(f"//{site}")
        return f".{target.host}".endswith(f".{parts.hostname}") and parts.port in (None, target.port)

    return max(filter(covers, patterns), key=len, default="")
