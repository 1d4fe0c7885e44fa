"""Sends one request to the model, and reports what it thinks and costs. A correction from the user cuts it short."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from kitfox.conversation.events import Draft, Event, Notice, Thinking, Used, Waiting
from kitfox.loop import examples, prompts
from kitfox.loop.repair import json_objects
from kitfox_core import tokens
from kitfox_core.model import BadReply, Completion, Message, Model, PromptTooLong, Request, ToolSpec

log = logging.getLogger(__name__)

_THINKING_TOKENS = 3072
# Where a written call begins, or may yet turn out to.
_MAY_BE_A_CALL = re.compile(r"< ?(tool_call|function)|< ?\w*$|```|`+$|\[?\s*\{|\[\s*$")


def size_of(messages: Sequence[Message]) -> int:
    """In tokens, with what a chat template adds to each."""
    return sum(tokens.count(message.content) + 6 for message in messages)


class Corrected(Exception):
    """The user has changed the task."""


class Asker:
    def __init__(self, model: Model, emit: Callable[[Event], None], is_native: bool) -> None:
        self.model, self.emit = model, emit
        self.is_native = is_native  # moves are spelt as tool calls
        self.warming: asyncio.Task[Any] | None = None  # the model is still reading the standing prompt
        self._draft = ""
        self._corrections: list[str] = []
        self._waiting: asyncio.Timeout | None = None

    async def warm_up(self, researches: bool = False) -> None:
        await self.model.complete(
            Request([*examples.standing(False, researches, self.is_native), Message("user", ".")], 1)
        )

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
        size = size_of(request.messages)
        self.emit(
            Waiting(size + sum(tokens.count(f"{tool.description} {tool.parameters}") for tool in request.tools), window)
        )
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
        """A prompt that the window cannot hold loses the middle of its page, which is the one part that can go."""
        self.heed_corrections()
        try:
            async with asyncio.timeout(None) as self._waiting:
                try:
                    return await self._send(request)
                except PromptTooLong:
                    *standing, last = request.messages
                    head, mark, rest = last.content.partition("<page>\n")
                    page, end, tail = rest.rpartition("\n</page>")
                    shorter = Message("user", head + mark + page[: len(page) // 4] + end + tail)
                    return await self._send(replace(request, messages=[standing[0], shorter]))
        except TimeoutError:
            self.heed_corrections()
            raise
        finally:
            self._waiting = None

    async def json(
        self,
        prompt: str,
        schema: dict[str, Any],
        longest: int,
        tries: int = 2,
        may_think: bool = False,
        researches: bool = False,
    ) -> dict[str, Any]:
        """The model's object, or an empty one. Servers may ignore a schema, so the caller must check it."""
        think = may_think and self.model.settings.thinking
        for attempt in range(tries):
            asked = (
                f"{prompt}\n{prompts.AGAIN} Reply with JSON of this form: {json.dumps(schema)[:1500]}"
                if attempt
                else prompt
            )
            messages = [*examples.standing(False, researches, self.is_native), Message("user", asked)]
            try:
                # A choice among given options has no room to repeat itself, so the likeliest one is taken.
                heat = 0.3 * attempt if attempt or (not think and self.model.settings.temperature == "auto") else None
                reply = await self.complete(Request(messages, longest, schema=schema, temperature=heat, think=think))
            except BadReply as error:
                self.emit(Notice(f"{error} Asking again." if attempt + 1 < tries else str(error)))
                continue
            log.debug("%s\n-> %s", asked, reply.text)
            if found := next(json_objects(reply.text), None):
                return found[0]
            think = False
        return {}

    async def agrees(self, question: str) -> bool | None:
        """The answer to one narrow question, or None if the model gives none."""
        verdict = (await self.json(question, prompts.VERDICT, 16, tries=1)).get("verdict")
        return {"yes": True, "no": False}.get(str(verdict).lower())

    async def call(self, prompt: str, tools: list[ToolSpec], attempt: int) -> Completion:
        messages = [*examples.standing(is_native=True), Message("user", prompt)]
        think = self.model.settings.thinking and not attempt
        reply = await self.complete(Request(messages, 1024, tools, temperature=0.3 * attempt or None, think=think))
        log.debug("%s\n-> %s %s", prompt, reply.text, reply.calls)
        return reply
