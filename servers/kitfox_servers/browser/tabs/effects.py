"""What an action did beside changing the page: its writes, its passing messages, and the edits that wait to be sent."""

from dataclasses import asdict, dataclass, field
from typing import Any

from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import Control, Snapshot, inert
from kitfox_servers.browser.tabs.traffic import Write

UNSENT = "Not sent yet:"
_WRITES_TOLD = 3


@dataclass
class Effects:
    messages: list[str] = field(default_factory=list)  # from toasts and live regions, since the last reply
    stored: bool = False  # the page's storage has changed since then
    _unsent: set[tuple[str, int]] = field(default_factory=set)
    _just_edited: bool = False

    def edited(self, control: Control) -> None:
        if control.type != "search":
            self._unsent.add(control.key)
            self._just_edited = True

    def report(self, page: Snapshot | None, writes: list[Write], meta: dict[str, Any]) -> list[str]:
        """Put all of it into `meta`, and return what a model should read of it."""
        news = []
        if writes:
            meta["writes"] = [asdict(write) for write in writes]
        if succeeded := [write for write in writes if write.is_own and 0 < write.status < 400]:
            news.append(f"Sent {', '.join(dict.fromkeys(map(str, succeeded[:_WRITES_TOLD])))}.")
        if self.stored:
            meta["stored"] = True
            news += [] if succeeded else ["The page's storage changed."]
        if self.messages:
            meta["messages"] = self.messages
            lines = page.lines[:300] + page.lines[300:][-300:] if page else []
            shown = " ".join(" ".join(line.plain for line in lines).split())
            gone = [text for text in self.messages if text[:40] not in shown and text[-40:] not in shown]
            news += [f'A message came and went: "{inert(shorten(text, 200))}"' for text in gone]
        if succeeded or self.stored:
            self._unsent.clear()
        elif page:
            self._unsent = {key for key in self._unsent if key in page.live}
        if page and self._unsent:
            waiting = [page.controls[at] for at in sorted(page.places[key] for key in self._unsent)]
            meta["unsent"] = [control.label for control in waiting]
            if meta["kind"] == "changes" and not self._just_edited and (sendable := [it for it in waiting if it.form]):
                news.append(f"{UNSENT} {shorten(', '.join(it.label for it in sendable), 80)}.")
        self.messages, self.stored, self._just_edited = [], False, False
        return news
