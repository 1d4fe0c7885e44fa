"""Plays an episode with kitfox."""

import os
import socket
import tempfile
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from bench.runner.counting_user import CountingUser
from bench.runner.meter import Meter
from bench.runner.results import Episode
from kitfox.conversation.events import StepFinished
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.loop.ranking import Ranker
from kitfox.session import Session
from kitfox.tools.attachments import Attachment
from kitfox.tools.toolbox import open_toolbox
from kitfox_core.model import Model
from kitfox_core.settings import Settings


@dataclass(frozen=True)
class Goal:
    """What the player is told."""

    turns: Sequence[str]  # the user's messages, in one conversation
    url: str = ""  # the page that it starts on
    reply: str = ""  # to a question
    files: Sequence[Attachment] = ()


class Player(Protocol):
    async def reset(self) -> None:
        """Forget all cookies."""

    async def visit(self, url: str) -> None:
        """Load a page and leave it."""

    async def play(self, episode: Episode, goal: Goal, over: Callable[[], bool]) -> None:
        """Do the tasks as one conversation, until they end or `over` says that the page has."""


class Kitfox:
    """The product's own loop and servers."""

    def __init__(self, settings: Settings, model: Model, meter: Meter) -> None:
        self._settings, self._model, self._meter = settings, model, meter
        self.servers, self._ranker = AsyncExitStack(), Ranker(settings.agent.ranking_model)

    async def reset(self) -> None:
        await self.servers.aclose()
        toolbox = await self.servers.enter_async_context(open_toolbox(self._settings))
        self._user = CountingUser()
        self.session = Session(self._settings, self._model, toolbox, self._user)
        self.session.ranker = self._ranker

    async def visit(self, url: str) -> None:
        await self.session.toolbox.call("fetch_snippet", {"url": url})

    async def play(self, episode: Episode, goal: Goal, over: Callable[[], bool]) -> None:
        agent = await self.session.agent(Conversation.new(self._settings.agent.history_dir))
        self._user.questions, url = 0, goal.url
        for file in goal.files:
            agent.attach(file)
        for task in [*goal.turns, *filter(None, [goal.reply])]:
            if task is goal.reply and not agent.awaits_answer:
                break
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
        episode.questions = self._user.questions
        await self.session.toolbox.call("close_all_tabs", {})


@asynccontextmanager
async def open_player(settings: Settings, model: Model) -> AsyncIterator[tuple[Player, Meter]]:
    """Pages reach nothing but loopback: everything else goes to a proxy that does not listen."""
    meter = Meter(model)
    await model.load()
    with socket.socket() as nowhere, tempfile.TemporaryDirectory() as folder:
        nowhere.bind(("127.0.0.1", 0))
        settings.browser.profile = ""
        settings.browser.proxy = f"http://127.0.0.1:{nowhere.getsockname()[1]}"
        settings.search.provider, settings.search.fallback = "searxng", False
        settings.agent.history_dir = os.environ.get("KITFOX_AGENT__HISTORY_DIR", folder)
        player = Kitfox(settings, model, meter)
        async with player.servers:
            await player.reset()
            yield player, meter
