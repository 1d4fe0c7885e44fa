"""Walks a parsed page once, in reading order. Follows js/walk.js, and the tests hold the two to the same text."""

import re
from dataclasses import dataclass
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kitfox_servers.browser.plain import NeedsBrowser
from kitfox_servers.browser.plain.boxes import Box, box_of
from kitfox_servers.browser.plain.controls import FIELDS, Controls, markup_hint, role_of
from kitfox_servers.browser.plain.lines import CELL, Draft, Lines, has_words, tidy
from kitfox_servers.browser.plain.media import pixels
from kitfox_servers.browser.plain.styles import Styles
from kitfox_servers.browser.snapshot import Snapshot, from_wire

_SKIPPED = set(
    """script style noscript template head title desc defs datalist option optgroup audio video canvas annotation
    rp""".split()  # noqa: SIM905
)
_FRAMES = ("iframe", "frame", "object", "embed")
_SPACE = re.compile(r"[\s\x00-\x1f]+")
_MAX_ELEMENTS = 100_000  # past this the browser is quicker
_SHORT_ROW = 300  # characters: stands in for the height that only a layout gives


@dataclass
class _Cells:
    """A table row that is being read."""

    spans: dict[int, tuple[int, str]]  # by column, the rows still to fill from above, and with what
    column: int = 0
    header: bool = True


def _count(text: str) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,5}", text) else 1


def _is_data_row(node: LexborNode) -> bool:
    cells = sum(child.is_element_node for child in node.iter())
    return cells > 1 and not node.css_first("table, h1, h2, h3, iframe, p + p + p") and len(node.text()) < 4000


def _is_short_row(box: Box) -> bool:
    if box.display != "flex" or box.style.get("flex-direction", "").startswith("column"):
        return False
    return 2 <= sum(child.is_element_node for child in box.node.iter()) <= 8 and len(tidy(box.node.text())) < _SHORT_ROW


