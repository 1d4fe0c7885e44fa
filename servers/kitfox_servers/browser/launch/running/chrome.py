"""The relay for Chrome, over CDP."""

import asyncio
import re
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Playwright

from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import RunningBrowser, SitesSettings
from kitfox_servers.browser.launch.running.keeper import ALLOW_SECONDS, Message
from kitfox_servers.browser.launch.running.relay import Relay, Shown
from kitfox_servers.browser.launch.running.wire import command
from kitfox_servers.network.gate import Gate

_PAUSE_ALL = command("Fetch.enable", patterns=[{"urlPattern": "*"}])
_TABS = command("Target.getTargets", filter=[{"type": "tab"}])
# A tab in the background draws no frames, and so gets no scroll events, unless it is being filmed.
_DRAW = command("Page.startScreencast", format="jpeg", maxWidth=8, maxHeight=8, everyNthFrame=1 << 30)
_ANSWERS = ("Fetch.continueRequest", "Fetch.failRequest", "Fetch.fulfillRequest")
_DRIVING = ("Input.", "Page.navigate", "Page.reload", "DOM.setFileInputFiles")


def _active(found: Message) -> list[Message]:
    """The tab in front in each window."""
    return [tab for tab in found.get("targetInfos", []) if tab.get("embedderData", {}).get("tabActive")]


