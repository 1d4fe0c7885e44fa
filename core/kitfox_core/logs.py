"""Logging for kitfox's own packages; dependencies stay quiet."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from kitfox_core.paths import log_dir, private_dir, private_opener

_MAX_BYTES = 5_000_000
_FORMAT = "%(asctime)s %(name)s: %(message)s"


def configure(level: str, stream: TextIO | None = None) -> None:
    logging.basicConfig(stream=stream or sys.stderr, level=logging.ERROR, format=_FORMAT, force=True)
    for package in ("kitfox", "kitfox_core", "kitfox_servers"):
        logging.getLogger(package).setLevel(level)


def open_log(name: str) -> TextIO:
    """Open `NAME.log` in the user's log folder for appending. A log that has grown large starts again."""
    path = private_dir(log_dir()) / f"{name}.log"
    mode = "w" if path.exists() and path.stat().st_size > _MAX_BYTES else "a"
    return open(path, mode, encoding="utf-8", errors="replace", buffering=1, opener=private_opener)  # type: ignore[return-value]


@contextmanager
def diverted(package: str, name: str) -> Iterator[TextIO]:
    """Inside the block, a package logs to `NAME.log` alone."""
    with open_log(name) as stream:
        logger, handler = logging.getLogger(package), logging.StreamHandler(stream)
        handler.setFormatter(logging.Formatter(_FORMAT))
        logger.addHandler(handler)
        logger.propagate = False
        try:
            yield stream
        finally:
            logger.removeHandler(handler)
            logger.propagate = not logger.handlers
