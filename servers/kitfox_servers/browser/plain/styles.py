"""The cascade, for the few properties that decide whether text shows and where its lines break."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from kitfox_servers.browser.plain import media

Style = dict[str, str]
Declared = list[tuple[str, str, bool]]  # property, value, !important

_PROPERTIES = set(
    """display visibility content-visibility opacity position float left top right margin-left clip clip-path width
    height max-height overflow font-size text-indent color background-color white-space flex-direction transform
    animation transition""".split()  # noqa: SIM905
)
_SAME_AS = {"background": "background-color", "overflow-y": "overflow", "animation-name": "animation"}
_SAME_AS |= {"flex-flow": "flex-direction", "-webkit-text-fill-color": "color"}
_NEVER_NOW = re.compile(r":(target|focus-within|focus-visible|visited)\b")
_NAMES = re.compile(r"[.#][\w-]+(?![\w\\-])")


def _declared(content: Any) -> Declared:
    found = []
    for item in tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration" and (name := _SAME_AS.get(item.lower_name, item.lower_name)) in _PROPERTIES:
            found.append((name, tinycss2.serialize(item.value).strip().lower(), item.important))
    return found


def parse(css: str | list[Any]) -> list[Any]:
    return list(tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True))


def imports(rules: Iterable[Any]) -> Iterator[str]:
    """The addresses that a sheet imports for this window."""
    for rule in rules:
        if rule.type == "at-rule" and rule.lower_at_keyword == "import":
            text = tinycss2.serialize(rule.prelude).strip()
            match = re.match(r"""(?:url\(\s*)?["']?([^"')\s]+)["']?\s*\)?\s*(?:layer(?:\(.*?\))?)?(.*)""", text, re.S)
            if match and media.applies(match[2]):
                yield match[1]


def _in_force(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content:
            kind, condition = rule.lower_at_keyword, tinycss2.serialize(rule.prelude).strip()
            supported = kind == "supports" and not condition.startswith("not")
            if kind == "layer" or supported or (kind == "media" and media.applies(condition)):
                yield from _in_force(parse(rule.content))


def _selectors(prelude: list[Any]) -> Iterator[str]:
    commas = [at for at, token in enumerate(prelude) if token == ","]
    for start, end in zip([-1, *commas], [*commas, len(prelude)], strict=True):
        yield _NEVER_NOW.sub(":hover", tinycss2.serialize(prelude[start + 1 : end]).strip())


def _specificity(selector: str) -> tuple[int, int, int]:
    selector = re.sub(r":(not|is|has)\(", " ", re.sub(r"\\.|:where\([^()]*\)|(?<=\[)[^\]]*", "", selector))
    kinds = len(re.findall(r"(?:^|[\s>+~])[a-zA-Z]", selector))
    return selector.count("#"), len(re.findall(r"[.\[:]", selector)), kinds


class Styles:
    def __init__(self, tree: LexborHTMLParser, rules: Iterable[Any]) -> None:
        present = {f".{name}" for node in tree.css("[class]") for name in (node.attrs.get("class") or "").split()}
        present |= {f"#{node.id}" for node in tree.css("[id]")}
        ranked = []
        for rule in _in_force(rules):
            # Most of a framework's rules name a class that the page lacks, and matching them is slow.
            selectors = [
                selector
                for selector in _selectors(rule.prelude)
                if present.issuperset(_NAMES.findall(re.sub(r"\(.*\)|\[.*\]", "", selector))) or "\\" in selector
            ]
            if selectors and (declared := _declared(rule.content)):
                ranked += [(_specificity(selector), selector, declared) for selector in selectors]
        self._by_node: dict[int, Declared] = {}
        for _, selector, declared in sorted(ranked, key=lambda entry: entry[0]):
            try:
                nodes = tree.css(selector)
            except SelectolaxError:  # a pseudo-element, or a state that no fresh page is in
                continue
            for node in nodes:
                self._by_node.setdefault(node.mem_id, []).extend(declared)

    def of(self, node: LexborNode, inline: str) -> Style:
        declared = self._by_node.get(node.mem_id, []) + (_declared(inline) if inline else [])
        return {name: value for name, value, _ in sorted(declared, key=lambda entry: entry[2])}
