"""A whole page as data for the agent's code: every control with its context, every record, and the text."""

from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from kitfox_core import acting_words
from kitfox_servers.browser.page.snapshot import SLOT, Line, Snapshot
from kitfox_servers.browser.tabs.tab import Tab

_MOST_CONTROLS, _MOST_LINES = 2500, 20_000


def lines_of(page: Snapshot) -> list[tuple[str, int, str, bool]]:
    """Each line's text, heading level, region, and whether it is a table's header."""
    return [(line.plain.lstrip("# "), line.heading, line.region, line.header) for line in page.lines[:_MOST_LINES]]


def _with_refs(tab: Tab, line: Line) -> str:
    """The line as a view shows it."""
    head, *tails = line.view.removeprefix(line.prefix).split(SLOT)
    refs = (tab.refs.of(control, is_shown=False) for control in line.controls)
    return head + "".join(f"[{ref}]{tail}" for ref, tail in zip(refs, tails, strict=False))


async def outline(tab: Tab, page: Snapshot) -> dict[str, Any]:
    """`page` must be the tab's last capture."""
    details: dict[str, dict[str, Any]] = {}
    for document, place in tab.places.items() if not tab.file else ():
        with suppress(Error):
            details[document] = await tab.call(place.frame, "outline")
    controls, records = [], dict[tuple[str, int], dict[str, Any]]()
    for number, (document, detail) in enumerate(details.items()):
        records |= {(document, it["id"]): it | {"id": number * 10_000 + it["id"]} for it in detail["records"]}
    for control in page.controls[:_MOST_CONTROLS]:
        tab.refs.of(control, is_shown=False)
        more = details.get(control.document, {}).get("controls", {}).get(str(control.id), {})
        more["record"] = records.get((control.document, more.get("record")), {}).get("id")
        if control.href and (more.get("leads") or more.get("is_next") or len(control.label) < 20):
            more["acts"] = acting_words.link_acts(control.label, control.href)
            more["is_visited"] = tab.browser.logins.may_load_again(control.href)
        controls.append(tab.refs.facts(control) | {name: value for name, value in more.items() if value})
    return {
        "tab_id": tab.id,
        "url": page.url,
        "title": page.title,
        **tab.host.facts,
        "outline": {
            "document": page.id,
            "controls": controls,
            "records": list(records.values()),
            "lines": [
                (*facts, _with_refs(tab, line)) if at < _MOST_CONTROLS and line.controls else facts
                for at, (facts, line) in enumerate(zip(lines_of(page), page.lines, strict=False))
            ],
            "errors": [text for detail in details.values() for text in detail["errors"]],
            "file": bool(tab.file) or str(page.memo.get("type")).startswith("image/"),
            "modal": details.get(page.id, {}).get("modal", False),
        },
    }
