"""The episode runner: reset, play and judge, for each task and seed."""

from collections.abc import Sequence
from pathlib import Path

from bench.runner.meter import TokenCounter
from bench.runner.players import Player
from bench.runner.results import Episode, record_episodes, report
from bench.runner.suite import Suite


async def run_episodes(
    suite: Suite,
    tasks: Sequence[str],
    seeds: Sequence[str],
    player: Player,
    meter: TokenCounter,
    results: Path,
) -> list[Episode]:
    """Run a started suite and print its report."""
    seeds = seeds or [""]
    runs = {f"{task} {seed}".strip(): (task, seed) for seed in seeds for task in tasks}

    async def play(episode: Episode) -> None:
        task, seed = runs[episode.name]
        if suite.resets_player:
            await player.reset()
        goal = await suite.reset(task, seed, player)
        await player.play(episode, goal, suite.is_over)
        episode.success = suite.judge(task, episode)

    episodes = await record_episodes(list(runs), play, meter, results)
    report(episodes)
    return episodes
