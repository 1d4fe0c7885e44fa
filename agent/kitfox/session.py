"""Puts an agent together: the model, the servers and a conversation."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from kitfox.conversation.history import Conversation
from kitfox.loop.agent import Agent
from kitfox.loop.observe import site_map
from kitfox.loop.ranking import Ranker
from kitfox.tools.toolbox import Toolbox, open_toolbox
from kitfox.tools.user import User
from kitfox_core.errors import UsageError
from kitfox_core.model import Model, connect
from kitfox_core.settings import Settings


@dataclass
class Session:
    settings: Settings
    model: Model
    toolbox: Toolbox
    user: User = field(default_factory=User)

    def __post_init__(self) -> None:
        self.ranker = Ranker(self.settings.agent.ranking_model)

    async def agent(self, conversation: Conversation) -> Agent:
        mode, info = self.settings.model.tool_mode, await self.model.info()
        if mode == "native" and not info.tools:
            name = self.settings.model.name
            raise UsageError(f'{name} cannot make native tool calls. Set model.tool_mode to "auto" or "guided".')
        is_native = mode == "native" or (mode == "auto" and info.tools and not info.is_small)
        return Agent(self.settings, self.model, self.toolbox, self.ranker, conversation, self.user, is_native)

    @asynccontextmanager
    async def warming(self, agent: Agent, opens_page: bool) -> AsyncIterator[None]:
        """Overlap the slow starts: the model reads its standing prompt, and the ranking model and the browser load.

        The task itself sets one of them off. A failure of another shows again, and is reported, when it is needed.
        """
        self.ranker.start_loading()
        other = agent.read_standing_prompt(has_page=True) if opens_page else self.toolbox.call("start_browser", {})
        task = asyncio.create_task(other)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        agent.asker.warming = task if opens_page else None
        try:
            yield
        finally:
            task.cancel()

    def agent_without_model(self, conversation: Conversation) -> Agent:
        """An agent that only carries out the steps it is given, and so needs no model."""
        return Agent(self.settings, self.model, self.toolbox, self.ranker, conversation, self.user)


@asynccontextmanager
async def open_session(
    settings: Settings,
    user: User,
    thinks: bool = True,
    spawns_browser_server: bool = False,
    first_url: str | None = None,
) -> AsyncIterator[Session]:
    """The models load while the servers start. A failure to load shows again, and is reported, when one is asked."""
    site_map.migrate()
    model, ranker = connect(settings.model), Ranker(settings.agent.ranking_model)
    if thinks:
        ranker.start_loading()
        await model.info()
    loading = asyncio.create_task(model.load() if thinks else asyncio.sleep(0))
    loading.add_done_callback(lambda task: task.cancelled() or task.exception())
    try:
        async with open_toolbox(settings, spawns_browser_server, first_url) as toolbox:
            session = Session(settings, model, toolbox, user)
            session.ranker = ranker
            yield session
    finally:
        loading.cancel()
