"""The encoder against a plain, one-token-at-a-time BERT on tiny random weights."""

import json
import math

import numpy as np
import pytest
from safetensors.numpy import save_file

from kitfox_core import encoder_files
from kitfox_core.encoder import Encoder

WORDS, WIDTH = ["[UNK]", "red", "fox", "hen", "runs"], 8
LAYER = "encoder.layer.0"


@pytest.fixture
def weights(tmp_path):
    shapes = {f"embeddings.{name}_embeddings.weight": (64, WIDTH) for name in ("word", "position", "token_type")}
    for name in ("embeddings", f"{LAYER}.attention.output", f"{LAYER}.output"):
        shapes |= {f"{name}.LayerNorm.weight": (WIDTH,), f"{name}.LayerNorm.bias": (WIDTH,)}
    attention = [f"attention.{name}" for name in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        shapes |= {f"{LAYER}.{name}.weight": (WIDTH, WIDTH), f"{LAYER}.{name}.bias": (WIDTH,)}
    rng = np.random.default_rng(1)
    made = {name: rng.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(made, tmp_path / encoder_files.WEIGHTS)
    config = {"model_type": "bert", "num_attention_heads": 2, "num_hidden_layers": 1}
    (tmp_path / "config.json").write_text(json.dumps(config))
    pieces = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    pieces |= {"max_input_chars_per_word": 100, "vocab": {word: at for at, word in enumerate(WORDS)}}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": pieces}
    tokenizer |= dict.fromkeys(("truncation", "padding", "normalizer", "post_processor", "decoder"))
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    return made


def reference(weights, text):
    def linear(x, name):
        return weights[f"{LAYER}.{name}.weight"] @ x + weights[f"{LAYER}.{name}.bias"]

    def normal(x, name):
        return (x - x.mean()) / x.std() * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, place, kind = (weights[f"embeddings.{it}_embeddings.weight"] for it in ("word", "position", "token_type"))
    xs = [normal(word[WORDS.index(it)] + place[at] + kind[0], "embeddings") for at, it in enumerate(text.split())]
    total = 0
    for x in xs:
        heads = []
        for head in (slice(0, 4), slice(4, 8)):
            query = linear(x, "attention.self.query")[head]
            shares = np.exp([query @ linear(other, "attention.self.key")[head] / 2 for other in xs])
            heads += list(shares / shares.sum() @ [linear(other, "attention.self.value")[head] for other in xs])
        mixed = normal(x + linear(np.array(heads), "attention.output.dense"), f"{LAYER}.attention.output")
        wide = np.array([it * (1 + math.erf(it / 2**0.5)) / 2 for it in linear(mixed, "intermediate.dense")])
        total = total + normal(mixed + linear(wide, "output.dense"), f"{LAYER}.output")
    return total / np.linalg.norm(total)


def test_vectors_are_those_of_a_bert_whatever_the_batch(weights, tmp_path):
    texts = ["red fox runs", "hen", "fox red", "red hen", "hen"]
    vectors = Encoder(encoder_files.find(str(tmp_path))).encode(texts)
    assert np.allclose(vectors, [reference(weights, text) for text in texts], atol=2e-3)


def test_another_kind_of_model_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    with pytest.raises(ValueError, match="not a BERT"):
        Encoder(tmp_path)
