"""Saves everyday tasks that have just been run, and replays each with its own values and with new ones."""

import re
import time
from collections.abc import Sequence
from contextlib import aclosing

from bench import apps
from bench.runner.players import Kitfox
from bench.runner.results import Episode
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.replay.playing import Player
from kitfox.replay.recording import record
from kitfox.replay.script import Script
from kitfox.session import open_session
from kitfox.tools.user import User

# What the last page must hold; then a new value for the last parameter, and what the page must hold for that.
CASES = {
    "search-docs": ("128", "shutil disk usage", r"disk_usage\(path\)"),
    "search-wiki": ("135", "bicycle shed", "5829"),
    "docs-site-search": (r"shutil\.disk_usage", "lru_cache", r"functools\.lru_cache"),
    "wiki-site-search": ("5829", "thermal camera", "Jonas Weber"),
    "wiki-paging": ("Brandt", "", ""),
    "wiki-form": ("Lunch is at noon", "Tea is at four.", "Tea is at four"),
}


async def _replay(player: Kitfox, script: Script, given: dict[str, str], expected: str) -> tuple[bool, float]:
    """The time includes starting and ending the servers and the browser, as a run's does."""
    settings, started = player.session.settings, time.monotonic()
    async with open_session(settings, User(agrees=True), False) as session:
        agent = session.agent_without_model(Conversation.new(settings.agent.history_dir))
        async with aclosing(Player(agent, script, script.values(given), heal=False).events()) as events:
            answer = [event async for event in events][-1]
    assert isinstance(answer, Answer)
    if not (is_right := answer.outcome == "done" and bool(re.search(expected, answer.text))):
        print(f"{script.model_dump(exclude_defaults=True)}\n{answer.text[:600]}")
    return is_right, time.monotonic() - started


async def compare(player: Kitfox, episodes: Sequence[Episode], wiki: apps.Wiki) -> None:
    for episode in episodes:
        task = episode.name.split()[0]
        if task not in CASES or episode.name not in player.conversations or not episode.success:
            continue
        script, (same, value, other) = record(player.conversations[episode.name].records), CASES[task]
        given = dict.fromkeys(script.required, wiki.password)
        is_right, seconds = await _replay(player, script, given, same)
        told = f"{episode.name}: run {episode.seconds} s, replay {seconds:.1f} s ({episode.seconds / seconds:.1f}×)"
        told += f", right: {is_right}"
        if value and script.parameters:
            is_right, _ = await _replay(player, script, given | {[*script.parameters][-1]: value}, other)
            told += f"; with a new value: {is_right}"
        print(told, flush=True)
