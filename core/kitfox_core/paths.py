"""Where the user's files live, and how they are written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kitfox_core.errors import KitfoxError


class WriteError(KitfoxError, OSError):
    """A file could not be written, and is as it was."""


def _folder(kind: str) -> Path:
    if home := os.environ.get("KITFOX_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    if kind == "downloads":
        return platformdirs.user_downloads_path()
    return Path(getattr(platformdirs, f"user_{kind}_dir")("kitfox", appauthor=False))


def config_file() -> Path:
    return _folder("config") / "config.toml"


def data_dir() -> Path:
    return _folder("data")


def log_dir() -> Path:
    return _folder("state") / "logs"


def download_dir() -> Path:
    return _folder("downloads") / ("downloads" if os.environ.get("KITFOX_HOME") else "kitfox")


def private_dir(path: Path) -> Path:
    """Create a folder, and any missing parent, for its owner alone."""
    for folder in reversed([path, *path.parents]):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


def private_opener(path: str, flags: int) -> int:
    """For `open(..., opener=)`: a new file is readable by its owner alone."""
    return os.open(path, flags, 0o600)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in a failure: the system's error for a full disk does not."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Make room on the disk" if is_full else "Check its rights, and close it if it is open"
        raise WriteError(f"Cannot write {path}: {error.strerror or error}. {advice}.") from error


def write_private(path: Path, content: str | bytes, keeps_rights: bool = False) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old content or the new one.

    A file that several processes may change goes through `stored`, which adds the lock.
    """
    import tempfile  # slow, and `kitfox tab` never needs it

    with writing(path):
        target = path.resolve()
        descriptor, name = tempfile.mkstemp(dir=private_dir(target.parent), prefix=".kitfox-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content.encode(errors="replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(descriptor)
            if keeps_rights and target.exists():
                Path(name).chmod(target.stat().st_mode)
            Path(name).replace(target)
        finally:
            Path(name).unlink(missing_ok=True)


def uploadable(folder: Path, name: str) -> Path | None:
    """The file in a folder, with links resolved. Hidden files and kitfox's own stay out even if it holds them."""
    with suppress(OSError, ValueError, RuntimeError):
        folder, own = folder.resolve(), data_dir().resolve()
        path = (folder / Path(name).expanduser()).resolve()
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        is_own = path.is_relative_to(own) and not folder.is_relative_to(own)
        if path.is_file() and not (is_hidden or is_own or path.name == "secrets.json"):
            return path
    return None
