"""The side panel: the open tabs, and the current view with its last change marked."""

import re
from collections.abc import Collection

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from kitfox.conversation.events import StepFinished
from kitfox.loop.page import REF
from kitfox_core.text import clean, shorten

_KEPT_LINES = 200
_FOR_THE_MODEL = re.compile(
    r"\(more: offset=|\(further down the page;|Further down: \[|To sign in here, type |More appears as you scroll"
    r"|Blocked: this is a bot check"
)


def _page_lines(text: str, news: Collection[str] = ()) -> list[str]:
    """A reply's lines without those that tell the model what happened, or what to do next."""
    return [line for line in text.splitlines() if line not in news and not _FOR_THE_MODEL.match(line)]


def apply_changes(lines: list[str], reply: str) -> tuple[list[str], set[str]]:
    """A view with an action's reply applied to it, and the lines that are new."""
    said, _, changed = reply.partition("\nNow:\n")
    if gone := re.search(r'^Gone: "(.+?)…?"', said, re.M):
        lines = [line for line in lines if not REF.sub("", line).startswith(gone[1])]
    lines, at = list(lines), len(lines)
    for new in _page_lines(changed):
        same = [index for index, line in enumerate(lines) if set(REF.findall(line)) & set(REF.findall(new))]
        at = same[0] if same else at
        lines[at : at + bool(same)] = [new]
        at += 1
    return lines[-_KEPT_LINES:], set(changed.splitlines())


class Panel(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._view = Static("No tabs are open.", id="tabs"), Static(id="view")
        self._lines: list[str] = []
        self._current = ""
        self.border_title = "Tabs"

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._view

    def list_tabs(self, tabs: list[dict[str, str]]) -> None:
        rows = [
            Content.assemble(
                ("● ", "$text-primary") if tab["tab_id"] == self._current else "○ ",
                clean(f"{tab['tab_id']} {shorten(tab['title'] or tab['url'], 80)}"),
            )
            for tab in tabs
        ]
        self._tabs.update(Content("\n").join(rows) if rows else "No tabs are open.")
        if self._current not in {tab["tab_id"] for tab in tabs}:
            self._view.update("")

    def show(self, step: StepFinished) -> None:
        if step.meta.get("kind") == "view" and "tab_id" in step.meta:
            shown = re.split(r"(?m)^tab_id: t\d+$|^Now:$", step.seen, maxsplit=1)[-1].strip()
            self._lines, new = _page_lines(shown, step.meta.get("news", ())), set[str]()
        elif step.meta.get("kind") == "changes":
            self._lines, new = apply_changes(self._lines, step.seen)
        else:
            return
        self._current = step.meta["tab_id"]
        marked = [Content.styled(f"▌{line}", "$text-success") if line in new else Content(line) for line in self._lines]
        self._view.update(Content("\n").join(marked))
        above = self._lines[: next((at for at, line in enumerate(self._lines) if line in new), 0)]
        rows = sum(len(line) // max(self._view.size.width, 20) + 1 for line in above)
        self.call_after_refresh(self.scroll_to, y=max(rows - self.size.height // 2, 0), animate=False)
