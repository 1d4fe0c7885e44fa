"""Starts and stops the browser. The only place that knows how the engines differ at launch."""

import asyncio
import logging
import os
import sys
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import anyio
from playwright.async_api import Browser, BrowserContext, Error, Page, Playwright

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings, RunningBrowser
from kitfox_core.text import shorten
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.launch import driver, remote, stealth
from kitfox_servers.browser.launch.discover import Found
from kitfox_servers.browser.launch.emulation import context_options
from kitfox_servers.browser.launch.logins import Logins
from kitfox_servers.browser.launch.private_request_grants import PrivateRequestGrants
from kitfox_servers.browser.launch.profiles import Profile
from kitfox_servers.network.gate import Gate

if TYPE_CHECKING:
    from kitfox_servers.browser.launch.running.relay import Relay

_log = logging.getLogger(__name__)

_STOP_SECONDS = 6
# Chrome heeds the first, and its headless shell the second.
_NO_DIRECT_WEBRTC = [f"--{force}webrtc-ip-handling-policy=disable_non_proxied_udp" for force in ("", "force-")]
# The first two draw the address bar's menus, which nobody sees without a window, at half the cost of a launch.
# The third makes a new frame for each page of a site, which is a tenth of the time to open one.
# Chromium heeds only the last list that it is given, so the others repeat Playwright's.
_HEADLESS_WITHOUT = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,RenderDocument,"
    "AutoDeElevate,AvoidUnnecessaryBeforeUnloadCheckSync,BlockOriginHeaderModificationOnRedirect,"
    "BoundaryEventDispatchTracksNodeRemoval,DestroyProfileOnBrowserClose,DialMediaRouteProvider,GlobalMediaControls,"
    "HttpsUpgrades,LensOverlay,MediaRouter,OptimizationHints,PaintHolding,ThirdPartyStoragePartitioning,Translate,"
    "msEdgeUpdateLaunchServicesPreferredVersion,msForceBrowserSignIn"
)
_FIREFOX_PREFERENCES: dict[str, str | float | bool] = {
    # The built-in viewers are privileged pages that cannot be read.
    "devtools.jsonview.enabled": False,
    "pdfjs.disabled": True,
    # Nothing goes round the gate.
    "network.proxy.allow_hijacking_localhost": True,
    "network.proxy.failover_direct": False,
    "network.proxy.socks5_remote_dns": True,
    "media.peerconnection.ice.proxy_only": True,
    # Firefox gives a service worker a request before it can be held.
    "dom.serviceWorkers.enabled": False,
}


class LaunchFailed(KitfoxError):
    """The browser's program did not start."""


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def launch_options(found: Found, settings: BrowserSettings, gate_url: str) -> dict[str, Any]:
    options: dict[str, Any] = {"executable_path": found.executable, "headless": settings.headless}
    # Camoufox warns of a proxy without a location unless it is called localhost.
    options["proxy"] = {
        "server": gate_url.replace("127.0.0.1", "localhost") if found.engine == "camoufox" else gate_url
    }
    if found.engine == "chromium":
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium refuses to sandbox as root
        # QUIC and WebRTC's UDP would go round the gate, and an error page would load its address again by itself.
        switches = ["--disable-quic", "--disable-auto-reload", *_NO_DIRECT_WEBRTC]
        if settings.headless:
            switches += ["--disable-gpu", f"--disable-features={_HEADLESS_WITHOUT}"]
        switches += stealth.chromium_switches(found.executable, settings)
        return options | {"chromium_sandbox": not is_root, "args": switches}
    options["firefox_user_prefs"] = dict(_FIREFOX_PREFERENCES)
    if found.engine == "firefox":
        # Its input reaches only frames in the page's own process, so processes are parted by tab and not by site.
        options["firefox_user_prefs"] |= {"fission.webContentIsolationStrategy": 0, "dom.ipc.processCount": 60}
        return options | {"channel": "moz-firefox"}  # a stock Firefox, driven over WebDriver BiDi
    options |= {"locale": settings.locale or None, "humanize": settings.humanize or None}
    return options | {"enable_cache": True, "main_world_eval": True}  # without the cache Camoufox cannot go back


