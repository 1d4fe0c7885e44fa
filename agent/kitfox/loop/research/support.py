"""Tells whether a value answers its question. A model finds some answer in any passage, so its word is not enough.

`scripts/bench notes --write` fits the weights.
"""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any

from kitfox.loop import lexical
from kitfox.loop.passages import Passage
from kitfox.loop.ranking import Ranker
from kitfox_core.terms import plain

WEIGHTS = Path(__file__).with_name("support.json")
_CLAUSE_END = re.compile(r"(?<=\D)[.;!?]\s|(?<=\d)\.\s(?=[A-Z])|,\s|\n|\s(?:and|und|et|y|e|en)\s(?!\d{4}\b)")
_MOST_WORDS, _COUNT = 120, "how many, the number of"
_SORTS = {  # of question, each with the sort of value that it takes
    "who, which person": "Anna Smith",
    "when, in which year": "1985",
    "price, cost, how much to pay": "45 euros",
    "how long does it take, time, duration": "5 days",
    "length, height, distance, how far": "25 metres",
    "weight, how heavy, load": "30 kg",
    _COUNT: "12",
    "where, which place": "Bristol",
}


def clauses(passage: Passage) -> list[str]:
    """Its statements. Those of a table's row are its cells, each under its column's name."""
    names, cells = passage.heading.split(" | "), passage.text.split(" | ")
    if len(names) == len(cells) > 1:
        return [f"{name}: {cell}" for name, cell in zip(names, cells, strict=True)]
    return [it.strip() for it in _CLAUSE_END.split(passage.text) if it.strip()]


def _words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(plain(text).split()) if lexical.terms(word) and not word.isdigit()]


async def features(ranker: Ranker, question: str, value: str, passage: Passage) -> dict[str, float]:
    """How the question fits the statement that has the value: by itself, and beside the passage's other statements."""
    stated = clauses(passage)
    own = max(stated, key=lambda it: (lexical.holds(it, value), lexical.overlap(value, it)))
    others = [it for it in stated if it != own]
    subject = f"{passage.title} {stated[0] if ' | ' in passage.text else passage.heading}"
    asked = lexical.without(question, subject) or question
    wanted, text = _words(asked), f"{passage.title} {passage.whole}"
    lacking = _words(lexical.without(asked, text))
    meaning, *rivals = await ranker.similarity([asked], [own, *others])
    near = await ranker.similarity(_words(own) or [own], wanted) or [1]
    near_other = await ranker.similarity(_words(" ".join(others))[:_MOST_WORDS], wanted) or [0]
    anywhere = await ranker.similarity(_words(text)[:_MOST_WORDS], lacking) or [1]
    asks, gives = await ranker.similarity([asked], [*_SORTS]), await ranker.similarity([value], [*_SORTS.values()])
    counted = _words(own.partition(value.partition(" ")[0])[2])[:1] if re.match(r"\d", value) else []
    return {
        "bias": 1,
        "words in passage": lexical.overlap(asked, text),
        "words in statement": lexical.overlap(asked, own),
        "words in another": max((lexical.overlap(asked, it) for it in others), default=0),
        "lacks none": not lacking,
        "meaning": meaning,
        "meaning, short of another": max([meaning, *rivals]) - meaning,
        "meaning of value": (await ranker.similarity([asked], [value]))[0],
        "meaning of all": (await ranker.similarity([question], [f"{passage.subject}: {own}"]))[0],
        "nearest word": max(near),
        "farthest word": min(near),
        "mean word": sum(near) / len(near),
        "nearest word, short of another": max([*near, *near_other]) - max(near),
        "farthest lacking word": min(anywhere),
        "sort": asks[gives.index(max(gives))],
        "sort, short of another": max(asks) - asks[gives.index(max(gives))],
        "counts something else": (1 - max(await ranker.similarity(wanted, counted), default=1))
        * asks[[*_SORTS].index(_COUNT)],
    }


@cache
def _fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_bytes()))


async def answers(ranker: Ranker, question: str, value: str, passage: Passage) -> bool:
    """A passage with all the question's words needs no more. Without the ranking model, most of them must do."""
    found = await features(ranker, question, value, passage)
    if found["lacks none"] or not await ranker.encoder():
        return bool(found["lacks none"]) or found["words in passage"] > 2 / 3
    return bool(sum(weight * found[name] for name, weight in _fitted().items()) > 0)
