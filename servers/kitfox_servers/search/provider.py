"""What every search provider gives, and how it fails."""

from dataclasses import dataclass, field
from typing import Protocol

from kitfox_core.errors import KitfoxError


class Unreachable(KitfoxError):
    """The provider gave no answer at all. This is the only failure that lets the fallback serve."""


@dataclass(frozen=True)
class Result:
    title: str
    url: str
    snippet: str = ""
    date: str = ""  # YYYY-MM-DD


@dataclass(frozen=True)
class Found:
    results: list[Result]
    answers: list[str] = field(default_factory=list)
    infoboxes: list[Result] = field(default_factory=list)
    failed_engines: list[str] = field(default_factory=list)  # such as "brave (timeout)"
    suggestions: list[str] = field(default_factory=list)


class Provider(Protocol):
    outside: str
    """Who receives the queries, for telling the user. Empty for a service that the user runs or named."""

    async def search(self, query: str, limit: int) -> Found:
        """Find at least `limit` results where there are that many. An empty `Found` means that nothing matches."""
