"""One tab: its page, what was last shown of it, and what has happened since."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import Dialog, Download, Error, Frame, Page, Request, Response

from kitfox_core.secret_store import Vault
from kitfox_core.settings.schema import FilesSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch.engine import Engine
from kitfox_servers.browser.launch.places import Host
from kitfox_servers.browser.launch.scout_context import ScoutContext
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.tabs import downloads
from kitfox_servers.browser.tabs.effects import Effects
from kitfox_servers.browser.tabs.hold import Hold
from kitfox_servers.browser.tabs.refs import Refs
from kitfox_servers.browser.tabs.traffic import Traffic
from kitfox_servers.network import urls
from kitfox_servers.toolkit import ToolError

T = TypeVar("T")

STILL_BUSY = "The page is still busy; read_tab will show what comes later."
CUT_OFF = "The page broke off before its end."
HUNG_SECONDS = 20.0
MAX_PAGE_BYTES = 50_000_000
_MAX_NOTES, _FRAME_SECONDS = 8, 2
ERROR_PAGE = re.compile(r"chrome-error:|about:(\w+error|blocked)")
_PAGE_TYPES = ("text/html", "text/plain", "application/xhtml", "application/json")


class DialogOpen(Exception):
    """A confirm or prompt box holds the page until it is answered."""


class TabLost(ToolError):
    """The tab is beyond use. The message says why."""

    def __init__(self, text: str) -> None:
        super().__init__(text, tab_lost=True)


@dataclass(frozen=True)
class FramePath:
    """Where a document is: its frame, and the frame element that holds it in its parent document."""

    frame: Frame
    parent: "FramePath | None" = None
    serial: int = 0


@dataclass(frozen=True)
class PageRequest:
    """A request for a new page, and the page that it leaves."""

    request: Request
    origin: str
    can_return: bool  # loading the origin again would send no form


class Tab:
    def __init__(self, tab_id: str, page: Page, engine: Engine, host: Host, vault: Vault, files: FilesSettings) -> None:
        self.id, self.page, self.engine = tab_id, page, engine.found.engine
        self.browser, self.gate, self.grants = engine, engine.gate, engine.grants
        self.host, self.vault, self.files = host, vault, files
        self.keeps_files = True
        self.is_lent = False  # it is the user's own, and closing gives it back
        self.scout: ScoutContext | None = None  # if it is a scout's
        self.lock = asyncio.Lock()
        self.refs = Refs()
        self.traffic, self.effects, self.hold = Traffic(page, engine.gate.cause), Effects(), Hold()
        self.before_close: Callable[[], Awaitable[None]] = self.hold.drop
        self.last_snapshot: Snapshot | None = None  # of the main document, which the page script can send patches to
        self.shown: Snapshot | None = None  # the snapshot behind the last reply
        self.file: Snapshot | None = None  # a PDF that stands in for the page
        self.places: dict[str, FramePath] = {}
        self.dialog: Dialog | None = None
        self.download: list[tuple[Download, asyncio.Task[Path]]] = []  # those not yet dealt with
        self.saved: list[str] = []  # the paths of downloads, not yet reported
        self.opened: list[Tab] = []  # tabs that it opened, not yet reported
        self.openers: list[str] = []  # the tab whose page opened this one, the one that opened that, and so on
        self.notes: list[str] = []  # for the next reply
        self.problem = ""  # the one among them that says that the last action has failed
        self.notices: dict[str, str] = {}  # those of its first notes that concern the whole browser
        self.loading: asyncio.Task[None] | None = None  # the last navigation that a tool started
        self.failed: PageRequest | None = None  # the last trip, if it got no answer
        self._trip: PageRequest | None = None
        self._posted = False  # whether the page is the answer to a form
        self.has_posted = False  # whether any page in its history may be
        self.password_names: set[str] = set()  # of fields that a form would put in a URL
        self.commits, self.first_status = 0, 200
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
        if not self.file and self._trip and ERROR_PAGE.match(self.page.url):
            return self.mask(self._trip.request.url)
        return self.mask(self.file.url if self.file else self.page.url)

    @property
    def status(self) -> int:
        if self.file or self.failed:
            return 200
        return self.traffic.response.status if self.traffic.response else self.first_status

    @property
    def resent(self) -> Request | None:
        """The write that a reload would send again."""
        request = self._trip.request if self._trip and not self.file else None
        return request if request and request.method != "GET" and self.mask(request.url) == self.url else None

    @property
    def never_loaded(self) -> bool:
        """A popup's first request is over before the tab is known, so only its address tells that it failed."""
        return not self.file and not self._trip and bool(ERROR_PAGE.match(self.page.url))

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
        self.has_posted |= request.method != "GET" and request.is_navigation_request()
        if request is not self.traffic.navigation:
            return
        if request.redirected_from and self._trip:
            self._trip = PageRequest(request, self._trip.origin, self._trip.can_return)
        else:
            is_page = self.page.url.startswith("http") and not self.failed
            self._trip = PageRequest(request, self.page.url, is_page and not self._posted)

    def _answered(self, response: Response) -> None:
        if response is not self.traffic.response or self.traffic.navigation:
            return
        self.failed = None
        headers = response.headers
        is_shown = "attachment" not in headers.get("content-disposition", "") and response.status not in (204, 205)
        is_page = is_shown and headers.get("content-type", "").lower().startswith(_PAGE_TYPES)
        self._posted = response.request.method != "GET" or (self._posted and not is_page)
        if is_page and (length := headers.get("content-length", "")).isdigit():
            self.limit_size(int(length), response.url)

    def _unanswered(self, request: Request) -> None:
        if self._trip and request is self._trip.request and self.traffic.navigation_error:
            self.failed = self._trip

    def limit_size(self, size: int, url: str) -> None:
        if size > MAX_PAGE_BYTES and not self.lost:
            self.close_as_too_large(
                f"{shorten(self.mask(url), 100)} is too large to read: the limit is {MAX_PAGE_BYTES / 1e6:g} MB "
                f"of HTML or text. Tab {self.id} was closed. Open a smaller page."
            )

    def close_as_too_large(self, message: str) -> None:
        """Nothing but closing the tab stops the page's load and frees its memory."""
        self.lost = self.lost or message
        self.lose("its page was too large")
        self.spawn(self.close())

    async def check_size(self) -> None:
        """Measure a new page whose headers did not tell its size."""
        headers = self.traffic.response.headers if self.traffic.response else {}
        if "content-length" not in headers or "content-encoding" in headers:
            with suppress(Error):
                size = await self.guard(self.page.evaluate("document.documentElement?.textContent.length ?? 0"))
                self.limit_size(size if isinstance(size, int) else 0, self.page.url)

    async def shows_error_page(self) -> bool:
        """Whether the browser has put a page of its own in place of the site's."""
        if self.file or not (self.failed or self.status >= 400):
            return self.never_loaded
        for _ in range(3):
            with suppress(Error):  # the document is just being replaced
                return bool(ERROR_PAGE.match(str(await self.guard(self.page.evaluate("document.documentURI")))))
            await self.traffic.changed(0.05)
        return bool(self.failed)  # it is closed to scripts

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
        self.hold.answer(False)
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
                answers = -1
                while answers != self.hold.answers and not (task.done() or interrupt.done()):
                    answers, limit = self.hold.answers, seconds or HUNG_SECONDS
                    await asyncio.wait([task, interrupt], timeout=limit, return_when="FIRST_COMPLETED")
                    await self.hold.answered()  # the user's time to think is not the page's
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

    async def in_each_frame(self, code: str) -> None:
        """Those that do not answer at once are left out."""
        runs = (asyncio.wait_for(frame.evaluate(code), _FRAME_SECONDS) for frame in self.page.frames)
        await asyncio.gather(*runs, return_exceptions=True)

    async def close(self) -> None:
        if self.is_lent and not self.dialog:
            await self.in_each_frame(script.expression("leave"))
        for _ in range(2):  # a close that crosses a navigation can get lost
            with suppress(Error, TimeoutError):
                await asyncio.wait_for((self.scout or self.page).close(), 2.5)
