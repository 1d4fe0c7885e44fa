"""Gathers the rows of a list from all its pages, and from each row's own page what the list lacks."""

import asyncio
import json
import re
import uuid
from collections import Counter
from dataclasses import dataclass
from itertools import count
from typing import Any

from kitfox.conversation.events import Progress
from kitfox.loop.browser.stepper import Stepper
from kitfox.loop.lists import totals
from kitfox.loop.lists.pacing import CutShort, PacedTab
from kitfox.loop.observe import pagers
from kitfox.loop.page import Control, Page, steady
from kitfox.loop.ranking import Ranker
from kitfox_core import sites
from kitfox_core.settings.schema import ReadingSettings
from kitfox_core.text import shorten

SOURCE = "source"
_WHENCE = re.compile(r"(?<=[?&])(page|pos|position|ref|from|utm_\w+)=[^&]*&?")  # in a link, where it stood
_DETAILS = ("details", "view", "view details", "more", "read more", "more information")
_TRIAL_PAGES, _MOST_FAILURES, _MOST_WAYS, _SPARE_SCROLLS = 3, 3, 4, 10
_SLOWEST_SECONDS = 45
_LATE_SECONDS = 1.0  # a page may load more only some time after a scroll


@dataclass
class Row:
    value: Any
    links: list[dict[str, str]]
    page: dict[str, str]  # the title and url of the list's page
    own_url: str = ""  # of its own page, if that gave a value


def _key(row: dict[str, Any]) -> str:
    addresses = sorted({_WHENCE.sub("", link["url"]).rstrip("?&") for link in row["links"]})
    return json.dumps([row["value"], addresses, row["text"]])


