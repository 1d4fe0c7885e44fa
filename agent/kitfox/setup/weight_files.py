"""Collects the files of a model's weights, from a folder or from Hugging Face."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from kitfox.setup.terminal import Ask, Say, reason, size
from kitfox_core.errors import KitfoxError
from kitfox_core.model.names import weights_folder

_SIDE_FILE = re.compile(
    r"(config|generation_config|tokenizer|tokenizer_config|special_tokens_map|added_tokens|chat_template)\.json"
    r"|tokenizer\.model|chat_template\.jinja"
)


def needed(names: Iterable[str], source: str) -> list[str]:
    """The files that an import needs: safetensors with their settings, else one GGUF."""
    top = sorted(name for name in names if "/" not in name)
    tensors = [name for name in top if name.endswith(".safetensors")]
    if tensors and "config.json" in top:
        # Some repositories hold the same weights twice, as shards and consolidated.
        shards = [name for name in tensors if name.startswith("model")] or tensors
        return [name for name in top if _SIDE_FILE.fullmatch(name)] + shards
    if whole := [name for name in top if name.endswith(".gguf") and not re.search(r"mmproj|-\d+-of-\d+", name)]:
        return [min(whole, key=lambda name: ["q4_k_m" not in name.lower(), "q8_0" not in name.lower()])]
    raise KitfoxError(f"{source} holds neither safetensors with a config.json nor a whole GGUF file. Choose another.")


def collect(name: str, ask: Ask, say: Say, check: Callable[[Path], None]) -> dict[str, Path]:
    """Each needed file's name, and where it is on disk. `check` gets the config.json before any weights are moved."""
    path = None if name.startswith("hf:") else weights_folder(name)
    if not path:
        return _download(name.removeprefix("hf:"), ask, say, check)
    if path.is_dir():
        names = needed((entry.name for entry in path.iterdir()), str(path))
        if "config.json" in names:
            check(path / "config.json")
        return {file: path / file for file in names}
    if path.is_file():  # a cache's link may lead to a file with no suffix
        return {"model.gguf": path}
    raise KitfoxError(f"There is no folder of weights at {path}. Correct model.name or --model.")


def _download(repo: str, ask: Ask, say: Say, check: Callable[[Path], None]) -> dict[str, Path]:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", repo):
        raise KitfoxError(f"hf:{repo} does not name a repository. Write it as hf:OWNER/REPO.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    try:
        info = hub.model_info(repo, files_metadata=True, timeout=30)
        sizes = {file.rfilename: file.size for file in info.siblings or []}
        names = needed(sizes, f"hf:{repo}")
        if "config.json" in names:
            check(Path(hub.hf_hub_download(repo, "config.json", revision=info.sha)))
        absent = [
            name for name in names if not isinstance(hub.try_to_load_from_cache(repo, name, revision=info.sha), str)
        ]
        if absent:
            total = sum(
                sizes[name] or hub.get_hf_file_metadata(hub.hf_hub_url(repo, name)).size or 0 for name in absent
            )
            if not ask(f"Download {repo} from Hugging Face ({size(total)})?"):
                raise KitfoxError(
                    f"Ollama has no model hf:{repo}. Get it with `kitfox setup --yes`, or choose another."
                )
            say(f"Downloading {repo}.")
        return {name: Path(hub.hf_hub_download(repo, name, revision=info.sha)) for name in names}
    except KitfoxError:
        raise
    except GatedRepoError as error:
        raise KitfoxError(f"{repo} is gated. Accept its terms at huggingface.co/{repo}, then set HF_TOKEN.") from error
    except RepositoryNotFoundError as error:
        raise KitfoxError(f"Hugging Face has no public model {repo}. Correct the name, or set HF_TOKEN.") from error
    except Exception as error:  # the hub's HTTP library and its errors differ between versions
        raise KitfoxError(
            f"Could not get {repo} from Hugging Face ({reason(error)}).\n"
            "Check the name, the network and the free disk space, or give --model a folder of weights."
        ) from error
