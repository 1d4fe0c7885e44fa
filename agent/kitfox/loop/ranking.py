"""Scores texts against a query: by meaning with the ranking model, and by shared words."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from kitfox.loop import lexical
from kitfox.loop.page import steady
from kitfox_core import encoder_files
from kitfox_core.text import shorten

if TYPE_CHECKING:
    from kitfox_core.encoder import Encoder

_MOST_ENCODED = 400  # texts a call; the rest share too few words with the query to matter


def coverage(query: str, texts: Sequence[str]) -> list[float]:
    """The share of the query's words in each text, from 0 to 1. Rare words count most."""
    weights, found = lexical.terms(query), [lexical.shared_terms(query, text) for text in texts]
    counts = Counter(term for shared in found for term in shared)
    rarity = {term: math.log(2 + len(texts) / max(counts[term], 1)) for term in weights}
    total = sum(weights[term] * rarity[term] for term in weights) or 1
    return [sum(weight * rarity[term] for term, weight in shared.items()) / total for shared in found]


class Ranker:
    def __init__(self, model_name: str) -> None:
        self._name, self.notice = model_name, ""
        self._loading: asyncio.Future[Encoder | None] | None = None
        self._turn = asyncio.Lock()

    def _load(self) -> "Encoder | None":
        if not (folder := encoder_files.find(self._name)):
            cause = "The ranking model is not installed" if self._name else "agent.ranking_model is empty"
            mend = " `kitfox setup` gets it." if self._name else ""
            self.notice = f"{cause}, so pages are ranked by their words alone.{mend}"
            return None
        from kitfox_core.encoder import Encoder

        try:
            return Encoder(folder)
        except Exception as error:  # noqa: BLE001 - its libraries raise plain Exceptions
            self.notice = f"The ranking model did not load ({shorten(str(error), 80)}), so pages are ranked by words."
            return None

    def start_loading(self) -> "asyncio.Future[Encoder | None]":
        self._loading = self._loading or asyncio.get_running_loop().run_in_executor(None, self._load)
        return self._loading

    async def encoder(self) -> "Encoder | None":
        return await asyncio.shield(self.start_loading())

    async def similarity(self, queries: Sequence[str], texts: Sequence[str]) -> list[float]:
        """How near each text's meaning is to the nearest query's. Without the model, shared words stand in."""
        if not (texts and queries):
            return [0.0] * len(texts)
        if not (encoder := await self.encoder()):
            return [max(lexical.overlap(query, text) for query in queries) for text in texts]
        async with self._turn:
            vectors = await asyncio.to_thread(encoder.encode, [*queries, *texts])
        nearest: list[float] = (vectors[len(queries) :] @ vectors[: len(queries)].T).max(1).tolist()
        return nearest

    async def label_similarity(self, meanings: Sequence[str], labels: Iterable[str]) -> list[float]:
        """As `similarity`, for controls' labels, whose case, counts and marks say nothing of what they do."""
        return await self.similarity(meanings, [steady(label).lower() for label in labels])

    async def scores(self, queries: Sequence[str], texts: Sequence[str], most: int = _MOST_ENCODED) -> list[float]:
        """The mean of meaning and shared words, about 0 to 1. Of many texts, only the `most` likely are encoded."""
        queries = [query for query in dict.fromkeys(queries) if query.strip()]
        if not (texts and queries):
            return [0.0] * len(texts)
        words = [max(each) for each in zip(*(coverage(query, texts) for query in queries), strict=True)]
        likely = sorted(range(len(texts)), key=lambda at: -words[at])[:most]
        meaning = dict(zip(likely, await self.similarity(queries, [texts[at] for at in likely]), strict=True))
        return [(meaning.get(at, 0) + share) / 2 for at, share in enumerate(words)]
