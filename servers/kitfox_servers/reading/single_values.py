"""Extracts single values: best passages first, until each has a quote or the page has been read."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from kitfox_core.terms import plain
from kitfox_servers.reading.chunks import Chunk, Chunker
from kitfox_servers.reading.document import Block, Document, Link
from kitfox_servers.reading.evidence import Finder, Occurrence, overlap
from kitfox_servers.reading.model_calls import ModelCalls, Unusable
from kitfox_servers.reading.prompts import quote_prompt, reply_format, values_prompt
from kitfox_servers.reading.relevance import Relevance
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.values import Scalar, convert, figures, says_nothing

_FIRST_EXCERPT, _PER_FIELD = 200, 80
_CLOSE = 0.8  # of what is asked, in one sentence and its neighbours
_REPLY_TOKENS = 120  # for each field
_QUOTE = Schema("value", types=("string",), rules={"type": "string"})
_ABSENT = object()


def _wanted(key: str, field: Schema) -> str:
    words = " ".join([*key.split(".")[:-1], field.words]) if key != field.name else field.words
    return f"{words}: {field.description}" if words and field.description else words or field.description


def _main_picture(document: Document, field: Schema) -> Link | None:
    """The one that the field names, as "logo" does, or else the first outside the navigation."""
    pictures = [(it, block.navigation) for block in document.blocks for it in block.pictures if field.allows(it.url)]
    noun = re.search("logo|icon|avatar", field.name.lower())
    fitting = (it for it, is_aside in pictures if (noun[0] in f"{it.label} {it.url}".lower() if noun else not is_aside))
    return next(fitting, None)


def _lookup(reply: dict[str, Any], key: str) -> object:
    """A field's value, also where the model nested a dotted key or changed its case."""
    for name, value in reply.items():
        if name == key or (key not in reply and plain(name) == plain(key)):
            return value
    outer, _, inner = key.partition(".")
    if inner and outer in reply:
        return _lookup(reply[outer], inner) if isinstance(reply[outer], dict) else None
    return _ABSENT


