"""Where the agent is: the tab in use, and what the last call said of it."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kitfox.conversation.records import Call
from kitfox.loop import lexical
from kitfox.loop.page import Control

if TYPE_CHECKING:  # the UI needs this module before the MCP library has loaded
    from kitfox.tools.toolbox import Output


@dataclass
class AgentState:
    tab_id: str = ""
    url: str = ""
    title: str = ""
    browser: str = ""  # the named one that the tab is in
    address: str = ""  # what was opened to get this page, before any redirect, which may depend on the place
    former_url: str = ""  # where a resumed conversation was, before its tabs were lost
    controls: dict[str, Control] = field(default_factory=dict)
    dialog: dict[str, str] | None = None
    openers: list[str] = field(default_factory=list)  # tabs that were left for a popup
    results: list[dict[str, str]] = field(default_factory=list)  # of the last search
    known_urls: set[str] = field(default_factory=set)  # all that a tool returned or the user gave
    secrets: list[str] = field(default_factory=list)  # the placeholders that this page's login takes
    keeps_state: bool = False  # this tab's page has been seen to write to a server or to its storage
    last_error: str = ""  # what went wrong in the last call

    @property
    def sources(self) -> list[dict[str, str]]:
        """The page in use, as an answer cites it."""
        return [{"title": self.title, "url": self.url}] if self.url else []

    def field_named(self, call: Call, name: str) -> Control | None:
        """The control that `fill_form` means by a ref or a label."""
        if re.fullmatch(r"\[?@?e?\d+\]?", name.strip()):
            return self.control(Call(call.tool, call.arguments | {"ref": name}))
        same = [it for it in self.controls.values() if it.is_field and it.label.lower() == name.strip().lower()]
        return same[0] if len(same) == 1 and call.arguments.get("tab_id") == self.tab_id else None

    def control(self, call: Call) -> Control | None:
        number = re.search(r"\d+", str(call.arguments.get("ref", "")))
        same_tab = call.arguments.get("tab_id") == self.tab_id
        return self.controls.get(f"e{number[0]}") if number and same_tab else None

    def observe(self, call: Call, output: "Output") -> None:
        meta = output.meta
        self.last_error = output.text.partition("\n")[0] if output.error else meta.get("problem", "")
        if "results" in meta:
            self.results = meta["results"]
        if not output.error:
            self.known_urls.update(lexical.urls(output.text), filter(None, [meta.get("url")]))
        if "tab_id" in meta:
            self.keeps_state &= meta["tab_id"] == self.tab_id
            self.keeps_state |= bool(meta.get("stored")) or any(write["is_own"] for write in meta.get("writes", []))
            if call.tool in ("open_tab", "navigate") and "://" in (asked := str(call.arguments.get("url"))):
                self.address = asked
            elif (meta["tab_id"], meta["url"]) != (self.tab_id, self.url):
                self.address = meta["url"]
            self.browser = meta.get("browser", "")
            self.tab_id, self.url, self.title = meta["tab_id"], meta["url"], meta.get("title", self.title)
            self.dialog = meta.get("dialog")
            self.secrets = meta.get("secrets", [] if meta.get("navigated") else self.secrets)
            if "controls" in meta:
                self.controls = {facts["ref"]: Control.from_meta(facts) for facts in meta["controls"]}
        elif self.tab_id and self._lost_tab(call, output):
            self.tab_id = self.openers.pop() if self.openers and call.tool != "close_all_tabs" else ""
            self.url, self.title, self.controls, self.dialog = "", "", {}, None

    def _lost_tab(self, call: Call, output: "Output") -> bool:
        if call.tool == "close_all_tabs":
            return True
        gone = "closed" in output.meta or "tab_lost" in output.meta
        return call.arguments.get("tab_id") == self.tab_id and (call.tool == "close_tab" or bool(gone))
