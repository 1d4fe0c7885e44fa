"""One tab: its page, what was last shown of it, and what has happened since."""

import asyncio
import re
import time
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Dialog, Download, Error, Frame, Page, Request, Response

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import FilesSettings
from kitfox_core.text import shorten
from kitfox_core.vault import Vault
from kitfox_servers.browser import downloads, script, sealed, urls
from kitfox_servers.browser.concealing import conceal
from kitfox_servers.browser.engine import Engine
from kitfox_servers.browser.refs import Refs
from kitfox_servers.browser.snapshot import Snapshot, from_document, from_wire
from kitfox_servers.browser.traffic import Traffic
from kitfox_servers.reading.document import Block, Document

T = TypeVar("T")

HUNG_SECONDS = 20.0
MAX_PAGE_BYTES = 50_000_000
_FRAME_SECONDS = 3.0
_MAX_FRAME_DEPTH = 8
_MAX_NOTES = 8
_ERROR_PAGE = re.compile(r"chrome-error:|about:(\w+error|blocked)")
_PAGE_TYPES = ("text/html", "text/plain", "application/xhtml", "application/json")


class DialogOpen(Exception):
    """A confirm or prompt box holds the page until it is answered."""


class TabLost(KitfoxError):
    """The tab is beyond use. The message says why."""


@dataclass(frozen=True)
class Place:
    """Where a document is: its frame, and the frame element that holds it in its parent document."""

    frame: Frame
    parent: "Place | None" = None
    serial: int = 0


@dataclass(frozen=True)
class Trip:
    """A request for a new page, and the page that it leaves."""

    request: Request
    origin: str
    can_return: bool  # loading the origin again would send no form


