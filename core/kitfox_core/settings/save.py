"""Saves one setting and leaves the rest of the file, comments included, as it was."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from kitfox_core import paths, stored
from kitfox_core.errors import UsageError
from kitfox_core.settings import keys
from kitfox_core.settings.schema import FORMAT_VERSION
from kitfox_core.text import clean


def save(name: str, text: str, path: Path | None = None) -> Path:
    """Check and store `name = text` in a file, by default the user's. Returns the file."""
    path, key = path or paths.config_file(), tuple(name.split("."))
    if clean(text) != text:
        raise UsageError(f"The value for {name} has control characters, or is not UTF-8. Type it again.")
    checked = keys.validate(keys.anchored({key: keys.from_string(key, text)}, Path()), {key: "the command"})
    value = keys.flatten(checked.model_dump())[key]
    with stored.locked(path):
        paths.write_private(path, _text_with(path, key, value))
    return path


def _text_with(path: Path, key: keys.Key, value: object) -> str:
    name = ".".join(key)
    old = keys.read_text(path).rstrip("\n") + "\n" if path.exists() else f"version = {FORMAT_VERSION}\n"
    newline = "\r\n" if path.exists() and b"\r" in path.read_bytes() else "\n"
    keys.without_version(keys.parse(old, path), path)  # refuses invalid TOML, and a newer format
    document = tomlkit.parse(old)
    table: MutableMapping[str, Any] = document
    for section in key[:-1]:
        table = table.setdefault(section, {})
        if not isinstance(table, MutableMapping):
            raise UsageError(f"Cannot set {name}, because {section} in {path} is not a section. Mend it there.")
    table[key[-1]] = value
    return tomlkit.dumps(document).replace("\n", newline)
