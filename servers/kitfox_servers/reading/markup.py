"""Reads HTML that no browser will show, such as a converted Word file or a saved page, by its markup alone."""

import re
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING
from urllib.parse import quote, urljoin

from kitfox_core.errors import KitfoxError
from kitfox_core.notation import Notation
from kitfox_core.text import clean
from kitfox_servers.reading.document import Block, Document, Link

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

CELL = "\x03"  # parts the cells of a line
_BLOCK_TAGS = """html body address article aside blockquote center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5
h6 header hr br li main nav p pre section table caption thead tbody tfoot tr ul ol form details summary option"""
BLOCKS = frozenset(_BLOCK_TAGS.split())
UNSEEN = frozenset({"head", "title", "meta", "link", "style", "script", "template", "svg"})
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NESTING = re.compile(  # without the elements that close by themselves
    r"<(/?)(?!(?:[abipu]|[bh]r|li|t[rdh]|d[dt]|em|font|img|input|option|meta|link|source|wbr|col|area)\b)"
    r"[a-z][\w-]*(?:\s[^<>]{0,500})?(?<!/)>",
    re.I,
)
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset")
_MAX_DEPTH, _MAX_SPAN, _LABEL_LENGTH = 20_000, 50, 120
_TOO_DEEP = "It is nested too deep to read. Save it as PDF or text."


@dataclass
class Line:
    parts: list[str | Link] = field(default_factory=list)
    region: str = ""
    heading: int = 0
    table: int = 0
    header: bool = False
    is_preformatted: bool = False
    around: tuple[Link, ...] = ()  # a link that holds whole blocks
    pictures: tuple[Link, ...] = ()

    def tidied(self, text: str) -> str:
        return text.rstrip() if self.is_preformatted else re.sub(" ?\x03 ?", CELL, re.sub(" {2,}", " ", text)).strip()

    def block(self) -> Block:
        text = self.tidied("".join(it if isinstance(it, str) else it.label for it in self.parts))
        cells, links = tuple(map(clean, text.split(CELL))), (it for it in self.parts if isinstance(it, Link))
        row, is_aside = cells if self.table else (), self.region == "navigation"
        links_in = (*links, *self.around)
        return Block(" | ".join(cells), self.heading, self.table, row, self.header, is_aside, links_in, self.pictures)


def _span(cell: "LexborNode", name: str) -> int:
    given = (cell.attributes.get(name) or "").strip()
    return max(int(given), 1) if given.isdecimal() and len(given) < 7 else 1


def _is_one_of_many(node: "LexborNode") -> bool:
    if node.tag in ("li", "tr", "article"):
        return True
    if not (look := node.attributes.get("class")):
        return False
    for step in ("prev", "next"):
        other = getattr(node, step)
        other = getattr(other, step) if other and other.is_text_node else other
        if other and other.tag == node.tag and (other.attributes.get("class") or "").split()[:1] == look.split()[:1]:
            return True
    return False