class WholeList:
    """What has been gathered can be read at any time, also after `run` was cut short."""

    def __init__(self, stepper: Stepper, ranker: Ranker, settings: ReadingSettings, schema: Any) -> None:
        self._stepper, self._ranker, self._settings = stepper, ranker, settings
        self._tab, self._job = PacedTab(stepper, settings), {"schema": schema, "job": uuid.uuid4().hex}
        self._seen: Counter[str] = Counter()
        self._last: dict[str, Any] = {}  # the reading of the last page that had new rows
        self._direction, self._duds = "bottom", set[str]()
        self._way = ""  # the label of the control that last brought rows
        self.first: dict[str, Any] = {}  # the first page's reading
        self.rows: list[Row] = []
        self.pages, self.coverage = 0, Counter[str]()
        self.gaps: list[str] = []  # why the list is not whole
        self.notes: list[str] = []

    async def run(self) -> None:
        try:
            try:
                await self._page_through()
            except CutShort as reason:
                self.gaps.append(str(reason))
            await self._fill_in()
        except CutShort as reason:
            self.gaps.append(str(reason))
        finally:
            await self._tab.close()

    async def _read(self, **more: Any) -> dict[str, Any]:
        arguments = self._job | more | {"tab_id": self._tab.id}
        output = await self._stepper.approvals.call("collect", arguments, self._stepper.report_progress)
        if output.error:
            raise CutShort(output.text)
        self.coverage.update(output.meta["coverage"])
        self.gaps += [f"{shorten(output.meta['url'], 100)}: {output.text}"] if output.text else []
        return output.meta

    def _new(self, reading: dict[str, Any]) -> list[Row]:
        """Equal rows on one page stay apart. One that an earlier page had comes once."""
        here, page, rows = Counter[str](), {"title": reading["title"], "url": reading["url"]}, []
        for row in reading["rows"]:
            here[key := _key(row)] += 1
            if here[key] > self._seen[key]:
                self._seen[key] += 1
                rows.append(Row(row["value"], row["links"], page))
        return rows

    def _take(self, reading: dict[str, Any]) -> bool:
        """Returns whether the page had new rows."""
        if not (rows := self._new(reading)):
            return False
        self._check_limits()
        if self.first["unique"]:
            known = {json.dumps(row.value) for row in self.rows}
            rows = [row for row in rows if json.dumps(row.value) not in known]
        self.rows, self.pages, self._last = [*self.rows, *rows][: self.first["most"]], self.pages + 1, reading
        self._stepper.emit(Progress(self.pages, None, f"page {self.pages}: {len(self.rows)} rows"))
        if len(self.rows) > self._settings.max_rows:
            del self.rows[self._settings.max_rows :]
            self._check_limits()
        return True

    def _check_limits(self) -> None:
        if len(self.rows) >= self._settings.max_rows:
            raise CutShort(f"The limit is {self._settings.max_rows} rows (reading.max_rows).")
        if self.pages >= self._settings.max_pages:
            raise CutShort(f"The limit is {self._settings.max_pages} pages (reading.max_pages).")

    async def _press(self, control: Control, page: Page) -> Page:
        if pagers.sends(control, page):
            raise CutShort(f'"{control.label}" sends a form, which may change something, so it was not pressed.')
        if pagers.is_link(control, page):
            return await self._tab.move("navigate", url=control.href)
        return await self._tab.move("click", ref=control.ref)

    async def _page_through(self) -> None:
        page = await self._tab.look()
        if self._tab.refusal.get("status") == 429:
            page = await self._tab.arrive()
        self.first = await self._read()
        if self.first["lists"] > 1 and await pagers.onward(self._ranker, page):
            raise CutShort("It has further pages, which are read only for a schema with one list.")
        if self.first["rows"] and pagers.current(page) > 1 and (start := pagers.numbered(page).get(1)):
            page = await self._press(start, page)
            self.first["rows"], self.first["url"] = (reading := await self._read())["rows"], reading["url"]
        following, stated = page if self._take(self.first) else None, totals.stated(page, len(self.rows))
        while following and len(self.rows) != self.first["most"]:
            following = await self._by_control(following) or await self._by_scrolling()
        is_all = self.rows and self.first.get("takes_all") and not self.first["unique"]
        if is_all and len(self.rows) != self.first["most"] and len(self.rows) < min(stated, default=0):
            raise CutShort(f"The page says that there are {min(stated)}.")

    async def _by_control(self, page: Page) -> Page | None:
        """The next page, with its rows taken. A control that brings no rows is not tried again."""
        ways = await pagers.onward(self._ranker, page, self.pages)
        ways += [Control("", "link", "next", self._last["next"])] if self._last["next"] else []
        home, number = self._tab.id, pagers.current(page, self.pages)
        for control in sorted(ways, key=lambda it: pagers.sends(it, page))[:_MOST_WAYS]:
            is_link = pagers.is_link(control, page)
            name = control.href if is_link else f"{control.label} {control.look}"
            if name in self._duds or (is_link and sites.origin_of(control.href) != sites.origin_of(page.url)):
                continue
            self._check_limits()
            for tries in count():
                after = await self._press(control, page)
                if self._take(reading := await self._read()):
                    self._way = control.label
                    return after
                if not await self._tab.waits_out(tries):
                    break
            if later := await self._late(after):
                return later
            is_next = control.is_next or control.label == self._way or control in pagers.by_address(page, [control])
            has_left = after.url != page.url and (is_next or not control.ref)
            if pagers.by_number(page, number) or (has_left and not self._ends_at(page, after)):
                shown = shorten(after.heading or after.title, 60)
                raise CutShort(f'Page {number + 1} ({shorten(reading["url"], 100)}, "{shown}") shows no new rows.')
            if self._tab.id == home and reading["url"] != page.url:
                break
            self._tab.id = home
            self._duds.add(name)
        return None

    def _ends_at(self, page: Page, after: Page) -> bool:
        """Some lists always link on. Past their end comes the same page after a short one, or an empty table."""
        is_same = (steady(after.title), steady(after.heading)) == (steady(page.title), steady(page.heading))
        is_empty = bool(after.column_names) and all(it.is_header for it in after.lines if " | " in it.text)
        leads_on = any(it.is_next or it.label == self._way for it in after.controls)
        is_short = len(self._last["rows"]) < len(self.first["rows"])
        return is_same and not after.errors and (is_short or (is_empty and not leads_on))

    async def _late(self, page: Page) -> Page | None:
        """The page, if rows come after all."""
        for waited in count(1):
            was_loading = self._tab.is_loading
            await asyncio.sleep(_LATE_SECONDS)
            if (later := await self._tab.look()).content != page.content and self._take(await self._read()):
                return later
            if not (was_loading or self._tab.is_loading):
                break
            if waited * _LATE_SECONDS >= _SLOWEST_SECONDS:
                raise CutShort(f"The request for more rows got no answer in {_SLOWEST_SECONDS} seconds.")
            page = later
        if (status := self._tab.refusal.get("status", 200)) in (0, 403, 429) or status >= 500:
            raise CutShort(f"The request for more rows got {f'HTTP {status}' if status else 'no answer'}.")
        return None

    async def _by_scrolling(self) -> Page | None:
        if not self._last["scrolls"]:
            return None
        before, tries = await self._tab.look(), 0
        for _ in range(self._settings.max_pages + _SPARE_SCROLLS):
            page = await self._tab.move("scroll", direction=self._direction)
            has_moved = not self._tab.said.startswith("This is the end")
            if page.content != before.content and (reading := await self._read())["rows"]:
                if self._direction == "bottom" and _key(self._last["rows"][-1]) not in map(_key, reading["rows"]):
                    self._direction = "down"  # it shows only the rows in view, and the jump has passed some
                    await self._tab.move("scroll", direction="top")
                    continue
                if self._take(reading):
                    return page
            if await self._tab.waits_out(tries):
                tries += 1
                await self._tab.move("scroll", direction="up")  # a page asks again when its end comes into view anew
            elif self._direction == "bottom" or not has_moved:
                return await self._late(page) if has_moved or self.pages > 1 else None
        raise CutShort(f"The limit is {self._settings.max_pages} pages (reading.max_pages).")

    async def _own_pages(self, rows: list[Row]) -> list[tuple[Row, str]]:
        """A row's own page is linked from one of its values, or by words such as "Details"."""
        labels = list({steady(link["label"]).lower() for row in rows for link in row.links})[:200]
        nearness = dict(zip(labels, await self._ranker.similarity(_DETAILS, labels), strict=True))
        uses = Counter(url for row in self.rows for url in {link["url"] for link in row.links})
        found = []
        for row in rows:
            origin, values = sites.origin_of(row.page["url"]), [str(it) for it in row.value.values() if it]
            links = [it for it in row.links if uses[it["url"]] == 1 and sites.origin_of(it["url"]) == origin]
            links = [it for it in links if it["url"].partition("#")[0] != row.page["url"] or "#/" in it["url"]]
            named = [it for value in values for it in links if it["label"].startswith(value) or it["url"] == value]
            named += [it for it in links if nearness.get(steady(it["label"]).lower(), 0) > 0.8]
            found += [(row, link["url"]) for link in named[:1]]
        return found

    async def _fill_in(self) -> None:
        rows = [row for row in self.rows if isinstance(row.value, dict)]
        blanks = Counter(name for row in rows for name, value in row.value.items() if value in (None, []))
        names = [name for name, blank in blanks.items() if 2 * blank > len(rows) and name != SOURCE]
        wanted = await self._own_pages([row for row in rows if any(row.value[name] in (None, []) for name in names)])
        failures = 0
        for at, (row, url) in enumerate(wanted):
            if at == _TRIAL_PAGES + failures and not any(it.own_url for it in rows):
                break
            self._stepper.emit(Progress(at, len(wanted), f"the rows' own pages: {at + 1} of {len(wanted)}"))
            try:
                await self._tab.move("navigate", url=url)
                data = (await self._read(fields=names)).get("data") or {}
            except CutShort as reason:
                if (failures := failures + 1) > _MOST_FAILURES + at // 10 or self._tab.is_out_of_time:
                    raise CutShort(f"{len(wanted) - at} rows' own pages were not read. {reason}") from None
                self.gaps.append(f"A row's own page failed: {reason}")
                continue
            more = {name: it for name, it in data.items() if it not in (None, []) and row.value[name] in (None, [])}
            row.value, row.own_url = row.value | more, url if more else ""
        if empty := [name for name in names if all(row.value[name] in (None, []) for row in rows)]:
            self.notes.append(f"Nothing was found for {', '.join(empty)}.")
