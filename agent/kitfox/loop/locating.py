"""Finds a chosen option on the live page: it may have been seen elsewhere on the site, or before a redraw."""

from dataclasses import replace

from kitfox.loop import offering
from kitfox.loop.options import Option, of_controls
from kitfox.loop.page import Control, Page
from kitfox.loop.stepper import Stepper
from kitfox.loop.work import Work


def _find_again(option: Option, page: Page) -> Option | None:
    assert option.page
    if option.kind in ("row", "open") and option.record:
        record = page.find_record(option.record.text)
        control = next(iter(offering.openers(record)), None) if record and option.control else None
        return replace(option, record=record, control=control, page=page, place=None) if record else None
    parts = [counterpart(part, option.page, page) for part in option.parts] if option.kind == "form" else []
    found = counterpart(option, option.page, page)
    if not (found and all(parts)):
        return None
    return replace(option, control=found.control, page=page, place=None, parts=[*filter(None, parts)] or found.parts)


def counterpart(option: Option, home: Page, page: Page) -> Option | None:
    control = page.find_control(option.control, home) if option.control else None
    found = next(of_controls([control], page), None) if control else None
    return found and replace(found, name=option.name)


class Locator:
    def __init__(self, stepper: Stepper, work: Work) -> None:
        self._stepper, self._work = stepper, work

    async def locate(self, option: Option) -> Option | None:
        return await (self._arrive(option) if option.place else self._follow_redraw(option))

    async def _click_through(self, control: Control) -> Page | None:
        return None if (await self._stepper.act("click", ref=control.ref)).error else await self._stepper.look()

    async def _load(self, url: str) -> Page | None:
        return None if (await self._stepper.open(url)).error else await self._stepper.look()

    async def _arrive(self, option: Option) -> Option | None:
        """Go to an option's place, and find it there. A map may be out of date."""
        work, place = self._work, option.place
        assert place and option.page
        work.leave_record()
        page = await place.go(work.page, self._click_through, self._load)
        work.page, work.place = page or await self._stepper.look(), place
        if not page:
            return None
        place.page = page
        return _find_again(option, page)

    async def _follow_redraw(self, option: Option) -> Option | None:
        """While the model chose, the page may have drawn itself anew, which gives its controls new refs."""
        work, old = self._work, option.page
        control = option.control or (option.record.controls[0] if option.record else None)
        page = await self._stepper.look()
        if not (page and old and control) or any(it.ref == control.ref for it in page.controls):
            return option
        work.page = page
        fresh = (page.find_control(it, old) for it in old.controls if it.ref in work.fresh)
        work.fresh = {it.ref for it in fresh if it}
        found = _find_again(option, page)
        is_same = found and (not found.control or found.control.caption == control.caption)
        return found if is_same else None
