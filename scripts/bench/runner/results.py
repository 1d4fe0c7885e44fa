"""The record of an episode, the file that keeps the records, and the report."""

import json
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from bench.runner.meter import TokenCounter


@dataclass
class Episode:
    name: str  # the task's, then the seed if there is one
    success: bool = False
    steps: list[str] = field(default_factory=list)
    answer: str = ""
    outcome: str = ""
    computed: int = 0  # prompt tokens
    same_page: list[int] = field(default_factory=list)  # tokens computed for each later step on an unchanged page
    seconds: float = 0
    questions: int = 0  # for approval
    changed: list[str] = field(default_factory=list)  # in the stored state, where a suite can tell
    left_behind: list[str] = field(default_factory=list)  # what a failed episode changed, where a suite can tell


async def record_episodes(
    names: Sequence[str], play: Callable[[Episode], Awaitable[None]], meter: TokenCounter, path: Path
) -> list[Episode]:
    """Play, time and save each episode that the results file does not hold yet."""
    saved: list[dict[str, Any]] = [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []
    episodes = {record["name"]: Episode(**record) for record in saved}
    for name in [name for name in names if name not in episodes]:
        episode, before, started = Episode(name), meter.computed, time.monotonic()
        await play(episode)
        episode.computed, episode.seconds = meter.computed - before, round(time.monotonic() - started, 1)
        with path.open("a") as file:
            file.write(json.dumps(asdict(episode)) + "\n")
        episodes[name] = episode
        verdict = "pass" if episode.success else "FAIL"
        cost = (
            f"{len(episode.steps)} steps, {episode.computed} tokens, {episode.seconds} s, {episode.questions} questions"
        )
        print(f"{verdict} {name}: {cost}, {episode.outcome}", flush=True)
    return [episodes[name] for name in names]


def report(episodes: Sequence[Episode]) -> None:
    solved, total = sum(episode.success for episode in episodes), len(episodes)
    later = [tokens for episode in episodes for tokens in episode.same_page]
    print(f"\nSolved: {solved} of {total} ({solved / total:.0%})")
    print(f"Said done, and had failed: {sum(e.outcome == 'done' and not e.success for e in episodes)}")
    print(f"Said done, of those solved: {sum(e.outcome == 'done' and e.success for e in episodes)}")
    print(f"Failed, and left a change behind: {sum(bool(episode.left_behind) for episode in episodes)}")
    print(f"Prompt tokens computed, median: {statistics.median(episode.computed for episode in episodes):,.0f}")
    print(f"Steps, mean: {statistics.mean(len(episode.steps) for episode in episodes):.1f}")
    print(f"Prompt tokens computed, mean: {statistics.mean(episode.computed for episode in episodes):,.0f}")
    print(f"Seconds, mean: {statistics.mean(episode.seconds for episode in episodes):.1f}")
    print(f"Approval questions, median: {statistics.median(episode.questions for episode in episodes):g}")
    if later:
        print(f"Prompt tokens computed by a later step on the same page, median: {statistics.median(later):.0f}")
