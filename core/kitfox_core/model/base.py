"""What all model clients share: streaming over HTTP, and errors that name the mend."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import httpx2

from kitfox_core.model import sampling
from kitfox_core.model.thinking import ThinkSplitter
from kitfox_core.model.types import (
    BadReply,
    Completion,
    Delta,
    Message,
    ModelError,
    ModelInfo,
    PromptTooLong,
    Request,
    ToolsRefused,
)
from kitfox_core.net import client_for
from kitfox_core.settings.schema import ModelSettings
from kitfox_core.text import clean

# A long prompt on a CPU is silent for many minutes before its first token.
_TIMEOUT = httpx2.Timeout(1800, connect=5)
_TOO_LONG = re.compile(r"context (length|size|window)|input length|prompt (is )?too long", re.I)
_NO_TOOLS = re.compile(r"tool.choice|tool.call.parser|(not support|unsupported).{0,20}(tool|function)|--jinja", re.I)
_REASON_LENGTH = 200
_TEMPLATE_MARKER = re.compile(
    r"<(?=[|｜][^<>\s]{1,40}[|｜]>|/?(?:think|tool_call|tool_response|tools|s|bos|eos|start_of_turn|end_of_turn)>"
    r"|function=|<SYS>>)|\[(?=/?(?:INST|TOOL_CALLS|TOOL_RESULTS|SYSTEM_PROMPT)\])"
)


def defuse(text: str) -> str:
    """Break chat-template markers, which servers put into the prompt unescaped."""
    return _TEMPLATE_MARKER.sub(r"\g<0> ", clean(text))


def _alternating(messages: list[Message]) -> list[Message]:
    """Gemma's and Mistral's templates refuse a role twice in a row, and a user's turn after a tool's."""
    joined: list[Message] = []
    for message in messages:
        last = joined[-1] if joined else Message("system", "")
        follows_tool = (last.role, message.role) == ("tool", "user")
        if joined and (follows_tool or (last.role == message.role and not last.call)):
            content = f"{last.content}\n\n{message.content}".strip()
            joined[-1] = replace(
                last, content=content, call=last.call or message.call, image=message.image or last.image
            )
        else:
            joined.append(message)
    return joined


def _reason_in(body: str) -> str:
    """A server's own words. A template's complaint stands at the end of a long trace, so both ends are kept."""
    with suppress(ValueError, AttributeError):
        data = json.loads(body)
        error = data.get("error") or data
        body = str((error.get("message") or error.get("detail") or body) if isinstance(error, dict) else error)
    reason = " ".join(clean(body).split()).rstrip(".")
    is_long = len(reason) > 2 * _REASON_LENGTH
    return f"{reason[:_REASON_LENGTH]} … {reason[-_REASON_LENGTH:]}" if is_long else reason


class Model(ABC):
    """One model on one server. Cancelling a request closes its connection, which stops the generation."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self._info: ModelInfo | None = None
        self._enforces: bool | None = None

    async def info(self) -> ModelInfo:
        """What the model can do, and the window in use."""
        self._info = self._info or await self._describe()
        return self._info

    @property
    def ignores_schemas(self) -> bool:
        """Whether the server has been seen to. The prompt must then spell out the reply's form."""
        return self._enforces is False

    def note_ignored_schema(self) -> None:
        self._enforces = False

    async def enforces_schemas(self) -> bool:
        """Some servers ignore a schema without a word. Asked for a greeting, only one that enforces it gives this."""
        if self._enforces is None:
            schema = {"type": "object", "properties": {"z": {"const": 7}}, "required": ["z"]}
            try:
                reply = await self.complete(Request([Message("user", "Say hello.")], 16, schema=schema))
            except BadReply:
                reply = Completion()
            self._enforces = bool(re.match(r'\{\s*"z"\s*:\s*7', reply.text))
        return self._enforces

    async def stream(self, request: Request) -> AsyncGenerator[Delta | Completion]:
        """Yield the reply's pieces, then the whole of it."""
        messages = _alternating([replace(message, content=defuse(message.content)) for message in request.messages])
        info = await self.info()
        think = request.think and info.thinking
        family = sampling.family_of(self.settings.name, info.architecture)
        chosen = sampling.choose(self.settings, family, request, think)
        splitter, thinking = ThinkSplitter(), ""
        async with aclosing(self._chat(replace(request, messages=messages, think=think), chosen)) as items:
            async for item in items:
                if isinstance(item, Completion):
                    for delta in splitter.finish():
                        yield delta
                    text, thinking = splitter.text.strip(), (thinking + splitter.thinking).strip()
                    if request.schema and not text and thinking.startswith(("{", "[")):  # as LM Studio sends it
                        text, thinking = thinking, ""
                    yield replace(item, text=text, thinking=thinking)
                    return
                if item.thinking:
                    thinking += clean(item.text)
                    yield Delta(clean(item.text), thinking=True)
                else:
                    for delta in splitter.feed(clean(item.text)):
                        yield delta
        raise BadReply("The model's reply broke off before its end.")

    async def complete(self, request: Request) -> Completion:
        items = [item async for item in self.stream(request)]
        assert isinstance(items[-1], Completion)
        return items[-1]

    @abstractmethod
    async def load(self) -> None:
        """Bring the model into memory, so that the first request does not wait for that."""

    @abstractmethod
    async def installed(self) -> list[str]:
        """The names of the models that the server has."""

    @abstractmethod
    async def _describe(self) -> ModelInfo: ...

    @abstractmethod
    def _chat(self, request: Request, sampling: sampling.Sampling) -> AsyncGenerator[Delta | Completion]: ...

    @abstractmethod
    def _unreachable(self) -> str: ...

    @abstractmethod
    def _missing(self) -> str: ...

    @asynccontextmanager
    async def _send(self, url: str, body: dict[str, Any] | None = None) -> AsyncIterator[httpx2.Response]:
        headers = {"Authorization": f"Bearer {self.settings.api_key}"} if self.settings.api_key else {}
        answered = False
        try:
            async with (
                client_for(url, timeout=_TIMEOUT, headers=headers) as client,
                client.stream("GET" if body is None else "POST", url, json=body) as response,
            ):
                answered = True
                if not response.is_success:
                    raise self._failure((await response.aread()).decode(errors="replace"), response.status_code)
                yield response
        except httpx2.HTTPError as error:
            if answered:
                raise BadReply(f"The connection to {self.settings.host} broke during the reply.") from error
            raise ModelError(self._unreachable()) from error

    async def _json(self, url: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        async with self._send(url, body) as response:
            return self._parse(await response.aread())

    def _parse(self, line: str | bytes) -> dict[str, Any]:
        try:
            data = json.loads(line)
        except ValueError:
            data = None
        if not isinstance(data, dict):
            host, provider = self.settings.host, self.settings.provider
            raise ModelError(f"{host} does not answer like an {provider} server. Check model.host and model.provider.")
        if data.get("error"):
            raise self._failure(json.dumps(data), 500)
        return data

    def _failure(self, body: str, status: int) -> ModelError:
        reason = _reason_in(body)
        if status == 404:
            return ModelError(f"{self._missing()} The server said: {reason}." if reason else self._missing())
        if status in (401, 403):
            return ModelError(f"{self.settings.host} refused the request ({status}: {reason}). Set model.api_key.")
        if _NO_TOOLS.search(reason):
            return ToolsRefused(f"The model server takes no tools ({reason}).")
        if _TOO_LONG.search(reason):
            return PromptTooLong(f"The prompt does not fit the model's window ({reason}). Raise model.context_tokens.")
        if "memory" in reason:
            return ModelError(f"{self.settings.name} does not fit: {reason}. Choose a smaller model with --model.")
        if status >= 500:
            return BadReply(f"The model server failed: {reason}.")
        return ModelError(f"The model server refused the request: {reason}. Check model.name and the server's log.")
