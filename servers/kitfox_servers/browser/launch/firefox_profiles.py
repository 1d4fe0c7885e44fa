"""Finds the profiles of the user's own Firefox, and the containers in each."""

import configparser
import json
import os
import sqlite3
from pathlib import Path
from typing import NamedTuple

from kitfox_core.errors import KitfoxError
from kitfox_core.text import decode_file
from kitfox_servers.browser.launch.firefox_databases import read_database

NO_CONTAINER = "none"
# Firefox translates the names of these, and stores only a key.
_BUILT_IN = {1: "Personal", 2: "Work", 3: "Banking", 4: "Shopping"}
_UNDER_HOME = (
    ".mozilla/firefox",
    "snap/firefox/common/.mozilla/firefox",
    "snap/firefox/common/.config/mozilla/firefox",
    ".var/app/org.mozilla.firefox/.mozilla/firefox",
    ".var/app/org.mozilla.firefox/config/mozilla/firefox",
    "Library/Application Support/Firefox",
)


class FirefoxProfile(NamedTuple):
    name: str
    folder: Path


def _roots() -> list[Path]:
    home = Path.home()
    return [
        *(home / place for place in _UNDER_HOME),
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "mozilla/firefox"),
        Path(os.environ.get("APPDATA") or home / "AppData/Roaming", "Mozilla/Firefox"),
        *home.glob("AppData/Local/Packages/Mozilla.Firefox_*/LocalCache/Roaming/Mozilla/Firefox"),
    ]


def _grouped(file: Path) -> list[FirefoxProfile]:
    """Those of the profile manager that came with Firefox 138. Their paths start at the folder of `profiles.ini`."""
    try:
        rows = read_database(file, "SELECT name, path FROM Profiles")
    except (OSError, sqlite3.Error):
        raise KitfoxError(f"Cannot read {file}. Name a profile's folder with --firefox-profile.") from None
    return [FirefoxProfile(name, (file.parents[1] / path).resolve()) for name, path in rows]


def installed() -> list[FirefoxProfile]:
    """Those that have been used."""
    found: dict[Path, FirefoxProfile] = {}
    for file in filter(Path.is_file, (root / "profiles.ini" for root in _roots())):
        ini = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            ini.read_string(decode_file(file.read_bytes()))
        except (OSError, ValueError, configparser.Error):
            raise KitfoxError(f"Cannot read {file}. Name a profile's folder with --firefox-profile.") from None
        for section in ini.values():
            if "Path" in section and (folder := (file.parent / section["Path"]).resolve()).is_dir():
                found[folder] = FirefoxProfile(section.get("Name", folder.name), folder)
    for file in (file for root in _roots() for file in root.glob("Profile Groups/*.sqlite")):
        found |= {it.folder: it for it in _grouped(file)}
    return [it for it in found.values() if (it.folder / "cookies.sqlite").is_file()]


def containers(folder: Path) -> dict[int, str]:
    """Names by number. Ordinary tabs are number 0."""
    file, names = folder / "containers.json", {0: NO_CONTAINER}
    try:
        for it in json.loads(decode_file(file.read_bytes()))["identities"]:
            if it.get("public"):
                number = int(it["userContextId"])
                names[number] = it.get("name") or _BUILT_IN.get(number, str(number))
    except FileNotFoundError:
        pass
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise KitfoxError(f"Cannot read the containers in {file}. Start Firefox once, and try again.") from None
    return names
