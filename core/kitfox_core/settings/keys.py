"""Settings as flat keys, such as `("model", "name")`: reading them from text and checking them."""

import difflib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kitfox_core.errors import UsageError
from kitfox_core.settings.schema import FORMAT_VERSION, Settings
from kitfox_core.text import decode_file

Key = tuple[str, ...]
Flat = dict[Key, Any]


def flatten(table: Mapping[str, Any], prefix: Key = ()) -> Flat:
    flat: Flat = {}
    for name, value in table.items():
        flat |= flatten(value, (*prefix, name)) if isinstance(value, Mapping) else {(*prefix, name): value}
    return flat


def nest(flat: Flat) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for (*parents, name), value in flat.items():
        inner = table
        for parent in parents:
            if not isinstance(inner.get(parent), dict):
                inner[parent] = {}
            inner = inner[parent]
        inner[name] = value
    return table


DEFAULTS = flatten(Settings().model_dump())


def read_text(path: Path) -> str:
    try:
        return decode_file(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the settings file {path}: {error.strerror}. Check its path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parse(text: str, path: Path) -> Flat:
    try:
        flat = flatten(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        hint = "Text needs straight quotes, and a Windows path 'single quotes'."
        raise UsageError(f"{path} is not valid TOML: {error}.\nMend that line. {hint}") from None
    return flat


def without_version(flat: Flat, path: Path) -> Flat:
    if (version := flat.get(("version",), FORMAT_VERSION)) != FORMAT_VERSION:
        raise UsageError(f"{path} has version = {version!r}, and this kitfox reads {FORMAT_VERSION}. Update kitfox.")
    return {key: value for key, value in flat.items() if key != ("version",)}


def from_string(key: Key, text: str) -> Any:
    """Read a value typed in a shell. Lists are TOML arrays or comma-separated; the schema converts the rest."""
    if not isinstance(DEFAULTS.get(key), list) and key[-1] != "args":
        return text
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = None
    return value if isinstance(value, list) else [part.strip() for part in text.split(",") if part.strip()]


def _suggestion(key: Key) -> str:
    names = [".".join(known) for known in DEFAULTS]
    same_leaf = [name for name in names if name.endswith(f".{key[-1]}")]
    close = difflib.get_close_matches(".".join(key), same_leaf or names, n=1, cutoff=0 if same_leaf else 0.6)
    return f"Did you mean {close[0]}?" if close else "`kitfox config` lists the settings."


def validate(flat: Flat, origins: Mapping[Key, str]) -> Settings:
    """Build the settings, or explain the first wrong key and where it was set."""
    try:
        return Settings.model_validate(nest(flat))
    except ValidationError as failure:
        error = failure.errors()[0]
    where = tuple(str(part) for part in error["loc"])
    given = [key for key in flat if key[: len(where)] == where or where[: len(key)] == key]
    key = given[-1] if given else where
    name, origin = ".".join(key), origins.get(key, "the settings")
    if error["type"] == "extra_forbidden":
        raise UsageError(f"Unknown setting {name} in {origin}. {_suggestion(key)}")
    if error["type"] == "model_type":
        raise UsageError(f"{name} in {origin} is a section, not a value. {_suggestion((*key, 'name'))}")
    reason = error["msg"].removeprefix("Value error, ").replace("Input", "it")
    raise UsageError(f"{name} = {flat.get(key)!r} in {origin} is not allowed: {reason}.")
