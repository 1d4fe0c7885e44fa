"""Measures how fast a model is on this machine."""

import asyncio
import secrets
from dataclasses import dataclass

from kitfox_core.errors import KitfoxError
from kitfox_core.model import Message, Request, connect
from kitfox_core.settings.schema import ModelSettings

SLOW_STEP_SECONDS = 60
_STEP_PROMPT_TOKENS, _STEP_REPLY_TOKENS = 1000, 40  # one view of a page, and one tool call
_TEXT = (
    "The fennec is a small fox of the Sahara. Its large ears shed heat, and hear prey that moves under the sand. "
    "It digs dens with several entrances, sleeps through the day, and hunts insects, lizards and birds at night. "
    "Fur on its soles protects them from the hot ground, and it can go for long periods without drinking."
)


@dataclass(frozen=True)
class Speed:
    reading: float  # tokens a second
    writing: float

    @property
    def step_seconds(self) -> float:
        return _STEP_PROMPT_TOKENS / self.reading + _STEP_REPLY_TOKENS / self.writing

    def __str__(self) -> str:
        return (
            f"reads {self.reading:.0f} tokens a second and writes {self.writing:.0f} on this machine, "
            f"so a step on a new page takes about {max(self.step_seconds, 1):.0f} s"
        )


async def _measure(settings: ModelSettings) -> Speed | None:
    model = connect(settings)
    await model.load()
    # A start that the server has never seen keeps its cache out of the measurement.
    messages = [Message("system", f"{secrets.token_hex(2)} {_TEXT}"), Message("user", "Repeat that text.")]
    usage = (await model.complete(Request(messages, max_tokens=16))).usage
    if not (usage.prompt_tokens and usage.prompt_seconds and usage.reply_tokens and usage.reply_seconds):
        return None
    return Speed(usage.prompt_tokens / usage.prompt_seconds, usage.reply_tokens / usage.reply_seconds)


def measure(settings: ModelSettings) -> Speed | None:
    """None where the server reports no times or fails. `kitfox doctor` explains a failure."""
    try:
        return asyncio.run(_measure(settings))
    except KitfoxError:
        return None
