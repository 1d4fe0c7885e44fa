"""What has been learnt of a site: its places, and the way to each. It is kept on disk for the next task."""

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kitfox.loop.page import Control, Page, steady
from kitfox_core import paths, sites, stored
from kitfox_core.errors import KitfoxError

_VERSION = 1
_KEPT_SECONDS = 7 * 24 * 3600
_MOST_PLACES, _MOST_CONTROLS = 120, 700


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


def fingerprint(page: Page) -> int:
    """The same for two reads of one place."""
    labels = (steady(page.name_of(control)) for control in page.controls if control.region != "navigation")
    return hash((*labels, *(steady(record.text) for record in page.records.values()), page.url))


def folder() -> Path:
    return paths.data_dir() / "sites"


def path_of(origin: str) -> Path:
    return folder() / (re.sub(r"[^\w.-]+", "_", origin) + ".json")


def listed() -> list[tuple[str, int]]:
    """Each known site, with the number of its places."""
    files = (stored.read(path, _VERSION) for path in sorted(folder().glob("*.json")))
    return [(data["origin"], len(data["places"])) for data in files if data]


@dataclass
class SiteMap:
    origin: str
    places: list[Place] = field(default_factory=list)
    followed: set[str] = field(default_factory=set)  # the links and tabs that have been tried
    is_kept: bool = True  # it is written to disk
    was_stored: bool = False
    _begun: float = field(default_factory=time.time)
    _own: set[float] = field(default_factory=set)  # when each place that it has saved was seen

    @classmethod
    def load(cls, url: str) -> "SiteMap":
        """A file that cannot be read is scouted anew: it holds nothing that the site does not."""
        site = cls(sites.origin_of(url))
        with suppress(KitfoxError, OSError, KeyError, TypeError):
            data = stored.read(path_of(site.origin), _VERSION)
            places = [
                Place(it["start"], tuple(Hop(**hop) for hop in it["way"]), Page(**it["page"]), it["seen"])
                for it in data["places"]
            ]
            if all(time.time() - place.seen < _KEPT_SECONDS for place in places):
                site.places, site.followed, site.was_stored = places, set(data["followed"]), True
        return site

    def save(self) -> None:
        """Running text is left out, since an answer must come from a page as it is now."""

        def kept(place: Place) -> dict[str, object]:
            outline = {name: part for name, part in place.page.outline.items() if name != "lines"}
            outline["controls"] = outline.get("controls", [])[:_MOST_CONTROLS]
            page = {"url": place.page.url, "title": place.page.title, "outline": outline}
            return {"start": place.start, "way": list(map(asdict, place.way)), "page": page, "seen": place.seen}

        if not self.is_kept:
            return
        path, places = path_of(self.origin), list(self.places)
        self._own |= {place.seen for place in places}
        ways = {(place.start, place.way) for place in places}
        with suppress(OSError), stored.locked(path):  # a map that cannot be kept is scouted anew
            meanwhile = [
                it for it in self.load(self.origin).places if it.seen > self._begun and it.seen not in self._own
            ]
            places += [it for it in meanwhile if (it.start, it.way) not in ways]  # what other runs have found
            followed = sorted(self.followed) if len(places) <= _MOST_PLACES else []
            data = {"origin": self.origin, "followed": followed, "places": list(map(kept, places[-_MOST_PLACES:]))}
            paths.write_private(path, stored.as_text(_VERSION, data))
