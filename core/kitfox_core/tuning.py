"""Speed settings for a process that is kitfox's own. A program that imports kitfox keeps its own."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call it before the slow imports."""
    # Imports and large pages make a million small objects with no cycles among them, and an exit frees them anyway.
    gc.set_threshold(20_000, 20, 20)
    atexit.register(gc.freeze)
    # NumPy's threads spin while they wait for each other, which is slow when the browser or the model has a core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(max((os.cpu_count() or 1) // 2, 1)))
