"""Turns what a provider found into a few short lines."""

import re

from kitfox_core import tokens
from kitfox_core.text import clean
from kitfox_servers.search.provider import Found, Result
from kitfox_servers.toolkit import Reply

TITLE_TOKENS, SNIPPET_TOKENS, ANSWER_TOKENS = 30, 50, 120
_MAX_ANSWERS = 2
_MAX_URL = 500  # a URL cannot be cut, and a longer one would cost more than all the other results
_HIGHLIGHT = re.compile(r"<(b|strong|em|mark)>([^<>]*)</\1>")  # only pairs: a page may be about the <b> tag


def _line(text: str, budget: int) -> str:
    return tokens.truncate(clean(" ".join(_HIGHLIGHT.sub(r"\2", text).split())), budget)


def _openable(url: str) -> bool:
    return len(url) <= _MAX_URL and url.lower().startswith(("http://", "https://"))


def _listed(found: Found, limit: int) -> list[Result]:
    """Infoboxes, then results: each URL once, and only those that the browser opens."""
    ranked = [(box, ANSWER_TOKENS) for box in found.infoboxes[:1]] + [(hit, SNIPPET_TOKENS) for hit in found.results]
    listed: dict[str, Result] = {}
    for hit, budget in ranked:
        url = re.sub(r"\s", "%20", clean(hit.url).strip())
        if len(listed) < limit and url not in listed and _openable(url):
            listed[url] = Result(_line(hit.title or url, TITLE_TOKENS), url, _line(hit.snippet, budget), hit.date)
    return list(listed.values())


def render(found: Found, query: str, limit: int) -> Reply:
    results = _listed(found, limit)
    answers = [*found.answers, *(f"{box.title}: {box.snippet}" for box in found.infoboxes if not _openable(box.url))]
    lines = [f"Answer: {_line(answer, ANSWER_TOKENS)}" for answer in answers[:_MAX_ANSWERS]]
    for number, result in enumerate(results, 1):
        lines += [f"{number}. {result.title}" + (f" ({result.date})" if result.date else ""), result.url]
        lines += [result.snippet] if result.snippet else []
    if not lines:
        missing = "No web pages among the results" if found.results else "No results"
        advice = f'"{_line(found.suggestions[0], TITLE_TOKENS)}"' if found.suggestions else "fewer or other words"
        lines = [f'{missing} for "{_line(query, TITLE_TOKENS)}". Try {advice}.']
    if found.failed_engines:
        lines.append(f"(May be incomplete. Engines that failed: {_line(', '.join(found.failed_engines), 30)})")
    meta = [
        {"title": it.title, "url": it.url, "snippet": it.snippet} | ({"date": it.date} if it.date else {})
        for it in results
    ]
    return Reply("\n".join(lines), {"results": meta} | ({"answers": answers[:_MAX_ANSWERS]} if answers else {}))
