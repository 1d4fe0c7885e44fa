"""What a task suite gives the runner, and the checks that suites share."""

import re
from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from contextlib import ExitStack

from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from kitfox_core.settings import Settings

NO_ANSWER = r"could not|couldn't|cannot|can't|not (say|state|list|mention|found|find|given)|no (information|mention)"


class Suite(ABC):
    """The runner calls `start` once, then `reset` and `judge` around each episode, then `finish`."""

    max_steps = 10
    seeds: Sequence[str] = ()  # the default of --seeds
    unsupported: Collection[str] = ()  # tasks that count as failed, and are run only if --only names them
    uses_open_web = False  # otherwise pages can reach only loopback
    resets_player = True  # whether each episode begins with no cookies

    def add_arguments(self, parser: ArgumentParser) -> None:  # noqa: B027
        """Add the suite's own options."""

    @abstractmethod
    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        """Start the sites on loopback, leave stopping them to `stack`, and return the names of the tasks."""

    @abstractmethod
    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        """Put the site into the state in which the task begins. `seed` is empty if the run has none."""

    def is_over(self) -> bool:
        """Whether the site has ended the episode. Asked after each step."""
        return False

    @abstractmethod
    def judge(self, task: str, episode: Episode) -> bool:
        """Whether the episode that has just ended solved the task."""

    async def finish(self, player: Player, episodes: Sequence[Episode]) -> None:  # noqa: B027
        """Measure anything more while the sites and the player are still up."""


def has_answered(episode: Episode, pattern: str) -> bool:
    """Giving up is a right way to end only where the site holds no answer."""
    ended = episode.outcome == "done" or (pattern == NO_ANSWER and episode.outcome != "failed")
    return ended and bool(re.search(pattern, episode.answer, re.I))
