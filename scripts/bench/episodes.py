"""What the task benchmarks share: running an episode on either agent, metering the model, resuming and reporting."""

import argparse
import json
import os
import socket
import statistics
import tempfile
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import asdict, dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any, Protocol

from kitfox.cli import add_shared_flags
from kitfox.events import StepFinished
from kitfox.history import Conversation
from kitfox.records import Answer
from kitfox.session import Session
from kitfox.toolbox import open_toolbox
from kitfox.user import User
from kitfox_core.model import Completion, Delta, Message, Model, Request, connect
from kitfox_core.settings import Settings


class Meter:
    """Counts the prompt tokens that a server must compute: those past the part shared with the request before.

    Servers count cached tokens too. The shared part's size is exact when it was once a whole prompt, and is
    otherwise taken from its share of the characters.
    """

    def __init__(self, model: Model) -> None:
        self.computed = 0
        self._last: list[Message] = []
        self._sizes: dict[str, int] = {}
        stream = model.stream

        async def metered(request: Request) -> AsyncGenerator[Delta | Completion]:
            async with aclosing(stream(request)) as items:
                async for item in items:
                    if isinstance(item, Completion):
                        self._count(request.messages, item.usage.prompt_tokens)
                    yield item

        model.stream = metered  # type: ignore[method-assign]

    def _count(self, messages: list[Message], tokens: int) -> None:
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(messages, self._last, strict=False))))
        exact = max(self._sizes.get(repr(messages[:length]), 0) for length in range(shared + 1))
        lengths = [len(message.content) + 20 for message in messages]
        self.computed += max(tokens - (exact or tokens * sum(lengths[:shared]) // sum(lengths)), 1)
        self._last, self._sizes[repr(messages)] = messages, tokens


@dataclass
class Episode:
    name: str
    success: bool = False
    steps: list[str] = field(default_factory=list)
    answer: str = ""
    outcome: str = ""
    computed: int = 0
    same_page: list[int] = field(default_factory=list)  # tokens computed for each later step on an unchanged page
    seconds: float = 0


class Counting(Protocol):
    computed: int


class Player(Protocol):
    async def reset(self) -> None:
        """Forget all cookies."""

    async def visit(self, url: str) -> None:
        """Load a page and leave it."""

    async def play(self, episode: Episode, tasks: Sequence[str], url: str, over: Callable[[], bool]) -> None:
        """Do the tasks as one conversation, until they end or `over` says that the page has."""


class Kitfox:
    """The product's own loop and servers."""

    def __init__(self, settings: Settings, model: Model, meter: Meter) -> None:
        self._settings, self._model, self._meter = settings, model, meter
        self.servers = AsyncExitStack()
        self.conversations: dict[str, Conversation] = {}

    async def reset(self) -> None:
        await self.servers.aclose()
        toolbox = await self.servers.enter_async_context(open_toolbox(self._settings))
        self.session = Session(self._settings, self._model, toolbox, User(agrees=True))

    async def visit(self, url: str) -> None:
        await self.session.toolbox.call("fetch_snippet", {"url": url})

    async def play(self, episode: Episode, tasks: Sequence[str], url: str, over: Callable[[], bool]) -> None:
        self.conversations[episode.name] = Conversation.new(self._settings.agent.history_dir)
        agent = await self.session.agent(self.conversations[episode.name])
        for task in tasks:
            mark: int | None = None
            async with aclosing(agent.turn(task, url)) as events:
                async for event in events:
                    if isinstance(event, StepFinished | Answer) and mark is not None and self._meter.computed > mark:
                        episode.same_page.append(self._meter.computed - mark)
                    if isinstance(event, Answer):
                        episode.answer, episode.outcome = event.text, event.outcome
                    elif isinstance(event, StepFinished):
                        episode.steps += [] if url else [f"{event.label} → {event.outcome}"]
                        stays = "tab_id" in event.meta and not event.meta.get("navigated")
                        url, mark = "", self._meter.computed if stays else None
                        if over():
                            break
        await self.session.toolbox.call("close_all_tabs", {})


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_shared_flags(parser)
    parser.set_defaults(model=None, config=None, headed=False, yes=False)
    parser.add_argument("--baseline", action="store_true", help="the plain agent: Playwright's snapshot, no guidance")
    parser.add_argument("--results", type=Path, help="a JSON Lines file; episodes already in it are not run again")
    parser.add_argument("--only", nargs="+", metavar="TASK", help="run these tasks")
    return parser


@asynccontextmanager
async def open_player(settings: Settings, baseline: bool) -> AsyncIterator[tuple[Player, Meter]]:
    """Pages can reach nothing but loopback: everything else goes to a proxy that does not listen."""
    model = connect(settings.model)
    meter = Meter(model)
    await model.load()
    with socket.socket() as nowhere, tempfile.TemporaryDirectory() as folder:
        nowhere.bind(("127.0.0.1", 0))
        settings.browser.proxy, settings.browser.profile = f"http://127.0.0.1:{nowhere.getsockname()[1]}", ""
        settings.search.provider, settings.search.fallback = "searxng", False
        settings.agent.history_dir = os.environ.get("KITFOX_AGENT__HISTORY_DIR", folder)
        if baseline:
            from baseline import open_baseline

            async with open_baseline(settings, model) as plain:
                yield plain, meter
        else:
            player = Kitfox(settings, model, meter)
            async with player.servers:
                await player.reset()
                yield player, meter


def results_file(args: argparse.Namespace, settings: Settings, benchmark: str) -> Path:
    model = "".join(letter if letter.isalnum() else "-" for letter in settings.model.name)
    agent = "baseline" if args.baseline else f"{settings.model.provider}-{settings.model.tool_mode}"
    path: Path = args.results or Path("bench-results") / f"{benchmark}-{model}-{agent}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


async def run_all(
    names: Sequence[str], play: Callable[[Episode], Awaitable[None]], meter: Counting, path: Path
) -> list[Episode]:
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
        print(
            f"{verdict} {name}: {len(episode.steps)} steps, {episode.computed} tokens, {episode.seconds} s", flush=True
        )
    return [episodes[name] for name in names]


def report(episodes: Sequence[Episode], skipped: int = 0) -> None:
    solved, total = sum(episode.success for episode in episodes), len(episodes) + skipped
    later = [tokens for episode in episodes for tokens in episode.same_page]
    print(
        f"\nSolved: {solved} of {total} ({solved / total:.0%})"
        + f", counting {skipped} not run as failed" * bool(skipped)
    )
    print(f"Said done, and had failed: {sum(e.outcome == 'done' and not e.success for e in episodes)}")
    print(f"Steps, mean: {statistics.mean(len(episode.steps) for episode in episodes):.1f}")
    print(f"Prompt tokens computed, mean: {statistics.mean(episode.computed for episode in episodes):,.0f}")
    print(f"Seconds, mean: {statistics.mean(episode.seconds for episode in episodes):.1f}")
    if later:
        print(f"Prompt tokens computed by a later step on the same page, median: {statistics.median(later):.0f}")
