import asyncio
import os
from pathlib import Path

import pytest

from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import NoBrowser, find_browser
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver
from support.model import ScriptedModel
from support.site import Site
from support.users_browser import UsersBrowser, xvfb


def installed(engine):
    try:
        return bool(find_browser(BrowserSettings(engine=engine.replace("isolated", "firefox"))))
    except NoBrowser:
        return False


# With none installed, "auto" makes the tests fail with the advice that a user would get.
NAMED = os.environ.get("KITFOX_TEST_ENGINES", "").replace(",", " ").split()
ENGINES = NAMED or [name for name in ("chromium", "firefox", "isolated", "camoufox") if installed(name)] or ["auto"]


def pytest_collection_modifyitems(config, items):
    """Unless engines are named, the first runs every test, and the others those marked `every_engine`."""

    def is_wanted(item):
        world = item.callspec.params.get("world") if hasattr(item, "callspec") else None
        return NAMED or world in (None, ENGINES[0]) or item.get_closest_marker("every_engine")

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.fixture(scope="session", params=ENGINES)
def world(request):
    """An engine, or "isolated": stock Firefox made to behave as Camoufox does.

    "running-firefox" and "running-chrome" are the user's own, and are only run when named.
    """
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "isolated":
            patch.setenv("NODE_OPTIONS", f'--require "{Path(__file__).parents[1] / "support/isolated_world.js"}"')
        yield request.param


@pytest.fixture(scope="session")
def engine(world):
    return world.replace("isolated", "firefox").replace("running-", "").replace("chrome", "chromium")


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
def settings(world, engine, shared_model, tmp_path_factory):
    if not world.startswith("running-"):
        yield Settings(browser={"engine": engine}, model=shared_model.settings)
        return
    with xvfb() as display, UsersBrowser(world[8:], tmp_path_factory.mktemp("user"), display) as users:
        yield Settings(**users.settings, model=shared_model.settings)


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
def hooked(world):
    if world in ("camoufox", "isolated"):
        pytest.skip("needs hooks in the page's own world, which Camoufox keeps scripts out of")
