"""Where the user's files live, and how they are written."""

import os
from pathlib import Path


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


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash leaves the old text or the new one."""
    import tempfile  # slow, and `kitfox tab` never needs it

    path = path.resolve()
    descriptor, name = tempfile.mkstemp(dir=private_dir(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
