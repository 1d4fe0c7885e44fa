"""How often research accepts a right note, and a wrong one, on a passage that was left out of the fit.

It needs the ranking model and no other. A note is a value that a model has copied from a passage for a question.
"""

import asyncio
import json
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from kitfox.loop.passages import Passage
from kitfox.loop.ranking import Ranker
from kitfox.loop.research import support
from kitfox_core.settings import load

_DECAY, _ROUNDS = 0.1, 25
_WRONG_ACCEPTED = 0.1  # the cut lets this share of wrong notes pass
_RIGHT, _OTHER_VALUE, _NO_ANSWER = range(3)


async def _notes() -> list[tuple[int, int, dict[str, float]]]:
    """Each note's passage, its kind and its features."""
    ranker, notes = Ranker(load().settings.agent.ranking_model), []
    for number, given in enumerate(
        tomllib.loads(Path(__file__).with_name("passages.toml").read_text("utf-8"))["passages"]
    ):
        passage = Passage(given.pop("text"), given.pop("heading", ""), "", given.pop("title"))
        for answer, questions in given.items():
            for question, value in ((question, value) for question in questions for value in given if value):
                kind = _RIGHT if value == answer else _OTHER_VALUE if answer else _NO_ANSWER
                notes.append((number, kind, await support.features(ranker, question, value, passage)))
    return notes


def _fit(given: NDArray[np.float64], kinds: NDArray[np.int64]) -> NDArray[np.float64]:
    """Logistic regression by Newton's method. The first weight is the bias, which is then moved to make the cut 0."""
    weights, decay = np.zeros(given.shape[1]), _DECAY * np.eye(given.shape[1])
    for _ in range(_ROUNDS):
        likely = 1 / (1 + np.exp(-given @ weights))
        slope = given.T @ (likely - (kinds == _RIGHT)) + decay @ weights
        weights -= np.linalg.solve(given.T * (likely * (1 - likely)) @ given + decay, slope)
    weights[0] -= np.quantile(given[kinds == _NO_ANSWER] @ weights, 1 - _WRONG_ACCEPTED)
    return weights


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--write", action="store_true", help="fit on all passages, and replace kitfox's weights")


def run(args: Namespace) -> None:
    notes = asyncio.run(_notes())
    passages, kinds = (np.array([note[at] for note in notes]) for at in (0, 1))
    given, accepted = np.array([list(note[2].values()) for note in notes], float), np.zeros(len(notes), bool)
    for number in set(passages):
        own = passages == number
        accepted[own] = given[own] @ _fit(given[~own], kinds[~own]) > 0
    accepted |= np.array([note[2]["lacks none"] for note in notes], bool)
    for kind, name in enumerate(("Right", "With another value of the passage", "For a question with no answer")):
        print(f"{name}: {accepted[kinds == kind].mean():.0%} of {sum(kinds == kind)} accepted")
    if args.write:
        weights = dict(zip(notes[0][2], _fit(given, kinds).round(3).tolist(), strict=True))
        support.WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")
