"""Reads a tab's page and its frames into one snapshot."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.injected import closed_shadow_roots, script
from kitfox_servers.browser.page import wire
from kitfox_servers.browser.page.redact import redact
from kitfox_servers.browser.page.snapshot import Snapshot, from_document
from kitfox_servers.browser.tabs.tab import ERROR_PAGE, FramePath, Tab, TabLost
from kitfox_servers.network import urls
from kitfox_servers.reading.document import Block, Document

_FRAME_SECONDS = 3.0
_MAX_FRAME_DEPTH = 8


async def capture(tab: Tab, changes_only: bool = False) -> Snapshot:
    """Read the page as it is now, frames included. After an action, a large page is reread where it changed."""
    if tab.file:
        return redact(tab.file, tab.vault.masker)
    places: dict[str, FramePath] = {}
    before = tab.last_snapshot
    for _ in range(5):
        if await tab.shows_error_page():
            return _in_place_of_error_page(tab)
        try:
            page = await _capture(tab, FramePath(tab.page.main_frame), places, 0, changes_only=changes_only)
        except Error:  # a navigation took the document away
            await tab.traffic.changed(0.1)
            continue
        if not page.memo["is_patched"]:
            tab.limit_size(sum(len(line.raw) for line in page.lines), page.url)
        if tab.lost:
            raise TabLost(tab.lost)
        tab.places, tab.last_snapshot = places, page
        redact(page, tab.vault.masker, before)
        tab.refs.forget_gone(page)
        return page
    raise KitfoxError(f"The page at {tab.url} keeps changing or cannot be read. Try read_tab again, or navigate.")


async def _capture(
    tab: Tab, place: FramePath, places: dict[str, FramePath], depth: int, rounds: int = 3, changes_only: bool = False
) -> Snapshot:
    if depth:
        data = await tab.guard(asyncio.wait_for(script.call(place.frame, "snapshot"), _FRAME_SECONDS))
    else:
        last, tab.last_snapshot = tab.last_snapshot, None
        since = last.memo["version"] if last else ""
        data = await tab.call(place.frame, "snapshot", since=since, whole=not changes_only)
    if limit := data.get("tooLarge"):
        refusal = f"The page is too large to read: the limit is {limit:,} elements. Open a smaller one."
        if not depth:
            tab.close_as_too_large(f"{refusal} Tab {tab.id} was closed.")
        raise KitfoxError(refusal)
    if depth and ERROR_PAGE.match(data["url"]):
        raise Error("The frame holds the browser's error page.")
    if data["suspects"] and not depth and rounds:
        with suppress(Error):
            if await tab.guard(closed_shadow_roots.adopt_roots(tab.page, data["suspects"])):
                return await _capture(tab, place, places, depth, rounds - 1)
    tab.password_names.update(data["passwordNames"])
    if (url := urls.mask(data["url"], tab.password_names)) != data["url"]:
        data["url"] = url
        for control in (it for part in data.get("patches", [data]) for it in part["controls"]):
            control["href"] = urls.mask(control.get("href", ""), tab.password_names)
    places[data["id"]] = place
    if "patches" in data and last:
        page = wire.patched(last, data)
    else:
        page = wire.whole(data, await _frames(tab, place, data, places, depth))
    page.memo |= {name: data[name] for name in ("type", "challenge", "encoding", "version", "refresh")}
    page.memo["is_patched"], page.language = "patches" in data, data["language"]
    return page


async def _frames(
    tab: Tab, place: FramePath, data: dict[str, Any], places: dict[str, FramePath], depth: int
) -> dict[int, Snapshot]:
    frames: dict[int, Snapshot] = {}
    for serial in [line[5] for line in data["lines"] if line[5]] if depth < _MAX_FRAME_DEPTH else []:
        try:
            frame = await tab.guard(asyncio.wait_for(script.child_frame(place.frame, serial), _FRAME_SECONDS))
            if frame:
                frames[serial] = await _capture(tab, FramePath(frame, place, serial), places, depth + 1)
        except (Error, TimeoutError):
            tab.note("A frame on the page could not be read.")
    return frames


def _in_place_of_error_page(tab: Tab) -> Snapshot:
    url = tab.mask(tab.failed.request.url) if tab.failed else tab.url
    text = "This address could not be opened." if tab.failed or tab.never_loaded else "The site sent no page."
    tab.places = {}
    page = from_document(Document(url, "", [Block(f'{text} Use navigate with another URL, or "back".')]))
    page.memo["problem"] = text
    return page
