import asyncio
import os
import re
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

import pytest

from kitfox.conversation import history
from kitfox.tui.app import KitfoxApp
from kitfox_core.settings import Settings


class Screen:
    """Drives the app as a person would, and knows it only by what is drawn."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        try:
            async with asyncio.timeout(45):
                while not (condition in self.text if isinstance(condition, str) else condition()):
                    await asyncio.sleep(0.05)
        finally:
            print(self.text)

    async def send(self, text):
        self.app.prompt.put(text)
        await self.press("enter")

    async def matches(self, name):
        """KITFOX_TEST_SNAPSHOTS=update writes the snapshots anew."""
        await self.pilot.pause(0.2)
        path = Path(__file__).with_name("snapshots") / f"{name}.txt"
        drawn = (
            re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:PORT.", re.sub(r"(?m) +scripted ·.*", " (figures)", self.text))
            + "\n"
        )
        if os.environ.get("KITFOX_TEST_SNAPSHOTS") == "update":
            path.write_text(drawn, "utf-8")
        assert drawn == path.read_text("utf-8")


@pytest.fixture
async def opened(model, home, toolbox, monkeypatch):
    """The app works on the servers that all tests share, unless it is to start its own."""
    model.capabilities.append("tools")

    @asynccontextmanager
    async def open_app(conversation=None, size=(80, 24), max_steps=100, starts_servers=False, **sections):
        if not starts_servers:
            monkeypatch.setattr("kitfox.session.open_toolbox", lambda *_: nullcontext(toolbox))
        agent = {"history_dir": str(home / "history"), "ranking_model": "", "max_steps": max_steps}
        settings = Settings(model=model.settings, agent=agent, **sections)
        app = KitfoxApp(settings, conversation or history.Conversation.new(home / "history"))
        async with app.run_test(size=size) as pilot:
            yield Screen(pilot)

    yield open_app
    await toolbox.call("close_all_tabs", {})
