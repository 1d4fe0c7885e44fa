"""Which rows of a batch are finished, with their results: one JSON Lines file, appended to as each row ends."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kitfox.batch.rows import Row
from kitfox_core import paths, stored
from kitfox_core.errors import KitfoxError

FORMAT_VERSION = 1


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def keys_of(rows: Sequence[Row]) -> list[str]:
    """A row is known by its cells and not by its place, so the file may be sorted or added to in between."""
    seen: Counter[str] = Counter()
    keys = []
    for row in rows:
        seen[key := digest(row.cells)] += 1
        keys.append(f"{key}-{seen[key]}")
    return keys


class Journal:
    """Rows may start and finish in any order."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.results: dict[str, Any] = {}
        self.cut_off: set[str] = set()  # started, and never finished
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, KeyError, TypeError):  # a line that a kill cut short
                self._take(json.loads(line))

    def _take(self, entry: dict[str, Any]) -> None:
        if "version" in entry and entry["version"] > FORMAT_VERSION:
            raise KitfoxError(f"{self._path} was written by a newer kitfox. Update kitfox, or add --restart.")
        if "started" in entry:
            self.cut_off.add(entry["started"])
        elif "finished" in entry:
            self.results[entry["finished"]] = entry["result"]
            self.cut_off.discard(entry["finished"])
        elif "again" in entry:
            for key in entry["again"]:
                self.results.pop(key, None)

    def _add(self, entry: dict[str, Any]) -> None:
        stored.append(self._path, [json.dumps(entry)], json.dumps({"version": FORMAT_VERSION}), syncs=True)
        self._take(entry)

    def start(self, key: str) -> None:
        self._add({"started": key})

    def finish(self, key: str, result: dict[str, Any]) -> None:
        self._add({"finished": key, "result": result})

    def reopen(self, keys: list[str]) -> None:
        """Have the next run do these rows again."""
        self._add({"again": keys})

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)


@contextmanager
def opened(identity: object, restart: bool = False) -> Iterator[Journal]:
    """The journal of the batch that `identity` describes. Only one process has it at a time."""
    path = paths.data_dir() / "batches" / f"{digest(identity)}.jsonl"
    with stored.locked(path, "The same batch is running already. Wait for it, or stop it first."):
        if restart:
            path.unlink(missing_ok=True)
        yield Journal(path)
