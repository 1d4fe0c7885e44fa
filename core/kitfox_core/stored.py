"""Small JSON files of the user's that carry a format version."""

import json
from pathlib import Path
from typing import Any

from kitfox_core import paths
from kitfox_core.errors import KitfoxError
from kitfox_core.text import decode_file


def read(path: Path, version: int) -> dict[str, Any]:
    """Empty if there is no file. One that cannot be read is an error, so that it is never written over."""
    try:
        data: dict[str, Any] = json.loads(decode_file(path.read_bytes()))
        if data["version"] > version:
            raise KitfoxError(f"{path} was written by a newer kitfox. Update kitfox to open it.")
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise KitfoxError(f"{path} is damaged. Mend it, or move it away to start afresh.") from None
    return data


def write(path: Path, version: int, data: dict[str, Any]) -> None:
    paths.write_private(path, json.dumps({"version": version} | data, indent=1) + "\n")
