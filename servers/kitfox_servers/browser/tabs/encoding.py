"""Makes a tab decode a page as the readers without a browser do. Browsers never guess UTF-8."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Route

from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.reading import formats

_SECONDS = 5


async def redecode(tab: Tab) -> bool:
    """Load the page again from the bytes at hand, if its text is UTF-8 and no header says so."""
    response = tab.traffic.response
    if not response or response.request.method != "GET":
        return False
    if "charset" in (declared := response.headers.get("content-type", "")).lower():
        return False
    with suppress(Error, TimeoutError):
        if declared and "html" not in declared:  # of plain text, Chromium hands over only what it has made of it
            with tab.gate.passing(response.url):
                data = await (await tab.page.context.request.get(response.url, max_redirects=0)).body()
        else:
            data = await asyncio.wait_for(response.body(), _SECONDS)
        if data.isascii() or formats.decode(data, declared)[0] != "utf-8":
            return False
        headers = {name: value for name, value in response.headers.items() if not name.startswith("content-")}
        headers |= {name: value for name, value in response.headers.items() if "security" in name}

        async def answer(route: Route) -> None:
            kind = f"{declared or 'text/html'}; charset=utf-8"
            await route.fulfill(status=response.status, headers=headers, content_type=kind, body=data)

        await tab.page.route(lambda url: url == response.url, answer, times=1)
        await tab.guard(tab.page.reload(wait_until="commit"))
        return True
    return False
