"""Keeps the text of the pages that were read, and finds the few passages that bear on a question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kitfox.loop.page import REF, Page
from kitfox.loop.place import Place
from kitfox.loop.ranking import Ranker
from kitfox_core import tokens
from kitfox_core.text import shorten

_LENGTH, _MOST_PAGES = 320, 60  # characters of a passage; pages kept
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+(?=[^a-z])")


@dataclass(eq=False)
class Passage:
    text: str
    heading: str  # the one above it, or its table's header
    url: str
    title: str
    place: Place | None = None  # where a scout found it
    score: float = 0
    seen_from: str = ""  # the named browser that showed it
    is_earlier_answer: bool = False

    @property
    def whole(self) -> str:
        heading = "" if self.title.casefold().startswith(self.heading.casefold()) else self.heading
        subject = self.heading if self.heading and not heading else self.subject
        origin = self.seen_from and f"Seen from {self.seen_from}"
        return ": ".join(dict.fromkeys(filter(None, [origin, shorten(subject, 50), heading, self.text])))

    @property
    def subject(self) -> str:
        """The page's title without the site's name."""
        return re.split(r" [-–—|·\[]", self.title)[0]


def _pieces(text: str) -> Iterator[str]:
    piece = ""
    for sentence in _SENTENCE_END.split(text) if len(text) > _LENGTH else [text]:
        if piece and len(piece) + len(sentence) > _LENGTH:
            yield piece
            piece = ""
        piece = f"{piece} {sentence}".strip()
        while len(piece) > 2 * _LENGTH:
            cut = piece.rfind(" ", _LENGTH, 2 * _LENGTH) + 1 or 2 * _LENGTH
            yield piece[:cut].strip()
            piece = piece[cut:]
    yield piece


def split(page: Page, place: Place | None = None) -> list[Passage]:
    """Short lines stay together. A table's row stands alone, under its header. A definition keeps its term."""
    passages: list[Passage] = []
    heading = header = term = ""
    is_open = False
    for line in (line for line in page.lines if line.region != "navigation" and line.text.strip()):
        text, is_row = line.text.strip(" ¶#"), bool(header) and " | " in line.text
        if line.heading or line.is_header:
            heading, header = (heading, shorten(text, 120)) if line.is_header else (shorten(text, 80), "")
            term, is_open = "", False
            continue
        if line.text.endswith("¶"):
            term, is_open = shorten(text.partition("(")[0], 60), False
        for piece in _pieces(text):
            if is_open and not is_row and len(passages[-1].text) + len(piece) < _LENGTH:
                passages[-1].text += f"\n{piece}"
            else:
                rest, _, label = passages[-1].text.rpartition("\n") if is_open and not is_row else ("", "", "")
                if rest and not label.endswith((".", "!", "?", "。")):  # it names what follows
                    passages[-1].text, piece = rest, f"{label}\n{piece}"
                passages.append(Passage(piece, header if is_row else term or heading, page.url, page.title, place))
            is_open = not is_row
    if not passages and heading:
        passages.append(Passage(heading, "", page.url, page.title, place))
    return [replace(it, seen_from=page.seen_from) for it in passages] if page.seen_from else passages


class Library:
    """The pages of a conversation. A page that is read again from the same place replaces its earlier text."""

    def __init__(self) -> None:
        self._pages: dict[tuple[str, str, str], list[Passage]] = {}
        self.dates: dict[str, str] = {}  # of pages, as a search gave them

    def add(self, page: Page, place: Place | None = None, part: str = "") -> None:
        self._pages.pop(key := (page.url, part, page.seen_from), None)
        self._pages[key] = split(page, place)
        if len(self._pages) > _MOST_PAGES:
            del self._pages[next(iter(self._pages))]

    def add_text(self, text: str, url: str, title: str, part: str, seen_from: str = "") -> None:
        lines = [(line, 0, "", False) for line in REF.sub("", text).splitlines()]
        self.add(Page(url, title, {"lines": lines}, seen_from), part=part)

    def add_answer(self, text: str, url: str, title: str) -> None:
        """A follow-up can rest on the answer before it, which had its own proof."""
        passages = split(Page(url, title, {"lines": [(line,) for line in re.sub(r" ?\[\d+\]", "", text).splitlines()]}))
        self._pages = {key: it for key, it in self._pages.items() if key[1] != "answer"}
        self._pages[url, "answer", ""] = [replace(it, is_earlier_answer=True) for it in passages]

    def has(self, url: str) -> bool:
        return any(key[:2] == (url, "") for key in self._pages)

    def passages(self, urls: Sequence[str] = ()) -> list[Passage]:
        return [it for (url, *_), passages in self._pages.items() if not urls or url in urls for it in passages]

    async def ranked(self, ranker: Ranker, queries: Sequence[str]) -> list[Passage]:
        passages = list(
            {(it.url, it.text, it.seen_from): it for it in self.passages() if not it.is_earlier_answer}.values()
        )
        scores = await ranker.scores(queries, [it.whole for it in passages], 40)
        for passage, score in zip(passages, scores, strict=True):
            passage.score = score
        return sorted(passages, key=lambda passage: -passage.score)[:100]

    @staticmethod
    def within(ranked: Sequence[Passage], budget: int) -> list[Passage]:
        """The best passages, as far as `budget` tokens go, and while they are half as good as the first."""
        chosen: list[Passage] = []
        for passage in ranked:
            budget -= tokens.count(passage.whole) + 4
            if chosen and (budget < 0 or 2 * passage.score < chosen[0].score):
                break
            chosen.append(passage)
        return chosen
