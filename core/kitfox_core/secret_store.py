"""Secrets by name, each bound to one origin: in the system's keyring, else in a file of the owner's alone."""

import json
import os
import re
import secrets
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kitfox_core import paths, sites, stored
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.masking import Masker

PLACEHOLDER = re.compile(r"\{\{\s*(secret|totp)\s*:\s*([\w-]+)\s*\}\}", re.I)
VARIABLE = "KITFOX_SECRET_"
_SERVICE = "kitfox"
_VERSION = 1


@dataclass(frozen=True)
class Secret:
    origin: str
    value: str = field(default="", repr=False)
    totp: str = field(default="", repr=False)  # a base32 seed, or an otpauth:// URI


def bound_origin(text: str) -> str:
    """The origin that a user means. Without a scheme it is https, or http for a private host."""
    url = text.strip() if "://" in text else f"https://{text.strip()}"
    if "://" not in text and (target := sites.target_of(url)) and sites.reach_of_name(target.host) == "private":
        url = f"http://{text.strip()}"
    return sites.origin_of(url) if url.startswith("http") and not re.search(r"[\s*]", url) else ""


def one_time_code(seed: str) -> str:
    import pyotp

    try:
        with warnings.catch_warnings(action="ignore"):  # of a short seed, which the site chose
            codes = pyotp.parse_uri(seed) if seed.startswith("otpauth:") else pyotp.TOTP(re.sub(r"[\s-]", "", seed))
            if isinstance(codes, pyotp.TOTP):
                return codes.now()
    except (ValueError, KeyError):
        pass
    raise KitfoxError("That is no TOTP seed. Store the site's base32 key with `kitfox secret set NAME ORIGIN --totp`.")


def _keyring(action: str, *arguments: str) -> Any:
    """Raises OSError where there is no keyring, or it stays locked."""
    import keyring

    try:
        if keyring.get_keyring().priority < 1:  # such a backend drops values, or keeps them in the clear
            raise OSError("there is no keyring")
        return getattr(keyring, action)(_SERVICE, *arguments)
    except Exception as error:  # each backend has errors of its own
        raise OSError(type(error).__name__) from error


def _from_variables() -> dict[str, Secret]:
    given = {name[len(VARIABLE) :].lower(): text for name, text in os.environ.items() if name.startswith(VARIABLE)}
    names = {re.sub(r"_(origin|totp)$", "", name) for name in given}
    return {
        name: Secret(bound_origin(given.get(f"{name}_origin", "")), given.get(name, ""), given.get(f"{name}_totp", ""))
        for name in sorted(names)
    }


def key_of(name: str) -> str:
    return name.lower().replace("-", "_")


class Vault:
    def __init__(self, lends: bool = True) -> None:
        """One that does not lend its secrets only masks them."""
        self._lends = lends
        self._stamp: object = None
        self._secrets: dict[str, Secret] = {}
        self._codes: dict[str, str] = {}
        self._masker = Masker({})

    @property
    def file(self) -> Path:
        return paths.data_dir() / "secrets.json"

    def _index(self) -> dict[str, dict[str, str]]:
        return dict(stored.read(self.file, _VERSION).get("secrets", {}))

    def _open(self, entry: dict[str, str]) -> Secret:
        with suppress(OSError, TypeError, ValueError):
            return Secret(**(json.loads(_keyring("get_password", entry["keyring"])) if "keyring" in entry else entry))
        return Secret(entry.get("origin", ""))

    def all(self) -> dict[str, Secret]:
        """Read again when the store has changed, so that a running server knows a new secret."""
        variables = _from_variables()
        stamp = (variables, self.file.exists() and self.file.stat().st_mtime_ns, tuple(self._codes))
        if stamp != self._stamp:
            self._secrets = {name: self._open(entry) for name, entry in self._index().items()} | variables
            names = dict(self._codes)
            for name, secret in self._secrets.items():
                seed = re.sub(r".*[?&]secret=([^&]+).*", r"\1", secret.totp)
                names |= {seed: f"{{{{totp:{name}}}}}", secret.value: f"{{{{secret:{name}}}}}"}
            self._masker, self._stamp = Masker(names), stamp
        return self._secrets

    @property
    def masker(self) -> Masker:
        self.all()
        return self._masker

    def where(self, name: str) -> str:
        return "variable" if name in _from_variables() else "keyring" if "keyring" in self._index()[name] else "file"

    def placeholders(self, origin: str) -> list[str]:
        """What may be typed on an origin."""
        return [
            f"{{{{{kind}:{name}}}}}"
            for name, secret in self.all().items()
            if self._lends and origin and secret.origin == origin
            for kind, value in (("secret", secret.value), ("totp", secret.totp))
            if value
        ]

    def fill(self, text: str, origin: str) -> str:
        """A text with its placeholders replaced, for a field on this origin."""

        def value(found: re.Match[str]) -> str:
            name = key_of(found[2])
            if not (self._lends and (secret := self.all().get(name))):
                known = ", ".join(self.placeholders(origin)) or "none"
                raise KitfoxError(f"There is no secret {name}; this site has {known}. `kitfox secret set` stores one.")
            if not secret.origin:
                raise KitfoxError(f"The secret {name} has no origin. Set {VARIABLE}{name.upper()}_ORIGIN.")
            if secret.origin != origin:
                place = origin or "a frame with no origin"
                raise KitfoxError(f"The secret {name} is for {secret.origin}, not for {place}. Nothing was typed.")
            if found[1].lower() == "totp" and (seed := secret.totp or secret.value):
                self._codes = dict(list(self._codes.items())[-4:]) | {(code := one_time_code(seed)): found[0]}
                return code
            if not secret.value:
                raise KitfoxError(f"The secret {name} has no value. Unlock the keyring, or run `kitfox secret set`.")
            return secret.value

        return PLACEHOLDER.sub(value, text)

    def set(self, name: str, origin: str, **parts: str) -> str:
        """Store a value or a totp seed beside what the name has for that origin. Returns where it went."""
        with stored.changing(self.file, _VERSION) as data:
            index = data.setdefault("secrets", {})
            old = self._open(index[name]) if name in index else Secret(origin)
            entry = (asdict(old) if old.origin == origin else {}) | parts | {"origin": origin}
            account = index.get(name, {}).get("keyring") or f"{name}-{secrets.token_hex(4)}"
            with suppress(OSError):
                _keyring("set_password", account, json.dumps(entry))
                entry = {"origin": origin, "keyring": account}
            index[name] = entry
        return "the system's keyring" if "keyring" in entry else str(self.file)

    def delete(self, name: str) -> None:
        with stored.changing(self.file, _VERSION) as data:
            if name not in data.get("secrets", {}):
                raise UsageError(f"No secret {name} is stored. `kitfox secret list` shows them.")
            account = data["secrets"].pop(name).get("keyring")
            try:
                if account and _keyring("get_password", account) is not None:
                    _keyring("delete_password", account)
            except OSError as error:
                raise KitfoxError(f"The keyring did not delete {name} ({error}). Unlock it and try again.") from None
