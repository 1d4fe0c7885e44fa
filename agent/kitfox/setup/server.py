"""Makes sure that the model's server answers: the Ollama that runs, else the one installed, else a private copy."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import platformdirs

from kitfox.setup import conda, ollama_supervisor
from kitfox.setup.terminal import Ask, Say, reason
from kitfox_core import logs, paths
from kitfox_core.errors import KitfoxError
from kitfox_core.net import sync_options
from kitfox_core.settings.schema import ModelSettings
from kitfox_core.sites import is_loopback

_START_SECONDS = 60


def http_client(settings: ModelSettings, timeout: httpx2.Timeout | float | None) -> httpx2.Client:
    headers = {"Authorization": f"Bearer {settings.api_key}"} if settings.api_key else {}
    return httpx2.Client(headers=headers, timeout=timeout, **sync_options(settings.host))


def _answers(settings: ModelSettings) -> bool:
    ollama = settings.provider == "ollama"
    url = f"{settings.host}/api/version" if ollama else f"{settings.host.removesuffix('/v1')}/v1/models"
    try:
        with http_client(settings, httpx2.Timeout(30, connect=5)) as http:
            status = http.get(url).status_code
    except httpx2.ReadTimeout:
        raise KitfoxError(f"{settings.host} accepts connections but does not answer. Restart that server.") from None
    except httpx2.HTTPError:
        return False
    if status in (401, 403):
        raise KitfoxError(f"{settings.host} refused the request ({status}). Set model.api_key.")
    return True


@contextmanager
def serving(settings: ModelSettings, ask: Ask, say: Say) -> Iterator[None]:
    """The server answers inside the block. An Ollama that kitfox started stops when its last user leaves."""
    url = urlsplit(settings.host)
    ours_to_start = settings.provider == "ollama" and url.scheme == "http" and is_loopback(settings.host)
    # Not under KITFOX_HOME: a port is shared by all of a user's homes.
    folder = platformdirs.user_cache_path("kitfox", appauthor=False) / f"ollama-{url.port or 80}"
    lease, process = ollama_supervisor.take_lease(folder) if ours_to_start else None, None
    try:
        if not _answers(settings):
            if not ours_to_start:
                server = "Ollama" if settings.provider == "ollama" else "model server"
                raise KitfoxError(f"No {server} answers at {settings.host}. Start it there, or correct model.host.")
            program = installed_ollama() or conda.install_ollama(ask, say)
            if not (lease and lease.exists()):
                lease = ollama_supervisor.take_lease(paths.private_dir(folder))
            say("Starting Ollama.")
            process = _start(program, folder, f"{url.scheme}://{url.netloc}")
            _await(settings, process)
        yield
    finally:
        if lease:
            lease.unlink(missing_ok=True)
        if process and not ollama_supervisor.in_use(folder):
            with suppress(subprocess.TimeoutExpired):
                process.wait(5)


def installed_ollama() -> str | None:
    """The user's own Ollama, else the private copy."""
    folders = [*os.get_exec_path(), "/Applications/Ollama.app/Contents/Resources"]
    if local := os.environ.get("LOCALAPPDATA"):
        folders.append(str(Path(local, "Programs", "Ollama")))
    return shutil.which("ollama", path=os.pathsep.join(folders)) or conda.private_ollama()


def _start(program: str, folder: Path, address: str) -> subprocess.Popen[bytes]:
    """The keeper is detached, so that Ctrl-C in this terminal does not end an Ollama that another kitfox uses."""
    environment = os.environ | {"OLLAMA_HOST": address}
    if program == conda.private_ollama():
        environment["PATH"] = os.pathsep.join([conda.search_path(), *os.get_exec_path()])
        if sys.platform != "darwin":  # a CPU build, on which flash attention can halve the speed
            environment.setdefault("OLLAMA_FLASH_ATTENTION", "0")
    with logs.open_log("ollama") as log:
        return subprocess.Popen(
            [sys.executable, "-P", ollama_supervisor.__file__, str(folder), program],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _await(settings: ModelSettings, process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        ended = process.poll() is not None
        if _answers(settings):  # even if ours ended: another kitfox may have won the port
            return
        if ended:
            break
        time.sleep(0.05)
    log = paths.log_dir() / "ollama.log"
    last = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
    raise KitfoxError(
        f"Ollama did not start at {settings.host} ({reason(last or 'it printed nothing')}).\n"
        f"See {log}, or start it yourself with `ollama serve`."
    )
