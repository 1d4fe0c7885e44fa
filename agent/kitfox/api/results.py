"""What the Python API hands to its callers. The agent's own records and events stay internal."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kitfox_core.errors import KitfoxError


@dataclass(frozen=True)
class Event:
    """Something that happened during a task. `text` is for people, and later releases may add kinds."""

    kind: Literal["plan", "step", "progress", "notice", "draft"]
    text: str


@dataclass(frozen=True)
class Result:
    """How a task ended. The fields are those of `kitfox run --json`."""

    outcome: Literal["done", "gave_up", "unfinished", "failed", "stopped"]
    answer: str
    sources: list[dict[str, str]]
    proof: dict[str, Any] | None
    data: Any
    warnings: list[str]
    conversation: str
    question: str | None = None
    plan: list[dict[str, str]] = field(default_factory=list)
    changed: list[dict[str, Any]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RowResult:
    """How one row of a batch ended. `uncertain`: its write has left, and nothing shows that it went through."""

    row: int
    input: dict[str, str]
    uncertain: bool
    result: Result


class ExtractionError(KitfoxError):
    """What was read is incomplete, or does not fit the model. `data` holds it all the same, as JSON values."""

    def __init__(self, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.data = data
