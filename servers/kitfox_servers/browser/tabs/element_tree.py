"""A tab's elements as a tree, from which code learns where a list's rows stand."""

import json

from playwright.async_api import Error

from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.reading.elements import Element

# Gives the tree as `Element` takes it, without menus and struck-out text, and the head's link to the next page.
_SCRIPT = """() => {
  const skipped = 'nav, [role=navigation], .pagination, .pager, select, textarea, svg, del, s, strike';
  const inside = el => (el.localName === 'slot' && el.assignedNodes().length ? el.assignedNodes() : (el.shadowRoot || el).childNodes);
  const wire = (node, depth) => {
    if (node.nodeType === 3) return [node.data.replace(/\\s+/g, ' ')];
    if (node.nodeType !== 1 || depth > 100 || node.matches(skipped)) return [];
    const { display, visibility, textDecorationLine } = getComputedStyle(node);
    if (display === 'none' || visibility !== 'visible' || textDecorationLine.includes('line-through')) return [];
    const href = node.localName === 'a' && /^https?:/.test(node.href) ? node.href : '';
    const isInline = /^(inline|contents)/.test(display) && node.localName !== 'br';
    return [[node.localName, node.getAttribute('class') || '', href, isInline, [...inside(node)].flatMap(it => wire(it, depth + 1))]];
  };
  return JSON.stringify([wire(document.body, 0)[0], document.querySelector('link[rel~=next]')?.href || '']);
}"""  # noqa: E501


async def read(tab: Tab) -> tuple[Element | None, str]:
    """The tree, and the address of the next page if the head names one. A file has neither."""
    try:
        wire, onward = (None, "") if tab.file else json.loads(await tab.guard(tab.page.evaluate(_SCRIPT)))
    except (Error, TypeError, ValueError):  # a page can break what the script uses; the model then reads it
        return None, ""
    return Element(tab.vault.masker.data(wire)) if wire else None, onward
