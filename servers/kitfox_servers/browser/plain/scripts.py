"""Tells whether scripts may write what a page says. In doubt they may: a slow read is better than a false one."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kitfox_servers.browser.snapshot import Snapshot

_WRITES = re.compile(
    r"document\.write|(inner|outer)(HTML|Text)|textContent|insertAdjacent|createTextNode|attachShadow|\.(html|text)\("
    r"|\.(append|prepend|after|before|replaceChildren|replaceWith)\(|location(\.href)?\s*=[^=]|location\.(replace|assign)"
    r"|\.submit\(|\b(confirm|prompt|alert)\(|\.hidden\s*=|style\.display"
)
_WAITING = re.compile(r"^\W*(loading|please wait)\b.{0,30}$|\{\{.*\}\}", re.I)
_SUBSTANTIAL = 600  # characters of content


def _is_waiting(node: LexborNode) -> bool:
    """Whether an empty element seems to be a place for content, and not a link's anchor or a spacer."""
    if node.text().strip() or node.css_first("img, svg, input, canvas, video"):
        return False
    if node.tag in ("span", "b", "strong"):
        ends_phrase = not node.next or node.next.is_text_node
        return ends_phrase and bool(node.prev and node.prev.is_text_node and (node.prev.text_content or "").strip())
    return True


def reason_to_run(tree: LexborHTMLParser, page: Snapshot) -> str:
    if tree.css_first("meta[http-equiv=refresh i], template[shadowrootmode]"):
        return "it moves on by itself, or has shadow roots"
    scripts = [node for node in tree.css("script") if not re.search("json|template", node.attrs.get("type") or "")]
    handlers = [node.attrs.get("onload") or "" for node in tree.css("[onload]")]
    if not scripts and not handlers:
        return ""
    if any(_WRITES.search(code) for code in [*handlers, *(node.text() for node in scripts)]):
        return "a script writes to it"
    content = [line.plain for line in page.lines if line.region != "navigation"]
    if sum(map(len, content)) < _SUBSTANTIAL or any(map(_WAITING.search, content)):
        return "it says little without its scripts"
    places = tree.css("body :is(div, section, p, td, dd, span, b, strong)[id], main, tbody, :is(ul, ol, table):empty")
    if any(map(_is_waiting, places)) or tree.css_first("table:not(:has(td)), [aria-busy=true]"):
        return "it has an empty place for content"
    return ""
