"""Leads the tab in use through the pages of a list, whose rows may change on the way."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from kitfox.loop.context import Context
from kitfox.loop.lists.pacing import CutShort, PacedTab
from kitfox.loop.moves import repeating
from kitfox.loop.moves.repeating import Stuck
from kitfox.loop.observe import pagers
from kitfox.loop.page import Control, Page, Record
from kitfox.loop.routes import Route
from kitfox_core import sites

_MOST_WAYS = 2


class ListPages:
    def __init__(self, context: Context, route: Route, example: Record) -> None:
        self._context, self._route, self._example = context, route, example
        self.is_spoilt = False  # the page may hold a failed row's ticks or edits, which another row's Save would send

    def rows(self, page: Page | None) -> list[Record]:
        return [it for it in page.records.values() if it.is_like(self._example)] if page and not page.is_modal else []

    async def _press(self, control: Control, page: Page) -> Page:
        stepper = self._context.stepper
        if pagers.sends(control, page):
            raise Stuck(f'The list goes on behind "{control.label}", which sends a form, and so was not pressed.')
        is_link = pagers.is_link(control, page)
        if "status" in (await (stepper.open(control.href) if is_link else stepper.act("click", ref=control.ref))).meta:
            try:
                await PacedTab(stepper, self._context.settings.reading).arrive()
            except CutShort as reason:
                raise Stuck(f"A further page of the list failed. {reason}") from None
            stepper.state.last_error = ""
        if stepper.state.last_error or not (after := await self._context.look()):
            raise Stuck(f"A further page of the list failed. {stepper.state.last_error}")
        return after

    async def _next(self, page: Page, number: int, seen: set[str]) -> Page | None:
        def is_new(after: Page | None) -> bool:
            return any(row.text not in seen for row in self.rows(after))

        ways = await pagers.onward(self._context.ranker, page, number)
        for control in ways[:_MOST_WAYS]:
            if pagers.is_link(control, page) and sites.origin_of(control.href) != sites.origin_of(page.url):
                continue
            if is_new(after := await self._press(control, page)):
                return after
            if not self.rows(after) or pagers.by_number(page, pagers.current(page, number)):
                raise Stuck(f"Page {number + 1} of the list shows no new rows.")
            if after.document != page.document:
                return None
        for _ in range(self._context.settings.reading.max_pages):
            scrolled = await self._context.stepper.peek("scroll", tab_id=self._context.stepper.state.tab_id)
            if is_new(after_scroll := await self._context.look()):
                return after_scroll
            if scrolled.error or scrolled.text.startswith("This is the end"):
                break
        return None

    async def __aiter__(self) -> AsyncGenerator[Page]:
        """From the first page on, loaded anew."""
        page: Page | None = await repeating.follow(self._context, self._route)
        self.is_spoilt = False
        if page and pagers.current(page) > 1:
            if not (start := pagers.numbered(page).get(1)):
                raise Stuck("The list has no link to its first page.")
            page = await self._press(start, page)
        seen, most = set[str](), self._context.settings.reading.max_pages
        for number in range(1, most + 1):
            if not page:
                return
            yield page
            seen.update(row.text for row in self.rows(page))
            page = await self._next(page, number, seen)
        if page:
            raise Stuck(f"The limit is {most} pages (reading.max_pages).")

    async def find(self, text: str, key: str) -> Record:
        """Brings a row into the tab. `key` is the cell that no other row had."""

        def on(page: Page | None) -> Record | None:
            rows = self.rows(page)
            found = [it for it in rows if it.text == text] or [it for it in rows if key in it.cells]
            return found[0] if found else None

        if not self.is_spoilt and (row := on(self._context.page)):
            return row
        async with aclosing(aiter(self)) as pages:
            async for page in pages:
                if row := on(page):
                    return row
        raise Stuck("It is no longer in the list.")