class _Walk:
    def __init__(self, tree: LexborHTMLParser, url: str, styles: Styles) -> None:
        self.lines, self.controls, self._styles = Lines(), Controls(tree, url), styles
        self._placed: set[int] = set()
        self._spans: dict[int, dict[int, tuple[int, str]]] = {}
        self._elements = 0

    def _text(self, raw: str, box: Box) -> None:
        lines = self.lines
        if box.muted:
            return
        if raw.strip() and not box.shows_text():
            if lines.open and box.visible and not box.faded:
                lines.open.label += f" {tidy(raw)[:80]} "
        elif not box.pre or lines.joined or lines.open:
            lines.text(_SPACE.sub(" ", raw), box.region)
        else:
            for index, piece in enumerate(re.sub(r"[\x00-\x08\x0b-\x1f]", "", raw).split("\n")):
                if index:
                    lines.end()
                if piece:
                    lines.text(piece, box.region)
                lines.line.pre = True

    def _control(self, box: Box, node: LexborNode, role: str) -> Draft:
        draft = self.controls.add(node, role)
        self._placed.add(node.mem_id)
        self.lines.close()
        self.lines.push(draft, box.region)
        self.lines.open = None if node.tag in FIELDS else draft
        return draft

    def _finish_label(self, draft: Draft, node: LexborNode) -> None:
        if self.lines.open is draft:
            self.lines.close()
        shown = tidy(draft.label)
        draft.label = shown if has_words(shown) or draft.is_field else self.controls.icon_name(node) or shown
        draft.last_resort = "" if draft.label else markup_hint(node)

    def _label(self, box: Box) -> None:
        field = self.controls.field_of(box.node)
        if not field or len(box.node.text()) > 400 or box.out_of_sight or not box.visible:
            return
        role = role_of(Box(field, field.tag or "", field.attributes))
        is_proxied = role in ("checkbox", "radio", "file")
        if is_proxied and field.mem_id not in self._placed:
            self._finish_label(self._control(box, field, role), field)
        box.muted = is_proxied or (role != "button" and bool(box_of(field, box, self._styles)))

    def _fill_spanned(self, row: _Cells, region: str) -> None:
        while (span := row.spans.get(row.column)) and span[0] > 0:
            row.spans[row.column] = span[0] - 1, span[1]
            self.lines.push(CELL * bool(row.column) + span[1], region)
            row.column += 1

    def _begin_cell(self, box: Box, row: _Cells) -> int:
        """Returns its width in columns."""
        if row.column:
            self.lines.close()
        self._fill_spanned(row, box.region)
        if row.column:
            self.lines.push(CELL, box.region)
        is_head = box.tag == "th" or box.get("role") == "columnheader" or box.under("thead")
        row.header = row.header and bool(is_head or not box.node.text().strip())
        if (rows := _count(box.get("rowspan"))) > 1:
            row.spans[row.column] = rows - 1, self._words(box)[:80]
        width = max(min(_count(box.get("colspan")), 50), 1)
        row.column += width
        return width

    def _words(self, box: Box) -> str:
        """What an element shows, without adding it to the page."""
        kept, self.lines = self.lines, Lines()
        self.children(box, None)
        self.lines.end()
        parts = [
            part if isinstance(part, str) else part.label for line in self.lines.done for part in (*line.parts, " ")
        ]
        self.lines = kept
        return tidy("".join(parts))

    def children(self, box: Box, row: _Cells | None) -> None:
        is_folded = box.tag == "details" and "open" not in box.attributes
        for child in box.node.iter(include_text=True):
            if is_folded and child.tag != "summary":
                continue
            if child.is_text_node:
                self._text(child.text_content or "", box)
            elif child.is_element_node:
                self.visit(child, box, row)

    def _inside(self, box: Box, row: _Cells | None) -> None:
        shows = box.visible and not box.out_of_sight
        sizes = [pixels(box.style.get(name) or box.get(name)) for name in ("width", "height")]
        is_speck = any(size is not None and size <= 2 for size in sizes)
        if box.tag in _FRAMES:
            if shows and not is_speck:
                raise NeedsBrowser("it has frames")
        elif box.tag == "img":
            if shows and not (self.lines.open or box.muted or is_speck) and (alt := tidy(box.get("alt"))):
                self.lines.text(f" {alt} ", box.region)
        elif box.tag not in FIELDS and box.style.get("content-visibility") != "hidden":
            self.children(box, row)

    def visit(self, node: LexborNode, parent: Box, outer_row: _Cells | None = None) -> None:
        lines, tag = self.lines, node.tag or ""
        if tag in _SKIPPED:
            return
        self._elements += 1
        if self._elements > _MAX_ELEMENTS:
            raise NeedsBrowser("it is very large")
        if tag == "br":
            lines.gap()
            return
        if not (box := box_of(node, parent, self._styles)):
            return
        is_block = not box.display.startswith(("inline", "contents", "ruby"))
        breaks = (is_block or tag == "text") and not box.out_of_sight and not box.muted

        def edge() -> None:
            if breaks:
                lines.gap()
            elif box.display != "inline" and not box.out_of_sight:
                lines.text(" ", box.region)

        width = self._begin_cell(box, outer_row) if outer_row else 0
        edge()
        aria = box.get("role")
        heading = int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0
        heading = heading or (min(_count(box.get("aria-level") or "2"), 6) if aria == "heading" else 0)
        if heading and not box.out_of_sight and not lines.joined:
            lines.line.heading = heading
        row, table = None, 0
        if (tag == "tr" or aria == "row") and not lines.joined and _is_data_row(node):
            table = (box.under("table") or parent).node.mem_id
            row = _Cells(self._spans.setdefault(table, {}))
        joins = bool(row or (is_block and _is_short_row(box)))
        if tag == "label":
            self._label(box)
        role = "" if node.mem_id in self._placed or box.out_of_sight or not box.visible else role_of(box)
        draft = self._control(box, node, role) if role else None
        box.muted = box.muted and not draft
        lines.joined += joins
        self._inside(box, row)
        if row:
            self._fill_spanned(row, box.region)
        lines.joined -= joins
        if draft:
            self._finish_label(draft, node)
        if width > 1:
            lines.push(CELL * (width - 1), box.region)
        if row:
            lines.line.table, lines.line.header = table, row.header
        if heading and lines.open and has_words(lines.open.label):
            lines.close()
        edge()


def read(tree: LexborHTMLParser, url: str, styles: Styles) -> Snapshot:
    walk, root, title = _Walk(tree, url, styles), tree.root, tree.css_first("head title")
    assert root
    try:
        walk.visit(root, Box(root))
    except RecursionError:
        raise NeedsBrowser("it is nested very deep") from None
    data: dict[str, Any] = {"id": "plain", "url": url, "title": tidy(title.text()) if title else ""}
    data["lines"] = walk.lines.finish()
    data["controls"] = [{"id": draft.index, "label": draft.label, **draft.facts} for draft in walk.controls.drafts]
    return from_wire(data, {})
