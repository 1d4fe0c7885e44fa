"""What a navigation brings when it is not a page: a PDF, or another file."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Download, Error, Response

from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import inert
from kitfox_servers.browser.static_page.files import snapshot_of
from kitfox_servers.browser.tabs import downloads
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.reading import formats

_FETCH_SECONDS = 60
_WAIT_SECONDS = 30
_PREVIEWED_BYTES, _PREVIEW_TOKENS = 20_000_000, 200


def _check_pdf(tab: Tab, url: str, size: int) -> None:
    formats.check(tab.mask(url), "application/pdf", b"%PDF-", size)


async def show_pdf(tab: Tab, url: str) -> None:
    """Let a PDF's text stand in for the page. Browsers hand over only their viewer, so it is fetched again."""
    with tab.gate.passing(url):
        response = await tab.page.context.request.get(url, timeout=_FETCH_SECONDS * 1000, max_redirects=0)
    try:
        if not response.ok:
            raise KitfoxError(f"The site gave the PDF only once (then HTTP {response.status}). Try another link.")
        data = await response.body()
    finally:
        await response.dispose()
    await _show(tab, url, data, response.headers)


async def _show(tab: Tab, url: str, data: bytes, headers: dict[str, str]) -> None:
    _check_pdf(tab, url, len(data))
    tab.file = snapshot_of(await asyncio.to_thread(formats.read_file, "pdf", data, "", url))
    tab.file.memo |= {
        "data": data,
        "name": downloads.name_of(url, "application/pdf", headers.get("content-disposition", "")),
    }


async def _show_posted_pdf(tab: Tab, response: Response) -> None:
    """Fetching it again would resend the form. Firefox keeps its bytes, and Chromium's viewer does not."""
    data = b""
    with suppress(Error, TimeoutError):
        data = await asyncio.wait_for(response.body(), _WAIT_SECONDS)
    if b"%PDF-" not in data[:1024]:
        raise KitfoxError("The form was sent, but the PDF that answered it cannot be read. Do not send it again.")
    await _show(tab, response.url, data, response.headers)


def _preview(tab: Tab, kind: formats.Kind, path: Path, declared: str, url: str) -> str:
    blocks = formats.read_file(kind, path.read_bytes(), declared, url).blocks
    text = tokens.truncate(tab.vault.masker.text(" ".join(block.text for block in blocks[:200])), _PREVIEW_TOKENS)
    is_cut = url.startswith("http") and text.endswith("…")
    rest = f" To read on, use open_tab with {shorten(tab.mask(url), 200)}" if is_cut else ""
    return f"It says: {inert(text)}{rest}"


async def save(tab: Tab, source: Path | bytes, name: str) -> None:
    """The next reply says where it is, or why it is not saved."""
    try:
        path = await asyncio.to_thread(downloads.keep, source, tab.mask(name), tab.files)
    except KitfoxError as error:
        tab.problem = str(error)
        return tab.note(tab.problem)
    tab.saved.append(str(path))
    return tab.note(f"Saved {path} ({path.stat().st_size} bytes).")


async def _take(tab: Tab, download: Download, done: Awaitable[Path], headers: dict[str, str], steered: bool) -> None:
    """Save a download. One that can be read is also shown, unless that would take away a page that only offered it."""
    try:
        path = await done
    except KitfoxError as error:
        return tab.note(str(error))
    try:
        name, declared = download.suggested_filename, headers.get("content-type", "")
        with path.open("rb") as file:
            kind = formats.kind_of(declared, start := file.read(1024) or b" ")
        is_offer = not headers or "attachment" in headers.get("content-disposition", "")
        is_shown = kind in ("pdf", "text", "office") and (steered or (kind == "pdf" and not is_offer))
        if tab.keeps_files and (is_offer or not is_shown or kind == "office"):
            await save(tab, path, name)
        if kind and is_shown:
            try:
                formats.check(tab.mask(download.url), declared, start, path.stat().st_size)
                data = path.read_bytes()
                tab.file = snapshot_of(
                    await asyncio.to_thread(formats.read_file, kind, data, declared, download.url, name)
                )
                tab.file.memo |= {"data": data, "name": name}
            except KitfoxError as error:
                if not (tab.keeps_files and kind == "office"):
                    raise
                tab.note(str(error))  # it was saved all the same
        elif not tab.keeps_files:
            raise KitfoxError(f'"{shorten(name, 80)}" is a file that cannot be read. open_tab saves it.')
        elif kind and path.stat().st_size <= _PREVIEWED_BYTES:
            with suppress(KitfoxError):
                tab.note(await asyncio.to_thread(_preview, tab, kind, path, declared, download.url))
    finally:
        tab.spawn(download.delete())
    return None


async def receive(tab: Tab, navigated: bool, steered: bool) -> None:
    """Deal with the files that the last action or navigation brought. `steered`: a tool asked for the URL."""
    arrived, tab.download = tab.download, []
    response = tab.traffic.response if navigated else None
    headers = response.headers if response else {}
    is_pdf = "application/pdf" in headers.get("content-type", "").lower()
    if response:
        tab.file = None
    if response and is_pdf and not arrived:
        _check_pdf(tab, response.url, int(length) if (length := headers.get("content-length", "")).isdigit() else 0)
    for download, done in arrived:
        if (await asyncio.wait([done], timeout=_WAIT_SECONDS))[0]:
            await _take(tab, download, done, headers if response and response.url == download.url else {}, steered)
        else:
            tab.note(f'"{shorten(download.suggested_filename, 80)}" is still downloading; a later reply will tell.')
            tab.spawn(_take(tab, download, done, {}, steered=False))
    if response and is_pdf and not arrived:
        await (show_pdf(tab, response.url) if response.request.method == "GET" else _show_posted_pdf(tab, response))
