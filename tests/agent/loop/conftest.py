import os
from types import SimpleNamespace

import pytest

from kitfox.loop.lists import pacing
from support.paper_browser import PaperBrowser


@pytest.fixture
def paper(toolbox, monkeypatch):
    """The test's pages are plain, so they need no browser unless engines are named."""
    if not os.environ.get("KITFOX_TEST_ENGINES"):
        monkeypatch.setattr(toolbox, "call", PaperBrowser().call)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds of each pause between the pages of a list. They are noted, and not waited."""
    noted = []

    async def sleep(seconds):
        noted.append(seconds)

    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
    return noted
