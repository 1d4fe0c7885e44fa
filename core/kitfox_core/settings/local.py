"""The `config.toml` of the working folder, which may belong to another program or to a stranger."""

import difflib
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kitfox_core import paths, stored
from kitfox_core.errors import UsageError
from kitfox_core.settings import keys
from kitfox_core.settings.keys import Flat, Key
from kitfox_core.settings.schema import Settings
from kitfox_core.sites import is_loopback

Consent = Callable[[str], bool]

_ADDRESSES = {("model", "host"), ("searxng", "url")}
_RISKY = {
    ("browser", "default"),
    ("browser", "executable"),
    ("browser", "endpoint"),
    ("browser", "toolsets"),
    ("browser", "profile"),
    ("browser", "proxy"),
    ("search", "provider"),
    ("search", "fallback"),
}
_NAMED = ("profiles", "browsers", "mcp_servers", "shortcuts")  # sections with tables that the user names
_DEFAULTS_BEFORE_SEED: Flat = {("model", "temperature"): 0.0}  # what a copy without `model.seed` was made from
_CONSENT_HEADER = "kitfox consents, version 1"


def _is_risky(key: Key, value: Any) -> bool:
    """Whether a checked value starts a program, uses the user's logins, sends data off this machine or asks less."""
    if key[0] in ("sites", "files", "server", *_NAMED):  # even an empty list replaces the user's own
        return True
    if key[0] == "approvals":  # only a change is asked about, and these two would loosen the user's own
        return value in ("ask", False)
    if key in _ADDRESSES:
        return not is_loopback(value)
    if key == ("model", "name"):  # Ollama runs these on its own servers
        return str(value).lower().endswith((":cloud", "-cloud"))
    return key in _RISKY and bool(value) and (key, value) != (("search", "provider"), "searxng")


def _looks_ours(found: list[Key]) -> bool:
    """Ours when most keys are kitfox's, allowing for misspellings."""
    found = [key for key in found if key != ("version",) and not (key[0] in _NAMED and len(key) > 1)]
    names = [".".join(key) for key in keys.DEFAULTS]
    ours = [key for key in found if difflib.get_close_matches(".".join(key), names, n=1, cutoff=0.8)]
    only_our_sections = all(len(key) > 1 and key[0] in Settings.model_fields for key in found)
    return 2 * len(ours) > len(found) or (only_our_sections and 2 * len(ours) >= len(found))


def _rough_keys(path: Path) -> list[Key]:
    """The keys of a file that does not parse, well enough to tell whose it is."""
    try:
        text = keys.read_text(path)
    except UsageError:
        text = path.read_text("latin-1")
    section: Key = ()
    found = []
    for header, name in re.findall(r"^\s*(?:\[+\s*([\w.-]+)|([\w.-]+)\s*[=:])", text, re.M):
        if header:
            section = tuple(header.split("."))
        else:
            found.append((*section, *name.split(".")))
    return found


def _agreed(path: Path, risky: Flat, consent: Consent | None) -> bool:
    record = paths.data_dir() / "consents"

    def known() -> list[str]:
        return record.read_text("utf-8", "replace").splitlines() if record.exists() else [_CONSENT_HEADER]

    digest = hashlib.sha256(repr((str(path.resolve()), sorted(risky.items()))).encode()).hexdigest()
    if digest in known():
        return True
    listing = "".join(f"\n  {'.'.join(key)} = {value!r}" for key, value in risky.items())
    if not (consent and consent(f"{path} starts programs or sends data off this machine:{listing}\nUse these?")):
        return False
    with stored.locked(record):
        paths.write_private(record, "\n".join([*known(), digest, ""]))
    return True


def read(path: Path, bundled: Path, beneath: Flat, consent: Consent | None, notices: list[str]) -> Flat | None:
    """The file's settings that may be used, or None when it is another program's.

    `beneath` holds the values in force without this file. Repeating one of them needs no consent.
    """
    try:
        text = keys.read_text(path)
        flat = keys.parse(text, path)
    except UsageError:
        text, flat = "", dict.fromkeys(_rough_keys(path))
        if _looks_ours(list(flat)):
            raise
    if not _looks_ours(list(flat)):
        notices.append(f"Skipped {path}: it seems to belong to another program. --config {path.name} forces it.")
        return None
    flat = keys.without_version(flat, path)
    if text.partition("\n")[0] == keys.read_text(bundled).partition("\n")[0]:
        # A copy of the defaults states them all. Only its edits outrank the user's own file.
        stated = keys.DEFAULTS | ({} if ("model", "seed") in flat else _DEFAULTS_BEFORE_SEED)
        flat = {key: value for key, value in flat.items() if key not in stated or stated[key] != value}
    flat = keys.anchored(flat, path.parent)
    checked = keys.flatten(keys.validate(flat, dict.fromkeys(flat, str(path))).model_dump())
    risky = {
        key: value for key, value in flat.items() if value != beneath.get(key) and _is_risky(key, checked.get(key))
    }
    if risky and not _agreed(path, risky, consent):
        names = ", ".join(".".join(key) for key in risky)
        notices.append(f"Ignored {names} in {path}: run `kitfox config --yes` in that folder to agree once.")
        return {key: value for key, value in flat.items() if key not in risky}
    return flat
