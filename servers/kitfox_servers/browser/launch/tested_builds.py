"""Remembers which browser builds have been tried, and why one failed."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from kitfox_core import stored
from kitfox_core.errors import KitfoxError

_VERSION = 1


def _file() -> Path:
    """Not under KITFOX_HOME: a browser is the same for all of a user's homes."""
    return platformdirs.user_cache_path("kitfox", appauthor=False) / "browsers.json"


def _read() -> dict[str, Any]:
    with suppress(KitfoxError, OSError):  # it is only a cache
        return dict(stored.read(_file(), _VERSION).get("builds", {}))
    return {}


def _build(executable: str) -> str:
    status = Path(executable).stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def problem(executable: str) -> str | None:
    """Empty for a build that worked, and None for one that has not been tried."""
    entry = _read().get(executable, {})
    return entry.get("problem") if entry.get("build") == _build(executable) else None


def remember(executable: str, problem: str) -> None:
    builds = {path: entry for path, entry in _read().items() if Path(path).exists()}
    with suppress(OSError):
        stored.write(
            _file(), _VERSION, {"builds": builds | {executable: {"build": _build(executable), "problem": problem}}}
        )
