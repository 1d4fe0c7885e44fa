"""Which addresses open, and what a person means by a short one."""

import ipaddress
import re
from collections.abc import Collection
from urllib.parse import unquote_plus, urlsplit

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.I)  # but not the colon of host:port


def _is_local(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local"))


def mask(url: str, names: Collection[str]) -> str:
    """Hide the values of the query parameters with these names."""
    if not names:
        return url
    return re.sub(r"(?<=[?&])([^=&#]+)=[^&#]+", lambda m: f"{m[1]}=***" if unquote_plus(m[1]) in names else m[0], url)


def normalize(text: str) -> str:
    """An http or https URL. Without a scheme it is https, or http for a local host."""
    url = re.sub(r"[\t\r\n]", "", text).strip().strip("<>\"'")
    shown = shorten(url, 80)
    scheme = _SCHEME.match(url)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise KitfoxError(f"Only http and https URLs open, not {shown}. Serve a local file over http to read it.")
    try:
        parts = urlsplit(url if scheme else f"//{url.removeprefix('//')}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host, port = "", None
    is_word = not scheme and not port and host != "localhost" and not re.search(r"[.:]", host)
    if not host or is_word or re.search(r"[\s\\]", host) or host.startswith("."):
        raise KitfoxError(f'"{shown}" is not a web address. Give one like https://example.com, or search for it first.')
    return url if scheme else f"{'http' if _is_local(host) else 'https'}:{parts.geturl()}"
