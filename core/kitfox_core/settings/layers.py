"""Combines flags, variables and files into the settings in force."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kitfox_core import paths
from kitfox_core.errors import UsageError
from kitfox_core.settings import keys, local
from kitfox_core.settings.keys import Flat, Key
from kitfox_core.settings.schema import Settings

_INHERITED = "_KITFOX_SETTINGS"


@dataclass
class Loaded:
    settings: Settings
    origins: dict[Key, str]
    notices: list[str] = field(default_factory=list)


def bundled_file() -> Path:
    """The commented defaults: inside the package when installed, at the top of a checkout otherwise."""
    package = Path(__file__).parents[1]
    return next(path for path in (package / "config.toml", package.parents[1] / "config.toml") if path.exists())


def _read(path: Path) -> Flat:
    return keys.anchored(keys.without_version(keys.parse(keys.read_text(path), path), path), path.parent)


def _variables(notices: list[str]) -> list[tuple[str, Flat]]:
    layers: list[tuple[str, Flat]] = []
    if host := os.environ.get("OLLAMA_HOST"):
        layers.append(("OLLAMA_HOST", {("model", "host"): host}))
    one_underscore = {f"KITFOX_{'_'.join(key)}".upper(): f"KITFOX_{'__'.join(key)}".upper() for key in keys.DEFAULTS}
    for name, text in sorted(os.environ.items()):
        if name in one_underscore:
            notices.append(f"Ignored {name}. Did you mean {one_underscore[name]}, with two underscores?")
        if name.startswith("KITFOX_") and "__" in name and not name.startswith("KITFOX_SECRET_"):
            key = tuple(name.removeprefix("KITFOX_").lower().split("__"))
            if text or keys.DEFAULTS.get(key) in ("", []):  # otherwise an empty variable is an unset one
                layers.append((name, {key: keys.from_string(key, text)}))
    return layers


def _check_default_browser(settings: Settings, origin: str) -> None:
    if not (name := settings.browser.default) or settings.running_browser():
        return
    if name not in settings.browsers:
        known = ", ".join(dict.fromkeys([*settings.browsers, "chrome", "firefox", "firefox:CONTAINER"]))
        raise UsageError(
            f"browser.default in {origin} is {name!r}, but there is no [browsers.{name}]. The browsers are {known}."
        )
    if settings.browser.profile:
        raise UsageError(f"The browser {name} keeps no logins. Clear browser.profile or browser.default.")


def load(
    config: Path | None = None, flags: Mapping[str, Any] | None = None, consent: local.Consent | None = None
) -> Loaded:
    """Read every layer. `flags` maps dotted keys to values; `consent` asks about a risky `./config.toml`."""
    notices: list[str] = []
    history = paths.data_dir() / "history"
    layers: list[tuple[str, Flat]] = []
    user, here = paths.config_file(), Path.cwd() / "config.toml"
    own = _read(user) if user.exists() else {}
    layers.append((str(user), own))
    if config:
        layers.append((str(config), _read(config)))
    elif here.is_file() and not (user.exists() and here.samefile(user)):
        found = local.read(here, bundled_file(), keys.DEFAULTS | own, consent, notices)
        if found is not None:
            layers.append((str(here), found))
            history = here.parent / "history"
    layers += _variables(notices)
    layers.append(("the command line", {tuple(name.split(".")): value for name, value in (flags or {}).items()}))

    flat: Flat = {}
    origins = dict.fromkeys(keys.DEFAULTS, "default")
    for origin, values in layers:
        flat |= values
        origins |= dict.fromkeys(values, origin)
    settings = keys.validate(flat, origins)
    _check_default_browser(settings, origins["browser", "default"])
    try:
        settings.agent.history_dir = str(Path(settings.agent.history_dir or history).expanduser().absolute())
    except RuntimeError:
        origin = origins["agent", "history_dir"]
        raise UsageError(f"agent.history_dir in {origin} names an unknown user. Start it with ~/ for yours.") from None
    return Loaded(settings, origins, notices)


def child_environment(settings: Settings) -> dict[str, str]:
    """The environment for a kitfox server that must run with exactly these settings."""
    return {**os.environ, _INHERITED: settings.model_dump_json()}


def inherited() -> Settings:
    """The settings of the process that spawned this one, else the ones in force here."""
    text = os.environ.pop(_INHERITED, None)
    return Settings.model_validate_json(text) if text else load().settings
