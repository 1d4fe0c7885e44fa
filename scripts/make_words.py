"""Writes the word list behind kitfox's token estimate."""

import json
import re
import textwrap
from pathlib import Path

from huggingface_hub import hf_hub_download

REPOSITORY, SIZE = "HuggingFaceTB/SmolLM2-1.7B-Instruct", 12_000

if __name__ == "__main__":
    vocabulary = json.loads(Path(hf_hub_download(REPOSITORY, "vocab.json")).read_bytes())
    words = [token[1:] for token in sorted(vocabulary, key=vocabulary.__getitem__) if re.fullmatch("Ġ[a-z]{2,}", token)]
    header = f"# Words that are one token for {REPOSITORY} (Apache-2.0). Made by scripts/make_words.py.\n"
    target = Path(__file__).parents[1] / "core/kitfox_core/words.txt"
    target.write_text(header + textwrap.fill(" ".join(sorted(words[:SIZE])), 120) + "\n")
