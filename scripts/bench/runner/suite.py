"""What a task suite gives the runner."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack

from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from kitfox_core.settings import Settings


class Suite(ABC):
    """The runner calls `start` once, then `reset` and `judge` around each episode."""

    max_steps = 10
    seeds: Sequence[str] = ()  # the default of --seeds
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
