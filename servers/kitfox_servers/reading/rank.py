"""Ranks a page's passages for a query: BM25, with credit for context, nearness and exact phrases."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from kitfox_core.terms import UNSPACED, Query, fold, language_of, plain
from kitfox_servers.reading.document import Block
from kitfox_servers.reading.passages import Passage, split_passages

_K1, _B = 1.0, 0.5
_USUAL_SIZE = 60
_LEAD, _HEADING, _OUTER_HEADING = 0.7, 0.5, 0.15  # what a word counts for when it stands above the passage
_NAVIGATION = 0.4
_CLOSE_LOOK = 60  # how many of the best are also scored for word order
_QUOTED = re.compile(r'["“«「]([^"“”«»「」]+)["”»」]')

Found = dict[str, float]


def best_passages(blocks: Sequence[Block], query: str) -> list[range]:
    """The runs of blocks that match the query at all, best first. They never overlap."""
    return [passage.span for passage in rank(blocks, split_passages(blocks), query)]


def rank(blocks: Sequence[Block], passages: Sequence[Passage], query: str) -> list[Passage]:
    """Those of `passages` that match the query, best first."""
    query = " ".join(query.split())[:2000]
    if not query or not passages:
        return []
    words = [block.text.split() for block in blocks]
    terms = Query(query, language_of(chain.from_iterable(line[:40] for line in words[:: len(words) // 200 + 1])))
    if not terms.weights:  # only symbols
        return [passage for passage in passages if any(query in blocks[at].text for at in passage.span)]
    known = {word: found for word in set(chain.from_iterable(words)) if (found := terms.terms_in(word))}
    lines = [_total([known[word] for word in line if word in known]) for line in words]
    matches = [(p, found) for p in passages if (found := _total([lines[at] for at in p.span if lines[at]]))]
    spread = Counter(term for _, found in matches for term, times in found.items() if times > 0.5)
    worth = {
        term: weight * math.log(1 + (len(passages) - spread[term] + 0.5) / (max(spread[term], 1) + 0.5))
        for term, weight in terms.weights.items()
    }
    scores = [_score(passage, found, lines, worth) for passage, found in matches]
    pairs = {frozenset(pair) for pair in pairwise(term for term, weight in terms.weights.items() if weight > 0.2)}
    for at in sorted(range(len(matches)), key=scores.__getitem__, reverse=True)[:_CLOSE_LOOK]:
        text = [known.get(word, {}) for index in matches[at][0].span for word in words[index][:2000]]
        scores[at] += _nearness(text, pairs, worth)
    phrase = _Phrase(query, terms)
    keys = []
    for (passage, found), score in zip(matches, scores, strict=True):
        exact = phrase.grade([blocks[at].text for at in passage.span], found)
        score *= (1 + exact / 4) * (_NAVIGATION if blocks[passage.span[0]].navigation else 1)
        keys.append((not (exact and phrase.several_words), -score, passage.size))
    return [matches[at][0] for at in sorted(range(len(matches)), key=keys.__getitem__)]


def _total(parts: list[Found]) -> Found:
    if len(parts) == 1:
        return parts[0]
    total: Found = {}
    for part in parts:
        for term, times in part.items():
            total[term] = total.get(term, 0) + times
    return total


def _score(passage: Passage, found: Found, lines: list[Found], worth: dict[str, float]) -> float:
    length = 1 - _B + _B * max(passage.size, _USUAL_SIZE / 2) / _USUAL_SIZE
    counts = {term: times / length for term, times in found.items()}
    above = [(passage.lead, _LEAD), *((at, _OUTER_HEADING) for at in passage.headings[:-1])]
    for at, share in [*above, *((at, _HEADING) for at in passage.headings[-1:])]:
        if at is not None:
            for term, times in lines[at].items():
                counts[term] = counts.get(term, 0) + share * min(times, 1)
    score = sum(worth[term] * times * (_K1 + 1) / (times + _K1) for term, times in counts.items())
    in_one_line = max(sum(worth[term] * min(times, 1) for term, times in lines[at].items()) for at in passage.span)
    return score + 0.3 * in_one_line


def _nearness(words: list[Found], pairs: set[frozenset[str]], worth: dict[str, float]) -> float:
    """Credit for terms that are neighbours in the query and at most three words apart in the passage."""
    near = {
        pair
        for at, word in enumerate(words)
        for term in word
        for other in words[at + 1 : at + 4]
        for second in other
        if (pair := frozenset((term, second))) in pairs
    }
    return 0.5 * sum(min(worth[term] for term in pair) for pair in near)


class _Phrase:
    """The query as it was typed, or the part of it in quotation marks."""

    def __init__(self, query: str, terms: Query) -> None:
        typed = quoted[1] if (quoted := _QUOTED.search(query)) else query
        self._typed, self._plain = typed.strip(), plain(typed)
        self._needed = {term for word in typed.split() for term, times in terms.terms_in(word).items() if times > 0.5}
        unspaced = bool(re.search(f"[{UNSPACED}]", typed))
        self._bounded = self._plain if unspaced else f" {self._plain} "
        self.several_words = " " in self._plain or (unspaced and len(self._plain) > 2)

    def grade(self, lines: list[str], found: Found) -> int:
        """0 if it is absent; more if its symbols, its case or a whole line match too."""
        if not self._needed <= found.keys() or self._bounded not in f" {plain(text := ' '.join(lines))} ":
            return 0
        whole_line = any(len(line) < 2 * len(self._typed) + 9 and plain(line) == self._plain for line in lines)
        symbols = fold(self._typed) != self._plain and fold(self._typed) in fold(text)
        return 1 + 2 * symbols + (self._typed in text and not self._typed.islower()) + whole_line
