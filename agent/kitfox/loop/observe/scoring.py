"""The one function that scores a move. `scripts/bench ranking --write` fits its weights."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from kitfox.loop.observe.features import Features

WEIGHTS = Path(__file__).with_name("weights.json")


@cache
def _fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_bytes()))


def scores(described: Sequence[Features]) -> list[float]:
    """Log odds: a weighted sum of the features, plus one small hidden layer for what only counts in combination."""
    import numpy as np

    weights = _fitted()
    names = list(weights["features"])
    given = np.array([[features.get(name, 0) for name in names] for features in described]).reshape(-1, len(names))
    layer = given @ np.array(list(weights["features"].values()))
    hidden = np.maximum(layer[:, 1:] + weights["biases"], 0)
    return list((layer[:, 0] + hidden @ weights["output"]).tolist())