def _socket_rules(rules: SitesSettings) -> Message:
    """No WebSocket can be paused, so those that the site rules forbid are put offline. The first match counts."""
    hosts = [("169.254.*", True), *((site, True) for site in rules.deny), *((site, False) for site in rules.allow)]
    conditions = []
    for site, is_offline in [*hosts, ("*", bool(rules.allow))]:
        host, port = re.fullmatch(r"(.*?)(?::(\d+))?", site).groups()  # type: ignore[union-attr]
        host = host.replace(":", r"\:") if ":" in host else host if "*" in host else f"{{*.}}?{host}"
        for scheme, usual in (("ws", "80"), ("wss", "443")):
            pattern = f"{scheme}://{host}{'' if port == usual else f':{port or chr(42)}'}/*"
            speed = {"latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
            conditions.append({"urlPattern": pattern, "offline": is_offline, **speed})
    return command("Network.emulateNetworkConditionsByRule", matchedNetworkConditions=conditions)


class ChromeRelay(Relay[Shown]):
    name, is_shared, tab_type = "Chrome", False, Shown

    def __init__(self, settings: RunningBrowser, gate: Gate, spool: Path) -> None:
        super().__init__(settings, gate, spool)
        self._sessions: dict[str, Shown] = {}  # of the tabs, and of their frames and workers
        self._attached: dict[str, str] = {}  # each tab's own session
        self._frames: dict[str, Shown] = {}
        self._asked: dict[str, Message] = {}  # the page in each tab that has been asked for it
        self._routed: set[str] = set()  # the sessions whose requests Playwright wants to hold
        self._download_folder = spool
        self._in_front: list[Message] = []  # before kitfox's last input

    def _refusal(self, reason: str) -> str:
        return (
            f"Chrome did not let kitfox in ({reason}). Try again, and choose Allow in Chrome's window "
            f"within {ALLOW_SECONDS} seconds."
        )

    async def _connect(self, playwright: Playwright, address: str, stack: AsyncExitStack) -> BrowserContext:
        browser = await playwright.chromium.connect_over_cdp(address, is_local=True)
        stack.push_async_callback(browser.close)
        return browser.contexts[0]

    async def _window_of(self, target: Message) -> int:
        return int((await self.browser.call("Browser.getWindowForTarget", targetId=target["targetId"]))["windowId"])

    async def _front_tab(self) -> tuple[str, str]:
        call, tabs = self.browser.call, _active(await self.browser.run(_TABS))
        if len(tabs) > 1:  # a new tab goes to the window that was used last
            window = await self._window_of(
                probe := await call("Target.createTarget", url="about:blank", background=True)
            )
            await call("Target.closeTarget", **probe)
            tabs = [tab for tab in tabs if await self._window_of(tab) == window]
        if not tabs:
            raise KitfoxError("This Chrome does not tell which tab is in front. Update it, or give the page's address.")
        session = (await call("Target.attachToTarget", targetId=tabs[0]["targetId"], flatten=True))["sessionId"]
        pages = [{"type": "page"}]
        ask = command("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=False, flatten=True, filter=pages)
        await self.browser.run(ask | {"sessionId": session})
        await call("Target.detachFromTarget", sessionId=session)
        page = self._asked.pop(session)
        return page["targetId"], page["url"]

    async def _borrow(self, tab_id: str) -> None:
        await self._show(Shown(tab_id, is_lent=True))

    async def _show(self, tab: Shown) -> None:
        self.tabs[tab.id] = tab
        await self.browser.call("Target.attachToTarget", targetId=tab.id, flatten=True)

    async def _create(self) -> Message:
        made: Message = await self.browser.call("Target.createTarget", url="about:blank", background=True)
        await self._show(Shown(made["targetId"], is_lent=False))
        return made

    async def _close(self, tab: Shown) -> Message:
        self.drop_held(tab)
        if tab.is_lent:
            await self.browser.call("Target.detachFromTarget", sessionId=self._attached.get(tab.id, ""))
            return {}
        if len((await self.browser.call("Target.getTargets", filter=[{"type": "page"}]))["targetInfos"]) == 1:
            await self.browser.call("Target.createTarget", url="chrome://newtab", background=True)  # or Chrome quits
        return dict(await self.browser.call("Target.closeTarget", targetId=tab.id))

    def _answer(self, message: Message, work: Coroutine[Any, Any, Message | None] | None = None) -> None:
        """Answer a command in the browser's place."""
        head = {key: message[key] for key in ("id", "sessionId") if key in message}

        async def answer() -> None:
            try:
                self.client.send(head | {"result": (await work if work else None) or {}})
            except Error as error:
                self.client.send(head | {"error": {"message": error.message}})

        self.spawn(answer())

    def _from_client(self, message: Message) -> None:
        method, params, session = message["method"], message.get("params", {}), message.get("sessionId", "")
        if method.startswith(_DRIVING) and session in self._sessions:
            self._sessions[session].driven = time.monotonic()
            if params.get("type") in ("mousePressed", "keyDown", "rawKeyDown"):
                self.browser.post(_TABS).add_done_callback(self._note_front)
        match method:
            case "Target.setAutoAttach" if not session:  # to catch a popup before its first request
                self.browser.send(message | {"params": params | {"filter": [{"type": "page"}]}})
            case "Target.createTarget":
                self._answer(message, self._create())
            case "Target.closeTarget":
                self._answer(message, self._close(tab) if (tab := self.tabs.get(params["targetId"])) else None)
            case "Browser.setDownloadBehavior":
                self._download_folder = Path(params["downloadPath"])
                self.browser.send(message | {"params": {"behavior": "default", "eventsEnabled": True}})
            case "Fetch.enable" | "Fetch.disable":
                (self._routed.add if method == "Fetch.enable" else self._routed.discard)(session)
                self._answer(message)
            case _ if method in _ANSWERS:
                self._answer(message, self.release(params["requestId"], message))
            case "Emulation.setEmulatedMedia" | "Network.setCacheDisabled" | "Browser.close":
                self._answer(message)
            case _:
                self.browser.send(message)

    def _takes(self, parent: str, attached: Message) -> bool:
        """Chrome attaches to every tab. The user's are let go at once, before anything is asked of them."""
        session, target = attached["sessionId"], attached["targetInfo"]
        tab_id, tab = target["targetId"], self._sessions.get(parent)
        if target["type"] == "tab" or parent in self._asked:
            if not target.get("subtype"):  # which a page has that is only prepared
                self._asked[parent or session] = target
            return False
        if not parent and target["type"] == "page":
            if attached["waitingForDebugger"] and self.show_popup(tab_id, self.tabs.get(target.get("openerId"))):
                self.spawn(self._give_back_focus())
            if tab_id in self._attached or not (tab := self.tabs.get(tab_id)):
                self.browser.post(command("Runtime.runIfWaitingForDebugger") | {"sessionId": session})
                self.browser.post(command("Target.detachFromTarget", sessionId=session))
                return False
            self._attached[tab_id] = session
            self.at_exit(tab_id, *([] if tab.is_lent else [command("Target.closeTarget", targetId=tab_id)]))
            self.browser.post(_DRAW | {"sessionId": session})
        if tab:
            self._sessions[session] = self._frames[tab_id] = tab
        if tab and target["type"] in ("page", "iframe"):
            # A service worker serves the user's tabs too, and would take these requests out of sight.
            bypass = command("Network.setBypassServiceWorker", bypass=True)
            for each in (_PAUSE_ALL, command("Network.enable"), bypass, _socket_rules(self.gate.rules.sites)):
                self.browser.post(each | {"sessionId": session})
        return True

    def _note_front(self, answer: "asyncio.Future[Message]") -> None:
        self._in_front = _active(answer.result().get("result", {}))

    async def _give_back_focus(self) -> None:
        """A popup comes to the front by itself."""
        former, self._in_front = self._in_front, []
        now = [tab["targetId"] for tab in _active(await self.browser.run(_TABS))]
        for tab in (tab for tab in former if tab["targetId"] not in now):
            await self.browser.call("Target.activateTarget", targetId=tab["targetId"])

    def _detached(self, session: str) -> None:
        self._routed.discard(session)
        if (tab := self._sessions.pop(session, None)) and self._attached.get(tab.id) == session:
            self.drop_held(tab)
            self.not_at_exit(tab.id)
            del self._attached[tab.id], self.tabs[tab.id]
            self._frames = {frame: it for frame, it in self._frames.items() if it is not tab}

    def _paused(self, tab: Shown, message: Message) -> bool:
        """Returns whether Playwright gets it. It would answer a preflight itself, and so switch CORS off."""
        on, request, name = (
            {"sessionId": message["sessionId"]},
            message["params"]["request"],
            message["params"]["requestId"],
        )
        is_routed = message["sessionId"] in self._routed and request["method"] != "OPTIONS"
        fail = command("Fetch.failRequest", requestId=name, errorReason="BlockedByClient") | on
        self.hold(tab, name, request["url"], fail, is_routed)
        if not is_routed:
            self.spawn(self.release(name, command("Fetch.continueRequest", requestId=name) | on))
        return is_routed

    async def _downloaded(self, message: Message) -> None:
        name = message["params"]["guid"]
        if not await self.download_ends(name, message["params"].get("filePath"), self._download_folder / name):
            message["params"]["state"] = "canceled"
        self.client.send(message)

    def _from_browser(self, message: Message) -> None:
        params, session = message.get("params", {}), message.get("sessionId", "")
        tab, is_passed = self._sessions.get(session), True
        match message.get("method"):
            case "Target.attachedToTarget":
                is_passed = self._takes(session, params)
            case "Target.detachedFromTarget":
                is_twin = not session and params.get("targetId") in self.tabs  # a second session, which was let go
                is_passed = params["sessionId"] in self._sessions or not is_twin
                self._detached(params["sessionId"])
            case "Page.screencastFrame":
                is_passed = False
            case "Page.frameAttached" if tab:
                self._frames[params["frameId"]] = tab
            case "Fetch.requestPaused" if tab:
                is_passed = self._paused(tab, message)
            case "Browser.downloadWillBegin":
                if is_passed := params["frameId"] in self._frames:
                    self.download_begins(params["guid"], self._frames[params["frameId"]])
            case "Browser.downloadProgress":
                is_passed = params["guid"] in self._downloads
                if is_passed and params["state"] == "completed":
                    is_passed = not self.spawn(self._downloaded(message))
        if is_passed:
            self.client.send(message)
