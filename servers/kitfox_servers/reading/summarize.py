"""Summarizes all of a page's content, by map-reduce or by refining, or answers a question from its best passages."""

import asyncio
import re

from kitfox_core import numbers
from kitfox_core.model import Completion, Message, Request
from kitfox_core.tokens import count, truncate
from kitfox_servers.reading.chunks import Chunk, Chunker
from kitfox_servers.reading.document import Document
from kitfox_servers.reading.evidence import Finder, overlap
from kitfox_servers.reading.model_calls import ModelCalls, Unusable
from kitfox_servers.reading.relevance import Relevance
from kitfox_servers.reading.values import says_nothing

_NOTE, _SUMMARY = 120, 300  # the most tokens for a part's summary and for the page's
_FIRST_EXCERPT = 400
_MAP = "Summarize this part of a page in two sentences. Keep its key names and numbers. Add nothing."
_WHOLE = "Summarize this page in a short paragraph. Keep its key names and numbers. Add nothing."
_REDUCE = "Merge these notes on one page into a short summary that covers them all. Add nothing."
_REFINE = "Rewrite the summary so that it also covers the new text. Keep what it already says. Be brief."
_IN_SENTENCES = "Summarize the above in sentences."  # a small model copies a text that ends the prompt
_ANSWER = "Answer the question briefly, using only the text. If the text does not say, reply NOT FOUND."


def _prose(completion: Completion) -> str:
    text = completion.text.strip()
    if not text:
        raise Unusable("The model's reply was empty.")
    whole_sentences = re.match(r".*(?:[.!?](?=\s|$)|[。！？])", text, re.S) if completion.cut_short else None
    return whole_sentences[0] if whole_sentences else text


async def _write(work: ModelCalls, instruction: str, text: str, tokens: int) -> str:
    text = text if instruction == _ANSWER else f"{text}\n\n{_IN_SENTENCES}"
    request = Request([Message("system", instruction), Message("user", text)], tokens)
    return await work.ask(request, _prose, "Reply in plain sentences.")


