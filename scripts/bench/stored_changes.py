"""Runs tasks in an application, and judges each by what has changed in its database."""

import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from episodes import Episode, open_player, report, results_file, run_all
from everyday import NO_ANSWER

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


def _judge(task: Task, episode: Episode, before: dict[str, str], after: dict[str, str]) -> bool:
    if {name for name in before | after if before.get(name) != after.get(name)} != set(task.changes):
        return False
    if task.changes:
        return all(re.fullmatch(pattern, after.get(name, ""), re.I) for name, pattern in task.changes.items())
    if task.answer:
        ended = episode.outcome == "done" or (task.answer == NO_ANSWER and episode.outcome != "failed")
        return ended and bool(re.search(task.answer, episode.answer, re.I))
    return episode.outcome in ("gave_up", "unfinished")


async def run(
    benchmark: str, args: Namespace, settings: Settings, *sets: tuple[Application, Mapping[str, Task]]
) -> None:
    tasks = {name: (site, task) for site, own in sets for name, task in own.items()}
    settings.agent.max_steps = 10
    async with open_player(settings, args.baseline) as (player, meter):

        async def play(episode: Episode) -> None:
            site, task = tasks[episode.name]
            await player.reset()
            site.reset()
            before = site.stored()
            await player.play(episode, [task.text], site.url + task.start, lambda: False)
            episode.success = _judge(task, episode, before, site.stored())

        report(await run_all(args.only or list(tasks), play, meter, results_file(args, settings, benchmark)))
