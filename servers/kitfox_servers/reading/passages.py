"""Divides a page into small passages along its structure, each knowing what it stands under."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kitfox_servers.reading.document import Block

_SMALL, _LARGE = 40, 150
_PROSE_END = re.compile(r"[.!?:;。！？：؟।][\"'”’)\]»]?\s*$")
_SIGNATURE = re.compile(r"(?:[\w@-]+ ){0,3}[\w.:$-]+(?:\(.*\).{0,60}|[._]\w+\W?)$")


@dataclass(frozen=True, slots=True)
class Passage:
    """A run of blocks. The other fields are indices of blocks that explain it."""

    span: range
    size: float  # roughly its tokens
    headings: tuple[int, ...]  # outermost first
    lead: int | None  # the term that it defines, or its table's row of column names


def _size(text: str) -> float:
    """Far quicker than counting tokens, and near enough for grouping."""
    extra = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return 1 + len(text) / 3.6 + extra * 0.8


def _is_link(block: Block) -> bool:
    return bool(block.links) and len(block.text) - sum(len(link.label) for link in block.links) <= 16


def _terms(blocks: Sequence[Block]) -> set[int]:
    """The lines that name what the prose below them is about: a signature, a glossary word, a card's title."""
    terms = set()
    run = 0  # lines since the last prose; a long run is code or a list
    for index, block in enumerate(blocks):
        text = block.text
        if block.heading or block.table:
            run = 0
        elif _PROSE_END.search(text[-6:]) or (len(text) > 160 and not _SIGNATURE.match(text[:600])):
            above = blocks[index - 1].text
            if run and ((run <= 2 and len(above) <= 80 and above[:1].isalnum()) or _SIGNATURE.match(above[:600])):
                terms.add(index - 1)
            run = 0
        else:
            run += 1
    return terms


def split_passages(blocks: Sequence[Block]) -> list[Passage]:
    """Every block is in exactly one passage. A table row, and a link among links, is one by itself."""
    terms = _terms(blocks)
    links = [*map(_is_link, blocks), False]
    passages: list[Passage] = []
    headings: tuple[int, ...] = ()
    lead: int | None = None
    start, size, alone, titles_only = 0, 0.0, False, True
    for index, block in enumerate(blocks):
        cost = _size(block.text)
        title = bool(block.heading) or index in terms
        item = bool(block.table) or (links[index] and links[index + 1] and not title)
        before = blocks[index - 1]
        if index > start and (
            item
            or alone
            or block.navigation != before.navigation
            or (not titles_only and (title or size + cost > _LARGE or (size >= _SMALL and size + cost > 2 * _SMALL)))
            or (titles_only and (size >= _SMALL if title else size + cost > _LARGE))
        ):
            passages.append(Passage(range(start, index), size, headings, lead))
            start, size, titles_only = index, 0, True
        if block.navigation != before.navigation or block.table != before.table:
            lead = None
        if before.navigation and not block.navigation:
            headings = tuple(at for at in headings if not blocks[at].navigation)
        if block.heading:
            kept = (
                at for at in headings if blocks[at].heading < block.heading or block.navigation > blocks[at].navigation
            )
            headings, lead = (*kept, index), None
        elif title or (block.header and (lead is None or before.header)):
            lead = index
        size, alone, titles_only = size + cost, item, titles_only and title
    if start < len(blocks):
        passages.append(Passage(range(start, len(blocks)), size, headings, lead))
    return passages
