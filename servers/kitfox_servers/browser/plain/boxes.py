"""An element with what its styles imply: whether it shows, and which region it is in. Follows js/sight.js."""

import re
from dataclasses import dataclass, field
from typing import Any

from selectolax.lexbor import LexborNode
from tinycss2.color3 import parse_color

from kitfox_servers.browser.plain import NeedsBrowser
from kitfox_servers.browser.plain.media import pixels
from kitfox_servers.browser.plain.styles import Style, Styles

_BLOCKS = set(
    """html body address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol p pre search section summary
    table caption thead tbody tfoot tr td th ul xmp""".split()  # noqa: SIM905
)
_INLINE_BLOCKS = {"button", "input", "select", "textarea", "meter", "progress"}
_NAVIGATION_ROLES = {"navigation", "banner", "contentinfo", "complementary", "menubar"}
_NAVIGATION_NAMES = re.compile(r"(^|[\s_-])(sidebar|navbar|nav|breadcrumbs?|footer|toc)($|[\s_-])", re.I)
_CONTENTS_NAMES = re.compile(r"(^|[\s_-])(toc|table-of-contents)($|[\s_-])", re.I)
_CONSENT = re.compile("cookie|consent|privacy|gdpr", re.I)
_CUT_AWAY = re.compile(r"rect\(([01](px)?,? ?){4}\)|inset\((50|100)%|circle\(0|scale[xy]?\(0\)")
Colour = tuple[float, ...] | None  # None: it cannot be told


def _at_most(style: Style, limit: float, *names: str) -> bool:
    return any((size := pixels(style[name])) is not None and size <= limit for name in names if name in style)


def _colour(text: str | None, inherited: Colour) -> Colour:
    if text in (None, "inherit", "currentcolor", "none"):
        return inherited
    found: Any = parse_color(text)
    return tuple(found) if isinstance(found, tuple) else None


@dataclass(slots=True)
class Box:
    node: LexborNode
    tag: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    parent: "Box | None" = None
    style: Style = field(default_factory=dict)
    display: str = "block"
    region: str = ""
    visible: bool = True
    clipped: bool = False  # as text for screen readers is
    faded: bool = False
    tiny: bool = False
    pre: bool = False
    muted: bool = False  # a label's text, which goes to its field
    ink: Colour = (0, 0, 0, 1)
    paper: Colour = (1, 1, 1, 1)

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def under(self, *tags: str) -> "Box | None":
        box: Box | None = self
        while box and box.tag not in tags:
            box = box.parent
        return box

    @property
    def out_of_sight(self) -> bool:
        return self.clipped or self.faded

    def shows_text(self) -> bool:
        if not self.visible or self.out_of_sight or self.tiny or (self.ink and self.ink[3] < 0.05):
            return False
        if self.ink and self.paper and sum(abs(a - b) for a, b in zip(self.ink, self.paper, strict=True)) < 0.05:
            raise NeedsBrowser("text has its background's colour, and only a layout tells what lies behind it")
        return True


def _display(box: Box, parent: Box) -> str:
    tag, style = box.tag, box.style
    usual = "block" if tag in _BLOCKS else "inline-block" if tag in _INLINE_BLOCKS else "inline"
    if "hidden" in box.attributes or "popover" in box.attributes or (tag == "dialog" and "open" not in box.attributes):
        usual = "none"
    display = style.get("display", usual)
    if display.startswith("var("):
        raise NeedsBrowser("a variable decides what shows")
    display = {"inherit": parent.display, "initial": "inline", "unset": "inline", "revert": usual}.get(display, display)
    out_of_line = style.get("float", "none") != "none" or style.get("position") in ("absolute", "fixed")
    if display.startswith("inline") and (out_of_line or parent.display.endswith(("flex", "grid"))):
        return display[7:] if display.endswith(("flex", "grid")) else "block"
    return display


def _is_clipped(box: Box) -> bool:
    style = box.style
    if box.tag in ("html", "body") or (box.display == "inline" and style.get("position", "static") == "static"):
        return False
    if style.get("overflow", "visible") != "visible" and _at_most(style, 2, "width", "height", "max-height"):
        return True
    if any(_CUT_AWAY.match(style.get(name, "")) for name in ("clip", "clip-path", "transform")):
        return True
    is_placed = style.get("position", "static") != "static"
    return _at_most(style, -900, "margin-left", *(("left", "top", "right") if is_placed else ()))


def _region(box: Box, outer: str) -> str:
    if outer == "dialog" or box.display == "inline":
        return outer
    node, tag, role, names = box.node, box.tag, box.get("role"), f"{box.get('id')} {box.get('class')}"
    if tag == "dialog" or role in ("dialog", "alertdialog") or box.get("aria-modal") == "true":
        return "dialog"
    if box.style.get("position") == "fixed" and node.css_first("button, [role=button], input"):
        text = node.text()
        if len(text) < 3000 and _CONSENT.search(text):
            return "dialog"
    if tag == "main" or role == "main":
        return "main"
    if tag == "nav" or role in _NAVIGATION_ROLES:
        return "navigation"
    if outer == "main" and tag == "div" and _CONTENTS_NAMES.search(names) and node.css_first('a[href^="#"]'):
        return outer if node.css_first('h1, article, p, a[href]:not([href^="#"])') else "navigation"
    if outer or tag in ("html", "body"):
        return outer
    if tag in ("header", "footer", "aside"):
        return "" if box.under("article", "section") else "navigation"
    is_menu = _NAVIGATION_NAMES.search(names) and not node.css_first("main, [role=main], h1, article")
    return "navigation" if is_menu else ""


def box_of(node: LexborNode, parent: Box, styles: Styles) -> Box | None:
    """None for an element that is not displayed."""
    box = Box(node, node.tag or "", node.attributes, parent, muted=parent.muted, ink=parent.ink, paper=parent.paper)
    style = box.style = styles.of(node, box.get("style"))
    box.display = _display(box, parent)
    if box.display == "none" or (box.tag == "input" and box.get("type").lower() == "hidden"):
        return None
    box.visible, box.clipped, box.faded, box.tiny = parent.visible, parent.clipped, parent.faded, parent.tiny
    box.pre = parent.pre or box.tag in ("pre", "xmp", "listing")
    box.region = _region(box, parent.region)
    if box.tag == "a" and "href" in box.attributes:
        box.ink = (0, 0, 0.93, 1)
    box.ink = _colour(style.get("color") or box.get("color") or None, box.ink)
    paper = _colour(style.get("background-color") or box.get("bgcolor") or None, parent.paper)
    box.paper = parent.paper if paper and not paper[3] else paper
    if not style:
        return box
    box.visible = {"visible": True, "hidden": False, "collapse": False}.get(style.get("visibility", ""), box.visible)
    box.clipped = box.clipped or _is_clipped(box)
    if _at_most(style, 0.05, "opacity"):
        if style.keys() & {"animation", "transition"} and box.region != "navigation" and len(node.text()) > 80:
            raise NeedsBrowser("its text fades in")
        box.faded = True
    if "font-size" in style or "text-indent" in style:
        box.tiny = _at_most(style, 2.9, "font-size") or _at_most(style, -500, "text-indent")
    if box.display != "inline" and style.get("white-space", "inherit") != "inherit":
        box.pre = style["white-space"].startswith(("pre", "break-spaces"))
    return box
