"""Runs Ollama for as long as any kitfox uses it.

Each user holds a lease: a file in a shared folder, named after its process. The keeper is a process of its own, so
it stops Ollama after the last user has gone even if that one was killed. It runs as a script and imports no kitfox.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

_PR_SET_PDEATHSIG = 1


def take_lease(folder: Path) -> Path | None:
    """Join the users of a kept Ollama. None if no keeper has made the folder, or it has just closed it."""
    lease = folder / f"{os.getpid()}-{uuid.uuid4().hex}"
    try:
        lease.write_text(str(_started(psutil.Process())))
    except OSError:
        return None
    return lease


def in_use(folder: Path) -> bool:
    """Whether a living process holds a lease. The others are removed."""
    leases = list(folder.glob("*-*"))
    for lease in leases:
        if not _held(lease):
            with suppress(OSError):
                lease.unlink()
    return any(lease.exists() for lease in leases)


def _started(process: psutil.Process) -> float:
    """Tells a process from a later one with its id. On Linux only the time since boot survives a change of clock."""
    return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def _held(lease: Path) -> bool:
    try:
        process, started = psutil.Process(int(lease.name.partition("-")[0])), lease.read_text()
        same = not started or abs(float(started) - _started(process)) < 2  # empty while it is being written
        return same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError, ValueError):
        return False


def _close(folder: Path) -> bool:
    """Removing a folder fails unless it is empty, so a user who has just joined is never cut off."""
    with suppress(OSError):
        folder.rmdir()
    return not any(folder.glob("*-*"))


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(server: psutil.Popen) -> None:
    family: list[psutil.Process] = [server]
    with suppress(psutil.Error):
        family += server.children(recursive=True)
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    for process in psutil.wait_procs(family, timeout=3)[1]:
        with suppress(psutil.Error):
            process.kill()


def keep(folder: Path, program: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    before = _die_with_parent if sys.platform == "linux" else None
    server = psutil.Popen([program, "serve"], stdin=subprocess.DEVNULL, preexec_fn=before)
    try:
        while server.poll() is None and (in_use(folder) or not _close(folder)):
            time.sleep(0.2)
    finally:
        _stop(server)


if __name__ == "__main__":
    keep(Path(sys.argv[1]), sys.argv[2])
