"""Finds a value on the page. Quotes are cut from the page by code, because a small model garbles or invents them."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from kitfox_core import numbers
from kitfox_core.notation import Notation
from kitfox_core.terms import UNSPACED, Query, fold, language_of, plain
from kitfox_servers.reading.chunks import Chunk, Line
from kitfox_servers.reading.document import Block, Link
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.values import Scalar, two_ways

_TOKEN = rf"\d+(?:[.,]\d+)*|[{UNSPACED}]|[^\W\d_{UNSPACED}]+"
_SPACED_LETTER = rf"[^\W_{UNSPACED}]"
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？]")
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_QUOTE_REACH = 160


@dataclass(frozen=True)
class Occurrence:
    """Where a value stands."""

    value: Scalar  # text is spelt as on the page
    row: int  # which of the chunk's lines
    line: Line
    offset: int  # in the line
    quote: str
    doubt: str = ""  # says that the value can be read two ways

    @property
    def place(self) -> tuple[int, int]:
        """The same for every chunk that holds this part of the page."""
        return self.line.index, self.line.start + self.offset


def _tokens(text: str) -> list[tuple[str, range]]:
    """Words and numbers in a form that makes "Five" equal to "5"."""
    tokens = []
    for match in re.finditer(_TOKEN, text):
        number = numbers.in_cell(match[0]) if match[0][0].isdigit() or match[0].lower() in numbers.SPELT else None
        tokens.append((str(float(number.value)) if number else fold(match[0]), range(*match.span())))
    return tokens


def overlap(query: str, text: str, besides: str = "") -> float:
    """The share of the query's content words, but for those in `besides`, that stand in the text; 1 if it has none."""
    terms = Query(query, language_of(f"{query} {text}".split()))
    wanted = {term for term, weight in terms.weights.items() if weight > 0.2}
    wanted -= {term for word in besides.split() for term in terms.terms_in(word)}
    found = {term for word in set(text.split()) for term in terms.terms_in(word)}
    return len(wanted & found) / len(wanted) if wanted else 1


def addresses(block: Block, field: Schema) -> tuple[Link, ...]:
    return block.pictures if field.is_picture else block.links