class Walk:
    """`has_joints`: two elements' words touch, so that only a style sheet could tell whether they are one."""

    def __init__(self, url: str) -> None:
        self.url, self.lines, self.has_joints = url, list[Line](), False
        self._line, self._last, self._is_preformatted = Line(), "", False
        self._around: tuple[Link, ...] = ()
        self._pictures: list[Link] = []  # that no line has yet
        self._spans: dict[int, dict[int, tuple[int, list[str | Link]]]] = {}  # by table and column: rows left, and text

    def _end_line(self) -> None:
        if any(not isinstance(it, str) or it.strip(f"{CELL} ") for it in self._line.parts):
            self._line.is_preformatted = self._is_preformatted
            self.lines.append(self._line)
        self._line, self._last = Line(), ""

    def _add(self, part: str | Link, region: str) -> None:
        text = part if isinstance(part, str) else part.label
        if self._last.isalnum() and text[:1].isalnum() and not self._is_preformatted:
            self.has_joints = True
            self._line.parts += [" "] if self._last.isdigit() and text[0].isdigit() else []
        self._line.parts.append(part)
        self._last = text[-1:] or self._last
        if text.strip():
            self._line.region, self._line.around = region, self._around or self._line.around

    def _text(self, text: str, region: str) -> None:
        if not self._is_preformatted or self._line.table:
            return self._add(re.sub(r"[\s\x00-\x1f]+", " ", text), region)
        for number, piece in enumerate(re.sub(r"[\x00-\x08\x0b-\x1f]", "", text).split("\n")):
            if number:
                self._end_line()
            self._add(piece, region)
        return None

    def _address(self, written: str) -> str:
        address = urljoin(self.url, re.sub(r"[\t\r\n]", "", written.strip()))
        return quote(re.sub(r"^(https?://[^/?#]*)(?=$|[?#])", r"\1/", address), safe="%/:?#[]@!$&'()*+,;=|^{}~")

    def _link(self, node: "LexborNode", href: str, region: str) -> None:
        link = Link(clean(" ".join(node.text().split()))[:_LABEL_LENGTH], self._address(href))
        inner = [
            it for it in node.css("*") if it.tag in BLOCKS or it.tag in UNSEEN or it.tag == "img" or _is_hidden(it)
        ]
        if link.label and len(link.label) < _LABEL_LENGTH and not inner:
            self._add(link, region)
            return self._add(" ", region) if node.text()[-1].isspace() else None
        outer, self._around = self._around, (link,)
        self._children(node, region)
        self._around = outer
        return None

    def _picture(self, node: "LexborNode", region: str) -> None:
        text, given = node.attributes.get("alt") or "", (node.attributes.get(name) for name in _LAZY_SOURCES)
        self._text(f" {text} ", region)
        if source := next((it.split()[0] for it in given if it and it.strip() and not it.startswith("data:")), ""):
            self._pictures.append(Link(" ".join(text.split()), self._address(source.rstrip(","))))

    def _row(self, node: "LexborNode", region: str) -> None:
        """A cell that spans rows is given in each of them."""
        assert node.parent and node.parent.parent
        cells, line, column = [it for it in node.iter() if it.tag in ("td", "th")], self._line, 0
        is_head = node.parent.tag == "thead" or all(it.tag == "th" or not it.text().strip() for it in cells)
        line.table, line.header = node.parent.parent.mem_id, is_head
        spans = self._spans.setdefault(line.table, {})
        for cell in [*cells, None]:
            while (span := spans.get(column)) and span[0]:
                line.parts += [*([CELL] if column else []), *span[1]]
                spans[column], column = (span[0] - 1, span[1]), column + 1
            if cell:
                self._add(CELL if column else "", region)
                start, width = len(line.parts), min(_span(cell, "colspan"), _MAX_SPAN)
                self.visit(cell, region)
                for at in range(width):
                    spans[column + at] = _span(cell, "rowspan") - 1, [] if at else line.parts[start:]
                self._add(CELL * (width - 1), region)
                column += width

    def _children(self, node: "LexborNode", region: str) -> None:
        for child in node.iter(include_text=True):
            self.visit(child, region)

    def _block(self, node: "LexborNode", tag: str, region: str) -> None:
        self._end_line()
        start, pictures, was_preformatted = len(self.lines), len(self._pictures), self._is_preformatted
        self._line.heading = int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0
        self._is_preformatted |= tag == "pre"
        if tag == "tr" and not node.css_first("table"):
            self._row(node, region)
        else:
            self._children(node, "article" if tag in ("article", "section") and not region else region)
        self._end_line()
        self._is_preformatted = was_preformatted
        if (own := self._pictures[pictures:]) and len(self.lines) > start and (tag == "body" or _is_one_of_many(node)):
            del self._pictures[pictures:]
            for line in self.lines[start : start + 1 if tag == "body" else None]:
                line.pictures = line.pictures or tuple(own)

    def visit(self, node: "LexborNode", region: str = "") -> None:
        tag = node.tag or ""
        if node.is_text_node:
            return self._text(node.text_content or "", region)
        if not node.is_element_node or tag in UNSEEN or _is_hidden(node):
            return None
        if tag == "a" and (href := node.attributes.get("href")) and not re.match(r"(?i)#$|\s*javascript:", href):
            return self._link(node, href, region)
        if tag == "img":
            return self._picture(node, region)
        if tag in ("main", "nav") or (tag in ("header", "footer", "aside") and not region):
            region = "main" if tag == "main" else "navigation"
        if tag in BLOCKS and not self._line.table:
            return self._block(node, tag, region)
        marks = {"sup": "^", "sub": "_"}.get(tag, "") if self._last.isdigit() and node.text()[:1].isdigit() else ""
        self._add(" " if tag in BLOCKS else marks, region)
        self._children(node, region)
        return self._add(" " if tag in BLOCKS else "", region)


def _is_hidden(node: "LexborNode") -> bool:
    given = node.attributes
    return given.get("hidden", "until-found") != "until-found" or bool(_HIDDEN.search(given.get("style") or ""))


def parse(html: str) -> "LexborHTMLParser":
    """The parser's time grows with the square of the depth, so that is checked first."""
    from selectolax.lexbor import LexborHTMLParser

    if any(depth > _MAX_DEPTH for depth in accumulate(-1 if closes else 1 for closes in _NESTING.findall(html))):
        raise KitfoxError(_TOO_DEEP)
    return LexborHTMLParser(html)


def title_of(tree: "LexborHTMLParser") -> str:
    return clean(" ".join(found.text().split())) if (found := tree.css_first("head title")) else ""


def language_of(tree: "LexborHTMLParser") -> str:
    return (tree.root.attributes.get("lang") if tree.root else "") or ""


def read(html: str, url: str) -> Document:
    tree = parse(html)
    try:
        walk = Walk(urljoin(url, base.attributes["href"] or "") if (base := tree.css_first("base[href]")) else url)
        if tree.root:
            walk.visit(tree.root)
    except RecursionError:
        raise KitfoxError(_TOO_DEEP) from None
    except ValueError:
        raise KitfoxError("It has a broken link. Save it as PDF or text.") from None
    return Document(url, title_of(tree), [line.block() for line in walk.lines], Notation.of(language_of(tree)))


def plain(text: str) -> list[Block]:
    """Text that has no markup."""
    return [Block(clean(line).rstrip()) for line in text.splitlines() if line.strip()]
