"""A page as the model sees it: all of a new page, or what has changed, cut to a budget by rank."""

from collections import Counter
from collections.abc import Sequence

from kitfox.loop.page import REF, Line, Page
from kitfox.loop.ranking import Ranker
from kitfox_core import tokens
from kitfox_core.text import shorten

_MOST_ENCODED = 30
_NAVIGATION_SHARE, _LINE_SHARE = 4, 4  # neither takes more than this part of the budget
_SHORTEST_CUT = 50  # tokens


def _bare(line: Line) -> str:
    return REF.sub("", line.shown)


def _visible(page: Page) -> list[Line]:
    return [it for it in page.lines if it.text.strip() and (it.region == "dialog" or not page.is_modal)]


async def _cut(ranker: Ranker, lines: Sequence[Line], queries: Sequence[str], budget: int) -> list[str]:
    """The first heading and the lines that fit the task best, in the page's order."""
    if sum(tokens.count(line.shown) + 1 for line in lines[:budget]) <= budget and len(lines) <= budget:
        return [line.shown for line in lines]
    scores = await ranker.scores(queries, [line.text[:200] for line in lines], _MOST_ENCODED)
    order = sorted(range(len(lines)), key=lambda at: -scores[at])
    first = [at for at, line in enumerate(lines) if line.heading][:1]
    kept: dict[int, str] = {}
    longest = max(budget // _LINE_SHARE, _SHORTEST_CUT)
    for at in dict.fromkeys([*first, *order]):
        if (text := tokens.truncate(lines[at].shown, longest)) in kept.values():
            continue
        if (budget := budget - tokens.count(text) - 1) < 0 and kept:
            break
        kept[at] = text
    return [kept[at] for at in sorted(kept)]


async def view(ranker: Ranker, page: Page, seen: Page | None, queries: Sequence[str], budget: int) -> str:
    """`seen` is the page as the model's last request had it. The view is never empty."""
    lines, is_new = _visible(page), not seen or seen.url != page.url
    old, gone = Counter(map(_bare, seen.lines) if seen else ()), list[Line]()
    if seen and not is_new:
        now = Counter(map(_bare, page.lines))
        gone = [it for it in seen.lines if _bare(it) not in now and it.region not in ("navigation", "dialog")]
        if page.is_modal <= seen.is_modal:
            lines = [line for line in lines if now[_bare(line)] > old[_bare(line)]]
    navigation = [line for line in lines if line.region == "navigation" and _bare(line) not in old]
    lines = [line for line in lines if line.region != "navigation"]
    told = [f"{shorten(page.title, 60)} | {shorten(page.url, 90)}".removeprefix(" | ")] if is_new else []
    if navigation and is_new:
        told.append("Navigation: " + " ".join(await _cut(ranker, navigation, queries, budget // _NAVIGATION_SHARE)))
    if page.is_modal != bool(seen and seen.is_modal):
        told.append("A dialog is open:" if page.is_modal else "The dialog has closed.")
    if len(gone) > len(lines):
        told.append(f'Gone: "{shorten(max(gone[:9], key=lambda it: len(it.text)).text, 70)}"')
    told += await _cut(ranker, lines, queries, budget - tokens.count("\n".join(told)))
    return "\n".join(told) or f"{shorten(page.title, 60)}: nothing has changed.".removeprefix(": ")
