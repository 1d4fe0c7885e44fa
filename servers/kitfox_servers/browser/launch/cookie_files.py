"""Cookies as files hold them: Netscape's cookies.txt, and Playwright's JSON."""

import json
from collections.abc import Iterable
from typing import Any

from kitfox_core.errors import UsageError

Cookie = dict[str, Any]

_HTTP_ONLY = "#HttpOnly_"
_SAME_SITE = {"strict": "Strict", "none": "None", "no_restriction": "None"}


def checked(raw: Cookie) -> Cookie:
    expires = float(raw.get("expires") or raw.get("expirationDate") or -1)
    if not (isinstance(raw["name"], str) and isinstance(raw["value"], str) and raw["domain"].strip(".")):
        raise ValueError
    is_secure, same_site = bool(raw.get("secure")), _SAME_SITE.get(str(raw.get("sameSite", "")).lower(), "Lax")
    return {name: raw[name] for name in ("name", "value", "domain")} | {
        "path": raw.get("path") or "/",
        "expires": min(expires, 2**37) if expires > 0 else -1,
        "httpOnly": bool(raw.get("httpOnly")),
        "secure": is_secure,
        "sameSite": "Lax" if same_site == "None" and not is_secure else same_site,  # browsers refuse that pair
    }


def _from_line(line: str) -> Cookie:
    fields = line.removeprefix(_HTTP_ONLY).split("\t" if "\t" in line else None, 6)
    domain, subdomains, path, secure, expires, name, value = [*fields, ""][:7]
    if {subdomains.upper(), secure.upper()} - {"TRUE", "FALSE"}:
        raise ValueError
    domain = ("." if subdomains.upper() == "TRUE" else "") + domain.strip().lstrip(".")
    flags = {"httpOnly": line.startswith(_HTTP_ONLY), "secure": secure.upper() == "TRUE"}
    return {"name": name, "value": value, "domain": domain, "path": path, "expires": expires} | flags


def parse(text: str, source: str) -> list[Cookie]:
    """Either format. A file with one bad entry is refused whole."""
    place, cookies = "it", []
    try:
        if text.lstrip().startswith(("[", "{")):
            data = json.loads(text)
            for number, raw in enumerate(data["cookies"] if isinstance(data, dict) else data, 1):
                place = f"cookie {number}"
                cookies.append(checked(raw))
        else:
            for number, line in enumerate(text.splitlines(), 1):
                place = f"line {number}"
                if line.strip() and (line.startswith(_HTTP_ONLY) or not line.lstrip().startswith("#")):
                    cookies.append(checked(_from_line(line)))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UsageError(f"Cannot read {source}: {place} is not in Netscape's or Playwright's cookie format.") from None
    if not cookies:
        raise UsageError(f"{source} holds no cookies. Export them from your browser as cookies.txt or JSON.")
    return cookies


def as_netscape(cookies: list[Cookie]) -> str:
    lines = ["# Netscape HTTP Cookie File"]
    for it in cookies:
        flags = [str(it["domain"].startswith(".")).upper(), it["path"], str(bool(it.get("secure"))).upper()]
        domain = _HTTP_ONLY + it["domain"] if it.get("httpOnly") else it["domain"]
        lines.append("\t".join([domain, *flags, str(max(int(it["expires"]), 0)), it["name"], it["value"]]))
    return "\n".join(lines) + "\n"


def as_playwright(cookies: list[Cookie]) -> str:
    return json.dumps({"cookies": cookies, "origins": []}, indent=1) + "\n"


def settable(cookies: Iterable[Any]) -> list[Any]:
    """As `add_cookies` takes them: a session cookie has no expiry, where the browser reports -1."""
    return [{key: value for key, value in it.items() if value != -1} for it in cookies]
