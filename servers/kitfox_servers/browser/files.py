"""What a navigation brings when it is not a page: a PDF, or another file."""

import asyncio
import re

from playwright.async_api import Download, Error

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.snapshot import from_document
from kitfox_servers.browser.tab import Tab
from kitfox_servers.reading import formats

MAX_PDF_BYTES = formats.MAX_BYTES["pdf"]
_MAX_TEXT_BYTES = 10_000_000
_FETCH_SECONDS = 60
_SNIFF_SECONDS = 10  # for a file whose type only its bytes can tell


def _check_size(size: int) -> None:
    if size > MAX_PDF_BYTES:
        raise KitfoxError(
            f"The PDF is larger than {MAX_PDF_BYTES // 10**6} MB, which is the limit. Find a smaller one."
        )


async def show_pdf(tab: Tab, url: str, data: bytes | None = None) -> None:
    """Let a PDF's text stand in for the page. Browsers hand over only their viewer, so it is fetched again."""
    from kitfox_servers.reading.pdf import read_pdf

    if data is None:
        with tab.gate.passing(url):
            response = await tab.page.context.request.get(url, timeout=_FETCH_SECONDS * 1000, max_redirects=0)
        try:
            if not response.ok:
                raise KitfoxError(f"The site gave the PDF only once (then HTTP {response.status}). Try another link.")
            data = await response.body()
        finally:
            await response.dispose()
    _check_size(len(data))
    tab.file = from_document(await asyncio.to_thread(read_pdf, data, url))


async def _read_download(tab: Tab, download: Download, content_type: str, is_pdf: bool) -> bool:
    """Show a download that turns out to be a PDF or text."""
    try:
        path = await asyncio.wait_for(download.path(), _FETCH_SECONDS if is_pdf else _SNIFF_SECONDS)
    except (Error, TimeoutError):
        return False
    try:
        with path.open("rb") as file:
            is_pdf = is_pdf or b"%PDF-" in file.read(1024)
        if is_pdf:
            _check_size(path.stat().st_size)
            await show_pdf(tab, download.url, path.read_bytes())
        elif content_type.startswith("text/") and path.stat().st_size <= _MAX_TEXT_BYTES:
            name = download.suggested_filename
            tab.file = from_document(formats.read_file("text", path.read_bytes(), content_type, download.url, name))
        else:
            return False
    finally:
        tab.spawn(download.delete())
    return True


async def receive(tab: Tab, navigated: bool) -> None:
    """Deal with a file that the last action or navigation brought."""
    download, tab.download = tab.download, None
    response = tab.traffic.response if navigated else None
    headers = response.headers if response else {}
    content_type = headers.get("content-type", "").lower()
    size = int(length) if (length := headers.get("content-length", "")).isdigit() else 0
    is_pdf = "application/pdf" in content_type
    if response:
        tab.file = None
    if is_pdf:
        _check_size(size)
    if download:
        is_pdf = is_pdf or download.suggested_filename.lower().endswith(".pdf")
        may_be_readable = size <= MAX_PDF_BYTES and re.search("^$|^text/|octet-stream|download|pdf", content_type)
        if (is_pdf or may_be_readable) and await _read_download(tab, download, content_type, is_pdf):
            return
        tab.spawn(download.cancel())
    if response and is_pdf:
        if response.request.method != "GET":
            raise KitfoxError("The form was sent, but the PDF that answered it cannot be read. Do not send it again.")
        await show_pdf(tab, response.url)
    elif download:
        tab.note(f'The page offered the file "{shorten(download.suggested_filename, 80)}", which was not saved.')
