"""Tunes Python's garbage collector, in a process that is kitfox's own."""

import atexit
import gc


def collect_rarely() -> None:
    """Imports and large pages make a million small objects with no cycles among them, and an exit frees them anyway."""
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
