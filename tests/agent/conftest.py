import json
import os
import subprocess
import sys

import pytest

from kitfox.conversation.history import Conversation
from kitfox.loop.ranking import Ranker
from kitfox.session import Session
from kitfox.tools.toolbox import open_toolbox
from kitfox.tools.user import User
from kitfox_core.model import connect
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import AgentSettings
from support.model import ScriptedModel, as_json
from support.site import Site

FORM = (
    "<title>Staff</title><form method=post action=/lookup><label>Surname <input name=s></label><button>Look up</button>"
)


@pytest.fixture(scope="session")
def searxng():
    with Site() as server:
        yield server


@pytest.fixture(scope="session")
def reader_model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture(scope="session")
async def toolbox(searxng, reader_model, tmp_path_factory):
    """Both real servers, started once."""
    settings = Settings(model=reader_model.settings, searxng={"url": searxng.url}, search={"fallback": False})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KITFOX_HOME", str(tmp_path_factory.mktemp("home")))
        opening = open_toolbox(settings, spawns_browser_server=True)
        started = await opening.__aenter__()
    yield started
    await opening.__aexit__(None, None, None)


@pytest.fixture
def results(searxng):
    def found(*hits):
        listed = [{"title": title, "url": url, "content": ""} for title, url in hits]
        searxng.add("/search", as_json({"results": listed, "answers": [], "unresponsive_engines": []}))

    return found


@pytest.fixture(scope="session")
def ranker():
    """With the real ranking model, loaded once."""
    return Ranker(AgentSettings().ranking_model)


@pytest.fixture
async def agent(model, toolbox, ranker, tmp_path):
    """Makes an agent on the scripted model: `await agent("native")`."""

    async def make(mode, conversation=None, max_steps=20, user=None, reading=None, **model_settings):
        model.capabilities += ["tools"] * (mode == "native")
        limits = {"max_steps": max_steps}
        settings = Settings(model=model.settings.model_copy(update=model_settings), agent=limits, reading=reading or {})
        session = Session(settings, connect(settings.model), toolbox, user or User(agrees=True))
        session.ranker = ranker
        return await session.agent(conversation or Conversation.new(tmp_path / "history"))

    yield make
    await toolbox.call("close_all_tabs", {})


@pytest.fixture(params=["native", "guided"])
def mode(request):
    """Each way of spelling a move."""
    return request.param


@pytest.fixture
def turn():
    async def run(agent, task, url=""):
        return [event async for event in agent.turn(task, url)]

    return run


@pytest.fixture
def directory(site):
    site.add("/lookup", lambda seen: f"<title>Found</title><p>{seen.form['s']} has extension 4471.</p>")
    return site.add("/", FORM)


@pytest.fixture
def kitfox(model):
    """Starts the real command on the scripted model, which makes native calls.

    It ranks by words alone unless it is given KITFOX_AGENT__RANKING_MODEL, which is a third of a short run's work.
    """
    model.capabilities.append("tools")
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "kitfox", *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = model.environment | {"KITFOX_AGENT__RANKING_MODEL": "absent"} | environment
        started.append(subprocess.Popen(command, env=os.environ | environment, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def saved(home):
    def lines():
        return [
            json.loads(line) for path in (home / "history").glob("*.jsonl") for line in path.read_text().splitlines()
        ]

    return lines
