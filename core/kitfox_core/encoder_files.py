"""Finds the ranking model's files on this machine, or downloads them."""

from pathlib import Path

WEIGHTS = "model.safetensors"
_FILES = ("config.json", "tokenizer.json", WEIGHTS)


def find(name: str) -> Path | None:
    """The folder of a model that is named by its path, or by its Hugging Face repository and is in that cache."""
    if not name:
        return None
    if (folder := Path(name).expanduser()).is_dir() or name.count("/") != 1:
        return folder if (folder / WEIGHTS).exists() else None
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(name, file) for file in _FILES]
    return Path(str(found[-1])).parent if all(isinstance(path, str) for path in found) else None


def download(name: str) -> None:
    from huggingface_hub import hf_hub_download

    for file in _FILES:
        hf_hub_download(name, file)
