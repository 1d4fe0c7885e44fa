"""Reads a database of the user's own Firefox, also while it runs."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kitfox_core.errors import KitfoxError

_COPY_TRIES = 20


def _copy(database: Path, into: Path) -> Path:
    """SQLite would write beside the original, which Firefox keeps locked. The newest rows are only in the log."""
    log = database.with_name(f"{database.name}-wal")
    for _ in range(_COPY_TRIES):
        before = database.stat().st_mtime_ns
        shutil.copyfile(database, into / database.name)
        (into / log.name).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.copyfile(log, into / log.name)
        if database.stat().st_mtime_ns == before:  # else Firefox moved the log into it meanwhile
            return into / database.name
    raise KitfoxError(f"Firefox keeps changing {database}. Try again in a moment.")


def read_database(database: Path, query: str) -> list[sqlite3.Row]:
    with (
        TemporaryDirectory(prefix="kitfox-") as scratch,
        closing(sqlite3.connect(_copy(database, Path(scratch)))) as copy,
    ):
        copy.row_factory, copy.text_factory = sqlite3.Row, lambda data: data.decode(errors="replace")
        return copy.execute(query).fetchall()
