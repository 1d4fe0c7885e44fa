"""Changes kitfox's own files: one process at a time, and wholly or not at all."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kitfox_core import paths
from kitfox_core.errors import KitfoxError
from kitfox_core.text import decode_file

_WAIT_SECONDS = 30


@contextmanager
def locked(path: Path, busy: str = "") -> Iterator[None]:
    """Keep other writers from a file, for reading it and writing it back. The lock ends with its process.

    With `busy`, a file that is taken is not waited for, and that is the error.
    """
    from filelock import FileLock, Timeout  # slow to import

    name = hashlib.sha256(os.fsencode(os.path.normcase(path.resolve()))).hexdigest()[:32]
    with paths.writing(path):
        lock = FileLock(paths.private_dir(paths.data_dir() / "locks") / name, mode=0o600, thread_local=False)
        try:
            lock.acquire(timeout=0 if busy else _WAIT_SECONDS)
        except Timeout:
            if busy:
                raise KitfoxError(busy) from None
            raise paths.WriteError(f"Another kitfox is still changing {path}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def put(path: Path, text: str) -> None:
    """Replace a file whose new text does not depend on the old."""
    with locked(path):
        paths.write_private(path, text)


def append(path: Path, lines: list[str], header: str, syncs: bool = False) -> int:
    """Add all of the lines or none to a file that the caller has locked. Returns its new size."""
    with paths.writing(path):
        paths.private_dir(path.parent)
        with open(path, "a+b", buffering=0, opener=paths.private_opener) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            lead = [header] if not size else [] if file.read(1) == b"\n" else [""]  # a kill cut the last line short
            rest = "\n".join([*lead, *lines, ""]).encode(errors="replace")
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                if syncs:
                    os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                if not size:
                    path.unlink()
                raise
            return file.tell()


def read(path: Path, version: int) -> dict[str, Any]:
    """A JSON file with a version; empty if there is none. A damaged one is an error, and so is never written over."""
    try:
        data: dict[str, Any] = json.loads(decode_file(path.read_bytes()))
        if data["version"] > version:
            raise KitfoxError(f"{path} was written by a newer kitfox. Update kitfox to open it.")
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise KitfoxError(f"{path} is damaged. Mend it, or move it away to start afresh.") from None
    return data


def as_text(version: int, data: dict[str, Any]) -> str:
    return json.dumps({"version": version} | data, indent=1) + "\n"


def write(path: Path, version: int, data: dict[str, Any]) -> None:
    put(path, as_text(version, data))


@contextmanager
def changing(path: Path, version: int) -> Iterator[dict[str, Any]]:
    """A JSON file's data, to change in place. It is written back unless the block fails."""
    with locked(path):
        data = read(path, version)
        yield data
        paths.write_private(path, as_text(version, data | {"version": version}))
