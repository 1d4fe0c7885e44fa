"""Settings as flat keys, such as `("model", "name")`: reading them from text and checking them."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kitfox_core.errors import UsageError
from kitfox_core.settings.schema import FORMAT_VERSION, NamedBrowserSettings, Settings
from kitfox_core.text import clean, decode_file, shorten

Key = tuple[str, ...]
Flat = dict[Key, Any]

_WINDOWS_PATH = "Put a Windows path in 'single quotes'."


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


def without_credentials(text: str) -> str:
    """A value as it may be shown: a URL's user and password are not."""
    return clean(re.sub(r"(?<=://)[^/\s]*@|[^\s/'\":]+:[^/\s]*@", "(hidden)@", text))


def is_private(key: Key) -> bool:
    """Whether a setting's value must stay off the screen."""
    return key[-1] in ("api_key", "token") or "env" in key[2:] or "headers" in key[2:]


def read_text(path: Path) -> str:
    try:
        return decode_file(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read the settings file {path}: {error.strerror}. Check its path.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _advice(text: str, error: tomllib.TOMLDecodeError) -> str:
    """What to do about the line that an error names, for the slips that look right to the eye."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    if re.search(r"[^\S \t]|[\u200b\ufeff]", line):
        return "That line has a non-breaking or invisible space. Type it again."
    if "\\" in line:
        return _WINDOWS_PATH
    if line.startswith("```"):
        return "Remove the ``` lines."
    if re.search(r"overwrite|twice", str(error)):
        return "That key or section is there twice. Keep one."
    return 'Write each line as key = "text", in straight quotes, or key = 5, or key = true.'


def parse(text: str, path: Path) -> Flat:
    try:
        flat = flatten(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.\n{_advice(text, error)}") from None
    for key, value in flat.items():
        if isinstance(value, str) and re.match(r"([A-Za-z]:|[.~]+)[\b\t\n\f\r]", value):  # such as "C:\temp"
            raise UsageError(f"{'.'.join(key)} in {path} has a backslash that TOML reads as an escape. {_WINDOWS_PATH}")
    return flat


def without_version(flat: Flat, path: Path) -> Flat:
    if (version := flat.get(("version",), FORMAT_VERSION)) != FORMAT_VERSION:
        newer = isinstance(version, int) and version > FORMAT_VERSION
        mend = "Update kitfox." if newer else f"Write version = {FORMAT_VERSION}."
        raise UsageError(f"{path} has version = {version!r}, and this kitfox reads {FORMAT_VERSION}. {mend}")
    return {key: value for key, value in flat.items() if key != ("version",)}


def from_string(key: Key, text: str) -> Any:
    """Read a value typed in a shell. Lists are TOML arrays or comma-separated; the schema converts the rest."""
    is_list = key[-1] in ("args", "sites") or (key[0], key[-1]) == ("browsers", "endpoint")
    if not (is_list or isinstance(DEFAULTS.get(key), list)):
        return text
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = None
    return value if isinstance(value, list) else [part.strip() for part in text.split(",") if part.strip()]


def anchored(flat: Flat, folder: Path) -> Flat:
    """Make relative folders absolute, so that they are the same ones wherever kitfox is started."""
    named = {key: value for key, value in flat.items() if key[-1].endswith("_dir") and key in DEFAULTS}
    relative = [key for key, value in named.items() if value and isinstance(value, str) and value[0] != "~"]
    return flat | {key: str(folder.absolute() / flat[key]) for key in relative}


def _suggestion(key: Key) -> str:
    if key[0] == "browsers":
        return f"The keys of [browsers.NAME] are {', '.join(NamedBrowserSettings.model_fields)}."
    names = [".".join(known) for known in DEFAULTS]
    if inside := [known[-1] for known in DEFAULTS if known[:-1] == key]:
        return f"Its keys are {', '.join(inside)}."
    same_leaf = [name for name in names if name.endswith(f".{key[-1]}")]
    close = difflib.get_close_matches(".".join(key), same_leaf or names, n=1, cutoff=0 if same_leaf else 0.6)
    return f"Did you mean {close[0]}?" if close else "`kitfox config` lists the settings."


def validate(flat: Flat, origins: Mapping[Key, str]) -> Settings:
    """Build the settings, or explain the first wrong key and where it was set."""
    try:
        return Settings.model_validate(nest(flat))
    except ValidationError as failure:
        error = failure.errors()[0]
    where = tuple(str(part) for part in error["loc"] if part != "[key]")
    given = [key for key in flat if key[: len(where)] == where or where[: len(key)] == key]
    key = given[-1] if given else where
    name, origin = ".".join(key), origins.get(key, "the settings")
    if error["type"] == "extra_forbidden":
        raise UsageError(f"Unknown setting {name} in {origin}. {_suggestion(key)}")
    if error["type"] == "model_type":
        raise UsageError(f"{name} in {origin} is a section, not a value. {_suggestion(key)}")
    reason = error["msg"].removeprefix("Value error, ").replace("Input", "it").replace("String", "it")
    shown = "(hidden)" if is_private(key) else shorten(without_credentials(repr(flat.get(key))), 80)
    raise UsageError(f"{name} = {shown} in {origin} is not allowed: {reason}.")
