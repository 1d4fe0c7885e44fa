"""The browsers that tabs can open in: the one of `[browser]`, and those of `[browsers.NAME]` with their servers."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings, RunningBrowser
from kitfox_core.text import shorten
from kitfox_servers.browser.launch.engine import Engine
from kitfox_servers.browser.launch.pool import Browsers

REST_SECONDS = 60.0  # for this long, a server that has failed is the last to be tried


class Host:
    """Where a name's browser runs: on this machine, or on one of its servers. Each has a gate of its own."""

    def __init__(
        self,
        name: str,
        location: str,
        settings: Settings,
        started: Callable[["Host", Engine], None],
        users: RunningBrowser | None,
    ) -> None:
        """`users`: it is the browser that the user has running."""
        if users:
            own = BrowserSettings(**settings.browser.model_dump(include={"engine", "executable", "proxy", "humanize"}))
            settings = settings.model_copy(update={"browser": own, "profiles": {}})
        self.name, self.location, self.settings = name, location, settings
        self.browsers = Browsers(settings, partial(started, self), users)
        self.lock, self.opening = asyncio.Lock(), 0  # tabs on their way
        self._rests_until = 0.0

    @property
    def label(self) -> str:
        return f"{self.name} ({self.location})" if self.location else self.name

    @property
    def facts(self) -> dict[str, str]:
        """What `_meta` says of a tab here."""
        return {"browser": self.name, "location": self.location} if self.name else {}

    @property
    def is_resting(self) -> bool:
        return time.monotonic() < self._rests_until and not self.browsers.running

    def rest(self) -> None:
        self._rests_until = time.monotonic() + REST_SECONDS


class Places:
    def __init__(self, settings: Settings, started: Callable[[Host, Engine], None]) -> None:
        self.named = {
            name: [
                Host(name, browser.location, own, started, settings.running_browser(name))
                for own in settings.for_browser(name)
            ]
            for name, browser in settings.browsers.items()
        }
        self._default = self.named.get(settings.browser.default) or [
            Host("", "", settings, started, settings.running_browser())
        ]
        self.all = list(dict.fromkeys(host for hosts in (self._default, *self.named.values()) for host in hosts))

    def hosts(self, name: str = "") -> list[Host]:
        if not (name := name.strip()):
            return self._default
        if found := self.named.get(name) or next((v for k, v in self.named.items() if k.lower() == name.lower()), []):
            return found
        known = f"The browsers are {', '.join(self.named)}." if self.named else "Add [browsers.NAME] to the settings."
        raise KitfoxError(f'There is no browser "{shorten(name, 50)}". {known}')

    async def is_signed_in(self, url: str) -> bool:
        first, *others = self.all
        hosts = [first, *(it for it in others if it.browsers.running)]
        return any([await it.browsers.is_signed_in(url) for it in hosts])

    async def is_private(self, url: str) -> bool:
        """Whether a page may be for this user alone: by its address, or by a login."""
        return any(it.browsers.gate.reach(url) != "public" for it in self.all) or await self.is_signed_in(url)

    async def stop(self) -> None:
        await asyncio.gather(*(host.browsers.stop() for host in self.all))
