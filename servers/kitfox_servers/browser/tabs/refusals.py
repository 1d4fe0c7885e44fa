"""Notes when a site turns down a tab's request for a page or for data, and how long it asks to be left alone."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from playwright.async_api import Request, Response

from kitfox_core import sites
from kitfox_servers.browser.tabs.tab import Tab


def _seconds(retry_after: str) -> float | None:
    with suppress(ValueError):
        if retry_after.strip().isdigit():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    return None


class Refusals:
    def __init__(self) -> None:
        self.last: dict[str, dict[str, Any]] = {}  # by tab, since its last move; status 0 is no answer

    def watch(self, tab: Tab) -> None:
        def note(request: Request, status: int, retry_after: str = "") -> None:
            is_page = request.is_navigation_request() and request.frame == tab.page.main_frame
            is_data = request.resource_type in ("fetch", "xhr") and sites.is_same_site(request.url, tab.page.url)
            if (is_data or (is_page and status)) and not self.last.get(tab.id, {}).get("is_page"):
                self.last[tab.id] = {"status": status, "retry_after": _seconds(retry_after), "is_page": is_page}

        def answered(response: Response) -> None:
            if response.status >= 400:
                note(response.request, response.status, response.headers.get("retry-after", ""))

        def failed(request: Request) -> None:
            if "ABORT" not in (request.failure or ""):
                note(request, 0)

        tab.page.on("response", answered)
        tab.page.on("requestfailed", failed)
        tab.page.on("close", lambda _: self.forget(tab))

    def forget(self, tab: Tab) -> None:
        self.last.pop(tab.id, None)
