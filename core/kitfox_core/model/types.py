"""What goes to a model and what comes back, whatever the server."""

from dataclasses import dataclass, field
from typing import Any, Literal

from kitfox_core.errors import KitfoxError


class ModelError(KitfoxError):
    """The server or the model is not there, or refused the request. Asking again will not help."""


class BadReply(ModelError):
    """This reply broke off or could not be parsed. A changed request may work."""


class PromptTooLong(ModelError):
    """The prompt does not fit the window."""


class ToolsRefused(ModelError):
    """The server takes no tools, at least as it was started."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any  # an object when the model got it right


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    call: ToolCall | None = None  # the call that an assistant message makes, or that a tool message answers
    image: bytes = field(default=b"", repr=False)  # a PNG


@dataclass(frozen=True)
class Request:
    messages: list[Message]
    max_tokens: int
    tools: list[ToolSpec] = field(default_factory=list)
    schema: dict[str, Any] | None = None  # servers may ignore it: always validate the reply
    temperature: float | None = None  # None: the configured one
    think: bool = False


@dataclass(frozen=True)
class Delta:
    """A piece of a reply as it streams."""

    text: str
    thinking: bool = False


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0  # cached ones included
    prompt_seconds: float = 0
    reply_tokens: int = 0
    reply_seconds: float = 0


@dataclass(frozen=True)
class Completion:
    """A whole reply: the last item of a stream."""

    text: str = ""
    thinking: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    cut_short: bool = False  # it ran into `max_tokens`
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class ModelInfo:
    window: int
    tools: bool
    thinking: bool
    architecture: str = ""
    parameters: int = 0  # how many it has, where the server tells
    vision: bool = False

    @property
    def is_small(self) -> bool:
        """Such a model writes prose where a call is due, does far better under a schema, and needs a short prompt."""
        return 0 < self.parameters < 7 * 10**9
