"""`kitfox serve agent`."""

import asyncio
import json
import os
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from kitfox import mcp_server
from kitfox_core.settings import load
from kitfox_servers import protocol
from support.driver import until
from support.guided import change, claim, move, pick, question, until_done
from support.model import Say

pytestmark = pytest.mark.slow


async def told(client, tool, progress=None, **arguments):
    return json.loads((await client.call_tool(tool, arguments, progress_callback=progress)).content[0].text)


async def test_on_stdio_it_answers_with_progress_and_approves_nothing(model, site):
    progress = []

    async def note(done, total, message):
        progress.append((done, message))

    url = site.add("/", "<title>Fennec</title><p>A fennec weighs about 1.5 kg.</p>")
    shop = site.add("/shop", "<h1>Kettle</h1><form method=post action=/order><button>Buy now</button></form>")
    arguments, environment = ["-m", "kitfox", "serve", "agent"], os.environ | model.environment
    async with Client(
        stdio_client(StdioServerParameters(command=sys.executable, args=arguments, env=environment), sys.__stderr__)
    ) as client:
        model.goal, model.fallback = question("fennec", "weight"), claim("A fennec weighs 1.5 kg.")
        reply = await told(client, "browse", note, task="What does a fennec weigh?", url=url)
        assert (reply["outcome"], reply["answer"], reply["data"]) == ("done", "A fennec weighs 1.5 kg. [1]", None)
        assert reply["sources"][0]["url"] == reply["proof"]["quotes"][0]["url"] == url
        assert f"open {url} → Fennec" in dict(progress).values() and len(dict(progress)) == len(progress)
        model.goal, model.fallback = change("kettle", "buy"), until_done("Buy now")
        reply = await told(client, "browse", task="Buy the kettle", url=shop)
        assert reply["outcome"] == "gave_up" and "Not approved" in reply["answer"] and not site.requests("/order")


async def test_a_task_outlasts_its_call_and_is_joined_or_cancelled(model, monkeypatch):
    model.capabilities.append("tools")
    model.fallback = Say("First words", end="never")
    settings = load(flags={"model.name": "scripted", "model.host": model.url}).settings
    monkeypatch.setattr(mcp_server, "WAIT_SECONDS", 0.2)
    async with mcp_server.open_tools(settings) as tools, Client(protocol.mcp_server(tools)) as client:
        first = await told(client, "browse", task="One?")
        await until(lambda: model.chats, 60)
        again = await told(client, "browse", task="One? ")
        assert (again["outcome"], again["task_id"], len(model.chats)) == ("running", first["task_id"], 1)
        queued = await told(client, "browse", task="Two?", url="not an address")
        assert "earlier task" in queued["answer"]

        monkeypatch.setattr(mcp_server, "WAIT_SECONDS", 50)
        assert (await told(client, "cancel_task", task_id=first["task_id"]))["outcome"] == "stopped"
        await until(lambda: model.hung_up == 1, 60)
        failed = await told(client, "browse", task="Two?", url="not an address")  # running or ended, it is the same
        assert (failed["outcome"], failed["task_id"]) == ("failed", queued["task_id"])
        assert await told(client, "wait_for_task", task_id=queued["task_id"]) == failed
        assert (await told(client, "browse", task="Two?", url="not an address"))["task_id"] != queued["task_id"]
        assert (await client.call_tool("wait_for_task", {"task_id": "none"})).is_error


async def test_over_http_cancelling_the_call_stops_the_model(kitfox, model):
    model.fallback = Say("First words", end="never")
    server = kitfox("serve", "agent", "--http", "0", KITFOX_SERVER__TOKEN="owner,guest")
    assert "only the first token" in server.stderr.readline()
    url = server.stderr.readline().split()[-1]
    async with httpx2.AsyncClient(headers={"Authorization": "Bearer owner"}, trust_env=False, timeout=60) as http:
        assert (await http.post(url, headers={"Authorization": "Bearer guest"})).status_code == 401
        async with Client(streamable_http_client(url, http_client=http)) as client:
            calling = asyncio.create_task(told(client, "browse", task="One?"))
            await until(lambda: model.chats, 60)
            calling.cancel()
            await until(lambda: model.hung_up == 1, 60)
    server.terminate()
    assert server.wait(30) == 0


async def test_a_question_comes_back_and_its_answer_goes_on_with_the_task(model, site):
    site.add("/save", "<p role=status>Saved.</p>")
    url = site.add("/", "<form method=post action=/save><label>Room <input name=room value=A1></label><button>Save")
    model.goal, model.fallback = change("room", "change"), claim()
    model.replies = [move("ask_user", "Which room?"), pick("Room", "B7"), pick("Save")]
    settings = load(flags={"model.name": "scripted", "model.host": model.url}).settings
    async with mcp_server.open_tools(settings, agrees=True) as tools, Client(protocol.mcp_server(tools)) as client:
        asked = await told(client, "browse", task="Change my room.", url=url)
        assert (asked["outcome"], asked["question"]) == ("unfinished", "Which room?")
        done = await told(client, "answer_question", task_id=asked["task_id"], answer="B7")
        assert (done["outcome"], done["changed"][0]["old"], done["changed"][0]["new"]) == ("done", "A1", "B7")
        assert (await client.call_tool("answer_question", {"task_id": done["task_id"], "answer": "C2"})).is_error
