"""Turns a simple HTML document into a snapshot.

Simple means that the markup alone decides what a person sees. Anything that is not listed here sends the page to the
browser, so a rule about views is written once, in the page script.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kitfox_servers.browser.page.snapshot import Control, Line, Snapshot
from kitfox_servers.browser.static_page import NeedsBrowser
from kitfox_servers.reading import markup

_KNOWN = markup.BLOCKS - {"ol", "form", "details", "summary", "option"}
_INLINE = frozenset("a abbr b cite code dfn em i img kbd mark samp small span strong td th time tt u var wbr".split())  # noqa: SIM905
_PLAIN_ATTRIBUTES = re.compile(r"id|class|lang|dir|title|href|rel|target|name|src|alt|border|align|scope|style|data-.*")
_LENGTHS = r"((auto|0|\d{1,2}(\.\d+)?(px|pt|%)|\d?(\.\d+)?r?em) ?)+"
# Declarations that can neither hide text nor move it: fonts, spacing, and dark ink on light paper.
_HARMLESS = re.compile(
    r"(font-(family|weight|style)|text-align|vertical-align|border[\w-]*):[^(]*|line-height:[12][\d.]*(em)?"
    rf"|(margin|padding)[\w-]*:{_LENGTHS}|(max-)?width:(\d{{3,4}}px|[3-9]\d(r?em|ch|%)|100%)"
    r"|font-size:([1-9]\d(px|pt)|[12](\.\d+)?r?em)"
    r"|color:(black|#[0-6]{3}|#([0-6][0-9a-f]){3})|background(-color)?:(white|#[d-f]{3}|#([d-f][0-9a-f]){3})"
)
_TELLING_CLASS = re.compile(r"(?i)star(?!t)|rating|unread")
_MAY_PART = re.compile(r"(?i)margin|padding|\d(<[^<>]*>)+\d")
_BLOCK_RULE = re.compile(r"(?<=[}>])\s*(?:html|body|main|p|h\d|t[dh])\s*\{[^{}]*\}")
_MAX_ELEMENTS = 100_000  # past this the browser is quicker


def _check_declarations(css: str) -> None:
    for declaration in filter(str.strip, css.lower().split(";")):
        if not _HARMLESS.fullmatch(re.sub(r"\s*:\s*", ":", " ".join(declaration.split()))):
            raise NeedsBrowser("its styles may change what shows")


def _check_simple(tree: LexborHTMLParser) -> None:
    if tree.css_first("script:not([type*=json]), template[shadowrootmode], meta[http-equiv=refresh i], base"):
        raise NeedsBrowser("scripts or redirects may change it")
    if tree.css_first("link[rel~=stylesheet i], td :is(table, h1, h2, h3, p + p + p), td:only-child > *"):
        raise NeedsBrowser("it has a style sheet or a layout table")
    for sheet in tree.css("style"):
        _check_declarations(re.sub(r"[^{};@]*\{([^{}]*)\}", r"\1;", sheet.text()))
    if len(tree.css("*")) > _MAX_ELEMENTS:
        raise NeedsBrowser("it is very large")


def _check_element(node: LexborNode) -> None:
    given = node.attributes
    if not ((node.tag in _KNOWN or node.tag in _INLINE) and all(map(_PLAIN_ATTRIBUTES.fullmatch, given))):
        raise NeedsBrowser(f"its {node.tag} element is not plain text")
    _check_declarations(given.get("style") or "")
    if _TELLING_CLASS.search(given.get("class") or ""):
        raise NeedsBrowser("a class may stand for a state")
    if node.tag == "a" and given.get("href") and (not node.text().strip() or node.css_first("img")):
        raise NeedsBrowser("a link is more than words")
    for child in node.iter():
        if child.is_element_node and child.tag not in markup.UNSEEN - {"svg"} and "hidden" not in child.attributes:
            _check_element(child)


def _line(line: markup.Line, links: list[Control]) -> Line:
    raw = ""
    for part in line.parts:
        raw += part if isinstance(part, str) else f"\x01{len(links)}\x02"
        links += [] if isinstance(part, str) else [Control("static", len(links), "link", part.label, part.url)]
    table = line.table if markup.CELL in raw else 0
    region = line.region.replace("article", "")  # it only kept its own header from counting as navigation
    return Line(
        line.tidied(raw), links, region, line.heading, table, bool(table) and line.header, pictures=line.pictures
    )


def read(html: str, url: str) -> Snapshot:
    tree, walk, links = markup.parse(html), markup.Walk(url), list[Control]()
    _check_simple(tree)
    assert tree.root
    try:
        _check_element(tree.root)
        walk.visit(tree.root)
    except (RecursionError, ValueError):
        raise NeedsBrowser("it is nested very deep, or has a broken link") from None
    if any(line.around for line in walk.lines):
        raise NeedsBrowser("a link is more than words")
    if "★" in html or (walk.has_joints and _MAY_PART.search(_BLOCK_RULE.sub("", html))):
        raise NeedsBrowser("its styles may part its words, or light its stars")
    lines = [_line(line, links) for line in walk.lines]
    return Snapshot("static", url, markup.title_of(tree), lines, links, language=markup.language_of(tree))
