"""A named profile: the folder in which a browser keeps logins between runs, used by one server at a time."""

import asyncio
import json
import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from playwright.async_api import BrowserContext, Error

from kitfox_core import paths, stored
from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.launch import firefox_cookies, profile_source
from kitfox_servers.browser.launch.cookie_files import settable

_log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_BROWSER_LOCKS = (
    "SingletonLock",
    "SingletonCookie",
    "SingletonSocket",
    "lockfile",
    "lock",
    ".parentlock",
    "parent.lock",
)
_LEAVING_SECONDS = 5.0  # for the browser of a server that was just killed


def try_lock(descriptor: int) -> bool:
    """The system drops this lock with its owner, so it cannot go stale."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _identity(cookie: Any) -> tuple[str, str, str]:
    return cookie["name"], cookie["domain"], cookie["path"]


def profiles_folder() -> Path:
    return paths.data_dir() / "profiles"


class Profile:
    def __init__(self, name: str, engine: str) -> None:
        self.name = name
        self.folder = profiles_folder() / name / engine
        self.browser_folder = self.folder / "browser"
        self._lock: int | None = None
        self._saved = ""
        self._saving = asyncio.Lock()

    async def claim(self) -> bool:
        """Take the profile, unless another server or browser has it."""
        try:
            paths.private_dir(self.browser_folder)
            self._lock = paths.private_opener(str(self.folder / "lock"), os.O_RDWR | os.O_CREAT)
            if not (try_lock(self._lock) and await self._clear_browser_locks()):
                self.release()
                return False
            self._check_format()
        except paths.WriteError:
            self.release()
            raise
        except OSError as error:
            raise KitfoxError(
                f"Cannot use the profile in {self.folder}: {error.strerror}. Mend it, or clear browser.profile."
            ) from error
        return True

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _check_format(self) -> None:
        file = self.folder / "format"
        if not file.exists():
            stored.put(file, f"{FORMAT_VERSION}\n")
        elif file.read_text("utf-8", "replace").strip() != str(FORMAT_VERSION):
            raise KitfoxError(
                f"The profile in {self.folder} has a format that this kitfox does not know. "
                "Upgrade kitfox, or set browser.profile to another name."
            )

    def _has_browser(self) -> bool:
        folder = str(self.browser_folder)
        marks = {folder, f"--user-data-dir={folder}"}
        for process in psutil.process_iter(["cmdline"]):
            words = process.info["cmdline"] or []
            # Chromium rewrites its command line as one string.
            if marks.intersection(words) or f"--user-data-dir={folder} " in " ".join(words):
                return True
        return False

    async def _clear_browser_locks(self) -> bool:
        """A browser trusts a lock whose host name has changed or whose process id is in use again."""
        locks = [path for name in _BROWSER_LOCKS if os.path.lexists(path := self.browser_folder / name)]
        if not locks:
            return True
        deadline = time.monotonic() + _LEAVING_SECONDS
        while await asyncio.to_thread(self._has_browser):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.1)
        for path in locks:
            path.unlink(missing_ok=True)
        return True

    def _read(self, name: str) -> Any:
        try:
            return json.loads((self.folder / name).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def fingerprint(self) -> dict[str, Any]:
        """Camoufox derives fonts, voices, graphics and noise from this, so the whole identity stays the same."""
        if not isinstance(kept := self._read("fingerprint.json"), dict):
            from camoufox.fingerprints import generate_fingerprint

            text = json.dumps(generate_fingerprint())
            stored.put(self.folder / "fingerprint.json", text)
            kept = json.loads(text)
        return dict(kept)

    def cookies(self) -> list[dict[str, Any]]:
        with suppress(KeyError, TypeError):  # a damaged file costs only the logins
            return [
                it for it in self._read("cookies.json") or [] if _identity(it) and not 0 <= it["expires"] < time.time()
            ]
        return []

    def add_cookies(self, cookies: list[dict[str, Any]]) -> None:
        with stored.locked(path := self.folder / "cookies.json"):
            merged = {_identity(cookie): cookie for cookie in [*self.cookies(), *cookies]}
            paths.write_private(path, json.dumps(list(merged.values())))

    async def save_cookies(self, context: BrowserContext) -> None:
        """A browser drops session cookies when it quits, and writes the others only now and then."""
        async with self._saving:
            text = json.dumps(await context.cookies())
            if text != self._saved and self._lock is not None:
                stored.put(self.folder / "cookies.json", text)
                self._saved = text

    async def _refresh(self, context: BrowserContext) -> None:
        """Make the source's sites as they are in Firefox now, so that signing out there signs out here."""
        if not ((source := profile_source.load(self.folder.parent)) and source.refresh):
            return
        fresh = (await asyncio.to_thread(firefox_cookies.read, source.folder, source.sites)).get(source.container, [])
        others = [it for it in self.cookies() if not firefox_cookies.belongs(it["domain"], source.sites)]
        stored.put(self.folder / "cookies.json", json.dumps([*others, *fresh]))
        kept = set(map(_identity, fresh))
        for name, domain, path in map(_identity, await context.cookies()):
            if (name, domain, path) not in kept and firefox_cookies.belongs(domain, source.sites):
                await context.clear_cookies(name=name, domain=domain, path=path)

    async def restore_cookies(self, context: BrowserContext) -> str:
        """Returns a notice for the user, if there is one."""
        notice = ""
        try:
            await self._refresh(context)
        except KitfoxError as error:
            notice = f'The profile "{self.name}" was not refreshed, and keeps the logins it had. {error}'
            _log.warning("%s", notice)
        present = {(*_identity(cookie), cookie["value"]) for cookie in await context.cookies()}
        missing = [cookie for cookie in self.cookies() if (*_identity(cookie), cookie["value"]) not in present]
        cookies = settable(missing)
        try:
            await context.add_cookies(cookies)
        except Error:  # one cookie that the browser refuses must not cost the others
            for cookie in cookies:
                with suppress(Error):
                    await context.add_cookies([cookie])
        return notice
