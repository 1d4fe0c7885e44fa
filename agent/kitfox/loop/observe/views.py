"""A page as the model sees it: all of a new page, or what has changed, cut to a budget by rank."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from kitfox.loop import lexical
from kitfox.loop.page import REF, Line, Page, Record, steady
from kitfox.loop.ranking import Ranker
from kitfox_core import tokens
from kitfox_core.text import shorten

_MOST_ENCODED = 30
_NAVIGATION_SHARE, _LINE_SHARE = 4, 4  # neither takes more than this part of the budget
_SHORTEST_CUT = 50  # tokens
_LEFT_OUT = "({} lines left out)"


def _blocks(page: Page) -> list[Line]:
    """A page's lines, with those of one row joined, so that a cut never puts one row's end under another's start."""
    lines = [line for line in page.lines if line.text.strip()]
    controls = ([page.by_ref[ref] for ref in REF.findall(line.view) if ref in page.by_ref] for line in lines)
    rows = [page.records.get(own[0].record) if own else None for own in controls]
    for order in (range(len(lines)), reversed(range(len(lines)))):  # a row's text may follow its controls, or lead them
        row: Record | None = None
        for at in order:
            line = lines[at]
            is_part = row and not (rows[at] or line.view or line.heading) and set(line.text.split()) <= row.words
            rows[at] = row = row if is_part else rows[at]
    blocks = []
    for _, group in groupby(zip(lines, rows, strict=True), lambda pair: id(pair[1] or pair[0])):
        first, *rest = own = [line for line, _ in group]
        text, shown = " ".join(it.text for it in own), " ".join(it.shown for it in own)
        blocks.append(replace(first, text=text, view=shown) if rest else first)
    return blocks


def _shortened(line: Line, longest: int) -> str:
    """The words of a long line come before its refs, of which it keeps the one with the longest label."""
    if tokens.count(line.shown) <= longest or len(parts := REF.split(line.shown)) <= 3:
        return tokens.truncate(line.shown, longest)
    ref = max(zip(parts[1::2], parts[2::2], strict=True), key=lambda pair: len(pair[1]))[0]
    return tokens.truncate(f"[{ref}] {line.text.replace('(unnamed)', '').strip()}", longest)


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
        if (text := _shortened(lines[at], longest)) in kept.values():
            continue
        if (budget := budget - tokens.count(text) - 1) < 0 and kept:
            break
        kept[at] = text
    return [kept[at] for at in sorted(kept)]


async def view(
    ranker: Ranker, page: Page, seen: Page | None, queries: Sequence[str], budget: int, known: str = ""
) -> str:
    """`seen` is the page as the model's last request had it. Lines that stand in `known` are left out.

    The view is never empty.
    """
    blocks, former = _blocks(page), _blocks(seen) if seen else []
    old, now, gone = Counter(it.bare for it in former), Counter(it.bare for it in blocks), list[Line]()
    lines = [it for it in blocks if it.region == "dialog" or not page.is_modal]
    changed = [line for line in lines if now[line.bare] > old[line.bare]]
    content = [sum(it.region != "navigation" for it in each) for each in (changed, lines)]
    is_new = not seen or (seen.url != page.url and 2 * content[0] >= content[1])
    if seen and not is_new:
        gone = [it for it in former if it.bare not in now and it.region not in ("navigation", "dialog")]
        lines = changed if page.is_modal <= seen.is_modal else lines
    lines = [line for line in lines if line.shown[:_SHORTEST_CUT] not in known]
    was = {steady(line) for line in old}
    navigation = [line for line in lines if line.region == "navigation" and steady(line.bare) not in was]
    lines = [line for line in lines if line.region != "navigation"]
    told = [f"{shorten(page.title, 60)} | {shorten(page.url, 90)}".removeprefix(" | ")] if is_new else []
    if navigation:
        told.append("Navigation: " + " ".join(await _cut(ranker, navigation, queries, budget // _NAVIGATION_SHARE)))
    if page.is_modal != bool(seen and seen.is_modal):
        told.append("A dialog is open:" if page.is_modal else "The dialog has closed.")
    if gone and len(blocks) <= len(former) and page.is_modal <= bool(seen and seen.is_modal):
        lost = max(gone[:50], key=lambda it: (lexical.overlap(queries[0], it.text), len(it.text))).text
        if not any(2 * lexical.overlap(lost, it.text) > 1 for it in lines[:50]):
            told.append(f'Gone: "{shorten(lost, 70)}"')
    told += (kept := await _cut(ranker, lines, queries, budget - tokens.count("\n".join([*told, _LEFT_OUT]))))
    told += [_LEFT_OUT.format(len(lines) - len(kept))] if len(kept) < len(lines) else []
    return "\n".join(told) or f"{shorten(page.title, 60)}: nothing has changed.".removeprefix(": ")
