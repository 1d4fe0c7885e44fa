"""Finds how many rows a list says that it has."""

import re

from kitfox.loop import lexical
from kitfox.loop.page import Page

_COUNT = r"(\d{1,3}(?:[.,\u00a0\u202f ]\d{3})+|\d+)(?![.,]?\d)"
_OF = r" (?:[^\W\d]+ )?(?:of|out of|von|sur|de|di|van|av|af|z|из) (?:about )?"
_RANGE = re.compile(rf"(?<![\d.,])1 ?(?:[-–—]|[^\W\d]{{1,3}} ) ?{_COUNT}{_OF}{_COUNT}")
_SHARE = re.compile(rf"(?<![\d.,–-]){_COUNT}{_OF}(?!(?:19|20)\d\d\b){_COUNT}(?! stars)")  # and no "Top 10 of 2024"
_NAMED = re.compile(rf"(?<![\w.,$€£]){_COUNT} ([^\W\d]+)(?: ([^\W\d]+))?")
_HITS = (
    "results items products entries records rows matches hits Treffer Ergebnisse Artikel résultats resultados risultati"
)
_MOST_WORDS = 5  # of a line that only gives a count


def _number(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def stated(page: Page, rows: int) -> set[int]:
    """The totals on a first page that has this many rows: "1–20 of 134", "20 of 134", or "134 results"."""
    cells = {cell for row in page.records.values() if len(row.cells) > 1 for cell in row.cells}
    lines = [it for it in page.lines if len(it.text) < 150 and " | " not in it.text and it.text not in cells]
    ranges, shares = (
        [[*map(_number, it)] for line in lines for it in each.findall(line.text)] for each in (_RANGE, _SHARE)
    )
    totals = {total for last, total in ranges if last <= total and rows < 2 * last}
    if totals := totals or {total for shown, total in shares if shown == rows > 5 and total >= rows}:
        return totals
    nouns = f"{_HITS} {page.heading}"
    short = (it for it in lines if it.region != "navigation" and len(it.text.split()) <= _MOST_WORDS)
    named = (found for line in short for found in _NAMED.findall(line.text))
    return {
        _number(count) for count, *words in named if lexical.held(nouns, " ".join(words)) and _number(count) >= rows
    }
