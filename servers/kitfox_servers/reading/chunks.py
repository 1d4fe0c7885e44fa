"""Cuts a page into chunks that fit a token budget and carry their headings and table headers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest

from kitfox_core.tokens import count, fit
from kitfox_servers.reading.document import Block
from kitfox_servers.reading.passages import Passage, split_passages
from kitfox_servers.reading.rank import rank

_LONGEST_LINE = 200


@dataclass(frozen=True, slots=True)
class Line:
    """A block, or a piece of a long one."""

    index: int  # of its block
    start: int  # where in the block's text it begins
    text: str
    block: Block
    cost: int  # tokens, with the line break

    def follows(self, other: "Line") -> bool:
        return self.index == other.index and self.start == other.start + len(other.text)


@dataclass(frozen=True)
class Chunk:
    own: tuple[Line, ...]
    carried: tuple[Line, ...] = ()  # headings, a table's header and the end of the chunk before

    @cached_property
    def lines(self) -> list[Line]:
        """All of it in page order, with neighbouring pieces of a block joined again."""
        lines: list[Line] = []
        for line in sorted((*self.carried, *self.own), key=lambda line: (line.index, line.start)):
            if lines and line.follows(lines[-1]):
                lines[-1] = replace(lines[-1], text=lines[-1].text + line.text, cost=lines[-1].cost + line.cost)
            else:
                lines.append(line)
        return lines

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def halves(self) -> list["Chunk"]:
        """Two chunks that cover this one, or none if it is a single line."""
        first, second = self.own[: len(self.own) // 2], self.own[len(self.own) // 2 :]
        above = tuple(line for line in (*self.carried, *first) if line.block.heading or line.block.header)
        return [Chunk(first, self.carried), Chunk(second, above[-3:])] if first else []


def _cut(index: int, block: Block, start: int, budget: int) -> Line:
    text = block.text[start : fit(block.text, budget, start)]
    return Line(index, start, text, block, count(text) + 1)


class Chunker:
    """The chunks of one page. None has more than `budget` tokens, which must be 50 or more."""

    def __init__(self, blocks: Sequence[Block], budget: int, overlap: int = 0) -> None:
        self._budget, self._overlap = budget, min(overlap, budget // 4)
        self._lines: list[Line] = []
        for index, block in enumerate(blocks):
            start = 0
            while start < len(block.text):
                self._lines.append(_cut(index, block, start, min(_LONGEST_LINE, budget // 3)))
                start += len(self._lines[-1].text)
        self._pieces = [line.block if line.text == line.block.text else self._piece(line) for line in self._lines]
        self._passages = split_passages(self._pieces)

    @staticmethod
    def _piece(line: Line) -> Block:
        return replace(line.block, text=line.text, links=(), heading=0 if line.start else line.block.heading)

    def in_order(self) -> list[Chunk]:
        """The whole page. Each character is among the own lines of exactly one chunk."""
        chunks: list[Chunk] = []
        own: list[Line] = []
        carried: list[Line] = []
        spent = 0
        for passage in self._passages:
            for at in passage.span:
                line, needed = self._lines[at], self._lines[at].cost
                if at == passage.span[0]:  # keep a passage whole, and rather end before a heading than after it
                    needed = max(needed, min(self._cost(passage.span), self._budget // 2))
                    needed = max(needed, self._budget // 4 if self._pieces[at].heading else 0)
                if own and spent + needed > self._budget:
                    chunks.append(Chunk(tuple(own), tuple(carried)))
                    tail = [] if self._pieces[at].heading or line.block.table else self._tail(own, line)
                    above = [self._lines[i] for i in self._context(passage) if i < at]
                    carried = [it for it in above if not tail or it.index < tail[0].index] + tail
                    own, spent = [], sum(it.cost for it in carried)
                own.append(line)
                spent += line.cost
        return [*chunks, Chunk(tuple(own), tuple(carried))] if own else chunks

    def best_first(self, queries: Sequence[str], first_budget: int) -> list[Chunk]:
        """Two small excerpts of the best passages for all queries, then the whole page, best chunk first."""
        chunks = self.in_order()
        opening = [passage for passage in self._passages if not self._pieces[passage.span[0]].navigation][:4]
        rankings = [rank(self._pieces, self._passages, query) or opening for query in queries]
        ranked = list(dict.fromkeys(passage for tier in zip_longest(*rankings) for passage in tier if passage))
        places: dict[tuple[int, int], int] = {}
        for place, passage in enumerate(ranked):
            places[self._lines[passage.span[0]].index, self._lines[passage.span[0]].start] = place
        chunks.sort(key=lambda chunk: min(places.get((it.index, it.start), len(ranked)) for it in chunk.own))
        excerpts = []
        for budget in (min(first_budget, self._budget), min(2 * first_budget, self._budget)):
            if self._cost(range(len(self._lines))) > 2 * budget and (excerpt := self._excerpt(ranked, budget)):
                excerpts.append(excerpt)
        return excerpts + chunks

    def _excerpt(self, ranked: list[Passage], budget: int) -> Chunk | None:
        """Take passages off the front of `ranked` while they fit."""
        own: set[int] = set()
        above: set[int] = set()
        while ranked:
            span, context = ranked[0].span, self._context(ranked[0])[-2:]
            if self._cost({*own, *above, *span, *context}) > (budget if own else self._budget):
                break
            own.update(span)
            above.update(context)
            del ranked[0]
        if not own:
            return None
        return Chunk(tuple(self._lines[at] for at in sorted(own)), tuple(self._lines[at] for at in sorted(above - own)))

    def _cost(self, lines: Iterable[int]) -> int:
        return sum(self._lines[at].cost for at in lines)

    def _context(self, passage: Passage) -> list[int]:
        """What stands above a passage; the nearest of it where not all fits."""
        kept: list[int] = []
        for at in reversed([*passage.headings, *([] if passage.lead is None else [passage.lead])]):
            if self._cost([at, *kept]) <= self._budget // 3 + 2:
                kept.insert(0, at)
        return kept

    def _tail(self, lines: list[Line], following: Line) -> list[Line]:
        """The overlap: whole lines, or the last words of a block that goes on."""
        tail: list[Line] = []
        for line in reversed(lines):
            if line.cost + sum(it.cost for it in tail) > self._overlap:
                break
            tail.insert(0, line)
        if tail or not following.follows(last := lines[-1]):
            return tail
        starts = [at + 1 for at, letter in enumerate(last.text[:-1]) if letter == " "] or range(1, len(last.text))
        for start in reversed(starts):
            if (cost := count(last.text[start:]) + 1) > self._overlap:
                break
            tail = [replace(last, start=last.start + start, text=last.text[start:], cost=cost)]
        return tail
