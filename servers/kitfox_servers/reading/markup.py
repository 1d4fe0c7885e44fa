"""Reads HTML that no browser will show, such as a converted Word file or a saved page, by its markup alone."""

import re
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from kitfox_core.errors import KitfoxError
from kitfox_core.text import clean
from kitfox_servers.reading.document import Block, Link

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_UNSEEN = "head, script, style, template, svg, [hidden], [style*='display:none'], [style*='display: none']"
_BREAKS = re.compile(
    r"h[1-6r]|p|div|br|li|[ou]l|d[dlt]|pre|table|caption|t[rdh]|blockquote|section|article|main|nav|header|footer|aside"
    r"|address|form|figure|figcaption|details|summary|option"
)
_MAX_SPAN = 100


class _Walk:
    def __init__(self, url: str) -> None:
        self.url, self.blocks = url, list[Block]()
        self._text, self._links = "", list[Link]()

    def end(self, heading: int = 0) -> None:
        if text := clean(" ".join(self._text.split())):
            self.blocks.append(Block(text, heading, links=tuple(self._links)))
        self._text, self._links = "", []

    def _row(self, node: "LexborNode", table: int) -> None:
        cells, links = list[str](), list[Link]()
        parts = [child for child in node.iter() if child.tag in ("td", "th")]
        for part in parts:
            (inner := _Walk(self.url)).visit(part)
            span = part.attributes.get("colspan") or ""
            cells.append(" ".join(block.text for block in inner.blocks))
            cells += [""] * (min(int(span), _MAX_SPAN) - 1 if span.isdecimal() else 0)
            links += [link for block in inner.blocks for link in block.links]
        if any(cells):
            is_head = all(part.tag == "th" for part in parts)
            self.blocks.append(Block(" | ".join(cells), 0, table, tuple(cells), is_head, links=tuple(links)))

    def visit(self, node: "LexborNode", table: int = 0) -> None:
        tag = node.tag or ""
        if node.is_text_node:
            self._text += node.text_content or ""
        if breaks := _BREAKS.fullmatch(tag):
            self.end()
        if tag == "tr" and not node.css_first("table"):
            return self._row(node, table)
        if tag == "a" and (href := node.attributes.get("href")):
            self._links.append(Link(clean(" ".join(node.text().split())), urljoin(self.url, href)))
        for child in node.iter(include_text=True):
            self.visit(child, node.mem_id if tag == "table" else table)
        if breaks:
            self.end(int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0)
        return None


def read(html: str, url: str) -> tuple[str, list[Block]]:
    """The title and the blocks."""
    from selectolax.lexbor import LexborHTMLParser

    tree, walk = LexborHTMLParser(html), _Walk(url)
    title = clean(" ".join(found.text().split())) if (found := tree.css_first("head title")) else ""
    for node in reversed(tree.css(_UNSEEN)):
        node.decompose(recursive=False)
    try:
        if tree.body:
            walk.visit(tree.body)
    except (RecursionError, ValueError):
        raise KitfoxError("The file is nested too deep, or has a broken link. Save it as PDF or text.") from None
    walk.end()
    return title, walk.blocks
