"""How often the right move is among the best six, on an application that was left out of the fit. It needs no model.

The steps are those of the solutions in `suites/*_solutions.toml`, and those of Gemini's published runs if the
checkout has them under `apps/*/results`. Beside the fitted function stands the plain mean of shared terms and meaning.
"""

import asyncio
import json
import pickle
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.ranking import recorded, solutions
from bench.ranking.solutions import Situation
from kitfox.loop.observe import candidates, features, scoring
from kitfox.loop.ranking import Ranker
from kitfox.loop.trace import Move
from kitfox_core.settings import load

Array = NDArray[np.float32]

_BEST, _HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY = 6, 12, 30, 32, 0.02, 0.015


@dataclass
class Sample:
    app: str
    is_own: bool
    is_reported: bool  # it was recorded, and the right move is on a control
    given: Array  # a row of features for each move, and then one for finishing if the proof allows that
    is_right: NDArray[np.bool_]
    plain: Array  # the scores of the plain ranking


def _variants(it: Situation) -> Iterator[tuple[list[Move], list[bool]]]:
    """The moves, and which are right. Had the rows lacked the right button, it would be right to open the row."""
    moves = candidates.of_site(it.trace, it.page, it.places)
    right = [move for move in moves if any(move.control is control and move.kind == kind for control, kind in it.right)]
    yield moves, [move in right for move in moves]
    if right and right[0].row and right[0].kind == "click":
        moves = [move for move in moves if not (move.row and move.label == right[0].label)]
        yield moves, [move.kind == "open" and any(move.row == each.row for each in right) for move in moves]


async def _samples(situations: list[Situation], is_own: bool, names: list[str]) -> list[Sample]:
    ranker, samples = Ranker(load().settings.agent.ranking_model), []
    for it in situations:
        # With a plan of one step, the proof would let a run finish after any write.
        may_finish = it.may_finish or any(step.effect.writes for step in it.trace.actions[-1:])
        for is_made_up, (moves, is_right) in enumerate(_variants(it)):
            if not (moves and any(is_right := is_right + ([not it.right] if may_finish else []))):
                continue
            described = await features.describe(ranker, moves, it.trace, it.page)
            described.append(features.of_finishing(described, it.trace))
            names[:] = described[0] | described[-1]
            given = np.array([[each.get(name, 0) for name in names] for each in described[: len(is_right)]], np.float32)
            texts = [f"{move.label} {move.context}"[:120] for move in moves]
            plain = np.array(await ranker.scores(it.trace.queries, texts, 60), np.float32)
            samples.append(Sample(it.app, is_own, bool(it.right) and not is_made_up, given, np.array(is_right), plain))
    return samples


def _forward(weights: list[Array], given: Array) -> tuple[Array, Array]:
    layer = given @ weights[0]
    hidden = np.maximum(layer[:, 1:] + weights[1], 0)
    return layer[:, 0] + hidden @ weights[2], hidden


def fit(samples: list[Sample]) -> list[Array]:
    """Adam on the likelihood of the right move. Half of each batch is kitfox's own steps, which have its features."""
    random = np.random.default_rng(1)
    shapes = [(samples[0].given.shape[1], _HIDDEN + 1), (_HIDDEN,), (_HIDDEN,)]
    weights = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(it) for it in weights] for _ in range(2))
    own = sum(it.is_own for it in samples)
    chances = np.array([1 / (own if it.is_own else len(samples) - own) for it in samples])
    rounds = _EPOCHS * len(samples) // _BATCH
    for step in range(1, rounds + 1):
        slopes = [_DECAY * it for it in weights]
        for at in random.choice(len(samples), _BATCH, p=chances / chances.sum()):
            sample = samples[at]
            scores, hidden = _forward(weights, sample.given)
            likely = np.exp(scores - scores.max()) + 1e-12
            error = (likely / likely.sum() - likely * sample.is_right / likely[sample.is_right].sum()) / _BATCH
            inner = np.outer(error, weights[2]) * (hidden > 0)
            slopes[0] += sample.given.T @ np.column_stack([error, inner])
            slopes[1] += inner.sum(0)
            slopes[2] += hidden.T @ error
        for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            rate = _RATE * (1 - step / rounds) * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)
    return weights


def rank(sample: Sample, scores: Array) -> int:
    """Among the moves on controls."""
    return int(sample.is_right[np.argsort(-scores[: len(sample.plain)], kind="stable")].argmax())


def _report(samples: list[Sample]) -> None:
    totals: dict[bool, list[tuple[int, int]]] = {True: [], False: []}

    def tell(name: str, ranks: list[tuple[int, int]]) -> None:
        (fitted, plain), first = (np.array(ranks) < _BEST).mean(0), np.mean([it[0] == 0 for it in ranks])
        print(f"{name}: {len(ranks)} steps, among the best six {fitted:.0%} (first {first:.0%}), plain {plain:.0%}")

    for app in sorted({it.app for it in samples}):
        weights = fit([it for it in samples if it.app != app])
        for is_own, ranks in totals.items():
            left_out = [it for it in samples if (it.app, it.is_own) == (app, is_own) and it.is_reported]
            if found := [(rank(it, _forward(weights, it.given)[0]), rank(it, it.plain)) for it in left_out]:
                ranks += found
                tell(f"{app}, {'solutions' if is_own else 'Gemini'}", found)
    for is_own, ranks in totals.items():
        if ranks:
            tell("All solutions" if is_own else "All of Gemini's", ranks)


def write(samples: list[Sample], names: list[str]) -> None:
    rounded: list[Any] = [it.astype(float).round(3).tolist() for it in fit(samples)]
    rows = ",\n".join(f"  {json.dumps(name)}: {row}" for name, row in zip(names, rounded[0], strict=True))
    scoring.WEIGHTS.write_text(f'{{"features": {{\n{rows}\n}},\n"biases": {rounded[1]},\n"output": {rounded[2]}}}\n')


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--write", action="store_true", help="fit on all steps, and replace kitfox's weights")
    parser.add_argument("--steps", type=Path, help="a file that keeps the solutions' steps, so that they run only once")


def run(args: Namespace) -> None:
    if args.steps and args.steps.exists():
        own = pickle.loads(args.steps.read_bytes())
    else:
        own = solutions.play_all(args.checkout)
        if args.steps:
            args.steps.write_bytes(pickle.dumps(own))
    names: list[str] = []
    samples = asyncio.run(_samples(own, True, names))
    samples += asyncio.run(_samples(recorded.situations(args.checkout), False, names))
    _report(samples)
    if args.write:
        write(samples, names)
