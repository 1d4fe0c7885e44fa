"""Pictures of a tab: with its secrets covered, and for the agent with its refs drawn on."""

import asyncio
import io
from dataclasses import dataclass, field
from typing import Any

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.reading import pdf

Box = tuple[float, float, float, float]

_MAX_HEIGHT = 16_000  # pixels; browsers cannot draw more at once
_MARGIN, _FONT_SIZE = 4, 13  # the margin takes in a frame's border
_TRIES = 3


@dataclass
class _Marks:
    covers: list[Box] = field(default_factory=list)
    refs: dict[str, Box] = field(default_factory=dict)


async def _marks(tab: Tab, page: Snapshot, full_page: bool, with_refs: bool) -> _Marks:
    marks, scroll = _Marks(), [0, 0]
    for document, place in sorted(tab.places.items(), key=lambda pair: bool(pair[1].parent)):
        found = await tab.call(place.frame, "boxes")
        corner = await (await place.frame.frame_element()).bounding_box() if place.parent else None
        scroll = found["scroll"] if full_page and not place.parent else scroll
        x, y = (corner["x"] + scroll[0], corner["y"] + scroll[1]) if corner else scroll
        texts = [text or "" for text, _ in found["texts"]]
        for (text, (left, top, right, bottom)), masked in zip(
            found["texts"], tab.vault.masker.pieces(texts), strict=True
        ):
            if text != masked:
                marks.covers.append((left + x - _MARGIN, top + y - _MARGIN, right + x + _MARGIN, bottom + y + _MARGIN))
        for number, (left, top, right, bottom) in found["controls"] if with_refs else ():
            if control := page.live.get((document, number)):
                marks.refs[tab.refs.of(control)] = left + x, top + y, right + x, bottom + y
    return marks


def _drawn(png: bytes, marks: _Marks) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    picture = Image.open(io.BytesIO(png)).convert("RGB")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_FONT_SIZE)
    for box in marks.covers:
        pen.rectangle(box, fill="black")
    for ref, box in marks.refs.items():
        corner = max(box[0], 0), max(box[1] - _FONT_SIZE, 0)
        pen.rectangle(box, outline="red")
        pen.rectangle(pen.textbbox(corner, ref, font), fill="yellow")
        pen.text(corner, ref, "black", font)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


async def of_page(tab: Tab, full_page: bool = False, with_refs: bool = False) -> bytes:
    """The secrets must stand in the same places before and after the picture is taken."""
    if tab.dialog or tab.file:
        raise KitfoxError("The tab shows a dialog box or a file's text, which have no picture. Use read_tab.")
    width = (await tab.call(tab.page.main_frame, "extent"))["pageWidth"]
    clip: Any = {"x": 0, "y": 0, "width": width, "height": _MAX_HEIGHT} if full_page else None
    for _ in range(_TRIES):
        marks = await _marks(tab, page := await capture(tab), full_page, with_refs)
        png = await tab.guard(tab.page.screenshot(full_page=full_page, clip=clip, scale="css", caret="initial"))
        if marks.covers == (await _marks(tab, page, full_page, False)).covers:
            return await asyncio.to_thread(_drawn, png, marks) if marks.covers or marks.refs else png
    raise KitfoxError("A secret on the page keeps moving, so no picture was taken. Use read_tab.")


async def of_file(tab: Tab, number: int) -> tuple[bytes, int]:
    """A page of the PDF that the tab shows, and how many it has."""
    assert tab.file
    data = tab.file.memo["data"]
    if b"%PDF-" not in data[:1024]:
        raise KitfoxError("The tab shows a file's text, which has no picture. Use read_tab.")
    png, text, count = await asyncio.to_thread(pdf.render, data, number)
    if tab.vault.masker.text(text) != text:
        raise KitfoxError(f"Page {number} holds a secret, so it is not shown. Use read_tab.")
    return png, count
