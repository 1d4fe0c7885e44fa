"""Answers as Markdown in which nothing from a page loads an image, runs as HTML or hides a link."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from kitfox.conversation.records import Answer
from kitfox.conversation.tables import escaped
from kitfox_core.text import clean


def _is_live(text: str) -> bool:
    """Also true of a code block that is left open, which would turn later code into markup."""
    from markdown_it import MarkdownIt

    class Trusting(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # other viewers follow what this library would not
            return True

    found: dict[str, Any] = {}
    blocks = Trusting().enable("table").parse(f"{text}\n\nend", found)
    parts = [part for block in blocks for part in [block, *(block.children or [])]]
    is_active = any(part.type in ("html_block", "html_inline", "image", "link_open") for part in parts)
    return is_active or bool(found.get("references")) or blocks[-1].type != "paragraph_close"


def inert(text: str) -> str:
    """Markdown that keeps its lists, tables and emphasis, and shows its links, images and HTML as text."""
    text = clean(text)  # first, or dropping a control character could join two halves of a link
    if not (re.search(r"<|\][(:]|```|~~~", text) and _is_live(text)):
        return text
    return re.sub(r"(\\.)|[<\[`~]", lambda found: found[1] or f"\\{found[0]}", text)


def _address(url: str) -> str:
    return re.sub(r"[\s<>`\[\]\\]", lambda found: quote(found[0]), url)


def inert_answer(answer: Answer) -> Answer:
    """The report of a change, or of a task that is not done, quotes the page and has no Markdown of its own."""
    kind = (answer.proof or {}).get("kind")
    has_result = answer.outcome == "done" or answer.data is not None or answer.sources
    is_report = kind in ("change", "reach", "undo") or answer.outcome == "failed" or not has_result
    return replace(
        answer,
        text="\n".join(map(escaped, answer.text.splitlines())) if is_report else inert(answer.text),
        quote=escaped(answer.quote),
        warnings=list(map(escaped, answer.warnings)),
        sources=[{"title": escaped(it["title"]), "url": _address(it["url"])} for it in answer.sources],
    )
