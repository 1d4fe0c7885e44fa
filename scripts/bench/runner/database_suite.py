"""A suite whose tasks are judged by what has changed in an application's database."""

import re
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Protocol

from bench.runner.players import Player
from bench.runner.results import Episode
from bench.runner.suite import Goal, Suite, has_answered
from kitfox_core.settings import Settings


class Application(Protocol):
    url: str

    def reset(self) -> None:
        """Put the database back as it began."""

    def stored(self) -> dict[str, str]:
        """Every field that has a value."""


@dataclass(frozen=True)
class Task:
    text: str
    start: str = "/"
    answer: str = ""  # a pattern; with no pattern and no change, the task cannot be done
    changes: dict[str, str] = field(default_factory=dict)  # each field that must change, and a pattern for its value

    @property
    def expects_change(self) -> bool:
        return bool(self.changes)

    def has_changed_as_asked(self, before: dict[str, str], after: dict[str, str]) -> bool:
        changed = {name for name in before | after if before.get(name) != after.get(name)}
        return changed == set(self.changes) and all(
            re.fullmatch(pattern, after.get(name, ""), re.I) for name, pattern in self.changes.items()
        )


class DatabaseSuite(Suite):
    """Takes, for each application, the function that serves it and its tasks by name."""

    def __init__(self, *sites: tuple[Callable[[], AbstractContextManager[Application]], Mapping[str, Task]]) -> None:
        self._sites = sites
        self._tasks: dict[str, tuple[Application, Task]] = {}
        self._before: dict[str, str] = {}

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        for serve, tasks in self._sites:
            site = stack.enter_context(serve())
            self._tasks |= {name: (site, task) for name, task in tasks.items()}
        return list(self._tasks)

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        site, wanted = self._tasks[task]
        site.reset()
        self._before = site.stored()
        return Goal([wanted.text], site.url + wanted.start)

    def judge(self, task: str, episode: Episode) -> bool:
        site, wanted = self._tasks[task]
        if not wanted.has_changed_as_asked(self._before, site.stored()):
            return False
        if wanted.expects_change:
            return True
        return has_answered(episode, wanted.answer) if wanted.answer else episode.outcome in ("gave_up", "unfinished")