class Tab:
    def __init__(self, tab_id: str, page: Page, engine: Engine, vault: Vault, files: FilesSettings) -> None:
        self.id, self.page, self.engine = tab_id, page, engine.found.engine
        self.browser, self.gate, self.passes = engine, engine.gate, engine.passes
        self.vault, self.files = vault, files
        self.keeps_files = True
        self.lock = asyncio.Lock()
        self.refs = Refs()
        self.traffic = Traffic(page, engine.hooked)
        self.shown: Snapshot | None = None  # the snapshot behind the last reply
        self.file: Snapshot | None = None  # a PDF that stands in for the page
        self.places: dict[str, Place] = {}
        self.dialog: Dialog | None = None
        self.download: list[tuple[Download, asyncio.Task[Path]]] = []  # those not yet dealt with
        self.opened: list[Tab] = []  # tabs that it opened, not yet reported
        self.notes: list[str] = []  # for the next reply
        self.notices: dict[str, str] = {}  # those of its first notes that concern the whole browser
        self.loading: asyncio.Task[None] | None = None  # the last navigation that a tool started
        self.failed: Trip | None = None  # the last trip, if it got no answer
        self._trip: Trip | None = None
        self._posted = False  # whether the page is the answer to a form
        self.password_names: set[str] = set()  # of fields that a form would put in a URL
        self.commits = 0
        self.used = time.monotonic()
        self.lost = ""
        self._interrupt = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        page.on("download", self._downloading)
        page.on("framenavigated", self._navigated)
        page.on("request", self._requested)
        page.on("response", self._answered)
        page.on("requestfailed", self._unanswered)

    @property
    def url(self) -> str:
        if not self.file and self._trip and _ERROR_PAGE.match(self.page.url):
            return self.mask(self._trip.request.url)
        return self.mask(self.file.url if self.file else self.page.url)

    @property
    def status(self) -> int:
        return self.traffic.response.status if self.traffic.response and not (self.file or self.failed) else 200

    @property
    def never_loaded(self) -> bool:
        """A popup's first request is over before the tab is known, so only its address tells that it failed."""
        return not self.file and not self._trip and bool(_ERROR_PAGE.match(self.page.url))

    @property
    def left_file(self) -> str:
        """Advice for a tab that closed unused: Firefox closes one that was opened for a file."""
        response = self.traffic.response
        if not response or self.page.url != "about:blank" or response.request.method != "GET":
            return ""
        return f" It was for a file, which open_tab can try to read: {self.mask(response.url)}"

    def mask(self, url: str) -> str:
        return self.vault.masker.text(urls.mask(url, self.password_names))

    def _downloading(self, download: Download) -> None:
        self.download.append((download, self.spawn(downloads.finish(download, self.browser.spool, self.files))))

    def _navigated(self, frame: Frame) -> None:
        self.commits += frame == self.page.main_frame

    def _requested(self, request: Request) -> None:
        if request is not self.traffic.navigation:
            return
        if request.redirected_from and self._trip:
            self._trip = Trip(request, self._trip.origin, self._trip.can_return)
        else:
            is_page = self.page.url.startswith("http") and not self.failed
            self._trip = Trip(request, self.page.url, is_page and not self._posted)

    def _answered(self, response: Response) -> None:
        if response is not self.traffic.response or self.traffic.navigation:
            return
        self.failed = None
        headers = response.headers
        is_shown = "attachment" not in headers.get("content-disposition", "") and response.status not in (204, 205)
        is_page = is_shown and headers.get("content-type", "").lower().startswith(_PAGE_TYPES)
        self._posted = response.request.method != "GET" or (self._posted and not is_page)
        if is_page and (length := headers.get("content-length", "")).isdigit():
            self._limit(int(length), response.url)

    def _unanswered(self, request: Request) -> None:
        if self._trip and request is self._trip.request and self.traffic.navigation_error:
            self.failed = self._trip

    def _limit(self, size: int, url: str) -> None:
        """Close the tab over a page that is too large, since nothing else stops its load and frees its memory."""
        if size > MAX_PAGE_BYTES and not self.lost:
            self.lost = (
                f"{shorten(self.mask(url), 100)} is too large to read: the limit is {MAX_PAGE_BYTES / 1e6:g} MB "
                f"of HTML or text. Tab {self.id} was closed. Open a smaller page."
            )
            self._interrupt.set()
            self.spawn(self.close())

    async def check_size(self) -> None:
        """Measure a new page whose headers did not tell its size."""
        headers = self.traffic.response.headers if self.traffic.response else {}
        if "content-length" not in headers or "content-encoding" in headers:
            with suppress(Error):
                size = await self.guard(self.page.evaluate("document.documentElement?.textContent.length ?? 0"))
                self._limit(size, self.page.url)

    async def shows_error_page(self) -> bool:
        """Whether the browser has put a page of its own in place of the site's."""
        if self.file or not (self.failed or self.status >= 400):
            return self.never_loaded
        for _ in range(3):
            with suppress(Error):  # the document is just being replaced
                return bool(_ERROR_PAGE.match(await self.guard(self.page.evaluate("document.documentURI"))))
            await self.traffic.changed(0.05)
        return bool(self.failed)  # it is closed to scripts

    def _in_place_of_error_page(self) -> Snapshot:
        url = self.mask(self.failed.request.url) if self.failed else self.url
        text = "This address could not be opened." if self.failed or self.never_loaded else "The site sent no page."
        self.places = {}
        return from_document(Document(url, "", [Block(f'{text} Use navigate with another URL, or "back".')]))

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(text)

    def take_notes(self) -> list[str]:
        notes = [f"A request failed: {failure}." for failure in self.traffic.failures] + self.notes
        self.traffic.failures, self.notes = [], []
        return notes

    def on_dialog(self, dialog: Dialog) -> None:
        if dialog.type == "alert":  # it has one answer, so quoting it is enough
            self.note(f'The page showed an alert: "{shorten(dialog.message, 300)}"')
            self.spawn(dialog.accept())
        else:
            self.dialog = dialog
            self._interrupt.set()

    def take_dialog(self) -> Dialog | None:
        dialog, self.dialog = self.dialog, None
        if not self.lost:
            self._interrupt.clear()
        return dialog

    def lose(self, reason: str) -> None:
        advice = self.left_file or f" It was at {self.url}. Open it again with open_tab."
        self.lost = self.lost or f"Tab {self.id} is gone: {reason}.{advice}"
        self._interrupt.set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Start work whose failure may go unheard."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def guard(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """Await the browser, unless a dialog opens, the tab goes, or the page stops answering."""
        if self._interrupt.is_set():
            work.close()
        else:
            task, interrupt = self.spawn(work), asyncio.create_task(self._interrupt.wait())
            try:
                await asyncio.wait([task, interrupt], timeout=seconds or HUNG_SECONDS, return_when="FIRST_COMPLETED")
            finally:
                interrupt.cancel()
            if task.done() and not self.lost:
                return task.result()
        if self.dialog and not self.lost:
            raise DialogOpen
        if not self.lost:
            self.lose("its page stopped answering, perhaps in an endless script, so it was closed")
            self.spawn(self.close())
        raise TabLost(self.lost)

    async def call(self, frame: Frame, method: str, /, **arguments: Any) -> dict[str, Any]:
        return await self.guard(
            script.call(frame, method, **arguments), HUNG_SECONDS + arguments.get("limit", 0) / 1000
        )

    async def capture(self) -> Snapshot:
        """Read the page as it is now, frames included."""
        if self.file:
            return conceal(self.file, self.vault.masker)
        places: dict[str, Place] = {}
        for _ in range(5):
            if await self.shows_error_page():
                return self._in_place_of_error_page()
            try:
                page = await self._capture(Place(self.page.main_frame), places, 0)
            except Error:  # a navigation took the document away
                await self.traffic.changed(0.1)
                continue
            self._limit(sum(len(line.raw) for line in page.lines), page.url)
            if self.lost:
                raise TabLost(self.lost)
            self.places = places
            conceal(page, self.vault.masker)
            self.refs.forget_gone(page)
            return page
        raise KitfoxError(f"The page at {self.url} keeps changing or cannot be read. Try read_tab again, or navigate.")

    async def _capture(self, place: Place, places: dict[str, Place], depth: int, rounds: int = 3) -> Snapshot:
        if depth:
            data = await self.guard(asyncio.wait_for(script.call(place.frame, "snapshot"), _FRAME_SECONDS))
        else:
            data = await self.call(place.frame, "snapshot")
        if limit := data.get("tooLarge"):
            raise KitfoxError(f"The page is too large to read: the limit is {limit:,} elements. Open a smaller one.")
        if depth and _ERROR_PAGE.match(data["url"]):
            raise Error("The frame holds the browser's error page.")
        if data["suspects"] and not depth and rounds:
            with suppress(Error):
                if await self.guard(sealed.unseal(self.page, data["suspects"])):
                    return await self._capture(place, places, depth, rounds - 1)
        self.password_names.update(data["passwordNames"])
        if (url := urls.mask(data["url"], self.password_names)) != data["url"]:
            data["url"] = url
            for control in data["controls"]:
                control["href"] = urls.mask(control.get("href", ""), self.password_names)
        places[data["id"]] = place
        frames: dict[int, Snapshot] = {}
        for serial in [line[5] for line in data["lines"] if line[5]] if depth < _MAX_FRAME_DEPTH else []:
            try:
                frame = await self.guard(asyncio.wait_for(script.child_frame(place.frame, serial), _FRAME_SECONDS))
                if frame:
                    frames[serial] = await self._capture(Place(frame, place, serial), places, depth + 1)
            except (Error, TimeoutError):
                self.note("A frame on the page could not be read.")
        page = from_wire(data, frames)
        page.memo |= {"type": data["type"], "challenge": data["challenge"]}
        return page

    async def close(self) -> None:
        for _ in range(2):  # a close that crosses a navigation can get lost
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self.page.close(), 2.5)
