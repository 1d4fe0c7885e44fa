"""Looks round a site in a tab from which no write can leave, so that the model need not spend steps on that.

It keeps to navigation. With the user's cookies the browser gives it only what the user or the model has loaded before.
"""

import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urldefrag, urlsplit

from kitfox.conversation.events import Progress
from kitfox.conversation.records import Call
from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.observe import pagers
from kitfox.loop.observe.site_map import SiteMap, fingerprint
from kitfox.loop.page import Control, Page, steady
from kitfox.loop.place import Hop, Place
from kitfox_core import sites

_NOT_A_PAGE = re.compile(r"\.(?!html?$|php$|aspx?$|jsp$)[a-z][a-z\d]{1,3}$", re.I)
_MOST_PLACES, _MOST_PAGES, _MOST_HOPS, _LINKS_A_PAGE, _BUTTONS_A_PAGE = 50, 5, 3, 12, 36


class ScoutTab:
    def __init__(self, context: Context, tab_id: str) -> None:
        self._toolbox, self._leaks, self._id = context.stepper.toolbox, context.stepper.leaks, tab_id
        self.page: Page | None = None
        self.has_written = False  # the last step tried to

    async def _after(self, tool: str, **arguments: str) -> Page | None:
        output = await self._toolbox.call(tool, {"tab_id": self._id, **arguments})
        writes = [it for it in output.meta.get("writes", []) if not it["repeats"]]
        self.has_written = bool(writes or output.meta.get("stored") or output.meta.get("dialog"))
        if not (output.error or output.meta.get("status") or output.meta.get("blocked")):
            output = await self._toolbox.call("outline", {"tab_id": self._id})
        await self._leaks.note(Call("outline", {}), output)
        is_partial = tool == "click" and output.meta.get("withheld")
        self.page = Page.from_meta(output.meta) if "outline" in output.meta and not is_partial else None
        return self.page

    async def click(self, control: Control) -> Page | None:
        is_loaded = control.href and self.page and pagers.is_link(control, self.page)
        return await (self.load(control.href) if is_loaded else self._after("click", ref=control.ref))

    async def press(self, control: Control) -> Page | None:
        return await self._after("press_offline", ref=control.ref)

    async def load(self, url: str) -> Page | None:
        if self.page and "#" in url and urldefrag(url).url == urldefrag(self.page.url).url:  # or nothing would load
            await self._toolbox.call("navigate", {"tab_id": self._id, "url": url})
            url = "reload"
        return await self._after("navigate", url=url)

    async def go(self, place: Place) -> Page | None:
        if self.page and fingerprint(self.page) == fingerprint(place.page):
            return self.page
        return await place.go(self.page if self.page and not self.page.is_modal else None, self.click, self.load)


@asynccontextmanager
async def scout_tab(context: Context) -> AsyncIterator[ScoutTab | None]:
    """None where the browser cannot give one."""
    toolbox = context.stepper.toolbox
    tab_id = (await toolbox.call("open_scout", {"tab_id": context.stepper.state.tab_id})).meta.get("scout")
    try:
        yield ScoutTab(context, tab_id) if tab_id else None
    finally:
        if tab_id:
            await toolbox.call("close_tab", {"tab_id": tab_id})


async def next_page(context: Context, page: Page) -> Control | None:
    """The control that leads on through a list."""
    return next((it for it in await pagers.onward(context.ranker, page) if not it.submits), None)


def _reveals(before: Page, after: Page) -> bool:
    return len({steady(it.label) for it in after.controls} - {steady(it.label) for it in before.controls}) > 1


@dataclass
class _Lead:
    worth: tuple[bool, int, float]  # whether it shares a term with the task, how near it is, and how well it fits
    key: str
    control: Control
    place: Place


