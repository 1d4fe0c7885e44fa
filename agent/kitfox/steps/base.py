"""What both ways of asking share: fitting the prompt, streaming the reply, and the shape of a decision."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass, replace
from datetime import date

from kitfox import context
from kitfox.events import Draft, Event, Thinking, Used, Waiting
from kitfox.records import Answer, Call, Correction, Record
from kitfox.situation import Situation
from kitfox.toolbox import Output, Toolbox
from kitfox_core import tokens
from kitfox_core.model import Completion, Message, Model, PromptTooLong, Request


@dataclass(frozen=True)
class Decision:
    """Calls to make in order, an answer, or a correction to send back."""

    move: list[Call] | Answer | Correction


def today() -> str:
    return date.today().strftime("%A, %Y-%m-%d")


def fence(text: str) -> str:
    """Mark what a tool returned as data. Nothing in it can close the fence."""
    return "<page>\n" + re.sub(r"<(?=/?page>)", "< ", text, flags=re.I) + "\n</page>"


class Stepper(ABC):
    def __init__(self, model: Model, toolbox: Toolbox, situation: Situation) -> None:
        self.model, self.toolbox, self.situation = model, toolbox, situation
        self._cuts = context.Cuts()
        self._caution = 1.0  # the share of the window that the estimate may fill

    @abstractmethod
    def render(self, records: Sequence[Record]) -> list[Message]:
        """The prompt for a conversation. Adding a record must change only its end."""

    @abstractmethod
    def decide(self, records: Sequence[Record], last: bool) -> AsyncGenerator[Event | Decision]:
        """Ask for the next move, which ends the stream. When it is the `last`, tools are off."""

    async def present(self, call: Call, output: Output) -> str:
        """What the model is shown of a tool's output."""
        return output.text

    def advice(self) -> str:
        """What the model is told after that."""
        return ""

    async def warm_up(self) -> None:
        """Do ahead of the first task whatever does not depend on it."""
        await self.model.load()

    def compact(self, records: Sequence[Record]) -> tuple[int, int]:
        """Drop all steps from the prompt. Returns its size before and after."""
        before = context.size(context.fit(records, self.render, 10**9, self._cuts)[0])
        self._cuts = replace(self._cuts, brief=len(records), steps=len(records))
        return before, context.size(context.fit(records, self.render, before, self._cuts)[0])

    async def ask(
        self, records: Sequence[Record], request: Request, draft: Callable[[str], str]
    ) -> AsyncGenerator[Event | Completion]:
        """Send the conversation, then the request's own messages. `draft` finds the answer in a growing reply."""
        window = (await self.model.info()).window
        request = replace(request, max_tokens=min(request.max_tokens, window // 4))
        extra = context.size(request.messages) + sum(tokens.count(json.dumps(asdict(t))) + 10 for t in request.tools)
        for tries_left in (2, 1, 0):
            budget = int((window - request.max_tokens) * self._caution) - extra
            messages, self._cuts = context.fit(records, self.render, budget, self._cuts)
            yield Waiting(context.size(messages) + extra, window)
            text = shown = ""
            try:
                async with aclosing(
                    self.model.stream(replace(request, messages=messages + request.messages))
                ) as stream:
                    async for item in stream:
                        if isinstance(item, Completion):
                            usage = item.usage
                            yield Used(
                                usage.prompt_tokens, usage.reply_tokens, usage.prompt_seconds, usage.reply_seconds
                            )
                            yield item
                        elif item.thinking:
                            yield Thinking(item.text)
                        elif (latest := draft(text := text + item.text)) != shown:
                            yield Draft(shown := latest)
                return
            except PromptTooLong:  # this model's tokenizer needs more than was estimated
                if not tries_left:
                    raise
                self._caution = (
                    min(self._caution, (context.size(messages) + extra) / (window - request.max_tokens)) * 0.75
                )
