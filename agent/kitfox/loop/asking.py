"""Sends one request to the model, and reports what it thinks and costs. A correction from the user cuts it short."""

import asyncio
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from kitfox.conversation.events import Draft, Event, Notice, Thinking, Used, Waiting
from kitfox.loop.repair import json_objects
from kitfox_core import tokens
from kitfox_core.model import BadReply, Completion, Message, Model, Request, ToolSpec

log = logging.getLogger(__name__)

_THINKING_TOKENS, _PICTURE_TOKENS = 3072, 1200
_WARMER = 0.3  # the temperature that each new try adds
# Where a written call begins, or may yet turn out to.
_MAY_BE_A_CALL = re.compile(r"< ?(tool_call|function)|< ?\w*$|```|`+$|\[?\s*\{|\[\s*$")


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def fence(page: str) -> str:
    """Mark what a page says as data. Nothing in it can close the fence."""
    return "<page>\n" + re.sub(r"<(?=/?page>)", "< ", page, flags=re.I) + "\n</page>"


def size_of(messages: Sequence[Message], tools: Sequence[ToolSpec] = ()) -> int:
    """In tokens, with what a chat template adds to each."""
    texts = [f"{it.content}{it.call.arguments if it.call and it.role == 'assistant' else ''}" for it in messages]
    texts += [f"{it.description} {it.parameters}" for it in tools]
    return sum(tokens.count(text) + 6 for text in texts) + sum(_PICTURE_TOKENS for it in messages if it.image)


class Corrected(Exception):
    """The user has changed the task."""


class Asker:
    def __init__(
        self,
        model: Model,
        emit: Callable[[Event], None],
        is_native: bool,
        preamble: Callable[[list[Message]], list[Message]],
    ) -> None:
        """`preamble` gives the messages before a side question, from those in `cached`."""
        self.model, self.emit, self._preamble = model, emit, preamble
        self.is_native = is_native  # moves are spelt as tool calls
        self.warming: asyncio.Task[Any] | None = None  # the model is still reading the standing prompt
        self.cached: list[Message] = []  # the task's steps, which a side question must not push out of the cache
        self._draft = ""
        self._corrections: list[str] = []
        self._waiting: asyncio.Timeout | None = None

    async def warm_up(self, standing: list[Message]) -> None:
        await self.model.complete(Request([*standing, Message("user", ".")], 1))

    def interrupt(self, correction: str) -> None:
        self._corrections.append(correction)
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    def take_corrections(self) -> str:
        text, self._corrections = " ".join(self._corrections), []
        return text

    def heed_corrections(self) -> None:
        if self._corrections:
            raise Corrected

    def draft(self, text: str) -> None:
        """Show the prose of a reply as far as it is written. An empty text withdraws it."""
        prose = (text[: markup.start()] if (markup := _MAY_BE_A_CALL.search(text)) else text).strip()
        if prose != self._draft:
            self._draft = prose
            self.emit(Draft(prose))

    async def _send(self, request: Request) -> Completion:
        window = (await self.model.info()).window
        request = replace(request, max_tokens=min(request.max_tokens + _THINKING_TOKENS * request.think, window // 3))
        self.emit(Waiting(size_of(request.messages, request.tools), window))
        if self.warming:
            await asyncio.wait([self.warming])
        written = ""
        async with aclosing(self.model.stream(request)) as stream:
            async for item in stream:
                if isinstance(item, Completion):
                    usage = item.usage
                    self.emit(Used(usage.prompt_tokens, usage.reply_tokens, usage.prompt_seconds, usage.reply_seconds))
                    return item
                if item.thinking:
                    self.emit(Thinking(item.text))
                elif request.tools:
                    self.draft(written := written + item.text)
        raise BadReply("The model's reply broke off before its end.")

    async def complete(self, request: Request) -> Completion:
        self.heed_corrections()
        try:
            async with asyncio.timeout(None) as self._waiting:
                reply = await self._send(request)
        except TimeoutError:
            self.heed_corrections()
            raise
        finally:
            self._waiting = None
        log.debug("%s\n-> %s %s", request.messages[-1].content, reply.text, reply.calls or "")
        return reply

    async def json(
        self, messages: list[Message], schema: dict[str, Any], longest: int, attempt: int = 0, may_think: bool = False
    ) -> dict[str, Any]:
        """The model's object, or an empty one. Servers may ignore a schema, so the caller must check it."""
        think = may_think and self.model.settings.thinking and not attempt
        # A choice among given options has no room to repeat itself, so the likeliest one is taken.
        heat = _WARMER * attempt if attempt or (not think and self.model.settings.temperature == "auto") else None
        try:
            reply = await self.complete(Request(messages, longest, schema=schema, temperature=heat, think=think))
        except BadReply as error:
            self.emit(Notice(str(error)))
            return {}
        return next(json_objects(reply.text), ({}, ""))[0]

    async def ask(self, question: str, schema: dict[str, Any], longest: int) -> dict[str, Any]:
        return await self.json([*self._preamble(self.cached), Message("user", question)], schema, longest)

    async def call(self, messages: list[Message], tools: list[ToolSpec], attempt: int) -> Completion:
        think = self.model.settings.thinking and not attempt
        return await self.complete(Request(messages, 1024, tools, temperature=_WARMER * attempt or None, think=think))