class Summary:
    """`text` can be read at any time, also after `run` was cut off."""

    def __init__(self, work: ModelCalls, document: Document) -> None:
        self._work = work
        self._blocks = [block for block in document.blocks if not block.navigation] or document.blocks
        self._notes: list[str] = []
        self._room = work.room([Message("system", _REFINE)], _SUMMARY)

    @property
    def text(self) -> str:
        return "\n".join(self._notes)

    async def run(self) -> None:
        work = self._work
        refine = work.chunking.summarize_strategy == "refine"
        size = min(work.chunking.chunk_tokens, self._room // 2 if refine else self._room)
        chunks = await asyncio.to_thread(lambda: Chunker(self._blocks, size, work.chunking.overlap_tokens).in_order())
        work.coverage.total = len(chunks)
        for chunk in chunks:
            await work.read(chunk, self._refine if refine else self._map)
        await self._reduce()

    async def _map(self, chunk: Chunk) -> None:
        instruction, tokens = (_WHOLE, _SUMMARY) if self._work.coverage.total == 1 else (_MAP, _NOTE)
        self._notes.append(await _write(self._work, instruction, chunk.text, tokens))

    async def _refine(self, chunk: Chunk) -> None:
        if not self._notes:
            self._notes = [await _write(self._work, _WHOLE, chunk.text, _SUMMARY)]
            return
        share = min(self._room // 2 - 10, 2 * _SUMMARY)
        if count(self.text) > share:
            self._notes = [await self._merge([self.text], _SUMMARY)]
        old = truncate(self.text, share)
        new = await _write(self._work, _REFINE, f"Summary:\n{old}\n\nNew text:\n{chunk.text}", _SUMMARY)
        if not says_nothing(new):  # a small model often describes only the new text
            self._notes = [new if overlap(old, new) >= 0.5 else f"{old}\n{new}"]

    async def _reduce(self) -> None:
        """Each round at least halves the notes, since any two fit together."""
        room = min(self._room, max(self._work.chunking.chunk_tokens, 6 * _NOTE))
        while len(self._notes) > 1:
            groups: list[list[str]] = [[]]
            for note in (truncate(note, room // 2 - 2) for note in self._notes):
                if sum(count(part) + 1 for part in [*groups[-1], note]) > room and len(groups[-1]) > 1:
                    groups.append([])
                groups[-1].append(note)
            for at, group in enumerate(groups):
                if len(group) > 1:
                    self._notes[at : at + len(group)] = [
                        await self._merge(group, _NOTE * 3 // 2 if groups[1:] else _SUMMARY)
                    ]

    async def _merge(self, notes: list[str], tokens: int) -> str:
        await self._work.progress("Merging the summaries")
        try:
            return await _write(self._work, _REDUCE, truncate("\n".join(notes), self._room), tokens)
        except Unusable:  # keep the start of each, so that no part of the page drops out
            return " ".join(truncate(note, max(2 * tokens // len(notes), 20)) for note in notes)


class Answer:
    """`text` is empty until an answer is found that the page supports."""

    def __init__(self, work: ModelCalls, document: Document, question: str) -> None:
        self._work, self._document, self._question = work, document, question
        self.text = ""

    async def run(self) -> None:
        work = self._work
        size = min(work.chunking.chunk_tokens, work.room([Message("user", _ANSWER + self._question)], _SUMMARY))
        chunker = await asyncio.to_thread(Chunker, self._document.blocks, size, work.chunking.overlap_tokens)
        chunks = await asyncio.to_thread(chunker.best_first, [self._question], _FIRST_EXCERPT)
        work.coverage.total = len(chunks)
        need = await asyncio.to_thread(Relevance, self._question, self._document)
        for chunk in chunks:
            if not self.text:
                await work.read(chunk, lambda part: self._read(part, need, part is chunks[0]))

    async def _read(self, chunk: Chunk, need: Relevance, is_first: bool) -> None:
        question = self._question
        answer = await _write(self._work, _ANSWER, f"Text:\n{chunk.text}\n\nQuestion: {question}", _SUMMARY)
        if self.text or says_nothing(answer) or "NOT FOUND" in answer or not self._stands_in(answer, chunk.text):
            return
        finder = Finder(chunk)
        scored = [
            (overlap(answer, spot.quote, besides=question), need.share(finder.surroundings(spot)), spot)
            for spot in finder.sentences()
        ]
        scored.sort(key=lambda entry: -(2 * entry[0] + entry[1]))
        best = max((entry for entry in scored[:3] if entry[0] >= 0.6 * scored[0][0]), key=lambda it: it[0] + it[1])[2]
        if need.rules_out(answer, chunk.text):
            return
        if not await need.is_met(self._work, answer, finder.surroundings(best), is_first):
            return
        quotes = [best.quote]
        for _, _, spot in scored[:8]:  # cite another sentence only for what the first ones lack
            cited = " ".join([question, *quotes])
            if len(quotes) < 3 and overlap(answer, "", cited) < 1 and overlap(answer, spot.quote, cited) >= 0.3:
                quotes.append(spot.quote)
        self.text = f"{answer}\n\nFrom the page:\n" + "\n".join(f"> {quote}" for quote in quotes)

    def _stands_in(self, answer: str, text: str) -> bool:
        """All its figures and half of its other words must come from the text or the question."""
        answer = re.sub(r"(?im)^\s*\d+[.)]\s|^(?:yes|no)\b", "", answer)
        known = {it for number in numbers.find(f"{text}\n{self._question}") for it in (*number.readings, *number.slips)}
        figures = [number for number in numbers.find(answer) if answer[number.span.start].isdigit()]
        if any(known.isdisjoint(number.readings) for number in figures):
            return False
        words = re.sub(r"\d+", " ", answer)
        return overlap(words, text, besides=self._question) >= (0.25 if figures else 0.5)
