"""The calls that manage Ollama's models."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from kitfox.setup.server import http_client
from kitfox.setup.terminal import Report
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ModelSettings


class Refused(KitfoxError):
    """Ollama answered with an error. The message is Ollama's own."""


def _lost(settings: ModelSettings) -> KitfoxError:
    return KitfoxError(f"Ollama at {settings.host} stopped answering. Run `kitfox setup` to go on from here.")


@contextmanager
def client(settings: ModelSettings, timeout: float | None = None) -> Iterator[httpx2.Client]:
    try:
        with http_client(settings, timeout) as http:
            yield http
    except httpx2.HTTPError as error:
        raise _lost(settings) from error


def show(settings: ModelSettings, name: str) -> dict[str, Any] | None:
    """Ollama's description of a model, or None if it has none."""
    with client(settings, timeout=60) as http:
        response = http.post(f"{settings.host}/api/show", json={"model": name})
    try:
        body = response.json()
    except ValueError:
        body = None
    if isinstance(body, dict) and response.is_success:
        return body
    if isinstance(body, dict) and isinstance(body.get("error"), str):
        if response.status_code == 400:
            raise KitfoxError(f"Ollama does not accept {name} as a model's name. Correct model.name or --model.")
        return None  # absent or damaged: getting it again mends both
    raise KitfoxError(f"{settings.host} does not answer like Ollama. Check model.host and model.provider.")


def delete(settings: ModelSettings, name: str) -> None:
    with client(settings, timeout=60) as http:
        http.request("DELETE", f"{settings.host}/api/delete", json={"model": name})


def follow(settings: ModelSettings, route: str, body: dict[str, Any], report: Report) -> None:
    """Start a `pull` or a `create`, and report its progress until it succeeds."""
    status = ""
    with client(settings) as http, http.stream("POST", f"{settings.host}/api/{route}", json=body) as response:
        for line in filter(str.strip, response.iter_lines()):
            try:
                update = json.loads(line)
            except ValueError:
                raise Refused(line) from None
            if "error" in update:
                raise Refused(update["error"])
            status = update.get("status", "")
            stage = status.partition(" sha256:")[0]
            report(stage[:1].upper() + stage[1:], update.get("completed", 0), update.get("total", 0))
    if status != "success":
        raise _lost(settings)
