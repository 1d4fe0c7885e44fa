"""Imports safetensors or GGUF weights into Ollama, with their chat template."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import httpx

from kitfox.setup import api, sources, templates
from kitfox.setup.server import client_options
from kitfox.setup.terminal import Ask, Report, Say, progress, reason
from kitfox_core.errors import KitfoxError
from kitfox_core.model import served_name
from kitfox_core.settings.schema import ModelSettings

_SMALL_BYTES = 9e9  # about four billion parameters at 16 bits


def quantization(files: dict[str, Path]) -> str | None:
    """Small models suffer most from four bits, and a CPU reads prompts faster at eight. Large ones need the memory."""
    total = sum(path.stat().st_size for name, path in files.items() if name.endswith(".safetensors"))
    return None if not total else "q8_0" if total < _SMALL_BYTES else "q4_K_M"


def import_weights(settings: ModelSettings, name: str, ask: Ask, say: Say) -> None:
    files, served = sources.collect(name, ask, say), served_name(name)
    jinja = templates.own_template(files)
    if not jinja:
        raise KitfoxError(f"{name} has no chat template, so it is not a chat model. Choose its Instruct version.")
    chat = templates.recognise(jinja)
    say(f"Importing {name} into Ollama. This happens once and can take a few minutes.")
    try:
        with api.client(settings) as client, progress(say) as report:
            digests = {file: _upload(settings, file, path, report) for file, path in files.items()}
            updates = client.create(
                served,
                files=digests,
                quantize=quantization(files),
                template=chat.template if chat else None,
                parameters={"stop": list(chat.stop)} if chat else None,
                stream=True,
            )
            api.follow(settings, updates, report)
            if not chat and not _knows_format(settings, served):
                client.delete(served)
                raise KitfoxError(
                    f"Neither kitfox nor Ollama knows the chat format of {name}.\n"
                    "Import it with `ollama create` and a TEMPLATE of your own, then pass its name to --model."
                )
    except api.Refused as error:
        raise KitfoxError(
            f"Ollama could not import {name} ({reason(error)}).\nTry a GGUF build of it, or a newer Ollama."
        ) from error


def _knows_format(settings: ModelSettings, served: str) -> bool:
    """For a format that it does not recognise, Ollama silently passes the bare prompt."""
    shown = api.show(settings, served) or {}
    return shown.get("template", "") not in ("", "{{ .Prompt }}") or "\nRENDERER " in shown.get("modelfile", "")


def _upload(settings: ModelSettings, name: str, path: Path, report: Report) -> str:
    """The `ollama` client's upload shows no progress, and sends what the server already has."""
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
    with httpx.Client(timeout=600, **client_options(settings)) as http:
        if not http.head(url).is_success:
            response = http.post(url, content=blocks("Copying"), headers={"Content-Length": str(total)})
            if not response.is_success:
                raise api.Refused(response.text)
    return digest
