"""The role, name and value of links and fields, from markup alone. Follows js/controls.js."""

import re
from typing import Any
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kitfox_servers.browser.plain import NeedsBrowser
from kitfox_servers.browser.plain.boxes import Box
from kitfox_servers.browser.plain.lines import Draft, tidy

FIELDS = ("input", "select", "textarea")
_INPUT_ROLES = {"checkbox": "checkbox", "radio": "radio", "file": "file", "range": "slider"}
_INPUT_ROLES |= dict.fromkeys(("submit", "button", "reset", "image"), "button")
_ARIA_ROLES = {"button", "link", "checkbox", "radio", "switch", "tab", "menuitem", "option", "treeitem"}


def _get(node: LexborNode | None, name: str) -> str:
    return (node.attrs.get(name) or "") if node else ""


def _spoken(node: LexborNode) -> str:
    if node.is_text_node:
        return node.text_content or ""
    inner = "" if node.tag in (*FIELDS, "script", "style") else "".join(map(_spoken, node.iter(include_text=True)))
    return _get(node, "alt") if node.tag == "img" else inner


def role_of(box: Box) -> str:
    if box.tag in FIELDS:
        by_tag = {"select": "select", "textarea": "textbox"}
        return by_tag.get(box.tag) or _INPUT_ROLES.get(box.get("type").lower(), "textbox")
    if box.get("role") in _ARIA_ROLES:
        return box.get("role")
    if box.tag == "a" and "href" in box.attributes:
        return "link" if box.node.first_child else ""
    return "button" if box.tag in ("button", "summary") else ""


def markup_hint(node: LexborNode) -> str:
    source = _get(node, "href") or _get(node.css_first("img"), "src")
    file = re.sub(r"^(data|javascript):.*|(\.(gif|png|jpe?g|svg|webp))?([?#].*)?$", "", source).strip("/")
    hint = _get(node, "name") or _get(node, "id") or file.rpartition("/")[2] or _get(node.css_first("[class]"), "class")
    return tidy(re.sub("[-_]+", " ", hint))[:30]


class Controls:
    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self.drafts: list[Draft] = []
        self._base = self._join(url, _get(tree.css_first("base[href]"), "href")) or url
        self._ids = {node.id: node for node in reversed(tree.css("[id]"))}
        self._labels: dict[int, list[LexborNode]] = {}
        for label in tree.css("label"):
            if field := self.field_of(label):
                self._labels.setdefault(field.mem_id, []).append(label)

    @staticmethod
    def _join(base: str, href: str) -> str:
        try:
            joined = urljoin(base, re.sub(r"[\t\r\n]", "", href.strip()))
        except ValueError:
            return ""
        return quote(re.sub(r"^(https?://[^/?#]*)(?=$|[?#])", r"\1/", joined), safe="%/:?#[]@!$&'()*+,;=|^{}~")

    def field_of(self, label: LexborNode) -> LexborNode | None:
        field = self._ids.get(_get(label, "for")) or label.css_first("input:not([type=hidden]), select, textarea")
        return field if field and field.tag in FIELDS else None

    def _aria_name(self, node: LexborNode) -> str:
        named = [self._ids[name] for name in _get(node, "aria-labelledby").split() if name in self._ids]
        return tidy(" ".join(map(_spoken, named))) or tidy(_get(node, "aria-label"))

    def icon_name(self, node: LexborNode) -> str:
        inner = node.css('[aria-label], [title], img[alt]:not([alt=""]), title')
        names = [_get(it, "aria-label") or _get(it, "alt") or _get(it, "title") or it.text() for it in inner[:1]]
        tooltip = _get(node, "title")
        if key := _get(node, "accesskey"):
            tooltip = re.sub(rf"(?i) ?\[(?:\w+[-+])*{re.escape(key)}\]$", "", tooltip)
        return self._aria_name(node) or tidy(tooltip or _get(node, "alt") or "".join(names))

    def add(self, node: LexborNode, role: str) -> Draft:
        facts: dict[str, Any] = {"role": role}
        draft = Draft(len(self.drafts), facts, is_field=node.tag in FIELDS and role != "button")
        self.drafts.append(draft)
        href, kind = _get(node, "href"), _get(node, "type").lower()
        if role == "link" and href not in ("", "#") and not href.lower().startswith("javascript:"):
            facts["href"] = self._join(self._base, href)
        if draft.is_field:
            labels = tidy(" ".join(map(_spoken, self._labels.get(node.mem_id, []))))
            draft.label = re.sub(r"\s*[:：]$", "", labels or self._aria_name(node))
            draft.hint = tidy(_get(node, "placeholder") or _get(node, "title"))
            facts["state"] = [name for name in ("checked", "disabled", "readonly", "required") if name in node.attrs]
        elif node.tag == "input":
            shown = "" if kind == "image" else tidy(_get(node, "value"))
            draft.label = shown or self.icon_name(node) or ("" if kind in ("button", "image") else kind)
        if role in ("textbox", "slider"):
            if kind == "password" or "password" in _get(node, "autocomplete"):
                raise NeedsBrowser("it asks for a login")
            facts["type"] = "multiline" if node.tag == "textarea" else kind or "text"
            facts["value"] = node.text() if node.tag == "textarea" else _get(node, "value")
        elif role == "select":
            options = node.css("option:not([disabled]):not([hidden])")
            chosen = node.css("option[selected]") or ([] if "multiple" in node.attrs else options[:1])
            facts["options"] = [text for it in options if (text := tidy(_get(it, "label") or it.text()))]
            facts["value"] = ", ".join(tidy(_get(it, "label") or it.text()) for it in chosen)
        if node.tag in (*FIELDS, "button"):
            facts["submits"] = kind in ("submit", "image") or (node.tag == "button" and not kind)
        return draft
