"""Judges what a page learnt about the browser: what a site could use against it, and the setting that mends it."""

import re
from collections.abc import Iterator
from typing import Any

from babel.core import get_global

from kitfox_core.settings.schema import BrowserSettings

_CAMOUFOX = 'Set browser.engine = "camoufox".'
_WINDOW = "Set browser.headless = false."


def _country_of(zone: str) -> str:
    country: str = get_global("zone_territories").get(get_global("zone_aliases").get(zone, zone), "")
    return country if country.isalpha() else ""  # 001 is the whole world


def _place(page: dict[str, str]) -> str:
    language, zone = page["language"], page["time zone"]
    region, country = re.search(r"-([A-Z]{2})\b", language), _country_of(zone)
    if zone in ("UTC", "GMT") or zone.startswith("Etc/"):
        return f"The time zone is {zone}, as on a server, and the language is {language}."
    if region and country and region[1] != country:
        return f"The language is {language}, but the time zone {zone} is in {country}."
    return ""


def _differences(page: dict[str, str], other: dict[str, str], where: str) -> str:
    return " ".join(
        f"The {name} is {value or 'empty'} in {where}, but {page[name] or 'empty'} in the page."
        for name, value in other.items()
        if value != page[name]
    )


def _sizes(seen: dict[str, Any]) -> str:
    width, height = seen["viewport"]
    return " ".join(
        f"The viewport, {width}x{height}, is larger than its {name}, {seen[name][0]}x{seen[name][1]}."
        for name in ("window", "screen")
        if width > seen[name][0] or height > seen[name][1]
    )


def findings(seen: dict[str, Any], settings: BrowserSettings) -> Iterator[tuple[str, str]]:
    """Each check's name, with what it found and the mend, or with nothing."""
    page, headers = seen["page"], seen["headers"]
    sent = {
        "user agent": headers.get("user-agent", ""),
        "language": re.split("[,;]", headers.get("accept-language", ""))[0],
        "brands": headers.get("sec-ch-ua", ""),
    }
    is_headless = "headless" in f"{page['user agent']} {page['brands']} {sent}".lower()
    lacks_hints = "hints" in seen and not seen["hints"]["fullVersionList"]
    traces = seen["traces"] + (["a frame in the stack of a timer's callback"] if seen["timerTrace"] else [])
    emulated = [f"browser.{name}" for name in ("device", "locale", "timezone") if getattr(settings, name)]
    emulation = f"Clear {' or '.join(emulated)}." if emulated else _CAMOUFOX
    checks = [
        ("webdriver", "navigator.webdriver is true." if seen["webdriver"] else "", _CAMOUFOX),
        ("user agent", "It says that the browser is headless." if is_headless else "", _WINDOW),
        ("headers", _differences(page, sent, "the headers"), emulation),
        ("client hints", "The browser's full version is missing." if lacks_hints else "", _WINDOW),
        ("viewport", _sizes(seen), "Clear browser.device." if settings.device else _WINDOW),
        ("locale", _place(page), "Set browser.locale and browser.timezone to one country's."),
        ("worker", _differences(page, seen["worker"], "a worker"), emulation),
        ("WebRTC", "It goes round the site rules and any proxy." if seen["udp"] else "", _CAMOUFOX),
        ("page script", f"A page can see {', '.join(traces)}." if traces else "", _CAMOUFOX),
    ]
    for name, problem, mend in checks:
        if settings.endpoint and name != "locale":
            mend = "Clear browser.endpoint, so that kitfox starts the browser."
        elif mend == _CAMOUFOX and settings.engine == "camoufox":
            mend = "Run `kitfox setup` to update Camoufox, or try another browser.engine."
        yield name, problem and f"{problem} {mend}"
