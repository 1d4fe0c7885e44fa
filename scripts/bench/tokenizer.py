"""A real tokenizer for the benchmarks."""

from functools import cache
from typing import Any

TOKENIZER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


@cache
def _tokenizer() -> Any:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    return Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()


def count_tokens(text: str) -> int:
    return len(_tokenizer().encode(text).ids)
