"""What a turn tells whoever shows it."""

from dataclasses import dataclass, field
from typing import Any

from kitfox.conversation.records import Answer


@dataclass(frozen=True)
class Waiting:
    """The model has been asked for its next move."""

    prompt_tokens: int  # an estimate
    window: int


@dataclass(frozen=True)
class Thinking:
    text: str


@dataclass(frozen=True)
class Draft:
    """The answer as far as it is written. Each replaces the last, and an empty one withdraws it."""

    text: str


@dataclass(frozen=True)
class Used:
    """What one request to the model cost."""

    prompt_tokens: int
    reply_tokens: int
    prompt_seconds: float
    reply_seconds: float


@dataclass(frozen=True)
class Plan:
    """How the model has understood the task."""

    kind: str
    expected: str  # the steps of its plan
    searches: tuple[str, ...] = ()


@dataclass(frozen=True)
class Checklist:
    """The plan's steps, each with its state. Each replaces the last of its task."""

    steps: list[dict[str, str]]


@dataclass(frozen=True)
class StepStarted:
    label: str


@dataclass(frozen=True)
class Progress:
    done: float
    total: float | None
    message: str


@dataclass(frozen=True)
class StepFinished:
    label: str
    outcome: str
    seen: str  # exactly what the model was shown
    error: bool = False
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Notice:
    text: str


Event = Waiting | Thinking | Draft | Used | Plan | Checklist | StepStarted | Progress | StepFinished | Notice | Answer
