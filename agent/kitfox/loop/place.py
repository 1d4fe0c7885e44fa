"""A place on a site: its page, and the clicks that lead to it."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from kitfox.loop.page import Control, Page, steady


@dataclass(frozen=True)
class Hop:
    """One click on the way to a place."""

    label: str
    href: str = ""
    region: str = ""
    is_paging: bool = False

    @classmethod
    def of(cls, control: Control, is_paging: bool = False) -> "Hop":
        return cls(steady(control.words), control.href, control.region, is_paging)

    def find(self, page: Page) -> Control | None:
        same = [
            it for it in page.controls if (it.href == self.href if self.href else Hop.of(it, self.is_paging) == self)
        ]
        return max(same, key=lambda control: control.leads, default=None)


@dataclass(eq=False)
class Place:
    start: str  # the URL at which its way begins
    way: tuple[Hop, ...]
    page: Page
    seen: float = field(default_factory=time.time)

    @property
    def names(self) -> list[str]:
        return [hop.label for hop in self.way if not hop.is_paging and hop.label != "#"]

    async def go(
        self,
        page: Page | None,
        click: Callable[[Control], Awaitable[Page | None]],
        load: Callable[[str], Awaitable[Page | None]],
    ) -> Page | None:
        """Get there from `page`, by the last link or navigation entry of the way that can be had at once."""
        way = list(self.way)
        shortcuts = [
            at for at, hop in enumerate(way) if hop.href or (hop.region == "navigation" and page and hop.find(page))
        ]
        if shortcuts:
            way = way[shortcuts[-1] :]
        elif not (page and page.url == self.start and way and way[0].find(page)):
            page = await load(self.start)
        for hop in way:
            control = hop.find(page) if page else None
            if not (control or hop.href):
                return None
            page = await (click(control) if control else load(hop.href))
        return page
