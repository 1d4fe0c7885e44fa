"""The OpenAI-style chat API of llama.cpp's server, LM Studio and vLLM."""

import json
import time
from base64 import b64encode
from collections.abc import AsyncGenerator
from dataclasses import asdict
from typing import Any

from httpx2 import EventSource

from kitfox_core.model.base import Model
from kitfox_core.model.sampling import Sampling
from kitfox_core.model.types import Completion, Delta, Message, ModelError, ModelInfo, Request, ToolCall, Usage


def _messages(messages: list[Message]) -> list[dict[str, Any]]:
    wire: list[dict[str, Any]] = []
    for number, message in enumerate(messages):
        wire.append({"role": message.role, "content": message.content})
        if message.role == "tool":  # it answers the message just before it
            wire[-1]["tool_call_id"] = f"call{number - 1:05}"
        elif message.call:
            function = {"name": message.call.name, "arguments": json.dumps(message.call.arguments)}
            wire[-1]["tool_calls"] = [{"id": f"call{number:05}", "type": "function", "function": function}]
        if message.image:
            if message.role == "tool":  # only a user's message may hold a picture
                wire.append({"role": "user", "content": "This is the picture."})
            picture = {"url": f"data:image/png;base64,{b64encode(message.image).decode()}"}
            wire[-1]["content"] = [
                {"type": "text", "text": wire[-1]["content"]},
                {"type": "image_url", "image_url": picture},
            ]
    return wire


def _call(name: str, arguments: str) -> ToolCall:
    try:
        return ToolCall(name, json.loads(arguments or "{}"))
    except ValueError:
        return ToolCall(name, arguments)


class OpenAIModel(Model):
    @property
    def _root(self) -> str:
        return self.settings.host.removesuffix("/v1")

    async def load(self) -> None:
        await self.complete(Request([Message("user", "Hi")], max_tokens=1))

    async def installed(self) -> list[str]:
        return [model["id"] for model in await self._listed("v1/models")]

    async def _listed(self, route: str) -> list[dict[str, Any]]:
        return list((await self._json(f"{self._root}/{route}")).get("data") or [])

    async def _optional(self, route: str) -> dict[str, Any]:
        try:
            return await self._json(f"{self._root}/{route}")
        except ModelError:
            return {}

    async def _describe(self) -> ModelInfo:
        """The API has no field for the window, so each server's own is asked: vLLM's, llama.cpp's, LM Studio's."""
        name = self.settings.name
        listed = [model for model in await self._listed("v1/models") if model.get("id") == name]
        props = await self._optional("props")
        studio = {} if props else await self._optional(f"api/v0/models/{name}")
        windows = [
            self.settings.context_tokens,
            *(model.get("max_model_len") for model in listed),
            props.get("default_generation_settings", {}).get("n_ctx"),
            studio.get("loaded_context_length"),
        ]
        tools = "tools" in props["chat_template"] if props.get("chat_template") else True
        vision = bool(props.get("modalities", {}).get("vision")) or studio.get("type") == "vlm"
        return ModelInfo(min(window for window in windows if window), tools, thinking=True, vision=vision)

    async def _chat(self, request: Request, sampling: Sampling) -> AsyncGenerator[Delta | Completion]:
        body: dict[str, Any] = {
            "model": self.settings.name,
            "messages": _messages(request.messages),
            **sampling,
            "max_tokens": request.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": request.think},
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
        if request.schema:
            body["response_format"] = {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": request.schema},
            }
        calls: dict[int, list[str]] = {}
        counts: dict[str, int] = {}
        reason, started, first = None, time.monotonic(), 0.0
        async with self._send(f"{self._root}/v1/chat/completions", body) as response:
            async for event in EventSource(response):
                if event.data in ("", "[DONE]"):
                    continue
                chunk, first = self._parse(event.data), first or time.monotonic()
                counts = chunk.get("usage") or counts
                for choice in chunk.get("choices") or []:
                    delta, reason = choice.get("delta") or {}, choice.get("finish_reason") or reason
                    if thought := delta.get("reasoning_content") or delta.get("reasoning"):
                        yield Delta(thought, thinking=True)
                    if delta.get("content"):
                        yield Delta(delta["content"])
                    for part in delta.get("tool_calls") or []:
                        call, function = calls.setdefault(part.get("index", 0), ["", ""]), part.get("function") or {}
                        call[0] += function.get("name") or ""
                        call[1] += function.get("arguments") or ""
        if reason:
            prompt, reply = counts.get("prompt_tokens", 0), counts.get("completion_tokens", 0)
            usage = Usage(prompt, first - started, reply, time.monotonic() - first)
            yield Completion(calls=[_call(*call) for call in calls.values()], cut_short=reason == "length", usage=usage)

    def _unreachable(self) -> str:
        return f"No model server answers at {self.settings.host}. Start it, or set model.host to its address."

    def _missing(self) -> str:
        return f"{self.settings.host} does not serve {self.settings.name}. Name one of its models with --model."
