"""Turns what the user has done in a window into a replay, with its secrets and its files."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any

from kitfox.replay import script
from kitfox.replay.recording import with_parameters
from kitfox.replay.script import Step
from kitfox_core import consent, paths, sites
from kitfox_core.consent import Question
from kitfox_core.secret_store import Vault
from kitfox_servers.browser.recording.deeds import Deed


class Demonstration:
    """Nothing is stored before `save`."""

    def __init__(self, path: Path, deeds: Sequence[Deed], agreed: Iterable[str], browser: str = "") -> None:
        self._path, self._vault = path, Vault()
        self._secrets: dict[tuple[str, str], str] = {}  # the name for each origin and password
        self._codes: dict[str, str] = {}  # the origin of each name that needs a seed
        self._files = {PurePath(it.value).name: it.file for it in deeds if it.file is not None}
        steps = [self._step(deed, browser) for deed in deeds]
        self.script = with_parameters(steps, captions=[deed.caption for deed in deeds])
        typed = [(origin, name) for (origin, _), name in self._secrets.items()]
        typed += [(origin, name) for name, origin in self._codes.items()]
        keys = [*(Question(f"secret {name}", origin, "").key for origin, name in typed), *agreed]
        self.script.agreed = list(dict.fromkeys(consent.pattern(it, self.script.parameters.values()) for it in keys))

    def _secret_name(self, origin: str, password: str) -> str:
        """That of a stored secret with the same value, or else a new one."""
        stored = self._vault.all()
        if (origin, password) not in self._secrets:
            base = re.sub(r"[^a-z0-9]+", "_", self._path.stem.lower()).strip("_")[:40] or "replay"
            names = (f"{base}_{number}".removesuffix("_1") for number in range(1, 1000))
            same = (name for name, it in stored.items() if (it.origin, it.value) == (origin, password))
            free = (name for name in names if name not in stored and name not in self._secrets.values())
            self._secrets[origin, password] = next(same, "") or next(free)
        return self._secrets[origin, password]

    def _value(self, deed: Deed) -> str:
        kind, origin = deed.control.type if deed.control and deed.do == "type" else "", sites.origin_of(deed.url)
        if kind == "password" and deed.value:
            return f"{{{{secret:{self._secret_name(origin, deed.value)}}}}}"
        if kind == "code":
            name = next((name for (site, _), name in self._secrets.items() if site == origin), "code")
            self._codes[name] = origin
            return f"{{{{totp:{name}}}}}"
        return PurePath(deed.value).name if deed.do == "upload" else deed.value

    def _step(self, deed: Deed, browser: str) -> Step:
        flags: dict[str, Any] = {
            name: getattr(deed, name) for name in ("do", "tab", "gesture", "submit", "sends", "changes")
        }
        return Step(value=self._value(deed), browser=browser if deed.do == "open" else "", **flags, **deed.target)

    def save(self) -> list[str]:
        """Returns what the user should know."""
        told, stored = [], self._vault.all()
        for (origin, password), name in self._secrets.items():
            if name not in stored:
                told.append(
                    f"Stored the password as {{{{secret:{name}}}}} in {self._vault.set(name, origin, value=password)}."
                )
        for name, origin in self._codes.items():
            if not (name in stored and stored[name].totp):
                told.append(f"It types a one-time code. Store its seed: kitfox secret set {name} {origin} --totp")
        for name, content in self._files.items():
            paths.write_private(script.files_of(self._path) / name, content)
        script.write(self._path, self.script)
        return told