class SingleValues:
    """`found` holds what is settled so far."""

    def __init__(self, work: ModelCalls, document: Document, fields: Mapping[str, Schema]) -> None:
        self._work, self._document, self._open = work, document, dict(fields)
        self._chunks: list[Chunk] = []
        self._needs: dict[str, Relevance] = {}
        self.found: dict[str, tuple[Scalar, str]] = {}
        for key, field in fields.items():
            own_address = plain(key) in ("url", "page url", "source url") and not field.description
            if own_address and field.is_link and field.allows(document.url):
                self.found[key] = document.url, document.title
                del self._open[key]
            elif field.is_picture and not field.description and (main := _main_picture(document, field)):
                self.found[key] = main.url, main.label or document.title
                del self._open[key]

    async def plan(self) -> None:
        if not self._open:
            return
        work, blocks, title = self._work, self._document.blocks, self._document.title
        if title and not any(title in block.text for block in blocks):
            blocks = [Block(title, heading=1), *blocks]
        size = min(work.chunking.chunk_tokens, work.room(values_prompt(self._open, ""), self._reply_tokens()))
        queries = [_wanted(key, field) for key, field in self._open.items()]
        chunker = await asyncio.to_thread(Chunker, blocks, size, work.chunking.overlap_tokens)
        self._chunks = await asyncio.to_thread(chunker.best_first, queries, _FIRST_EXCERPT + _PER_FIELD * len(queries))
        work.coverage.total += len(self._chunks)
        for (key, field), query in zip(self._open.items(), queries, strict=True):
            self._needs[key] = await asyncio.to_thread(Relevance, field.description or query, self._document)

    async def run(self) -> None:
        for chunk in self._chunks:
            if self._open:
                await self._work.read(chunk, self._read)

    def _reply_tokens(self) -> int:
        return min(_REPLY_TOKENS * (len(self._open) + 1), self._work.window // 4)

    async def _read(self, chunk: Chunk) -> None:
        if not self._open:
            return
        formats = {key: reply_format(field) for key, field in self._open.items()}
        prompt = values_prompt(self._open, chunk.text)
        values = await self._work.ask_json(prompt, formats, self._reply_tokens(), self._check)
        finder = Finder(chunk, self._document.notation)
        for key, value in values.items():
            spot = await self._support(value, key, chunk, finder) if value != "" else None
            is_off_page = not spot and (value == "" or not finder.find(value, self._open[key]))
            if is_off_page and chunk is self._chunks[0] and (chosen := await self._choose(key, chunk, finder)):
                spot = await self._support(chosen, key, chunk, finder)
            if spot:
                self.found[key] = value if self._open[key].is_judged else spot.value, spot.quote
                self._work.doubts += [f"{key}: {spot.doubt}"] if spot.doubt else []
                del self._open[key]

    def _check(self, reply: Any) -> dict[str, Scalar]:
        if reply is None:
            return {}
        given = {key: _lookup(reply, key) for key in self._open} if isinstance(reply, dict) else {}
        if all(value is _ABSENT for value in given.values()):
            raise Unusable("The model's reply had none of the fields.")
        if any(value and isinstance(value, dict | list) for value in given.values()):
            raise Unusable("The model's reply did not fit the schema.")
        converted = {key: "" if value == "" else convert(value, self._open[key]) for key, value in given.items()}
        return {key: value for key, value in converted.items() if value is not None}

    async def _support(self, value: Scalar, key: str, chunk: Chunk, finder: Finder) -> Occurrence | None:
        """The place that shows the value to be this field's, if there is one."""
        field = self._open[key]
        wanted = _wanted(key, field)
        if not field.is_judged and not field.is_link and plain(str(value)) == plain(field.words) != "":
            return None  # the model echoed the field's name
        spots = finder.find(value, field) or (
            await self._quoted(value, wanted, chunk, finder) if field.is_judged else []
        )
        if not spots:
            return None
        need = self._needs[key]
        best = max(spots, key=lambda it: (need.share(finder.surroundings(it)), need.share(it.quote), it.value == value))
        text = finder.surroundings(best)
        if not (field.is_judged or field.is_link) and need.rules_out(str(best.value), chunk.text):
            return None
        is_named = len(field.words.split()) > 1 and overlap(field.words, text) == 1 and not says_nothing(str(value))
        return best if is_named or await need.is_met(self._work, value, text, chunk is self._chunks[0]) else None

    async def _choose(self, key: str, chunk: Chunk, finder: Finder) -> Scalar | None:
        """For a value that the model computed or left blank: a choice among the words of the best sentence."""
        field, need = self._open[key], self._needs[key]
        if field.is_judged or field.is_link or not need.is_checkable or "string" not in field.types:
            return None
        best = max(finder.sentences(), key=lambda it: (need.share(finder.surroundings(it)), need.share(it.quote)))
        text = finder.surroundings(best)
        options = [phrase for phrase in figures(text) if not need.rules_out(phrase, chunk.text)]
        if need.share(text) < _CLOSE or not options:
            return None
        prompt, formats = values_prompt({key: field}, chunk.text), {key: {"enum": [*options, None]}}
        return (await self._work.ask_json(prompt, formats, _REPLY_TOKENS, self._check)).get(key)

    async def _quoted(self, value: Scalar, wanted: str, chunk: Chunk, finder: Finder) -> list[Occurrence]:
        """For a truth value or a choice that the page does not spell: the words that state it."""
        if naming := [spot for spot in finder.sentences() if overlap(wanted, spot.quote) == 1]:
            return naming

        def check(reply: Any) -> Scalar | None:
            return convert(reply.get("quote"), _QUOTE) if isinstance(reply, dict) else None

        prompt = quote_prompt(wanted, str(value).lower(), chunk.text)
        quote = await self._work.ask_json(prompt, {"quote": reply_format(_QUOTE)}, _REPLY_TOKENS, check)
        return finder.find(quote, _QUOTE) if quote else []
