"""Ollama's chat API. Sent with httpx2, because the `ollama` client drops `truncate` and flattens tool schemas."""

from base64 import b64encode
from collections.abc import AsyncGenerator
from dataclasses import asdict
from typing import Any

from kitfox_core.model.base import Model
from kitfox_core.model.names import served_name
from kitfox_core.model.sampling import Sampling
from kitfox_core.model.types import Completion, Delta, Message, ModelInfo, Request, ToolCall, Usage

_KEEP_ALIVE = "1h"  # Ollama's own five minutes drop the model and its cache while the user reads or decides


def _message(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.image:
        wire["images"] = [b64encode(message.image).decode()]
    if message.call and message.role == "tool":
        wire["tool_name"] = message.call.name
    elif message.call:
        wire["tool_calls"] = [{"function": asdict(message.call)}]
    return wire


class OllamaModel(Model):
    async def load(self) -> None:
        await self._json(f"{self.settings.host}/api/chat", await self._body() | {"messages": [], "stream": False})

    async def installed(self) -> list[str]:
        return [model["name"] for model in (await self._json(f"{self.settings.host}/api/tags")).get("models") or []]

    async def _describe(self) -> ModelInfo:
        shown = await self._json(f"{self.settings.host}/api/show", {"model": served_name(self.settings.name)})
        limits = [value for key, value in (shown.get("model_info") or {}).items() if key.endswith(".context_length")]
        can = shown.get("capabilities") or []
        architecture = (shown.get("details") or {}).get("family", "")
        size = (shown.get("model_info") or {}).get("general.parameter_count") or 0
        window = min([self.settings.context_tokens, *limits])
        return ModelInfo(window, "tools" in can, "thinking" in can, architecture, size, "vision" in can)

    async def _body(self) -> dict[str, Any]:
        """What every request shares. A different `num_ctx` would reload the model."""
        options = {"num_ctx": (await self.info()).window}
        return {"model": served_name(self.settings.name), "options": options, "keep_alive": _KEEP_ALIVE}

    async def _chat(self, request: Request, sampling: Sampling) -> AsyncGenerator[Delta | Completion]:
        body = await self._body()
        body["options"] |= {**sampling, "num_predict": request.max_tokens}
        if "top_p" in sampling:
            # Ollama's own default of 1.1 also counts against the prompt's last words, such as the tag for a tool call.
            body["options"]["repeat_penalty"] = 1.0
        body |= {"messages": [_message(message) for message in request.messages], "stream": True}
        body |= {"think": request.think, "truncate": False}
        if request.tools:
            body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
        if request.schema:
            body["format"] = request.schema
        calls: list[ToolCall] = []
        async with self._send(f"{self.settings.host}/api/chat", body) as response:
            async for line in response.aiter_lines():
                if not line.strip():
                    continue
                chunk = self._parse(line)
                message = chunk.get("message") or {}
                if message.get("thinking"):
                    yield Delta(message["thinking"], thinking=True)
                if message.get("content"):
                    yield Delta(message["content"])
                for call in message.get("tool_calls") or []:
                    calls.append(ToolCall(call["function"].get("name", ""), call["function"].get("arguments") or {}))
                if chunk.get("done"):
                    usage = Usage(
                        chunk.get("prompt_eval_count", 0),
                        chunk.get("prompt_eval_duration", 0) / 1e9,
                        chunk.get("eval_count", 0),
                        chunk.get("eval_duration", 0) / 1e9,
                    )
                    yield Completion(calls=calls, cut_short=chunk.get("done_reason") == "length", usage=usage)

    def _unreachable(self) -> str:
        return f"Ollama does not answer at {self.settings.host}. Start it with `ollama serve`, or run `kitfox setup`."

    def _missing(self) -> str:
        return f"Ollama has no model {self.settings.name}. Get it with `kitfox setup`, or choose another with --model."
