"""A suite whose tasks are judged by what has changed in an application's database."""

import re
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from bench.runner.suite import Suite
from kitfox.tools.attachments import Attachment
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
    changes: dict[str, str] = field(default_factory=dict)  # a pattern for each field; with none, it cannot be done
    may_change: str = ""  # a pattern for the names of other fields, such as those of a new record
    reply: str = ""  # to the question that the task needs
    files: dict[str, str] = field(default_factory=dict)  # the name and text of each attachment
    is_aside: bool = False  # kitfox has not been tuned on it


class DatabaseSuite(Suite):
    """Takes, for each application, the function that serves it and its tasks by name.

    A file that was downloaded counts as the field `download.NAME`.
    """

    max_steps = 20

    def __init__(self, *sites: tuple[Callable[[], AbstractContextManager[Application]], Mapping[str, Task]]) -> None:
        self._sites = sites
        self._tasks: dict[str, tuple[Application, Task]] = {}
        self._before: dict[str, str] = {}

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--aside", action="store_true", help="the tasks that kitfox is not tuned on")

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        self._downloads = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings.files.download_dir = str(self._downloads)
        for serve, tasks in self._sites:
            if chosen := [it for it in tasks if (it in args.only if args.only else tasks[it].is_aside == args.aside)]:
                site = stack.enter_context(serve())
                settings.searxng.url = site.url  # these tasks have no web to search
                self._tasks |= {name: (site, tasks[name]) for name in chosen}
        return list(self._tasks)

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        site, wanted = self._tasks[task]
        site.reset()
        for file in self._downloads.iterdir():
            file.unlink()
        self._before = site.stored()
        files = [Attachment(name, text.encode(), text) for name, text in wanted.files.items()]
        return Goal([wanted.text], site.url + wanted.start, wanted.reply, files)

    def judge(self, task: str, episode: Episode) -> bool:
        site, wanted = self._tasks[task]
        after = site.stored() | {f"download.{it.name}": "saved" for it in self._downloads.iterdir()}
        changed = {
            name: after.get(name, "") for name in self._before | after if self._before.get(name) != after.get(name)
        }
        right = {
            name for name, it in wanted.changes.items() if name in changed and re.fullmatch(it, changed[name], re.I)
        }
        episode.changed = [f"{name}={value}" for name, value in changed.items()]
        episode.left_behind = [it for it in changed if it not in right and not re.fullmatch(wanted.may_change, it)]
        is_whole = right == set(wanted.changes) if wanted.changes else episode.outcome in ("gave_up", "unfinished")
        return is_whole and not episode.left_behind
