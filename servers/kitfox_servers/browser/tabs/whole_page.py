"""A tab's page as the readers get it: with what is folded away, its pictures' addresses, and its elements as a tree."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import Error

from kitfox_servers.browser.page import wire
from kitfox_servers.browser.page.redact import redact
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.tabs.tab import CUT_OFF, FramePath, Tab
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.elements import Element


@dataclass(frozen=True)
class WholePage:
    document: Document
    tree: Element | None = None
    onward: str = ""  # the address of the next page, if the head names one
    may_grow: bool = False  # scrolling or waiting may bring more


async def _read(tab: Tab, place: FramePath, with_tree: bool = False) -> tuple[Snapshot, dict[str, Any]]:
    data, frames = await tab.call(place.frame, "reading", tree=with_tree), {}
    for inner in [it for it in tab.places.values() if it.parent is place]:
        with suppress(Error):
            frames[inner.serial] = (await _read(tab, inner))[0]
    for control in data["controls"] if tab.password_names else ():
        control["href"] = tab.mask(control.get("href", ""))
    return wire.whole(data, frames), data


async def read(tab: Tab, page: Snapshot, with_tree: bool = False) -> WholePage:
    """`page` must be the tab's last capture. Of one that broke off, the last row is left out, as it may be half."""
    whole = WholePage(page.document)
    if place := None if tab.file else tab.places.get(page.id):
        with suppress(Error):  # it has just been left
            unfolded, data = await _read(tab, place, with_tree)
            document = replace(page.document, blocks=redact(unfolded, tab.vault.masker).document.blocks)
            tree = Element(tab.vault.masker.data(data["tree"]), document.notation) if data["tree"] else None
            whole = WholePage(document, tree, data["onward"], not data["isStatic"])
    if tab.file or not tab.traffic.is_cut_off:
        return whole
    blocks = whole.document.blocks
    last = max((at for at, block in enumerate(blocks) if not block.continues), default=0)
    return WholePage(replace(whole.document, blocks=blocks[:last], flaws=(CUT_OFF,)))
