"""Saves one setting and leaves the rest of the file, comments included, as it was."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from kitfox_core import paths
from kitfox_core.errors import UsageError
from kitfox_core.settings import keys
from kitfox_core.settings.schema import FORMAT_VERSION
from kitfox_core.text import clean


def _edits(text: str, key: keys.Key, value: Any) -> Iterator[str]:
    """Every small edit that might set the key. The caller keeps the first that parses to the right settings."""
    table = tomli_w.dumps(keys.nest({key: value}))
    assignment = table.partition("\n")[2]
    literal = assignment.partition(" = ")[2].strip()
    old_value = r"""(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\[[^\]]*\]|[^\s#,}]+)"""
    for match in re.finditer(rf"""\b{re.escape(key[-1])}["']?\s*=\s*({old_value})""", text):
        yield text[: match.start(1)] + literal + text[match.end(1) :]
    for match in re.finditer(r"^\s*\[.*\n", text, re.M):
        yield text[: match.end()] + assignment + text[match.end() :]
    yield f"{text}\n{table}"
    yield f"{'.'.join(key)} = {literal}\n{text}"


def save(name: str, text: str, path: Path | None = None) -> Path:
    """Check and store `name = text` in a file, by default the user's. Returns the file."""
    path, key = path or paths.config_file(), tuple(name.split("."))
    if clean(text) != text:
        raise UsageError(f"The value for {name} has control characters, or is not UTF-8. Type it again.")
    checked = keys.validate(keys.anchored({key: keys.from_string(key, text)}, Path()), {key: "the command"})
    value = keys.flatten(checked.model_dump())[key]
    old = keys.read_text(path).rstrip("\n") + "\n" if path.exists() else f"version = {FORMAT_VERSION}\n"
    newline = "\r\n" if path.exists() and b"\r" in path.read_bytes() else "\n"
    wanted = keys.parse(old, path) | {key: value}
    keys.without_version(wanted, path)
    for new in _edits(old, key, value):
        try:
            if keys.flatten(tomllib.loads(new)) == wanted:
                paths.write_private(path, new.replace("\n", newline))
                return path
        except tomllib.TOMLDecodeError:
            continue
    raise UsageError(f"Cannot set {name} without rewriting {path}. Set it there by hand.")
