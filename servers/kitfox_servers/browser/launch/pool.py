"""The running browsers: one for each profile in use, started on first use and again after it dies."""

from collections.abc import Callable
from contextlib import suppress

from playwright.async_api import Error

from kitfox_core import sites
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import RunningBrowser
from kitfox_servers.browser.launch.discover import find_browser
from kitfox_servers.browser.launch.engine import Engine, LaunchFailed
from kitfox_servers.network.gate import Gate
from kitfox_servers.network.rules import Rules

WINDOW = "(window)"  # in a profile's place: the visible browser that a tab is handed over in
HIDDEN = "(hidden)"  # likewise: the one that draws the scouts' pages for the user's running browser


def profile_for(settings: Settings, url: str) -> str:
    if settings.browser.endpoint:
        return ""
    mapped = {site: name for name, profile in settings.profiles.items() for site in profile.sites}
    target = sites.target_of(url)
    return mapped.get(sites.best_match(target, mapped) if target else "", settings.browser.profile)


class Browsers:
    def __init__(
        self, settings: Settings, started: Callable[[Engine], None], users: RunningBrowser | None = None
    ) -> None:
        self._settings, self._started, self.users = settings, started, users
        self.gate = Gate(Rules(settings))
        self._engines: dict[str, Engine] = {}

    @property
    def running(self) -> list[Engine]:
        return [engine for engine in self._engines.values() if engine.alive]

    async def get(self, profile: str) -> Engine:
        if (engine := self._engines.get(profile)) and engine.alive:
            return engine
        if engine:
            await engine.stop()
        is_extra = profile in (WINDOW, HIDDEN)
        changes = {"profile": "", "headless": profile == HIDDEN, "endpoint": ""} if is_extra else {"profile": profile}
        settings = self._settings.browser.model_copy(update=changes)
        passed_over: dict[str, str] = {}
        while True:
            users = None if is_extra else self.users
            found = users or (None if settings.endpoint else find_browser(settings, passed_over))
            engine = self._engines[profile] = Engine(settings, self.gate, found, self._settings.is_guest)
            try:
                await engine.start()
                break
            except LaunchFailed:
                passed_over[engine.found.executable] = "it did not start"
                if not found or find_browser(settings, passed_over).executable in passed_over:
                    raise
        self._started(engine)
        return engine

    async def has_login(self, url: str) -> bool:
        """Whether a site may show the browser another page than plain HTTP: above all, when it is signed in."""
        browser = self._settings.browser
        if self.users or browser.endpoint or browser.device or browser.locale:
            return True
        profile = profile_for(self._settings, url)
        if (engine := self._engines.get(profile)) and engine.alive:
            with suppress(Error):
                return bool(await engine.context.cookies(url))
        return bool(profile)

    async def is_signed_in(self, url: str) -> bool:
        profile = profile_for(self._settings, url)
        if not (profile in self._engines and self._engines[profile].alive) and (
            profile or self.users or self._settings.browser.endpoint
        ):
            return True  # its cookies cannot be seen
        return any([await engine.logins.is_signed_in(url) for engine in self.running])

    async def stop(self) -> None:
        for engine in self._engines.values():
            await engine.stop()
        self.gate.stop()