class Finder:
    """Searches one chunk."""

    def __init__(self, chunk: Chunk, notation: Notation | None = None) -> None:
        self.lines, self._text, self._notation = chunk.lines, chunk.text, notation or Notation()
        self._starts = [0, *accumulate(len(line.text) + 1 for line in self.lines)]
        self._tokens = _tokens(self._text)

    @cached_property
    def _numbers(self) -> list[numbers.Number]:
        notation = self._notation.in_column((), (cell for line in self.lines for cell in line.block.cells))
        apart = numbers.find(re.sub(r"(?<=\d) (?=\d)", "\t", self._text), notation)  # "5 100" may be two numbers
        found = {number.span: number for number in (*apart, *numbers.find(self._text, notation))}
        return sorted(found.values(), key=lambda number: number.span.start)

    def _number(self, value: float, field: Schema) -> list[Occurrence]:
        """Where a model has missed a number's notation, sign or scale, the value is code's own reading."""
        counts_scaled = any(
            word.removesuffix("s") in self._notation.scales
            for word in plain(f"{field.words} {field.description}").split()
        )
        spots = []
        for number in self._numbers:
            if (meant := number.meant_by(value)) is None:
                continue
            own = value if counts_scaled else numbers.native(meant)
            doubt = two_ways(self._text[number.span.start : number.span.stop], own) if number.is_doubtful else ""
            spots.append(replace(self._spot(own, number.span), doubt=doubt))
        return [spot for spot in spots if field.allows(spot.value)]

    def find(self, value: Scalar, field: Schema) -> list[Occurrence]:
        """Every place that holds the value, in page order."""
        if isinstance(value, bool):
            return []
        if not isinstance(value, str):
            return self._number(value, field)
        if field.is_link and (field.needs_address or any(line.block.pictures for line in self.lines)):
            return self._links(value, field)
        spans = self._exact(value) or self._same_words(value)
        if not spans and (date := _DATE.fullmatch(value)):
            return [self._spot(value, span) for span in self._dates(*map(int, date.groups()))]
        spots = []
        for span in spans or ([] if field.choices else self._most_words(value)):
            sigil = re.search(r"(?<!\S)(%|--?|[@#])$", self._text[max(span.start - 3, 0) : span.start])
            if sigil and value[:1].isalpha():  # models drop it from %V or --force
                span = range(span.start - len(sigil[0]), span.stop)
            spelt = " ".join(self._text[span.start : span.stop].split())
            spots.append(self._spot(spelt if field.allows(spelt) else value, span))
        return spots

    def sentences(self) -> list[Occurrence]:
        spots = []
        for start, line in zip(self._starts, self.lines, strict=False):
            ends = [0, *(end.end() for end in _SENTENCE_END.finditer(line.text)), len(line.text)]
            for begin, end in pairwise(ends):
                if text := line.text[begin:end].strip():
                    spots.append(self._spot(text, range(start + line.text.index(text, begin), start + end)))
        return spots

    def surroundings(self, spot: Occurrence) -> str:
        """The spot's line with what explains it: the nearest heading or table header, and its neighbours."""
        above = self.lines[: spot.row]
        titles = [line for line in above[:-1] if line.block.heading][-1:]
        titles += [line for line in above[:-1] if line.block.header and line.block.table == spot.line.block.table][-1:]
        own = spot.line.text[max(0, spot.offset - 400) : spot.offset + 400]
        names_what_follows = len(own) < 80 and not spot.line.block.table and not _SENTENCE_END.search(f"{own[-1:]} ")
        below = [line.text[:300] for line in self.lines[spot.row + 1 : spot.row + 2] if names_what_follows]
        return "\n".join([*(line.text[-200:] for line in (*titles, *above[-1:])), own, *below])

    def link_spot(self, row: int, link: Link) -> Occurrence:
        line = self.lines[row]
        start = self._starts[row] + max(line.text.find(link.label), 0)
        return self._spot(link.url, range(start, min(start + max(len(link.label), 1), self._starts[row + 1] - 1)))

    def _spot(self, value: Scalar, span: range) -> Occurrence:
        row = bisect_right(self._starts, span.start) - 1
        last = bisect_right(self._starts, max(span.start, span.stop - 1)) - 1
        start, stop = self._starts[row], self._starts[last + 1] - 1
        if stop - start > _QUOTE_REACH:
            before = [end.end() for end in _SENTENCE_END.finditer(self._text, start, span.start)]
            after = _SENTENCE_END.search(self._text, max(span.start, span.stop - 1), stop)
            start, stop = before[-1] if before else start, after.end() if after else stop
        if span.start - start > _QUOTE_REACH:
            start = self._text.find(" ", span.start - _QUOTE_REACH, span.start) + 1 or span.start - _QUOTE_REACH
        if stop - span.stop > _QUOTE_REACH:
            space = self._text.rfind(" ", span.stop, span.stop + _QUOTE_REACH)
            stop = space if space >= 0 else span.stop + _QUOTE_REACH
        return Occurrence(value, row, self.lines[row], span.start - self._starts[row], self._text[start:stop].strip())

    def _exact(self, value: str) -> list[range]:
        """Never inside a longer word or number."""
        before = rf"(?<!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, value) else ""
        after = rf"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, value[-1:]) else ""
        before += r"(?<!\d[.,])" if value[:1].isdigit() else ""
        after += r"(?![.,]\d)" if value[-1:].isdigit() else ""
        return [range(*match.span()) for match in re.finditer(before + re.escape(value) + after, self._text)]

    def _same_words(self, value: str) -> list[range]:
        wanted, words = [word for word, _ in _tokens(value)], [word for word, _ in self._tokens]
        starts = [at for at in range(len(words)) if wanted and words[at : at + len(wanted)] == wanted]
        return [range(self._tokens[at][1].start, self._tokens[at + len(wanted) - 1][1].stop) for at in starts]

    def _most_words(self, value: str) -> list[range]:
        """The page's own version of a longer text that was copied with slips. Its numbers must all be right."""
        wanted = [word for word, _ in _tokens(value)]
        figures, distinct = {word for word in wanted if word[0].isdigit()}, set(wanted)
        if len(distinct) < 5:
            return []
        best: list[tuple[str, range]] = []
        for at, (word, _) in enumerate(self._tokens):
            if word in distinct:
                hits = [token for token in self._tokens[at : at + len(wanted) + 3] if token[0] in distinct]
                best = hits if len(dict(hits)) > len(dict(best)) else best
        if len(dict(best)) < 0.8 * len(distinct) or not figures <= dict(best).keys():
            return []
        return [range(best[0][1].start, best[-1][1].stop)]

    def _dates(self, year: int, month: int, day: int) -> list[range]:
        spans = []
        for match in re.finditer(rf"(?<!\d){year}(?!\d)", self._text):
            near = self._text[max(0, match.start() - 20) : match.end() + 8]
            figures = [int(figure) for figure in re.findall(r"\d{1,9}", near)]
            if day in figures:
                figures.remove(day)
                if month in figures or (1 <= month <= 12 and _MONTHS[month - 1] in fold(near)):
                    spans.append(range(*match.span()))
        return spans

    def _links(self, value: str, field: Schema) -> list[Occurrence]:
        """The page's links or pictures with this label or address, or else an address that is written out."""
        links = [(row, link) for row, line in enumerate(self.lines) for link in addresses(line.block, field)]
        words = plain(value)
        hits = [(row, link) for row, link in links if value == link.url or plain(link.label) == words != ""]
        if not hits and re.fullmatch(r"\S+\.\S+", value):
            whole = re.finditer(rf"(?<![\w./-]){re.escape(value)}(?![.?]?[\w/=&#-])", self._text)
            return [self._spot(value, range(*match.span())) for match in whole]
        hits = hits or [(row, link) for row, link in links if words and f" {words} " in f" {plain(link.label)} "]
        hits = hits or [(row, link) for row, link in links if words and words == plain(self.lines[row].text)]
        return [self.link_spot(row, link) for row, link in hits]
