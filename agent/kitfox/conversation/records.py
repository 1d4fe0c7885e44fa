"""The things that a conversation is made of. History stores them."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

from kitfox.conversation.changes import Change

Outcome = Literal["done", "gave_up", "unfinished", "failed", "stopped"]
HIDDEN = "(hidden)"  # in a password's place


@dataclass(frozen=True)
class Task:
    text: str
    at: str = ""
    notes: str = ""  # of the skills that it calls for
    correction: str = ""  # what the user added to the task before it, or answered; `text` holds both


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    label: str = ""  # for people: click "Search"
    given: bool = False  # the user asked for it, not the model
    target: dict[str, Any] = field(default_factory=dict)  # how to find its control or search result again


@dataclass(frozen=True)
class Result:
    seen: str  # what the model was shown
    outcome: str  # a few words
    error: bool = False
    url: str = ""
    title: str = ""
    tab: str = ""
    data: Any = None  # of an extraction
    has_sent: bool = False  # the site took a write


@dataclass(frozen=True)
class Answer:
    text: str
    outcome: Outcome = "done"
    sources: list[dict[str, str]] = field(default_factory=list)  # each a title and a url
    warnings: list[str] = field(default_factory=list)
    quote: str = ""  # the words of a page that it rests on
    proof: dict[str, Any] | None = None  # what shows that the task is done
    data: Any = None  # what was collected
    agreed: list[str] = field(default_factory=list)  # the writes that had the user's yes, for a replay
    question: str = ""  # what the agent needs to know from the user to go on
    plan: list[dict[str, str]] = field(default_factory=list)  # each a step and its state
    changed: list[Change] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # that were downloaded
    undo: dict[str, Any] | None = None  # the way to each changed field, with a version of its own


Record = Task | Call | Result | Answer
_R = TypeVar("_R", bound=Record)


def from_stored(kind: type[_R], data: dict[str, Any]) -> _R:
    """An earlier release has stored fewer fields, and some that only its prompts used."""
    return kind(**{part.name: data[part.name] for part in fields(kind) if part.name in data})
