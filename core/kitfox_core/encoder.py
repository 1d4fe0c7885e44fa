"""Turns texts into vectors of meaning, with a small BERT sentence encoder.

The model's few layers are computed with NumPy, straight from the weights that its makers publish. So any
sentence-transformers model of the BERT kind works, with no export to another format and no PyTorch.
"""

import json
from collections.abc import Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from kitfox_core.encoder_files import WEIGHTS

Vectors = NDArray[np.float32]

_WORDS = "embeddings.word_embeddings.weight"  # most of the file, so only the rows in use are read
_BATCH_TOKENS, _MOST_TOKENS, _MOST_REMEMBERED = 512, 64, 20_000


class Encoder:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if config.get("model_type") != "bert":
            raise ValueError(f"it is a {config.get('model_type')} model, and not a BERT")
        self._heads, self._layers = config["num_attention_heads"], config["num_hidden_layers"]
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        file = cast(Any, safe_open(folder / WEIGHTS, "numpy"))
        names = [name for name in file.keys() if name != _WORDS]  # noqa: SIM118 - it is no dict
        self._weights: dict[str, Vectors] = {name: np.asarray(file.get_tensor(name), np.float32) for name in names}
        self._file = file
        self._known: dict[str, Vectors] = {}

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text."""
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        new = {text: self._tokenizer.encode(text).ids for text in texts if text not in self._known}
        by_length = sorted(new, key=lambda text: len(new[text]))
        ends = accumulate(len(new[text]) for text in by_length)
        for _, group in groupby(zip(ends, by_length, strict=True), lambda it: it[0] // _BATCH_TOKENS):
            batch = [text for _, text in group]
            self._known.update(zip(batch, self._forward([new[text] for text in batch]), strict=True))
        return np.array([self._known[text] for text in texts], np.float32)

    def _linear(self, x: Vectors, name: str) -> Vectors:
        product: Vectors = x @ self._weights[f"{name}.weight"].T
        product += self._weights[f"{name}.bias"]
        return product

    def _normalize(self, x: Vectors, name: str) -> Vectors:
        x = x - x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + 1e-12)
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return cast(Vectors, x)

    def _attend(self, x: Vectors, layer: str, lengths: list[int]) -> Vectors:
        """Texts of one length are taken together, and so need no padding and no mask."""
        parts = [self._linear(x, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed, start = np.empty_like(x), 0
        for length, alike in groupby(lengths):
            count = len(list(alike))
            rows = slice(start, start := start + count * length)
            query, key, value = (it[rows].reshape(count, length, self._heads, -1).swapaxes(1, 2) for it in parts)
            scores = query @ key.swapaxes(-1, -2) / query.shape[-1] ** 0.5
            shares = np.exp(scores - scores.max(-1, keepdims=True))
            mixed[rows] = ((shares / shares.sum(-1, keepdims=True)) @ value).swapaxes(1, 2).reshape(count * length, -1)
        return self._linear(mixed, f"{layer}.attention.output.dense")

    def _forward(self, batch: list[list[int]]) -> Vectors:
        """All texts' tokens are the rows of one matrix, since reading the weights is most of a small batch's time."""
        words, weights, lengths = self._file.get_slice(_WORDS), self._weights, list(map(len, batch))
        x = np.array([words[token : token + 1][0] for ids in batch for token in ids], np.float32)
        x += weights["embeddings.position_embeddings.weight"][[at for length in lengths for at in range(length)]]
        x += weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normalize(x, "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            x = self._normalize(x + self._attend(x, layer, lengths), f"{layer}.attention.output")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.79788456 + 0.03567741 * wide * wide))  # GELU
            x = self._normalize(x + self._linear(wide, f"{layer}.output.dense"), f"{layer}.output")
        sums = np.add.reduceat(x, [0, *accumulate(lengths[:-1])])
        vectors: Vectors = sums / np.linalg.norm(sums, axis=-1, keepdims=True)
        return vectors
