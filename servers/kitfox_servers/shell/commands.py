"""Turns `kitfox tab` commands into tool calls: names into tabs, and labels into refs."""

import base64
import json
import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from kitfox_core import paths
from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.actions import uploads
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.tabs import locating
from kitfox_servers.browser.tools import build_tools
from kitfox_servers.browser.toolsets import pointer
from kitfox_servers.toolkit import Reply

_TOOLS = {
    "read": "read_tab",
    "click": "click",
    "type": "type_into",
    "select": "select_option",
    "fill": "fill_form",
    "wait": "wait_for",
    "upload": "upload",
    "hover": "click",
    "drag": "click",
    "press": "press_key",
    "scroll": "scroll",
    "dialog": "answer_dialog",
    "back": "navigate",
    "extract": "extract_tab",
    "summarize": "summarize_tab",
    "screenshot": "screenshot",
    "close": "close_tab",
}
_ROLES = {
    "click": ("button", "link", "clickable", "checkbox", "radio", "switch", "tab", "menuitem", "option"),
    "type": ("textbox", "slider"),
    "select": ("select", "combobox"),
    "upload": ("file", "button", "clickable"),
}
_ROLES["hover"], _ROLES["drag"] = _ROLES["click"], (*_ROLES["click"], "droparea")
_TOLD = ("tab_id", "url", "title", "next_offset", "data", "tabs", "writes", "fields", "files", "needs_model")
_ID = re.compile(r"t\d+")


class Commands:
    def __init__(self, browser: Browsing, flags: str, counter: Path) -> None:
        self._browser, self._flags = browser, json.loads(flags)
        browser.tabs.settings.acting.action_tool_style = "separate"
        self._tools = build_tools(browser)
        pointer.add(self._tools, browser)

        @self._tools.tool(read_only=False, listed=False)
        async def upload(tab_id: str, ref: str, file: str) -> Reply:
            """The user names the file at their own shell, so it may be anywhere."""
            if not Path(file).is_file():
                raise KitfoxError(f"{file} is not a file. Check the path.")
            return await browser.act(tab_id, lambda actor: uploads.upload(actor, ref, Path(file)))

        self._names: dict[str, str] = {}  # "" is the tab last opened without one
        # Ids go on from the last server's, so that an old one never means a new tab.
        with suppress(OSError, ValueError):
            browser.tabs.count = int(counter.read_text())
        browser.tabs.on_open.append(lambda _: paths.write_private(counter, str(browser.tabs.count)))

    async def run(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            self._check_flags(request)
            lead = await self._borrow(request["tab"]) if request.get("from_current") else ""
            reply = await self._run(request["command"], request["tab"], request["arguments"])
            reply.text = f"{lead}{reply.text}"
        except KitfoxError as error:
            reply = Reply(self._browser.tabs.vault.masker.text(str(error)), error=True)
        told = {key: reply.meta[key] for key in _TOLD if key in reply.meta}
        image = {"image": base64.b64encode(reply.image).decode()} if reply.image else {}
        return {"ok": not reply.error, "text": reply.text} | told | image

    def _check_flags(self, request: dict[str, Any]) -> None:
        """A command may leave them out. But nobody gets a tab in the user's browser without having asked for it."""
        given = request["flags"] or {}
        if not given.items() <= self._flags.items():
            raise KitfoxError("The background server runs with other flags. Run `kitfox tab stop` first.")
        is_new = request.get("from_current") or (request["command"] == "open" and not self._is_open(request["tab"]))
        if is_new and "browser" in self._flags and "browser" not in given:
            flag = f"--browser {self._flags['browser']}"
            raise KitfoxError(f"The background server runs with {flag}. Add that flag, or run `kitfox tab stop` first.")

    def _is_open(self, name: str) -> bool:
        return bool(_ID.fullmatch(name) or (name and self._names.get(name) in self._browser.tabs.open))

    def _tab(self, name: str) -> str:
        if name not in self._names and not _ID.fullmatch(name):
            flag = f" --tab {name}" if name else ""
            raise KitfoxError(f"No tab is open{name and f' as {name}'}. Open one with: kitfox tab open URL{flag}")
        return self._browser.tabs.get(self._names.get(name, name)).id

    async def _open(self, name: str, url: str) -> Reply:
        if self._is_open(name):
            return await self._tools.call("navigate", {"tab_id": self._tab(name), "url": url})
        self._names.pop(name, None)  # after a failed open, the next command must not land in the old tab
        reply = await self._tools.call("open_tab", {"url": url})
        if "tab_id" in reply.meta:
            self._names[name] = reply.meta["tab_id"]
        return reply

    async def _borrow(self, name: str) -> str:
        """The name then stands for the user's tab. Returns a line with its id."""
        if _ID.fullmatch(name):
            raise KitfoxError("With --current-tab, --tab takes a name of your choice.")
        self._names.pop(name, None)
        self._names[name] = (await self._browser.tabs.borrow()).id
        return f"tab_id: {self._names[name]}\n"

    async def _list(self) -> Reply:
        reply, names = await self._tools.call("list_tabs", {}), {tab: name for name, tab in self._names.items()}
        for tab in reply.meta.get("tabs", []):
            if (name := names.get(tab["tab_id"])) is not None:
                tab["name"] = name
                reply.text = re.sub(
                    rf"(?m)^{tab['tab_id']}(?=:)", lambda it: f"{it[0]} ({names[it[0]] or 'default'})", reply.text
                )
        return reply

    async def _download(self, tab_id: str, target: str) -> Reply:
        """Words that are no control's label may be a picture's text."""
        if target and not locating.REF.fullmatch(target):
            find = partial(locating.by_label, label=target.removeprefix("label:"), roles=_ROLES["click"])
            if (page := self._browser.tabs.get(tab_id).shown) and find(page):
                target = await self._browser.locate(tab_id, f'"{target}"', find)
        return await self._tools.call("download", {"tab_id": tab_id, "ref": target})

    async def _run(self, command: str, name: str, arguments: dict[str, Any]) -> Reply:
        if command == "open":
            return await self._open(name, arguments["url"])
        if command == "list":
            return await self._list()
        tab_id = self._tab(name)
        if command == "download":
            return await self._download(tab_id, arguments.get("ref") or "")
        for key in [key for key in ("ref", "to") if key in arguments and not locating.REF.fullmatch(arguments[key])]:
            label = arguments[key].removeprefix("label:")
            if not (command == "type" and arguments[key] == "focus"):
                find = partial(locating.by_label, label=label, roles=_ROLES[command])
                arguments[key] = await self._browser.locate(tab_id, f'"{label}"', find)
        return await self._tools.call(_TOOLS[command], arguments | {"tab_id": tab_id})
