"""Puts an agent together: the model, the servers and a conversation."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from kitfox.history import Conversation
from kitfox.loop import Agent
from kitfox.servers import Inside
from kitfox.situation import Situation
from kitfox.steps.guided import Guided
from kitfox.steps.native import Native
from kitfox.toolbox import Toolbox, open_toolbox
from kitfox.user import User
from kitfox_core.errors import UsageError
from kitfox_core.model import Model, connect
from kitfox_core.settings import Settings


@dataclass
class Session:
    settings: Settings
    model: Model
    toolbox: Toolbox
    user: User = field(default_factory=User)

    async def agent(self, conversation: Conversation) -> Agent:
        mode, info = self.settings.model.tool_mode, await self.model.info()
        if mode == "native" and not info.tools:
            name = self.settings.model.name
            raise UsageError(f'{name} cannot make native tool calls. Set model.tool_mode to "auto" or "guided".')
        kind = Native if info.tools and mode != "guided" else Guided
        return Agent(
            kind(self.model, self.toolbox, Situation()), conversation, self.settings.agent.max_steps, self.user
        )

    def hands(self, conversation: Conversation) -> Agent:
        """An agent that only carries out the steps it is given, and so needs no model."""
        return Agent(Native(self.model, self.toolbox, Situation()), conversation, 0, self.user)


@asynccontextmanager
async def open_session(
    settings: Settings, user: User, thinks: bool = True, inside: Mapping[str, Inside] | None = None
) -> AsyncIterator[Session]:
    """The model loads while the servers start. A failure to load shows again, and is reported, when it is asked."""
    model = connect(settings.model)
    if thinks:
        await model.info()
    loading = asyncio.create_task(model.load() if thinks else asyncio.sleep(0))
    loading.add_done_callback(lambda task: task.cancelled() or task.exception())
    try:
        async with open_toolbox(settings, inside) as toolbox:
            yield Session(settings, model, toolbox, user)
    finally:
        loading.cancel()
