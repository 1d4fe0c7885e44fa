"""Counts what an episode costs in prompt tokens."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import takewhile
from typing import Protocol

from kitfox_core.model import Completion, Delta, Message, Model, Request


class TokenCounter(Protocol):
    computed: int


class Meter:
    """Counts the prompt tokens that a server must compute: those past the part shared with the request before.

    Servers count cached tokens too. The shared part's size is exact when it was once a whole prompt, and is
    otherwise taken from its share of the characters.
    """

    def __init__(self, model: Model) -> None:
        self.computed = 0
        self._last: list[Message] = []
        self._sizes: dict[str, int] = {}
        stream = model.stream

        async def metered(request: Request) -> AsyncGenerator[Delta | Completion]:
            async with aclosing(stream(request)) as items:
                async for item in items:
                    if isinstance(item, Completion):
                        self._count(request.messages, item.usage.prompt_tokens)
                    yield item

        model.stream = metered  # type: ignore[method-assign]

    def _count(self, messages: list[Message], tokens: int) -> None:
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(messages, self._last, strict=False))))
        exact = max(self._sizes.get(repr(messages[:length]), 0) for length in range(shared + 1))
        lengths = [len(message.content) + 20 for message in messages]
        self.computed += max(tokens - (exact or tokens * sum(lengths[:shared]) // sum(lengths)), 1)
        self._last, self._sizes[repr(messages)] = messages, tokens
