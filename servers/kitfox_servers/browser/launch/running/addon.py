"""Installs `addon.js` in Firefox as a temporary add-on, and talks to it."""

import asyncio
import base64
import io
import json
import secrets
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error
from websockets.asyncio.server import ServerConnection

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.launch.firefox_profiles import NO_CONTAINER
from kitfox_servers.browser.launch.running.keeper import Message
from kitfox_servers.browser.launch.running.wire import Wire, command

_START_SECONDS, _ANSWER_SECONDS = 20, 2
_NO_CONTAINER = "firefox-default"
_MANIFEST = {
    "manifest_version": 2,
    "name": "kitfox",
    "description": "Keeps kitfox's tabs in their container and group. It goes when kitfox does.",
    "version": "1",
    "background": {"scripts": ["addon.js"]},
    "permissions": [
        *("tabs", "tabGroups", "contextualIdentities", "cookies"),
        *("webRequest", "webRequestBlocking", "<all_urls>"),
    ],
}


def _archive(relay: str) -> dict[str, str]:
    """A Firefox in a sandbox, such as snap's, could not read a path."""
    code = Path(__file__).with_name("addon.js").read_text("utf-8")
    with zipfile.ZipFile(data := io.BytesIO(), "w") as files:
        files.writestr("manifest.json", json.dumps(_MANIFEST))
        files.writestr("addon.js", f"const RELAY = {json.dumps(relay)};\n{code}")
    return {"type": "base64", "value": base64.b64encode(data.getvalue()).decode()}


class Addon:
    """It knows tabs by numbers of its own."""

    _wire: Wire

    def __init__(self, browser: Wire, on_new_tab: Callable[[], object]) -> None:
        """`on_new_tab`: some page has opened a tab, whose first request waits for `let_new_tabs_go`."""
        self._browser, self._on_new_tab, self._has_come = browser, on_new_tab, asyncio.Event()
        self.blank = f"about:blank#{secrets.token_hex(4)}"  # how a new tab's address begins
        self.user_agent, self._store = "", ""
        self._containers = {_NO_CONTAINER: NO_CONTAINER}

    async def serve(self, socket: ServerConnection) -> None:
        self.user_agent = socket.request.headers.get("User-Agent", "") if socket.request else ""
        self._wire = Wire(socket, lambda _: self._on_new_tab())
        self._has_come.set()
        await self._wire.reading

    async def install(self, relay: str, container: str) -> None:
        try:
            await self._browser.call("webExtension.install", extensionData=_archive(relay))
            await asyncio.wait_for(self._has_come.wait(), _START_SECONDS)
        except (Error, TimeoutError) as error:
            raise KitfoxError(
                f"Firefox did not run kitfox's temporary add-on ({shorten(str(error), 100) or 'no answer'}). "
                "It needs Firefox 140 or later, and no policy against add-ons."
            ) from None
        self._containers |= {it["cookieStoreId"]: it["name"] for it in await self._wire.call("containers")}
        named = [store for store, name in self._containers.items() if name.casefold() == container.strip().casefold()]
        if container and len(named) != 1:
            problem = "several containers" if named else "no container"
            names = ", ".join(self._containers.values())
            raise KitfoxError(f'Firefox has {problem} called "{shorten(container, 50)}". It has: {names}.')
        self._store = named[0] if named else ""

    def use_container_of(self, tab: Message) -> None:
        """All of a relay's tabs are in one, so that a task stays with one account."""
        if self._store not in ("", store := tab["cookieStoreId"]):
            theirs, ours = (self._containers.get(it, it) for it in (store, self._store))
            raise KitfoxError(
                f'The tab in front is in the container "{theirs}", and kitfox works in "{ours}". '
                f'Bring another to the front, or start kitfox with --browser "firefox:{theirs}".'
            )
        self._store = store

    async def create(self) -> tuple[int, str]:
        """A tab in the background: its number, and the address that tells it from others."""
        url, self._store = f"{self.blank}{secrets.token_hex(4)}", self._store or _NO_CONTAINER
        return await self._wire.call("create", url=url, cookieStoreId=self._store), url

    async def adopt(self, opener: int | None, is_own: bool, is_driven: bool) -> int | None:
        number: int | None = await self._wire.call("adopt", opener=opener, isOwn=is_own, isDriven=is_driven)
        return number

    async def front(self) -> Message:
        return dict(await self._wire.call("front"))

    async def marked(self, tab: int, contexts: list[str]) -> list[str]:
        """Which of the browsing contexts with a tab's address is that tab."""
        await self._wire.call("mark", tab=tab, name=(name := f"k{secrets.token_hex(6)}"))
        test = f"(el => el.hasAttribute('{name}') && !el.toggleAttribute('{name}'))(document.documentElement)"
        for context in contexts:
            with suppress(Error, TimeoutError):
                look = self._browser.call(
                    "script.evaluate", expression=test, target={"context": context}, awaitPromise=False
                )
                if (await asyncio.wait_for(look, _ANSWER_SECONDS)).get("result", {}).get("value"):
                    return [context]
        return []

    async def keep_open(self, closing: list[int | None]) -> None:
        """See that Firefox has a tab besides these."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._wire.call("keepOpen", tabs=closing), _ANSWER_SECONDS)

    def keep_warm(self, tab: int | None) -> None:
        self._wire.post(command("use", tab=tab))

    def forget(self, tab: int | None) -> None:
        self._wire.post(command("forget", tab=tab))

    def let_new_tabs_go(self) -> None:
        self._wire.post(command("settled"))