class Scout:
    def __init__(self, context: Context, site: SiteMap, deadline: float, presses: bool = False) -> None:
        """With `presses`, it also looks behind the first page's buttons, for menus, panels and dialogs."""
        self._context, self._site, self._presses = context, site, presses
        self._deadline, self._leads, self._followed = deadline, dict[str, _Lead](), set[str]()
        self.visited: list[Place] = []  # in this run, and so with their text

    def _key(self, control: Control, place: Place) -> str:
        if control.href:
            return control.href
        return f"{'' if control.region == 'navigation' else place.names[:1]} {control.region} {steady(control.words)}"

    def _may_follow(self, control: Control, place: Place) -> bool:
        if control.dialog or control.method or "disabled" in control.state or control.menu:
            return False
        if self._presses:
            is_button = control.role in ("button", "clickable") and not (control.form or control.is_field)
            return is_button and not (place.way or control.record) and len(control.label) < 30
        if not control.href:
            is_here = "selected" in control.state and (control.region != "navigation" or not place.way)
            is_number = control.label.isdigit() and control.region != "navigation"
            # What is clickable without being a button or a field mostly unfolds or opens something.
            is_named = (
                control.role == "clickable"
                and bool(lexical.terms(control.label))
                and lexical.has_all(control.label, self._context.aim.thing)
            )
            is_row = control.record and not (is_named and control.is_record)
            return (control.leads or is_named) and not (is_row or is_here or is_number)
        is_same_page = urldefrag(control.href).url == urldefrag(place.page.url).url
        is_anchor = is_same_page and not re.search("#[/!]", control.href)
        is_file = _NOT_A_PAGE.search(urlsplit(control.href).path)
        is_page = sites.origin_of(control.href) == self._site.origin and not is_file
        return is_page and not is_anchor and (control.leads or control.is_next) and self._may_load(control, place.page)

    def _may_load(self, control: Control, page: Page) -> bool:
        needs_request = pagers.is_link(control, page) and not control.is_visited
        return not (control.acts or (needs_request and self._site.has_cookies))

    async def _note_leads(self, place: Place) -> None:
        if len(place.names) >= _MOST_HOPS:
            return
        found = {self._key(it, place): it for it in place.page.controls if self._may_follow(it, place)}
        new = {key: it for key, it in found.items() if key not in self._followed and key not in self._leads}
        ranker, records = self._context.ranker, place.page.records
        texts = [
            " ".join(
                [*place.names[-1:], steady(it.words), records[it.record].text[:100] if it.record in records else ""]
            )
            for it in new.values()
        ]
        queries = self._context.trace.queries
        scored = zip(await ranker.scores(queries, texts, most=60), texts, new.items(), strict=True)
        leads = [
            _Lead((any(lexical.held(query, text) for query in queries), -len(place.way), score), key, it, place)
            for score, text, (key, it) in scored
        ]
        leads.sort(key=lambda lead: lead.worth, reverse=True)
        most = _BUTTONS_A_PAGE if self._presses else _LINKS_A_PAGE
        self._leads |= {it.key: it for at, it in enumerate(leads) if at < most or (it.control.leads and at < 60)}

    async def _record(self, place: Place) -> bool:
        """Returns whether the place is a new one."""
        mark = fingerprint(place.page)
        is_known = any(fingerprint(it.page) == mark for it in self.visited)
        if is_known or sites.origin_of(place.page.url) != self._site.origin:
            return False
        self._site.note(place)
        self.visited.append(place)
        await self._note_leads(place)
        return True

    async def _page_through(self, tab: ScoutTab, place: Place) -> None:
        for _ in range(_MOST_PAGES):
            onward = await next_page(self._context, place.page) if len(place.page.records) > 4 else None
            if not (onward and self._may_load(onward, place.page)):
                return
            if not ((here := await tab.go(place)) and (control := Hop.of(onward).find(here))):
                return
            self._leads.pop(key := self._key(onward, place), None)
            self._followed.add(key)
            if not (page := await tab.click(control)):
                return
            if not await self._record(place := Place(place.start, (*place.way, Hop.of(onward, True)), page)):
                return

    async def run(self, start: Page, most: int = _MOST_PLACES) -> None:
        """Visit the most promising places first, until the time is up."""
        await self._record(root := Place(start.url, (), start))
        if not self._leads:
            return
        async with scout_tab(self._context) as tab:
            if tab and not self._presses:
                await self._page_through(tab, root)
            while tab and self._leads and time.monotonic() < self._deadline and len(self.visited) < most:
                self._context.asker.heed_corrections()
                lead = self._leads.pop(max(self._leads.values(), key=lambda lead: lead.worth).key)
                self._followed.add(lead.key)
                hop = Hop.of(lead.control)
                place = Place(lead.place.start, (*lead.place.way, hop), lead.place.page)
                is_at_hand = hop.region == "navigation" and tab.page and hop.find(tab.page) and not tab.page.is_modal
                if not self._presses and (pagers.is_link(lead.control, lead.place.page) or is_at_hand):
                    page = await place.go(tab.page, tab.click, tab.load)
                else:
                    control = hop.find(here) if (here := await tab.go(lead.place)) else None
                    page = await (tab.press if self._presses else tab.click)(control) if control else None
                self._context.stepper.emit(Progress(len(self.visited), None, f"looking round: {hop.label}"))
                if self._presses and (tab.has_written or not (page and _reveals(lead.place.page, page))):
                    tab.page = None
                    continue  # that button does something, and must not be pressed on the way to a place
                if page and await self._record(place := Place(place.start, place.way, page)):
                    await self._page_through(tab, place)
        self._site.save()
