"""What has been learnt of a site: its places, and the way to each. It is kept on disk for the next task."""

import re
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kitfox.loop.page import Page, steady
from kitfox.loop.place import Hop, Place
from kitfox_core import paths, sites, stored
from kitfox_core.errors import KitfoxError

_VERSION = 2
_KEPT_SECONDS = 7 * 24 * 3600
_MOST_PLACES, _MOST_CONTROLS = 120, 700


def fingerprint(page: Page) -> int:
    """The same for two reads of one place."""
    labels = (steady(page.name_of(control)) for control in page.controls if control.region != "navigation")
    return hash((*labels, *(steady(record.text) for record in page.records.values()), page.url))


def _labels(page: Page) -> list[dict[str, Any]]:
    """What a map keeps of a page: the labels of its navigation, settings and buttons. No row, and no value."""
    kept = []
    for control in page.controls:
        record = page.records.get(control.record)
        is_in_row = control.record and not (record and record.is_setting and control.role != "checkbox")
        is_content = not control.leads and control.role in ("link", "clickable", "option", "treeitem", "radio")
        if not (is_in_row or is_content or control.dialog or control.acts):
            role = "combobox" if control.is_dropdown else control.role
            facts = {"ref": control.ref, "role": role, "label": page.name_of(control), "type": control.type}
            facts |= {"region": control.region, "href": control.href, "leads": control.leads}  # type: ignore[dict-item]
            kept.append({name: it for name, it in facts.items() if it})
    return [it for it in kept if "label" in it][:_MOST_CONTROLS]


def _as_stored(places: list[Place]) -> list[dict[str, Any]]:
    """A place that only a link in a page's content leads to is named by that content, so it is left out."""
    return [
        {"start": it.start, "way": list(map(asdict, it.way)), "url": it.page.url, "seen": it.seen}
        | {"controls": _labels(it.page)}
        for it in places[-_MOST_PLACES:]
        if not any(hop.is_paging or (hop.href and hop.region != "navigation") for hop in it.way)
    ]


def _place(data: dict[str, Any], page: Page) -> Place:
    return Place(data["start"], tuple(Hop(**hop) for hop in data["way"]), page, data["seen"])


def folder(profile: str) -> Path:
    """A profile's maps lie in its own folder, and so go with it."""
    return paths.data_dir() / ("profiles/" + profile if profile else "sites") / "maps"


def path_of(origin: str, profile: str) -> Path:
    return folder(profile) / (re.sub(r"[^\w.-]+", "_", origin) + ".json")


def migrate() -> None:
    """Version 1 kept rows and values, and did not say whose. Its maps become those of no profile, with labels only."""
    for path in (paths.data_dir() / "sites").glob("*.json"):
        with suppress(OSError), stored.locked(path):
            try:
                data = stored.read(path, 1)
                places = [_place(it, Page(**it["page"])) for it in data["places"]]
                kept = {"origin": data["origin"], "places": _as_stored(places)}
            except (KitfoxError, KeyError, TypeError):
                pass  # a damaged one goes too, since it may hold rows and values
            else:
                stored.write(path_of(data["origin"], ""), _VERSION, kept)
            path.unlink(missing_ok=True)


def listed() -> list[tuple[str, str, int]]:
    """Each known site, with its profile and the number of its places."""
    migrate()
    profiles = ["", *sorted(path.name for path in (paths.data_dir() / "profiles").glob("*/"))]
    files = ((name, stored.read(path, _VERSION)) for name in profiles for path in sorted(folder(name).glob("*.json")))
    return [(data["origin"], name, len(data["places"])) for name, data in files if data]


@dataclass
class SiteMap:
    origin: str
    profile: str = ""
    has_cookies: bool = False
    places: list[Place] = field(default_factory=list)
    is_kept: bool = True  # it is written to disk

    def _stored(self) -> list[Place]:
        """A file that cannot be read is scouted anew: it holds nothing that the site does not."""
        with suppress(KitfoxError, OSError, KeyError, TypeError):
            places = stored.read(path_of(self.origin, self.profile), _VERSION)["places"]
            recent = (it for it in places if time.time() - it["seen"] < _KEPT_SECONDS)
            return [_place(it, Page(it["url"], "", {"controls": it["controls"]})) for it in recent]
        return []

    @classmethod
    def load(cls, url: str, profile: str = "", has_cookies: bool = False) -> "SiteMap":
        """A login without a profile ends with the run, and so does what was seen under it."""
        site = cls(sites.origin_of(url), profile, has_cookies, is_kept=bool(profile) or not has_cookies)
        site.places = site._stored()
        return site

    def note(self, place: Place) -> None:
        """It takes the place of one with the same way or the same content."""
        same, mark = (place.start, place.way), fingerprint(place.page)
        self.places = [it for it in self.places if (it.start, it.way) != same and fingerprint(it.page) != mark]
        self.places.append(place)

    def save(self) -> None:
        path = path_of(self.origin, self.profile)
        if self.is_kept:
            with suppress(OSError), stored.locked(path):  # a map that cannot be kept is scouted anew
                ways = {(place.start, place.way) for place in self.places}
                others = [it for it in self._stored() if (it.start, it.way) not in ways]  # what other runs have found
                data = {"origin": self.origin, "places": _as_stored([*others, *self.places])}
                paths.write_private(path, stored.as_text(_VERSION, data))
