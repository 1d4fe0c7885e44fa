"""One call's dealings with the model: retries, remembered replies, progress and coverage."""

import hashlib
import json
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from kitfox_core.errors import KitfoxError
from kitfox_core.model import BadReply, Completion, Message, Model, PromptTooLong, Request
from kitfox_core.settings.schema import ChunkingSettings
from kitfox_core.tokens import count
from kitfox_servers.reading.chunks import Chunk
from kitfox_servers.reading.values import says_nothing
from kitfox_servers.toolkit import report_progress

T = TypeVar("T")
_REMEMBERED = 4096
_TEMPLATE_TOKENS = 100  # the chat template's markers, and the reminder that a retry adds
_SAMPLE = "The ferry leaves from Pier 4 and takes 35 minutes. Ann Lee sells the tickets at the harbour office."
_NEAR_MISSES = [
    ("Who built the ferry?", "Ann Lee"),
    ("How long is the wait for a ticket?", "35 minutes"),
    ("Where does the ferry arrive?", "Pier 4"),
    ("Where does Ann Lee live?", "the harbour office"),
]


class Unusable(Exception):
    """The model gave no reply that could be used."""


class TooMuch(Unusable):
    """The prompt or the reply ran out of room. Less text at a time may work."""


@dataclass
class Coverage:
    read: int = 0
    total: int = 0
    failed: int = 0


class ModelCalls:
    """`replies` outlives the call, so that a second one passes at once through what the first has read."""

    def __init__(
        self, model: Model, window: int, chunking: ChunkingSettings, replies: OrderedDict[bytes, Completion]
    ) -> None:
        self._model, self._replies = model, replies
        self.window, self.chunking = window, chunking
        self.coverage = Coverage()
        self.problem = ""  # why the last failed chunk failed
        self.doubts: list[str] = []  # each names a value that can be read two ways
        self._steps = 0

    def room(self, prompt: list[Message], reply_tokens: int = 0) -> int:
        """The tokens that the window has left beside a prompt and its reply."""
        room = self.window - sum(count(message.content) for message in prompt) - reply_tokens - _TEMPLATE_TOKENS
        if room < 150:
            raise KitfoxError(
                f"The request leaves no room for the page in a window of {self.window} tokens. "
                "Ask for less at a time, or raise model.context_tokens."
            )
        return room

    async def progress(self, message: str) -> None:
        self._steps += 1
        left = self.coverage.total - self.coverage.read - self.coverage.failed
        await report_progress(self._steps - 1, self._steps - 1 + max(left, 1), message)

    async def read(self, chunk: Chunk, reader: Callable[[Chunk], Awaitable[None]]) -> None:
        """Run `reader` on a chunk and count it as read or as failed."""
        coverage = self.coverage
        await self.progress(f"Reading part {coverage.read + coverage.failed + 1} of {coverage.total}")
        if await self._try(chunk, reader, splits=2):
            coverage.read += 1
        else:
            coverage.failed += 1

    async def _try(self, chunk: Chunk, reader: Callable[[Chunk], Awaitable[None]], splits: int) -> bool:
        try:
            await reader(chunk)
        except Unusable as error:
            if isinstance(error, TooMuch) and splits and (halves := chunk.halves()):
                return all([await self._try(half, reader, splits - 1) for half in halves])
            self.problem = str(error)
            return False
        return True

    async def ask(self, request: Request, parse: Callable[[Completion], T], reminder: str) -> T:
        """Ask, and once more with a reminder if `parse` raises Unusable."""
        key = hashlib.sha256(ascii(request).encode()).digest()
        if key in self._replies:
            self._replies.move_to_end(key)
            return parse(self._replies[key])
        again = replace(request, messages=_with_note(request.messages, reminder), temperature=0.3)
        problem = ""
        for attempt in (replace(request, temperature=0), again):
            try:
                completion = await self._model.complete(attempt)
                result = parse(completion)
            except TooMuch:
                raise
            except PromptTooLong as error:
                raise TooMuch(str(error)) from error
            except (BadReply, Unusable) as error:
                problem = str(error)
                continue
            self._replies[key] = completion
            if len(self._replies) > _REMEMBERED:
                self._replies.popitem(last=False)
            return result
        raise Unusable(problem)

    async def ask_json(
        self, prompt: list[Message], properties: dict[str, Any], max_tokens: int, check: Callable[[Any], T]
    ) -> T:
        """`check` gets the reply's JSON, or None if the model said in words that it found nothing."""
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        reminder = f"Reply with only a JSON object of this form: {_outline(schema)}"
        if self._model.ignores_schemas:
            prompt = _with_note(prompt, reminder)

        def parse(completion: Completion) -> T:
            if not (completion.cut_short or _fits(completion.text, schema)):
                self._model.note_ignored_schema()
            return check(_json_in(completion))

        return await self.ask(Request(prompt, max_tokens, schema=schema), parse, reminder)

    async def confirms(self, text: str, wanted: str, value: object) -> bool:
        """A second look, on a few lines only, at a value that stands on the page but may answer something else."""
        question = f"Text:\n{text}\n\nWanted: {wanted}\nProposed: {value}\nDoes the text give this as what is wanted?"
        prompt = [Message("system", 'Check a proposed answer. Reply {"correct": true} or {"correct": false}.')]

        def check(reply: Any) -> bool:
            verdict = str(reply.get("correct") if isinstance(reply, dict) else reply).lower()
            if verdict not in ("true", "yes", "false", "no", "none"):
                raise Unusable("The model did not say yes or no.")
            return verdict not in ("false", "no")

        return await self.ask_json([*prompt, Message("user", question)], {"correct": {"type": "boolean"}}, 16, check)

    async def discerns(self) -> bool:
        """Whether the model turns down near misses. Its replies are remembered, so this is paid for once."""
        for wanted, value in _NEAR_MISSES:
            if await self.confirms(_SAMPLE, wanted, value):
                return False
        return True


def _with_note(prompt: list[Message], note: str) -> list[Message]:
    return [*prompt[:-1], Message("user", f"{prompt[-1].content}\n\n{note}")]


def _outline(schema: dict[str, Any]) -> str:
    """A schema as a sample of its form, which a small model follows better than the schema itself."""
    if "properties" in schema:
        fields = (f"{json.dumps(key, ensure_ascii=False)}: {_outline(it)}" for key, it in schema["properties"].items())
        return f"{{{', '.join(fields)}}}"
    if "items" in schema:
        return f"[{_outline(schema['items'])}, ...]"
    if "enum" in schema:
        return " or ".join(json.dumps(choice, ensure_ascii=False) for choice in schema["enum"])
    return " or ".join([schema["type"]] if isinstance(schema["type"], str) else schema["type"])


def _fits(text: str, schema: dict[str, Any]) -> bool:
    from jsonschema import Draft202012Validator

    try:
        return Draft202012Validator(schema).is_valid(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return False


def _json_in(completion: Completion) -> Any:
    """The JSON in a reply that may have a code fence or words around it."""
    text = completion.text
    problem = Unusable("The model's reply was not the JSON that was asked for.")
    if start := re.search(r'\{|\[\s*["{\[\]\d-]', text):
        try:
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
        except (ValueError, RecursionError):
            raise TooMuch("The model's reply ran past its limit.") if completion.cut_short else problem from None
    if verdict := re.match(r"\W*(?:(yes|true)\b|(?:no|false)\W*(?:[,.]|$))", text, re.I):
        return bool(verdict[1])
    if text.strip() and says_nothing(text):
        return None
    raise problem
