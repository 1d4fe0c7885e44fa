"""Finds the debugging port of the user's running browser, or says how to open one."""

import json
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import RunningBrowser
from kitfox_servers.browser.launch import firefox_profiles

_PORT_FILES = {"chrome": "DevToolsActivePort", "firefox": "WebDriverBiDiServer.json"}
_PROGRAMS = {"chrome": re.compile(r"chrom|edge|brave", re.I), "firefox": re.compile(r"firefox", re.I)}
# Chrome rewrites its command line as one string.
_FOLDER_FLAG = re.compile(r"\0--?(?:user-data-dir=|profile[\0=])([^\0]+)")
# Each browser's data folder on Linux, macOS and Windows.
_CHROMES = [
    ("google-chrome", "Google/Chrome", "Google/Chrome/User Data"),
    ("chromium", "Chromium", "Chromium/User Data"),
    ("microsoft-edge", "Microsoft Edge", "Microsoft/Edge/User Data"),
    ("BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser", "BraveSoftware/Brave-Browser/User Data"),
]
_PACKAGED_CHROMES = (
    "snap/chromium/common/chromium",
    ".var/app/com.google.Chrome/config/google-chrome",
    ".var/app/org.chromium.Chromium/config/chromium",
)
_START_FIREFOX = {
    "darwin": "open -a Firefox --args --remote-debugging-port 9222",
    "win32": r'& "$env:ProgramFiles\Mozilla Firefox\firefox.exe" --remote-debugging-port 9222',
}


def _usual_folders(kind: str) -> list[Path]:
    if kind == "firefox":
        return [profile.folder for profile in firefox_profiles.installed()]
    home = Path.home()
    roots = (
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config"),
        home / "Library/Application Support",
        Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local"),
    )
    usual = [root / name for names in _CHROMES for root, name in zip(roots, names, strict=True)]
    return [*usual, *(home / place for place in _PACKAGED_CHROMES)]


def _processes(kind: str) -> Iterator[psutil.Process]:
    """The user's own, but for those that Playwright has started."""
    user = psutil.Process().username()
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            is_wanted = _PROGRAMS[kind].search(process.info["name"]) and process.username() == user
            if is_wanted and not any("run-driver" in parent.cmdline() for parent in process.parents()[:3]):
                yield process


def _named_folders(kind: str) -> Iterator[Path]:
    """Those on the command lines of running browsers."""
    for process in _processes(kind):
        with suppress(psutil.Error):
            line = "\0".join(part.replace(" --", "\0--") for part in process.cmdline())
            if named := _FOLDER_FLAG.search(line):
                yield Path(process.cwd(), named[1])


def _address_in(folder: Path, kind: str) -> str:
    """Empty if nothing listens there: a browser leaves the file behind when it crashes."""
    with suppress(OSError, ValueError, KeyError, TypeError, OverflowError):
        text = (folder / _PORT_FILES[kind]).read_text("utf-8")
        port, path = text.split() if kind == "chrome" else (json.loads(text)["ws_port"], "/session")
        socket.create_connection(("127.0.0.1", int(port)), 2).close()
        return f"ws://127.0.0.1:{int(port)}{path}"
    return ""


def _advice(browser: RunningBrowser) -> str:
    is_running, place = any(_processes(browser.kind)), f" in {browser.folder}" if browser.folder else ""
    if browser.kind == "chrome":
        start = "In it," if is_running else "Start Chrome 144 or later,"
        return (
            f"No Chrome{place} has debugging turned on. {start} open chrome://inspect/#remote-debugging and tick "
            '"Allow remote debugging". While that is on, Chrome asks you about each program that wants to control it.'
        )
    command = _START_FIREFOX.get(sys.platform, "firefox --remote-debugging-port 9222")
    return (
        f"No Firefox{place} has a debugging port open. Set remote.prefs.recommended to false in about:config, or the "
        f"port turns off Safe Browsing and saved passwords. Then {'quit Firefox, and ' if is_running else ''}start it "
        f"with `{command}`. While it runs so, any program on this machine can use it, with all your logins."
    )


def address_of(browser: RunningBrowser) -> str:
    """Its WebSocket. One in a usual folder comes before one that was started with a folder of its own."""
    kind, given = browser.kind, Path(browser.folder).expanduser()
    for folders in [[given]] if browser.folder else [_usual_folders(kind), _named_folders(kind)]:
        found = {address: folder for folder in dict.fromkeys(folders) if (address := _address_in(folder, kind))}
        if len(found) > 1:
            raise KitfoxError(
                f"Several browsers have a debugging port open: those of {', '.join(map(str, found.values()))}. "
                f'Choose one with running = "{kind}" and folder = "..." under [browsers.NAME] in the settings.'
            )
        if found:
            return next(iter(found))
    raise KitfoxError(_advice(browser))
