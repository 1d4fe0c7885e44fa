"""The one place where a tab's replies are put together."""

import re
from typing import Any

from kitfox_core import sites, tokens
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser.page import views
from kitfox_servers.browser.page.bot_checks import asks_for_code, is_blocked
from kitfox_servers.browser.page.changes import Changes, compare
from kitfox_servers.browser.page.snapshot import Line, Snapshot
from kitfox_servers.browser.tabs.effects import UNSENT
from kitfox_servers.browser.tabs.tab import STILL_BUSY, Tab
from kitfox_servers.browser.tabs.traffic import MAY_HAVE_GONE
from kitfox_servers.toolkit import Reply

_BLOCKED = (
    "Blocked: this is a bot check, not the page. kitfox solves none. "
    "Hand over to the user, who can pass it with `kitfox login URL`, or use another site."
)


def title_line(title: str, url: str) -> str:
    return f"{tokens.truncate(title, 40)} | {tokens.truncate(url, 90)}".removeprefix(" | ")


def _whereabouts(popup: Tab) -> str:
    return ", but its page could not be loaded." if popup.never_loaded else f" ({tokens.truncate(popup.url, 60)})"


class Replies:
    def __init__(self, settings: Settings) -> None:
        self._budget = settings.reading.view_tokens
        self._show_changes = settings.acting.action_result_snippet

    def _news(self, tab: Tab, page: Snapshot | None, meta: dict[str, Any], acted: bool = True) -> list[str]:
        """What happened beside the page's text since the last reply."""
        news = [f"Opened new tab_id: {other.id}{_whereabouts(other)}" for other in tab.opened]
        if alive := [other.id for other in tab.opened if not other.page.is_closed()]:
            meta["opened"] = alive
        if writes := tab.traffic.take_writes():
            meta["sent"] = True
        if tab.saved:
            meta["files"], tab.saved = tab.saved, []
        if STILL_BUSY in tab.notes:
            meta["busy"] = True
        failed = [f"A request failed: {it}." for it in tab.traffic.failures if re.match(r"(?!GET)\w+ /", it)]
        if problem := next(iter(failed), tab.problem):
            meta["problem"] = problem
        if tab.traffic.dropped and acted:
            meta["dropped"] = meta["problem"] = f"The connection broke after {tab.traffic.dropped}. {MAY_HAVE_GONE}"
            news.append(meta["dropped"])
        tab.opened, tab.problem, tab.traffic.dropped = [], "", ""
        effects = tab.effects.report(page, writes, meta)
        if news := news + tab.take_notes():
            meta["news"] = news
        return news + (effects if acted else [])

    def _secrets(self, tab: Tab, page: Snapshot, meta: dict[str, Any]) -> list[str]:
        """Names the secrets that a page's login or code fields can take."""
        codes = [control for control in page.controls if asks_for_code(control)]
        fields = [*codes, *(control for control in page.controls if control.type == "password")]
        places = {tab.places[it.document].frame.url for it in fields if it.document in tab.places}
        names = [
            name for origin in sorted(set(map(sites.origin_of, places))) for name in tab.vault.placeholders(origin)
        ]
        if names:
            meta["secrets"] = names
        if codes and len(fields) == len(codes):
            meta["asks_code"] = True
        return [f"To sign in here, type {' or '.join(names)} as it stands."] if names else []

    def _heading(self, page: Snapshot, status: int, meta: dict[str, Any]) -> list[str]:
        lines = [title_line(page.title, page.url)]
        if status >= 400:
            meta["status"] = status
            lines.append(f"The site answered HTTP {status}.")
            meta.setdefault("problem", lines[-1])
        if page.memo.get("fades_in"):
            lines.append("More appears as you scroll.")
        if is_blocked(page, status):
            meta["blocked"] = True
            lines.append(_BLOCKED)
            meta.setdefault("problem", _BLOCKED.partition(" kitfox")[0])
        if "problem" in page.memo:
            meta.setdefault("problem", page.memo["problem"])
        return lines

    def _room(self, lines: list[str]) -> int:
        return self._budget - tokens.count("\n".join(lines))

    def _finish(self, tab: Tab, page: Snapshot, lines: list[str], meta: dict[str, Any]) -> Reply:
        tab.shown = page
        meta |= {
            "tab_id": tab.id,
            "url": page.url,
            "title": page.title,
            "controls": tab.refs.recent(page),
        } | tab.host.facts
        return Reply("\n".join(filter(None, lines)), meta)

    def view(
        self,
        tab: Tab,
        page: Snapshot,
        lead: str = "",
        *,
        mode: views.Mode = "snippet",
        query: str = "",
        offset: int = 0,
        start: Line | None = None,
    ) -> Reply:
        """The page from `offset`, or from the line `start` if the first view does not reach that."""
        meta: dict[str, Any] = {"kind": "view"}
        news = self._news(tab, page, meta, acted=bool(lead) and not lead.startswith("tab_id"))
        lines = [lead, *news, *([] if offset else self._heading(page, tab.status, meta))]
        lines += [f"Seen from {tab.host.label}."] if tab.host.name else []
        lines += [] if offset else self._secrets(tab, page, meta)
        if start:
            offset = views.offset_of(page, start)
            if offset < self._budget:  # characters: surely within the first view
                offset = 0
            else:
                lines.append("(further down the page; read_tab shows its top)")
        if query.strip():
            view = views.find(page, mode, query, offset, self._room(lines), tab.refs.of)
        else:
            view = views.read(page, mode, offset, self._room(lines), tab.refs.of)
        meta["next_offset"] = view.next_offset
        return self._finish(tab, page, [*lines, view.text], meta)

    def fetched(self, page: Snapshot, status: int, news: list[str], mode: views.Mode, offset: int) -> Reply:
        """A view of a page that no tab holds, and so without refs."""
        meta: dict[str, Any] = {"kind": "view", "url": page.url, "title": page.title}
        lines = [*news, *([] if offset else self._heading(page, status, meta))]
        view = views.read(page, mode, offset, self._room(lines), None)
        return Reply("\n".join([*lines, view.text]), meta | {"next_offset": view.next_offset})

    def effect(self, tab: Tab, page: Snapshot, lead: str, quiet: str = "Nothing changed.") -> Reply:
        """What an action did: a new page's first view, or the lines that changed."""
        before = tab.shown
        jumped = bool(before and page.anchor and page.url != before.url)
        if self._show_changes and (not before or before.id != page.id or jumped):
            reply = self.view(tab, page, f"{lead}\ntab_id: {tab.id}".lstrip(), start=page.anchor)
            reply.meta |= {"changed": True, "navigated": True}
            return reply
        moved = not before or (before.id, before.url) != (page.id, page.url)
        changes = compare(before, page) if before else Changes()
        meta: dict[str, Any] = {"kind": "changes"}
        news = self._news(tab, page, meta)
        meta["changed"] = bool(changes or moved or [it for it in news if not it.startswith(UNSENT)])
        lines = [lead, *news, *(self._heading(page, tab.status, meta) if moved or is_blocked(page, 200) else [])]
        if any(
            control.role == "textbox" and before and control.key not in before.live
            for line in changes.new
            for control in line.controls
        ):
            lines += self._secrets(tab, page, meta)
        if not changes:
            lines[0] = lead if meta["changed"] else f"{lead} {quiet}".strip()
        elif not self._show_changes:
            lines.append("The page changed; read_tab shows it.")
        else:
            sender = self._sender(tab, page, changes)
            lines += [*self._changed(tab, page, changes, self._room([*lines, sender]), meta), sender]
        return self._finish(tab, page, lines, meta)

    def _sender(self, tab: Tab, page: Snapshot, changes: Changes) -> str:
        """Names the submit button of a form that is being filled in, if it lies beyond all views so far."""
        changed = [control for line in changes.new for control in line.controls]
        forms = {(it.document, it.form) for it in changed if it.form and not it.submits and tab.refs.was_shown(it)}
        buttons = [it for it in page.controls if it.submits and (it.document, it.form) in forms] if forms else []
        if not buttons or any(tab.refs.was_shown(button) or button in changed for button in buttons):
            return ""
        return "Further down: " + " ".join(f"[{tab.refs.of(it)}] {shorten(it.caption(), 40)}" for it in buttons[:3])

    def _changed(self, tab: Tab, page: Snapshot, changes: Changes, room: int, meta: dict[str, Any]) -> list[str]:
        gone = ""
        if changes.gone:
            more = f" and {len(changes.gone) - 1} more lines" if len(changes.gone) > 1 else ""
            gone = f'Gone: "{tokens.truncate(shorten(changes.gone[0].plain, 80), 30)}"{more}'
        if not changes.new:
            return [gone]
        fresh = {id(line) for line in changes.new}
        if page.memo.get("is_patched") or len(fresh) == 1:
            new = changes.new
        else:
            new = [line for line in views.ordered(page) if id(line) in fresh]
        room -= tokens.count(gone) + 8
        view = views.PagedText(views.rows(new)).read(0, max(room, 30), tab.refs.of)
        if view.next_offset:  # too much to list: show the page from the first change, so that offsets lead on
            view = views.read(page, "snippet", views.offset_of(page, new[0]), room, tab.refs.of)
            meta |= {"kind": "view", "next_offset": view.next_offset}
        return [gone, "Now:", view.text]

    def dialog(self, tab: Tab, lead: str = "") -> Reply:
        assert tab.dialog
        kind, message = tab.dialog.type, tokens.truncate(shorten(tab.dialog.message, 600), 200)
        if kind == "beforeunload":
            kind, message = "confirm", "Leave this page? Changes may not be saved."
        meta: dict[str, Any] = {"tab_id": tab.id, "url": tab.url, "changed": True, "kind": "dialog"}
        meta |= tab.host.facts
        meta["dialog"] = {"type": tab.dialog.type, "message": message}
        lines = [lead, *self._news(tab, None, meta), f'The page waits on a {kind} box: "{message}" Use answer_dialog.']
        return Reply("\n".join(filter(None, lines)), meta)
