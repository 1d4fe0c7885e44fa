"""The locale, time zone and device that pages are told of."""

import difflib
from typing import Any

from playwright.async_api import Playwright

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.stealth import SCREEN


def context_options(playwright: Playwright, settings: BrowserSettings, engine: str) -> dict[str, Any]:
    # A fixed viewport would disagree with a real window, or with the one that Camoufox reports.
    options: dict[str, Any] = {"no_viewport": engine == "camoufox" or not settings.headless}
    if settings.timezone:
        options["timezone_id"] = settings.timezone
    if settings.locale and engine != "camoufox":  # it takes one at its launch
        options["locale"] = settings.locale
    if not settings.device:
        if not options["no_viewport"]:
            options["screen"] = SCREEN  # or it would be exactly as large as the viewport
        return options
    if engine == "camoufox":
        raise KitfoxError(
            'Camoufox has desktop fingerprints only. Clear browser.device, or set browser.engine = "chromium".'
        )
    names = {name.lower(): name for name in playwright.devices}
    if settings.device.lower() not in names:
        close = [names[name] for name in difflib.get_close_matches(settings.device.lower(), names, 3, 0.3)]
        raise KitfoxError(f"browser.device names no known device. Try {', '.join(close) or 'Pixel 7'}.")
    unknown = {"default_browser_type", *(["is_mobile"] if engine == "firefox" else [])}
    device = {
        key: value for key, value in playwright.devices[names[settings.device.lower()]].items() if key not in unknown
    }
    return options | device | {"no_viewport": False}
