"""The calls that manage Ollama's models."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import httpx

from kitfox.setup.server import client_options
from kitfox.setup.terminal import Report
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import ModelSettings

if TYPE_CHECKING:
    import ollama


class Refused(KitfoxError):
    """Ollama answered with an error. The message is Ollama's own."""


def _lost(settings: ModelSettings) -> KitfoxError:
    return KitfoxError(f"Ollama at {settings.host} stopped answering. Run `kitfox setup` to go on from here.")


def show(settings: ModelSettings, name: str) -> dict[str, Any] | None:
    """Ollama's description of a model, or None if it has none. Runs at every start, so it avoids `import ollama`."""
    try:
        with httpx.Client(timeout=60, **client_options(settings)) as http:
            response = http.post(f"{settings.host}/api/show", json={"model": name})
        body = response.json()
    except httpx.HTTPError as error:
        raise _lost(settings) from error
    except ValueError:
        body = None
    if isinstance(body, dict) and response.is_success:
        return body
    if isinstance(body, dict) and isinstance(body.get("error"), str):
        if response.status_code == 400:
            raise KitfoxError(f"Ollama does not accept {name} as a model's name. Correct model.name or --model.")
        return None  # absent or damaged: getting it again mends both
    raise KitfoxError(f"{settings.host} does not answer like Ollama. Check model.host and model.provider.")


@contextmanager
def client(settings: ModelSettings) -> Iterator["ollama.Client"]:
    import ollama

    try:
        with ollama.Client(settings.host, **client_options(settings)) as opened:
            yield opened
    except ollama.ResponseError as error:
        raise Refused(error.error) from error
    except (httpx.HTTPError, ConnectionError) as error:
        raise _lost(settings) from error


def follow(settings: ModelSettings, updates: Iterable["ollama.ProgressResponse"], report: Report) -> None:
    """Show a pull or an import until it succeeds."""
    status = ""
    for update in updates:
        status = update.status or ""
        stage = status.partition(" sha256:")[0]
        report(stage[:1].upper() + stage[1:], update.completed or 0, update.total or 0)
    if status != "success":
        raise _lost(settings)
