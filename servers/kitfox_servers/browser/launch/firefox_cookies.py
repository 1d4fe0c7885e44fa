"""Reads the cookies of the user's own Firefox, also while it runs. Never writes to its folder."""

import json
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from kitfox_core.errors import KitfoxError
from kitfox_core.sites import canonical, target_of
from kitfox_servers.browser.launch.cookie_files import Cookie, checked
from kitfox_servers.browser.launch.firefox_databases import read_database

_SAME_SITE = {0: "None", 2: "Strict"}
_MILLISECONDS_FROM = 10**12  # older Firefoxes count seconds, and never this many
_SESSION_FILES = ("sessionstore.jsonlz4", "sessionstore-backups/recovery.jsonlz4")
_MOZLZ4 = b"mozLz40\0"


def _is_within(host: str, domain: str) -> bool:
    return host == domain or (host.endswith(f".{domain}") and ("." in domain or domain == "localhost"))


def belongs(domain: str, sites: list[str]) -> bool:
    """Whether a cookie is for one of the sites or their subdomains, or is one that a parent domain shares with it."""
    host = canonical(domain.lstrip("."))
    named = [target.host for site in sites if (target := target_of(f"http://{site}"))]  # cookies know no ports
    return any(_is_within(host, site) or (domain.startswith(".") and _is_within(site, host)) for site in named)


def _is_first_party(host: str, attributes: dict[str, Any]) -> bool:
    """A partition is `(scheme,site)`, then perhaps a port, and `f` where another site's frame stood between."""
    partition = str(attributes.get("partitionKey") or attributes.get("firstPartyDomain") or "")
    parts = partition.strip("()").split(",")
    top = parts[1] if len(parts) > 1 else parts[0]
    return not partition or (parts[-1] != "f" and _is_within(host.lstrip("."), top))


def _lasting(folder: Path) -> Iterator[dict[str, Any]]:
    for row in map(dict, read_database(folder / "cookies.sqlite", "SELECT * FROM moz_cookies ORDER BY lastAccessed")):
        expires = row["expiry"] / 1000 if row["expiry"] >= _MILLISECONDS_FROM else row["expiry"]
        if expires > time.time():
            flags = {"secure": row["isSecure"], "httponly": row["isHttpOnly"], "expires": int(expires)}
            yield row | flags | {"originAttributes": dict(parse_qsl(row["originAttributes"].removeprefix("^")))}


def _of_session(folder: Path) -> list[dict[str, Any]]:
    """Session cookies are not in the database, but in the file from which Firefox restores its tabs."""
    from lz4.block import LZ4BlockError, decompress

    files = [file for name in _SESSION_FILES if (file := folder / name).is_file()]
    if not files:
        return []
    file = max(files, key=lambda it: it.stat().st_mtime_ns)
    try:
        return list(json.loads(decompress(file.read_bytes().removeprefix(_MOZLZ4))).get("cookies", []))
    except (LZ4BlockError, ValueError):
        raise KitfoxError(f"{file} is damaged. Start Firefox, which writes it anew, and try again.") from None


def read(folder: Path, sites: list[str]) -> dict[int, list[Cookie]]:
    """The sites' cookies by the number of their container."""
    found: dict[int, dict[tuple[str, str, str], Cookie]] = {}
    try:
        # The database goes last, being the more recent.
        for raw in [*_of_session(folder), *_lasting(folder)]:
            host, attributes = raw["host"], raw.get("originAttributes", {})
            is_private = int(attributes.get("privateBrowsingId", 0))
            if host.strip(".") and not is_private and belongs(host, sites) and _is_first_party(host, attributes):
                renamed = {"domain": host, "httpOnly": raw.get("httponly")}
                renamed["sameSite"] = _SAME_SITE.get(raw.get("sameSite", 0), "Lax")
                cookie = checked({"name": "", "value": ""} | raw | renamed)
                container = found.setdefault(int(attributes.get("userContextId", 0)), {})
                container[cookie["name"], host, cookie["path"]] = cookie
    except (OSError, sqlite3.Error, ValueError, KeyError, TypeError, AttributeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "they are damaged, or in an unknown format"
        raise KitfoxError(
            f"Cannot read Firefox's cookies in {folder}: {reason}. Choose another with --firefox-profile."
        ) from None
    return {number: list(cookies.values()) for number, cookies in sorted(found.items())}
