"""How `model.name` maps to a name that Ollama knows."""

import hashlib
import re
from pathlib import Path


def weights_folder(name: str) -> Path | None:
    """The folder of weights that a name stands for. It must look like a path, or hold a model's config."""
    path = Path(name).expanduser()
    if name.startswith((".", "~")) or path.is_absolute() or (path / "config.json").is_file():
        return path.resolve()
    return None


def served_name(name: str) -> str:
    """Imported weights are served under a name made from their source; other names pass through."""
    if name.startswith("hf:"):
        source = name.removeprefix("hf:")
    elif folder := weights_folder(name):
        source = f"{folder.name[:50]}-{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    else:
        return name
    return "kitfox-" + re.sub(r"[^a-z0-9.]+", "-", source.lower()).strip("-.")[-70:]
