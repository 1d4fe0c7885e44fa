"""What a navigation brings when it is not a page: a PDF, or another file."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.snapshot import from_document
from kitfox_servers.browser.tab import Tab

MAX_PDF_BYTES = 100_000_000
_FETCH_SECONDS = 60


def _check_size(size: int) -> None:
    if size > MAX_PDF_BYTES:
        raise KitfoxError(
            f"The PDF is larger than {MAX_PDF_BYTES // 10**6} MB, which is the limit. Find a smaller one."
        )


async def show_pdf(tab: Tab, url: str, data: bytes | None = None) -> None:
    """Let a PDF's text stand in for the page. Browsers hand over only their viewer, so it is fetched again."""
    from kitfox_servers.reading.pdf import read_pdf

    if data is None:
        response = await tab.page.context.request.get(url, timeout=_FETCH_SECONDS * 1000, max_redirects=0)
        try:
            data = await response.body()
        finally:
            await response.dispose()
    _check_size(len(data))
    tab.file = from_document(await asyncio.to_thread(read_pdf, data, url))


async def receive(tab: Tab, navigated: bool) -> None:
    """Deal with a file that the last action or navigation brought."""
    download, tab.download = tab.download, None
    response = tab.traffic.response if navigated else None
    is_pdf = bool(response and "application/pdf" in response.headers.get("content-type", ""))
    if response:
        tab.file = None
    if response and is_pdf:
        _check_size(int(response.headers.get("content-length") or 0))
    if download and (is_pdf or download.suggested_filename.lower().endswith(".pdf")):
        with suppress(Error, TimeoutError):
            data = (await asyncio.wait_for(download.path(), _FETCH_SECONDS)).read_bytes()
            await download.delete()
            return await show_pdf(tab, download.url, data)
    if response and is_pdf:
        if response.request.method != "GET":
            raise KitfoxError(
                "The form was sent and answered with a PDF, which cannot be read without sending it again."
            )
        await show_pdf(tab, response.url)
    elif download:
        tab.spawn(download.cancel())
        tab.note(f'The page offered the file "{shorten(download.suggested_filename, 80)}", which was not saved.')
    return None
