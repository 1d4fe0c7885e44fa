"""What a warm `kitfox tab read` adds to Python's own start-up, on a page of the Python documentation."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace

from bench import apps

_ROUNDS = 21


def _milliseconds(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - started) * 1000


def run(args: Namespace) -> None:
    with tempfile.TemporaryDirectory() as os.environ["KITFOX_HOME"], apps.python_docs() as docs:
        try:
            _milliseconds("-m", "kitfox", "tab", "open", f"{docs}/library/json.html")
            rounds = [(_milliseconds("-c", ""), _milliseconds("-m", "kitfox", "tab", "read")) for _ in range(_ROUNDS)]
        finally:
            _milliseconds("-m", "kitfox", "tab", "stop")
    bare, read = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(
        f"Python alone: {bare:.0f} ms. tab read: {read:.0f} ms, which adds {read - bare:.0f} ms ({read / bare:.1f}×)."
    )
