"""Downloads SmolLM3-3B and writes it as a GGUF file, which `kitfox setup --model FILE` imports with its tools.

Ollama runs this architecture but cannot import its safetensors. The live tests and the benchmarks use this model.
Prints the file's path, and does nothing else if the file exists.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import platformdirs
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
Quantization = gguf.GGMLQuantizationType


def read_tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    for path in sorted(folder.glob("*.safetensors")):
        data = np.memmap(path, np.uint8, "r")
        body = 8 + int.from_bytes(data[:8].tobytes(), "little")
        index = json.loads(data[8:body].tobytes())
        index.pop("__metadata__", None)
        for name, entry in index.items():
            start, end = (body + offset for offset in entry["data_offsets"])
            widened = data[start:end].view("<u2").astype("<u4") << 16
            yield name, widened.view("<f4").reshape(entry["shape"])


def write_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def write_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = added["content"], kind
    texts, kinds = zip(*(tokens[number] for number in range(config["vocab_size"])), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([it if isinstance(it, str) else " ".join(it) for it in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text("utf-8"))


def convert(folder: Path, target: Path, quantization: Quantization) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "smollm3")
    write_shape(writer, config)
    write_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weight in read_tensors(folder):
        layer = name.split(".")[-2]
        if heads := rotated.get(layer):  # rotary positions pair a head's halves there, and neighbouring rows in GGUF
            weight = weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        kind = Quantization.F32 if weight.ndim == 1 else Quantization.Q8_0 if layer == "embed_tokens" else quantization
        new_name = names.get_name(name, try_suffixes=(".weight",))
        assert new_name, name
        writer.add_tensor(new_name, gguf.quants.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quantization", choices=["Q4_0", "Q8_0"], default="Q4_0")
    parser.add_argument("--folder", type=Path, default=platformdirs.user_cache_path("kitfox", appauthor=False))
    args = parser.parse_args()
    file = args.folder / f"SmolLM3-3B-{args.quantization}.gguf"
    if not file.exists():
        weights = snapshot_download(REPOSITORY, allow_patterns=["*.json", "*.jinja", "model*.safetensors"])
        args.folder.mkdir(parents=True, exist_ok=True)
        convert(Path(weights), partial := file.with_suffix(".partial"), getattr(Quantization, args.quantization))
        partial.replace(file)
    print(file)
