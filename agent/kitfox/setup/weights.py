"""Imports safetensors or GGUF weights into Ollama, with their chat template."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from kitfox.setup import ollama_api, templates, weight_files
from kitfox.setup.terminal import Ask, Report, Say, progress, reason
from kitfox_core.errors import KitfoxError
from kitfox_core.model import served_name
from kitfox_core.settings.schema import ModelSettings

_SMALL_BYTES = 9e9  # about four billion parameters at 16 bits


def quantization(files: dict[str, Path]) -> str | None:
    """Small models suffer most from four bits, and a CPU reads prompts faster at eight. Large ones need the memory."""
    total = sum(path.stat().st_size for name, path in files.items() if name.endswith(".safetensors"))
    return None if not total else "q8_0" if total < _SMALL_BYTES else "q4_K_M"


def _check_architecture(settings: ModelSettings, name: str, config: Path) -> None:
    """Try an import of the config alone. It always fails, but Ollama looks at the architecture first."""
    with suppress(ollama_api.Refused):
        digest = _upload(settings, config.name, config, _quiet)
        probe = {"model": "kitfox-probe", "files": {"config.json": digest, "model.safetensors": digest}}
        try:
            ollama_api.follow(settings, "create", probe, _quiet)
        except ollama_api.Refused as error:
            if "unsupported architecture" in str(error):
                raise KitfoxError(
                    f"This Ollama cannot import the safetensors of {name} ({reason(error)}), so none were fetched.\n"
                    "Take a GGUF build of it: give --model a repository that holds one, as hf:OWNER/REPO-GGUF, "
                    "or the path of a .gguf file."
                ) from error
        else:
            ollama_api.delete(settings, "kitfox-probe")


def _quiet(stage: str, done: int, total: int) -> None:
    """Reports nothing."""


def import_weights(settings: ModelSettings, name: str, ask: Ask, say: Say) -> None:
    files = weight_files.collect(name, ask, say, partial(_check_architecture, settings, name))
    served, jinja = served_name(name), templates.own_template(files)
    if not jinja:
        raise KitfoxError(f"{name} has no chat template, so it is not a chat model. Choose its Instruct version.")
    options = templates.import_options(jinja)
    say(f"Importing {name} into Ollama. This happens once and can take a few minutes.")
    try:
        with progress(say) as report:
            body = {"model": served, "files": {file: _upload(settings, file, it, report) for file, it in files.items()}}
            body |= {"quantize": kind} if (kind := quantization(files)) else {}
            ollama_api.follow(settings, "create", body | options, report)
    except ollama_api.Refused as error:
        raise KitfoxError(
            f"Ollama could not import {name} ({reason(error)}).\nTry a GGUF build of it, or a newer Ollama."
        ) from error
    shown = ollama_api.show(settings, served) or {}
    if not options and not _knows_format(shown):
        ollama_api.delete(settings, served)
        raise KitfoxError(
            f"Neither kitfox nor Ollama knows the chat format of {name}.\n"
            "Import it with `ollama create` and a TEMPLATE of your own, then pass its name to --model."
        )
    if "tools" in jinja and "tools" not in shown.get("capabilities", []):
        say(f"kitfox does not know how {name} writes tool calls, so it will work in guided steps.")


def _knows_format(shown: dict[str, Any]) -> bool:
    """For a format that it does not recognise, Ollama silently passes the bare prompt."""
    return shown.get("template", "") not in ("", "{{ .Prompt }}") or "\nRENDERER " in shown.get("modelfile", "")


def _upload(settings: ModelSettings, name: str, path: Path, report: Report) -> str:
    """Give Ollama a file, unless it has it already. Returns its digest."""
    total = path.stat().st_size

    def blocks(stage: str) -> Iterator[bytes]:
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                if total > 50e6:
                    report(f"{stage} {name}", file.tell(), total)
                yield block

    checksum = hashlib.sha256()
    for block in blocks("Checking"):
        checksum.update(block)
    digest = f"sha256:{checksum.hexdigest()}"
    url = f"{settings.host}/api/blobs/{digest}"
    with ollama_api.client(settings, timeout=600) as http:
        if not http.head(url).is_success:
            response = http.post(url, content=blocks("Copying"), headers={"Content-Length": str(total)})
            if not response.is_success:
                raise ollama_api.Refused(response.text)
    return digest
