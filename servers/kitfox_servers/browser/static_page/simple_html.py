"""Turns a simple HTML document into a snapshot.

Simple means that the markup alone decides what a person sees. Anything that is not listed here sends the page to the
browser, so a rule about views is written once, in the page script.
"""

import re
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kitfox_servers.browser.page.snapshot import Control, Line, Snapshot
from kitfox_servers.browser.static_page import NeedsBrowser


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BLOCKS = _words(
    "html body address article aside blockquote center dd div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header "
    "hr br li main nav p pre section table caption thead tbody tfoot tr ul"
)
_INLINE = _words("a abbr b cite code dfn em i img kbd mark samp small span strong td th time tt u var wbr")
_UNSEEN = _words("head title meta link style script template")
_PLAIN_ATTRIBUTES = re.compile(r"id|class|lang|dir|title|href|rel|target|name|src|alt|border|align|scope|style|data-.*")
_LENGTHS = r"((auto|0|\d{1,2}(\.\d+)?(px|pt|%)|\d?(\.\d+)?r?em) ?)+"
# Declarations that can neither hide text nor move it: fonts, spacing, and dark ink on light paper.
_HARMLESS = re.compile(
    r"(font-(family|weight|style)|text-align|vertical-align|border[\w-]*):[^(]*|line-height:[12][\d.]*(em)?"
    rf"|(margin|padding)[\w-]*:{_LENGTHS}|(max-)?width:(\d{{3,4}}px|[3-9]\d(r?em|ch|%)|100%)"
    r"|font-size:([1-9]\d(px|pt)|[12](\.\d+)?r?em)"
    r"|color:(black|#[0-6]{3}|#([0-6][0-9a-f]){3})|background(-color)?:(white|#[d-f]{3}|#([d-f][0-9a-f]){3})"
)
_MAX_ELEMENTS = 100_000  # past this the browser is quicker


def _check_declarations(css: str) -> None:
    for declaration in filter(str.strip, css.lower().split(";")):
        if not _HARMLESS.fullmatch(re.sub(r"\s*:\s*", ":", " ".join(declaration.split()))):
            raise NeedsBrowser("its styles may change what shows")


def _check_simple(tree: LexborHTMLParser) -> None:
    if tree.css_first("script:not([type*=json]), template[shadowrootmode], meta[http-equiv=refresh i], base"):
        raise NeedsBrowser("scripts or redirects may change it")
    if tree.css_first("link[rel~=stylesheet i], td :is(table, h1, h2, h3, p + p + p)"):
        raise NeedsBrowser("it has a style sheet or a layout table")
    for sheet in tree.css("style"):
        _check_declarations(re.sub(r"[^{};@]*\{([^{}]*)\}", r"\1;", sheet.text()))
    if len(tree.css("*")) > _MAX_ELEMENTS:
        raise NeedsBrowser("it is very large")


class _Walk:
    def __init__(self, url: str) -> None:
        self.url, self.lines, self.links = url, list[Line](), list[Control]()
        self._line, self._is_preformatted = Line("", self.links), False

    def end_line(self) -> None:
        line = self._line
        tidied = re.sub(" ?\x03 ?", "\x03", re.sub(" {2,}", " ", line.raw)).strip()
        line.raw = line.raw.rstrip() if self._is_preformatted else tidied
        if line.raw.strip("\x03 "):
            self.lines.append(line)
        self._line = Line("", self.links)

    def _add(self, text: str, region: str) -> None:
        self._line.raw += text
        self._line.region = region if text.strip() else self._line.region

    def _text(self, text: str, region: str) -> None:
        if not self._is_preformatted or self._line.table:
            return self._add(re.sub(r"[\s\x00-\x1f]+", " ", text), region)
        for number, piece in enumerate(re.sub(r"[\x00-\x08\x0b-\x1f]", "", text).split("\n")):
            if number:
                self.end_line()
            self._add(piece, region)
        return None

    def _link(self, node: LexborNode, href: str, region: str) -> None:
        label = " ".join(node.text().split())
        if not label or len(label) > 120 or any(inner.tag not in _INLINE - {"img"} for inner in node.css("*")):
            raise NeedsBrowser("a link is more than words")
        for inner in node.css("*"):
            self._check(inner)
        address = urljoin(self.url, re.sub(r"[\t\r\n]", "", href.strip()))
        address = quote(re.sub(r"^(https?://[^/?#]*)(?=$|[?#])", r"\1/", address), safe="%/:?#[]@!$&'()*+,;=|^{}~")
        self._add(f"\x01{len(self.links)}\x02" + " " * node.text()[-1].isspace(), region)
        self.links.append(Control("static", len(self.links), "link", label, address))

    def _check(self, node: LexborNode) -> None:
        is_known = node.tag in _BLOCKS or node.tag in _INLINE
        if not (is_known and all(map(_PLAIN_ATTRIBUTES.fullmatch, node.attributes))):
            raise NeedsBrowser(f"its {node.tag} element is not plain text")
        _check_declarations(node.attributes.get("style") or "")

    def visit(self, node: LexborNode, region: str) -> None:
        tag = node.tag or ""
        if node.is_text_node:
            return self._text(node.text_content or "", region)
        if not node.is_element_node or tag in _UNSEEN or "hidden" in node.attributes:
            return None
        self._check(node)
        if tag == "a" and (href := node.attributes.get("href")) and not re.match(r"(?i)#$|\s*javascript:", href):
            return self._link(node, href, region)
        if tag == "img":
            return self._text(f" {node.attributes.get('alt') or ''} ", region)
        if tag in ("main", "nav") or (tag in ("header", "footer", "aside") and not region):
            region = "main" if tag == "main" else "navigation"
        breaks = tag in _BLOCKS and not self._line.table
        if breaks:
            self.end_line()
        elif tag in _BLOCKS:
            self._add(" ", region)
        self._begin(node, tag)
        was_preformatted, self._is_preformatted = self._is_preformatted, self._is_preformatted or tag == "pre"
        for child in node.iter(include_text=True):
            self.visit(child, "article" if tag in ("article", "section") and not region else region)
        if breaks:
            self.end_line()
        self._is_preformatted = was_preformatted
        return None

    def _begin(self, node: LexborNode, tag: str) -> None:
        if re.fullmatch("h[1-6]", tag):
            self._line.heading = int(tag[1])
        elif tag == "tr" and len(cells := node.css("td, th")) > 1 and node.parent and node.parent.parent:
            is_head = node.parent.tag == "thead" or all(it.tag == "th" or not it.text().strip() for it in cells)
            self._line.table, self._line.header = node.parent.parent.mem_id, is_head
        elif tag in ("td", "th") and self._line.table and node.parent and node.parent.css("td, th")[0] != node:
            self._line.raw += "\x03"


def read(html: str, url: str) -> Snapshot:
    tree, walk = LexborHTMLParser(html), _Walk(url)
    _check_simple(tree)
    assert tree.root
    try:
        walk.visit(tree.root, "")
    except (RecursionError, ValueError):
        raise NeedsBrowser("it is nested very deep, or has a broken link") from None
    for line in walk.lines:
        line.region = line.region.replace("article", "")  # it only kept its own header from counting as navigation
    title = tree.css_first("head title")
    return Snapshot("static", url, " ".join(title.text().split()) if title else "", walk.lines, walk.links)
