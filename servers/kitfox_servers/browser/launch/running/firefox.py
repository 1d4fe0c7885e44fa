"""The relay for Firefox, over WebDriver BiDi.

Playwright believes that it has a user context of its own. What it asks of that is done for each of kitfox's tabs.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Playwright

from kitfox_core.settings.schema import RunningBrowser
from kitfox_servers.browser.launch.running import stand_in
from kitfox_servers.browser.launch.running.addon import Addon
from kitfox_servers.browser.launch.running.frame_input import FrameInput
from kitfox_servers.browser.launch.running.keeper import Message
from kitfox_servers.browser.launch.running.relay import Relay, Shown
from kitfox_servers.browser.launch.running.wire import command
from kitfox_servers.network.gate import Gate

_CONTEXT = "kitfox"
_CREATED, _DESTROYED = "browsingContext.contextCreated", "browsingContext.contextDestroyed"
_REALM = "script.realmCreated"
_ANSWERS = ("network.continueRequest", "network.failRequest", "network.provideResponse")
_DRIVING = ("input.", "browsingContext.navigate", "browsingContext.reload")
# What Playwright asks for all tabs: the command that undoes each, and that one's parameter.
_FOR_EACH_TAB = {
    "script.addPreloadScript": ("script.removePreloadScript", "script"),
    "network.addDataCollector": ("network.removeDataCollector", "collector"),
    "network.addIntercept": ("network.removeIntercept", "intercept"),
    "session.subscribe": ("session.unsubscribe", "subscription"),
}


@dataclass(eq=False)
class _Tab(Shown):
    number: int | None = None  # the add-on's name for it
    undo: list[Message] = field(default_factory=list)
    input: FrameInput | None = None  # once it has had a frame


class FirefoxRelay(Relay[_Tab]):
    name, is_shared, tab_type = "Firefox", True, _Tab

    def __init__(self, settings: RunningBrowser, gate: Gate, spool: Path) -> None:
        super().__init__(settings, gate, spool)
        self._frames: dict[str, _Tab] = {}  # with each tab's own
        self._for_each = [command("network.addIntercept", phases=["beforeRequestSent", "authRequired"])]
        self._routes: set[str] = set()  # Playwright's wishes to hold requests
        self._user_context = ""  # Firefox's id of the container in use
        self._adopting: set[asyncio.Task[Any]] = set()
        self._names: dict[str, str] = {}  # of the files that are being downloaded
        self._front: Message = {}
        self._end_stand_in: Callable[[], None] = lambda: None

    def _refusal(self, reason: str) -> str:
        if "Maximum number" in reason:
            return "Another program controls Firefox, or has left without saying so. End it, or restart Firefox."
        return f"Firefox did not let kitfox in ({reason}). Restart it with --remote-debugging-port 9222."

    async def _connect(self, playwright: Playwright, address: str, stack: AsyncExitStack) -> BrowserContext:
        self._addon = Addon(self.browser, lambda: self.spawn(self._watch_new_tabs()))
        await self._addon.install(self.door(self._addon.serve), self.settings.container)
        for event in (_REALM, _CREATED):  # Firefox tells of realms only in tabs that it has told of since
            watch = (await self.browser.call("session.subscribe", events=[event]))["subscription"]
            self.at_exit(watch, command("session.unsubscribe", subscriptions=[watch]))
        browser, self._end_stand_in = await stand_in.launch(playwright, address, self.spool, stack)
        self.browser.reading.add_done_callback(lambda _: self._end_stand_in())
        return await browser.new_context(no_viewport=True)

    async def _leave(self) -> None:
        if own := [tab for tab in self.tabs.values() if not tab.is_lent]:
            await self._addon.keep_open([tab.number for tab in own])
        await super()._leave()

    async def _tops(self) -> list[Message]:
        return list((await self.browser.call("browsingContext.getTree", maxDepth=0))["contexts"])

    async def _front_tab(self) -> tuple[str, str]:
        self._front = front = await self._addon.front()
        if known := next((tab for tab in self.tabs.values() if tab.number == front.get("id", "")), None):
            return known.id, front["url"]
        same = [it["context"] for it in await self._tops() if it["url"] == front["url"]]
        if len(same) > 1 and front["url"].startswith("http"):
            same = await self._addon.marked(front["id"], same)
        return (same[0], front["url"]) if same else ("", "")

    async def _borrow(self, tab_id: str) -> None:
        self._addon.use_container_of(self._front)
        [info] = (await self.browser.call("browsingContext.getTree", root=tab_id))["contexts"]
        self.tabs[tab_id] = _Tab(tab_id, is_lent=True, number=self._front["id"])
        await self._show(info)
        self._tell("browsingContext.load", {"context": tab_id})
        self._addon.keep_warm(self._front["id"])

    def _announce(self, info: Message, tab: _Tab) -> None:
        """Tell Playwright of a frame, and of those inside it."""
        self._frames[info["context"]] = tab
        if info.get("parent"):
            tab.input = tab.input or FrameInput(self.browser, tab.id)
        self._tell(_CREATED, info | {"userContext": _CONTEXT, "children": None})
        for child in info["children"] or []:
            self._announce(child | {"parent": info["context"]}, tab)

    async def _announce_realms(self, frame: str) -> None:
        with suppress(Error):  # it has gone
            for realm in (await self.browser.call("script.getRealms", context=frame))["realms"]:
                self._tell(_REALM, realm)

    def _tell(self, method: str, params: Message) -> None:
        if params.get("url") and params["url"].startswith(self._addon.blank):
            params = params | {"url": "about:blank"}
        self.client.send({"type": "event", "method": method, "params": params})

    async def _apply(self, wish: Message, tab: _Tab) -> None:
        made = await self.browser.call(wish["method"], **wish["params"], contexts=[tab.id])
        undo, key = _FOR_EACH_TAB[wish["method"]]
        tab.undo.insert(0, command(undo, **({"subscriptions": [made[key]]} if key == "subscription" else made)))
        self._leave_undo(tab)

    def _leave_undo(self, tab: _Tab) -> None:
        close = [] if tab.is_lent else [command("browsingContext.close", context=tab.id)]
        if tab.id in self.tabs:
            self.at_exit(tab.id, *close, *tab.undo)

    async def _show(self, info: Message) -> None:
        tab, self._user_context = self.tabs[info["context"]], info["userContext"]
        self._leave_undo(tab)
        self._announce(info, tab)
        frames = [frame for frame, it in self._frames.items() if it is tab]
        await asyncio.gather(*map(self._announce_realms, frames), *(self._apply(wish, tab) for wish in self._for_each))

    async def _create(self) -> Message:
        number, url = await self._addon.create()
        with suppress(TimeoutError):
            async with asyncio.timeout(20):
                while not (info := next((it for it in await self._tops() if it["url"] == url), None)):
                    await asyncio.sleep(0.01)
                self.tabs[info["context"]] = _Tab(info["context"], is_lent=False, number=number)
                await self._show(info)
                return {"context": info["context"]}
        raise Error("Firefox did not open the tab")

    async def _adopt(self, info: Message, tab: _Tab, opener: _Tab) -> None:
        async def place() -> None:
            tab.number = await self._addon.adopt(
                opener.number, not tab.is_lent, opener.is_driven and not self.is_by_hand
            )

        await asyncio.gather(self._show(info), place())

    async def _watch_new_tabs(self) -> None:
        await self.browser.call("session.status")  # Firefox's word of the new tab comes before this answer
        await asyncio.gather(*self._adopting)
        self._addon.let_new_tabs_go()

    def _forget(self, tab: _Tab) -> None:
        if self.tabs.pop(tab.id, None):
            self.drop_held(tab)
            for undo in tab.undo:
                self.browser.post(undo)
            self.not_at_exit(tab.id)
            self._addon.forget(tab.number)
            self._frames = {frame: it for frame, it in self._frames.items() if it is not tab}
            self._tell(_DESTROYED, {"context": tab.id, "parent": None})

    async def _close(self, tab: _Tab) -> None:
        self.drop_held(tab)
        if not tab.is_lent:
            await self._addon.keep_open([it.number for it in self.tabs.values() if not it.is_lent])
            await self.browser.call("browsingContext.close", context=tab.id)
        self._forget(tab)

    async def _for_all_tabs(self, method: str, params: Message) -> Message:
        wish = command(method, **{name: it for name, it in params.items() if name != "userContexts"})
        self._for_each.append(wish)
        await asyncio.gather(*(self._apply(wish, tab) for tab in self.tabs.values()))
        return {"script": _CONTEXT}

    async def _send_input(self, aim: FrameInput, params: Message) -> None:
        await self.browser.call("input.performActions", **await aim.aimed(params))

    def _answer(self, message: Message, result: Coroutine[Any, Any, Message | None] | Message | None = None) -> None:
        """Answer a command in the browser's place."""

        async def answer() -> None:
            try:
                made = await result if isinstance(result, Coroutine) else result
                self.client.send({"id": message["id"], "type": "success", "result": made or {}})
            except Error as error:
                self.client.send({"id": message["id"], "type": "error", "error": "failed", "message": error.message})

        self.spawn(answer())

    def _from_client(self, message: Message) -> None:
        method, params = message["method"], message["params"]
        frame = params.get("context") or params.get("target", {}).get("context") or params.get("contexts", [""])[0]
        if (tab := self._frames.get(frame)) and method.startswith(_DRIVING):
            tab.driven = time.monotonic()
            self._addon.keep_warm(tab.number)
        match method:
            case "session.new":
                self._answer(message, {"capabilities": {"browserVersion": "", "userAgent": self._addon.user_agent}})
            case "browser.createUserContext":
                self._answer(message, {"userContext": _CONTEXT})
            case "browser.close":
                self.spawn(self._leave())
            case "browsingContext.create":
                self._answer(message, self._create())
            case "browsingContext.close" if tab:
                self._answer(message, self._close(tab))
            case "network.addIntercept":
                self._routes.add(name := secrets.token_hex(8) if "beforeRequestSent" in params["phases"] else "")
                self._answer(message, {"intercept": name})
            case "network.removeIntercept":
                self._routes.discard(params["intercept"])
                self._answer(message)
            case _ if method in _ANSWERS:
                self._answer(message, self.release(params["request"], message))
            case _ if method in _FOR_EACH_TAB and not tab:
                self._answer(message, self._for_all_tabs(method, params))
            case "storage.getCookies" | "storage.setCookie" if self._user_context:
                partition = params["partition"] | {"userContext": self._user_context}
                self.browser.send(message | {"params": params | {"partition": partition}})
            case "input.performActions" if tab and tab.input:
                self._answer(message, self._send_input(tab.input, params))
            case _ if tab or "realm" in params.get("target", {}) or "request" in params:
                self.browser.send(message)
            case _:  # it would reach the user's tabs too
                self._answer(message, {"cookies": []})

    def _paused(self, tab: _Tab, event: Message) -> Message:
        """The event for Playwright. It would answer a preflight itself, and so switch CORS off."""
        request = event["request"]
        name, is_routed = request["request"], any(self._routes) and request["method"] != "OPTIONS"
        self.hold(tab, name, request["url"], command("network.failRequest", request=name), is_routed)
        if is_routed:
            return event
        self.spawn(self.release(name, command("network.continueRequest", request=name)))
        return {key: it for key, it in event.items() if key != "intercepts"}

    async def _downloaded(self, key: str, event: Message) -> None:
        is_there = await self.download_ends(key, event.get("filepath"), self.spool / Path(self._names.pop(key)).name)
        self._tell("browsingContext.downloadEnd", event if is_there else event | {"status": "canceled"})

    def _from_browser(self, message: Message) -> None:
        if not (method := message.get("method")):
            return self.client.send(message)
        event = message["params"]
        frame = event.get("context") or event.get("source", {}).get("context")
        tab, download = self._frames.get(frame), event.get("download") or event.get("navigation")
        if method == _CREATED and not tab:
            if parent := self._frames.get(event.get("parent")):
                self._announce(event, parent)
            elif popup := self.show_popup(frame, opener := self._frames.get(event.get("originalOpener"))):
                assert opener
                self._adopting.add(task := self.spawn(self._adopt(event, popup, opener)))
                task.add_done_callback(self._adopting.discard)
        elif method == "browsingContext.downloadEnd" and download in self._names:
            self.spawn(self._downloaded(download, event))
        elif tab and method == _DESTROYED and frame == tab.id:
            self._forget(tab)
        elif tab and method == "network.beforeRequestSent" and event["isBlocked"]:
            self._tell(method, self._paused(tab, event))
        elif method != _CREATED and (tab or (not frame and self.tabs and method.startswith("script.realm"))):
            if tab and method == "browsingContext.downloadWillBegin":
                self.download_begins(download, tab)
                self._names[download] = event["suggestedFilename"]
            if method == _DESTROYED:
                del self._frames[frame]
            self._tell(method, event)
        return None
