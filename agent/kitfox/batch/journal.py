"""Which rows of a batch have been sent or are finished, with their results: one JSON Lines file, appended to."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from kitfox.batch.rows import Row
from kitfox_core import paths, stored
from kitfox_core.errors import KitfoxError

FORMAT_VERSION = 2
_HEADER = json.dumps({"version": FORMAT_VERSION})
Entry = dict[str, Any]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _keys(contents: Iterable[object]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for content in contents:
        seen[key := digest(content)] += 1
        keys.append(f"{key}-{seen[key]}")
    return keys


def keys_of(rows: Sequence[Row]) -> list[str]:
    """A row is known by the values that are used, so the file may be sorted, added to or annotated in between."""
    return _keys(row.values for row in rows)


def _from_version_1(entries: list[Entry], rows: Sequence[Row]) -> Iterator[Entry]:
    """It knew a row by all its cells, and noted only that one had started, which may thus have been sent."""
    new: Mapping[str, str] = dict(zip(_keys(row.cells for row in rows), keys_of(rows), strict=True))
    for entry in entries:
        if key := entry.get("started"):
            yield {"sending": new.get(key, key)}
        elif key := entry.get("finished"):
            yield entry | {"finished": new.get(key, key)}
        elif "again" in entry:
            yield {"again": [new.get(key, key) for key in entry["again"]]}


class Journal:
    """Rows may start and finish in any order."""

    def __init__(self, path: Path, rows: Sequence[Row]) -> None:
        self._path = path
        self.results: dict[str, Any] = {}  # of the rows that are not to run again
        self.sent: set[str] = set()  # a write of theirs has left. Without a result, such a row was cut off
        self.last_good: dict[str, Any] = {}  # each row's last result that was done, of any pass
        entries: list[Entry] = []
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError, TypeError):  # a line that a kill cut short
                entries.append(dict(json.loads(line)))
        if (version := entries[0].get("version", 1) if entries else FORMAT_VERSION) > FORMAT_VERSION:
            raise KitfoxError(f"{path} was written by a newer kitfox. Update kitfox to go on with this batch.")
        for entry in _from_version_1(entries, rows) if version == 1 else entries:
            self._take(entry)
        if version == 1:
            self.rewrite()

    def _take(self, entry: Entry) -> None:
        if key := entry.get("sending"):
            self.sent.add(key)
            self.results.pop(key, None)
        elif key := entry.get("finished"):
            self.results[key] = result = entry["result"]
            (self.sent.add if result.get("has_written") else self.sent.discard)(key)
            if result["answer"]["outcome"] == "done":
                self.last_good[key] = result
        elif key := entry.get("last_good"):
            self.last_good[key] = entry["result"]
        for key in entry.get("again", []):
            self.results.pop(key, None)
            self.sent.discard(key)

    def _add(self, entry: Entry, syncs: bool = False) -> None:
        stored.append(self._path, [json.dumps(entry)], _HEADER, syncs)
        self._take(entry)

    def sending(self, key: str) -> None:
        """This is on the disk when it returns. A later entry that is lost only leaves the row uncertain."""
        self._add({"sending": key}, syncs=True)

    def finish(self, key: str, result: dict[str, Any]) -> None:
        self._add({"finished": key, "result": result})

    def reopen(self, keys: Collection[str]) -> None:
        """Have these rows run again."""
        if keys:
            self._add({"again": list(keys)})

    def rewrite(self, present: Collection[str] | None = None) -> None:
        """Write only what still counts. A row that is no longer `present` is forgotten, unless it was sent."""
        kept = {*self.sent, *([*self.results, *self.last_good] if present is None else present)}
        good = {key: it for key, it in self.last_good.items() if key in kept and it is not self.results.get(key)}
        entries: list[Entry] = [{"last_good": key, "result": it} for key, it in good.items()]
        entries += [{"finished": key, "result": it} for key, it in self.results.items() if key in kept]
        entries += [{"sending": key} for key in sorted(self.sent - self.results.keys())]
        paths.write_private(self._path, "".join(f"{line}\n" for line in [_HEADER, *map(json.dumps, entries)]))


@contextmanager
def opened(identity: object, rows: Sequence[Row] = ()) -> Iterator[Journal]:
    """The journal of the batch that `identity` describes. Only one process has it at a time."""
    path = paths.data_dir() / "batches" / f"{digest(identity)}.jsonl"
    with stored.locked(path, "The same batch is running already. Wait for it, or stop it first."):
        yield Journal(path, rows)
