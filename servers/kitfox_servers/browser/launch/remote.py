"""Attaches to a browser that is already running: Chrome over CDP, or a Playwright or Camoufox server."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, BrowserContext, Error, Playwright

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_core.text import shorten

BACK_OFF = (0.5, 1, 2, 4)  # seconds between tries
PING_SECONDS = 20.0
_CONNECT_MS = 30_000


def is_cdp(endpoint: str) -> bool:
    return endpoint.startswith("http") or "/devtools/" in endpoint


def proxy_options(proxy: str) -> dict[str, str]:
    url = urlsplit(proxy)
    login = {"username": unquote(url.username), "password": unquote(url.password or "")} if url.username else {}
    return {"server": f"{url.scheme}://{url.netloc.rpartition('@')[2]}", **login}


async def _connect(playwright: Playwright, settings: BrowserSettings) -> Browser:
    if is_cdp(settings.endpoint):
        # Without its defaults Playwright leaves the owner's downloads, focus and colour scheme alone.
        return await playwright.chromium.connect_over_cdp(settings.endpoint, timeout=_CONNECT_MS, no_defaults=True)
    kind = playwright.firefox if settings.engine in ("firefox", "camoufox") else playwright.chromium
    launch = {"executablePath": settings.executable} if settings.executable else {}
    headers = {"x-playwright-launch-options": json.dumps(launch)}
    return await kind.connect(settings.endpoint, timeout=_CONNECT_MS, headers=headers)


async def connect(playwright: Playwright, settings: BrowserSettings) -> Browser:
    for pause in (*BACK_OFF, 0):
        try:
            return await _connect(playwright, settings)
        except Error as error:
            reason = error.message.partition("\n")[0].partition(": ")[2]
        if "Timeout" in reason:
            break
        await asyncio.sleep(pause)
    url = urlsplit(settings.endpoint)  # its path or query may be a token
    reason = shorten(reason.replace(settings.endpoint, "it"), 140)
    raise KitfoxError(
        f"Cannot attach to the browser at {url.scheme}://{url.netloc.rpartition('@')[2]} ({reason}). "
        "Start it there, or correct browser.endpoint."
    )


async def keep_alive(context: BrowserContext, lost: Callable[[], None]) -> None:
    """Proxies drop a quiet connection, and one that was dropped unannounced is noticed only when it is used."""
    with suppress(Error, TimeoutError):
        while True:
            await asyncio.sleep(PING_SECONDS)
            await asyncio.wait_for(context.cookies("http://kitfox.invalid"), max(PING_SECONDS, 10))
    lost()