class Engine:
    """One running browser."""

    context: BrowserContext
    grants: PrivateRequestGrants
    logins: Logins
    emulated: dict[str, Any]  # the options of its context
    spool: Path  # where the browser puts downloads

    def __init__(
        self, settings: BrowserSettings, gate: Gate, found: Found | RunningBrowser | None, is_guest: bool = False
    ) -> None:
        """Without `found` it is the browser at the endpoint."""
        self._settings, self.gate = settings, gate
        self._running = found if isinstance(found, RunningBrowser) else None
        self.relay: Relay[Any] | None = None  # to the user's running browser
        if isinstance(found, RunningBrowser):
            found = Found("firefox" if found.kind == "firefox" else "chromium", found.kind)
        self._stack = AsyncExitStack()
        self.remote = bool(settings.endpoint or self._running)
        is_cdp = bool(settings.endpoint) and remote.is_cdp(settings.endpoint)
        self.borrowed = is_cdp and not is_guest  # its context is the owner's own, and so are most of its pages
        kind = "chromium" if is_cdp or settings.engine == "auto" else settings.engine
        self.found = found or Found(kind, "at browser.endpoint")
        self.slow_keys = settings.humanize
        self.paces = settings.humanize and self.found.engine != "camoufox"  # it moves its own pointer
        self.on_lost: Callable[[], None] = lambda: None
        # Camoufox keeps scripts in an isolated world, where hooks see nothing of the page.
        self.hooked = self.found.engine != "camoufox"
        self.notice = self.found.notice  # for the first reply
        self._profile: Profile | None = None
        self.is_temporary = False  # its profile was in use
        self.alive, self.visible = False, self.borrowed or bool(self._running) or not settings.headless

    async def start(self) -> None:
        if not (self._settings.headless or self.remote or has_screen()):
            raise KitfoxError("There is no screen for a browser window. Drop --headed, or set browser.headless = true.")
        try:
            await self._claim_profile()
            self.spool = Path(
                self._stack.enter_context(TemporaryDirectory(prefix="kitfox-", ignore_cleanup_errors=True))
            )
            if self.found.engine == "chromium" and not self.remote:  # the answer is kept, for the launch
                asyncio.get_running_loop().run_in_executor(None, stealth.windowed_user_agent, self.found.executable)
            playwright = await self._stack.enter_async_context(driver.running())
            self.emulated = context_options(playwright, self._settings, self.found.engine)
            context = await (self._join if self._running else self._attach if self.remote else self._launch)(playwright)
            await script.register(playwright)
            context.on("close", lambda _: self.on_lost())
            driver.watch(playwright, lambda: self.on_lost())
            driver.release_finished_requests(context)
            self.grants = PrivateRequestGrants(self.gate, context)
            self.logins = Logins(context, is_lasting=bool(self._profile) or self.borrowed, is_users=bool(self.relay))
            if self.hooked and not self.borrowed:
                await context.add_init_script(self.script)
            elif self.found.engine == "camoufox":
                await context.add_init_script(script.NO_SHARED_WORKERS)
            if self._profile:
                self.notice = f"{self.notice} {await self._profile.restore_cookies(context)}".strip()
        except BaseException as error:
            with anyio.CancelScope(shield=True):  # the MCP SDK cancels every further wait of a cancelled call
                await self.stop()
            if isinstance(error, Exception) and not isinstance(error, KitfoxError):
                raise self._explain(error) from error
            raise
        self.context, self.alive = context, True

    async def _claim_profile(self) -> None:
        if (name := self._settings.profile) and not self.remote:
            self._profile = Profile(name, self.found.engine)
            if not await self._profile.claim():
                self._profile = None
                self.is_temporary = True
                self.notice = (
                    f'{self.notice} The profile "{name}" is in use by another browser, so this one runs on a temporary '
                    "profile: it has no saved logins and keeps none."
                ).strip()

    @property
    def profile_name(self) -> str:
        return self._profile.name if self._profile else ""

    @property
    def script(self) -> str:
        """What runs in each new document."""
        return script.source(preloaded=True, in_users_browser=True) if self._running else script.source(preloaded=True)

    async def new_page(self) -> Page:
        page = await self.context.new_page()
        if self.borrowed:
            await page.add_init_script(script.source(preloaded=True))
            # A tab behind the owner's own would have its timers slowed, and get no focus.
            await (await self.context.new_cdp_session(page)).send(
                "Emulation.setFocusEmulationEnabled", {"enabled": True}
            )
        return page

    async def _join(self, playwright: Playwright) -> BrowserContext:
        from kitfox_servers.browser.launch.running import chrome, firefox

        assert self._running
        kind = firefox.FirefoxRelay if self._running.kind == "firefox" else chrome.ChromeRelay
        self.relay = kind(self._running, self.gate, self.spool)
        return await self.relay.attach(playwright, self._stack)

    async def _attach(self, playwright: Playwright) -> BrowserContext:
        options = self.emulated
        browser = await remote.connect(playwright, self._settings)
        self._stack.push_async_callback(browser.close)  # only the connection, and the contexts made over it
        browser.on("disconnected", lambda _: self.on_lost())
        if self._settings.proxy:
            options["proxy"] = remote.proxy_options(self._settings.proxy)
        context = browser.contexts[0] if self.borrowed else await browser.new_context(**options)
        self._stack.callback(asyncio.create_task(remote.keep_alive(context, lambda: self.on_lost())).cancel)
        return context

    async def _launch(self, playwright: Playwright) -> BrowserContext:
        options = await asyncio.to_thread(launch_options, self.found, self._settings, await self.gate.url())
        options |= {"downloads_path": self.spool, "handle_sigint": False}  # at Ctrl-C, kitfox closes it, in order
        options["env"] = {name: value for name, value in os.environ.items() if "KITFOX_" not in name}
        kind = playwright.chromium if self.found.engine == "chromium" else playwright.firefox
        launch: Callable[..., Awaitable[Any]] = kind.launch_persistent_context if self._profile else kind.launch
        if self.found.engine == "camoufox":
            from camoufox.async_api import AsyncNewBrowser

            located, notice = await asyncio.to_thread(stealth.follow_exit, self._settings)
            self.notice = f"{self.notice} {notice}".strip()
            launch = partial(AsyncNewBrowser, playwright, **located)
            if self._profile:
                # The flag silences a warning about fingerprints that Camoufox did not generate.
                options |= {"persistent_context": True, "i_know_what_im_doing": True}
                options["fingerprint"] = await asyncio.to_thread(self._profile.fingerprint)
        if self._profile:
            # Its first, blank page is no tab, and stays open: a browser quits with its last window.
            options |= {"user_data_dir": self._profile.browser_folder, **self.emulated}
            context: BrowserContext = await launch(**options)
            self._stack.push_async_callback(context.close)
            return context
        browser: Browser = await launch(**options)
        self._stack.push_async_callback(browser.close)
        return await browser.new_context(**self.emulated)

    async def save(self) -> None:
        """Put the profile's cookies on disk, so that they outlast a crash."""
        if self._profile and self.alive:
            try:
                await asyncio.wait_for(self._profile.save_cookies(self.context), 2)
            except (Error, OSError) as error:  # a timeout is an OSError
                _log.info("The profile's cookies were not saved: %s", error)

    def _explain(self, error: Exception) -> KitfoxError:
        mend = "Run `kitfox doctor`, or choose another with browser.engine or browser.executable."
        if "sandboxing failed" in str(error).lower() or "No usable sandbox" in str(error):
            mend = 'Its sandbox needs user namespaces: allow them, or set browser.engine = "firefox".'
        reason = shorten(str(error).partition("\n")[0], 120)
        if self.relay:
            return KitfoxError(f"Could not work in your {self.relay.name} ({reason}). Restart it, and try again.")
        return LaunchFailed(f"The browser {self.found.executable} did not start ({reason}). {mend}")

    async def stop(self) -> None:
        try:
            await self.save()
            self.alive = False
            with suppress(Exception):  # a driver that has died raises a plain Exception
                await asyncio.wait_for(self._stack.aclose(), _STOP_SECONDS)
        finally:
            if self._profile:
                self._profile.release()
