"""Keeps a turn's map of the site in use: sends the scout round where the page lacks the task's thing, and adds what the
model visits."""

import time

from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.observe import candidates
from kitfox.loop.observe.scouting import Scout
from kitfox.loop.observe.site_map import SiteMap, fingerprint
from kitfox.loop.page import Page
from kitfox.loop.place import Hop, Place
from kitfox.loop.trace import Step
from kitfox_core import sites

_PLACES_TO_READ, _BUSY_PAGE = 12, 15  # a page with more controls than that may hide others behind its buttons


class Survey:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._site: SiteMap | None = None
        self._here: Place | None = None

    async def _map_of(self, page: Page) -> SiteMap:
        if not (self._site and self._site.origin == sites.origin_of(page.url)):
            stepper = self._context.stepper
            login = (await stepper.toolbox.call("login_of", {"tab_id": stepper.state.tab_id})).meta
            self._site = SiteMap.load(page.url, login.get("profile", ""), login.get("has_cookies", True))
            self._here = Place(page.url, (), page)
        return self._site

    async def places(self, page: Page) -> list[Place]:
        """The site's other known places."""
        if not self._context.settings.agent.scout_seconds:
            return []
        here = fingerprint(page)
        return [it for it in (await self._map_of(page)).places if fingerprint(it.page) != here]

    def _share_known(self, page: Page, places: list[Place], is_strict: bool = False) -> float:
        """How much of a step's thing one control or line has, for the step where that is least.

        `is_strict`: only a setting counts, or a control that is named as the step's action is.
        """
        trace, shares = self._context.trace, [1.0]
        moves = candidates.of_site(trace, page, places) if "change" in trace.kinds else []
        for step in (it for it in trace.plan if lexical.terms(it.thing)):
            fitting = [it for it in moves if not is_strict or it.is_setting or lexical.held(step.action, it.label)]
            texts = {f"{it.label} {it.context}" for it in fitting}
            texts |= {f"{page.title} {line}" for line in page.content} if step.kind != "change" else set()
            most = max((len(lexical.held(step.thing, text)) for text in texts), default=0)
            shares.append(most / len(lexical.terms(step.thing)))
        return min(shares)

    async def scout(self, page: Page) -> None:
        """Follow the navigation unless the things are known whole, then buttons unless most of them is."""
        context, changes = self._context, "change" in self._context.trace.kinds
        seconds = context.settings.agent.scout_seconds
        if not seconds or page.is_modal or self._share_known(page, await self.places(page), is_strict=True) == 1:
            return
        site = await self._map_of(page)
        scout = Scout(context, site, time.monotonic() + seconds)
        await (scout.run(page) if changes else scout.run(page, _PLACES_TO_READ))
        for place in scout.visited[1:] if not changes else []:
            context.library.add(place.page, place)
        if changes and len(page.controls) > _BUSY_PAGE and 2 * self._share_known(page, site.places) <= 1:
            await Scout(context, site, time.monotonic() + seconds, presses=True).run(page)

    def follow(self, step: Step) -> None:
        """Keep the map as the step has left the site, with any place that its navigation has led to."""
        site, move, page = self._site, step.move, step.effect.after
        if not (site and page and sites.origin_of(page.url) == site.origin):
            return
        here, control = move.place or self._here, move.control
        if control and control.leads and step.effect.has_moved and (here or control.href):
            way = () if control.href or control.region == "navigation" or not here else here.way
            site.note(here := Place(here.start if here else page.url, (*way, Hop.of(control)), page))
            site.save()
        elif here and here.page.url == page.url and not step.effect.has_moved:
            here.page = page if page.is_modal == here.page.is_modal and not self._context.trace.unsent else here.page
        else:
            here = None
        self._here = here
