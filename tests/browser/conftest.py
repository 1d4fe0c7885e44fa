import asyncio
import os

import pytest

from browser.driver import Driver
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.discover import NoBrowser, find_browser
from kitfox_servers.browser.tools import open_tools
from support.model import ScriptedModel
from support.site import Site


def installed(engine):
    try:
        return bool(find_browser(BrowserSettings(engine=engine)))
    except NoBrowser:
        return False


# With none installed, "auto" makes the tests fail with the advice that a user would get.
ENGINES = os.environ.get("KITFOX_TEST_ENGINES", "").replace(",", " ").split()
ENGINES = ENGINES or [engine for engine in ("chromium", "firefox", "camoufox") if installed(engine)] or ["auto"]


@pytest.fixture(scope="session", params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def shared_model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def reader_model(shared_model):
    """The model behind `web`'s extract and summarize."""
    shared_model.replies, shared_model.chats = [], []
    return shared_model


@pytest.fixture(scope="session")
def settings(engine, shared_model):
    return Settings(browser={"engine": engine}, model=shared_model.settings)


@pytest.fixture(scope="session")
async def tools(settings):
    async with open_tools(settings) as opened:
        yield opened


@pytest.fixture
async def web(tools, site):
    with Site("localhost") as other:
        yield Driver(tools, site, other)
        await asyncio.wait_for(tools.call("close_all_tabs", {}), 60)


@pytest.fixture
def hooked(engine):
    if engine == "camoufox":
        pytest.skip("needs hooks in the page's own world, which Camoufox keeps scripts out of")
