"""The loop on real servers, with a scripted model."""

import asyncio
import json

import psutil

from kitfox import history
from kitfox.events import Draft, StepFinished
from support.model import Say, call


def steps(events):
    return [f"{event.label} → {event.outcome}" for event in events if isinstance(event, StepFinished)]


async def test_native_searches_opens_and_cites(agent, turn, model, site, results):
    url = site.add("/fox", "<title>Fennec</title><p>A fennec weighs about 1.5 kg.</p>")
    results(("Fennec", url))
    model.replies = [call("search", query="fennec"), call("open_tab", url=url), "About 1.5 kg, it seems."]
    events = await turn(await agent("native"), "What does a fennec weigh?")
    assert steps(events) == ['search "fennec" → 1 result', f"open {url} → Fennec"]
    assert (events[-1].sources, events[-1].warnings) == ([{"title": "Fennec", "url": url}], [])
    assert len([event for event in events if isinstance(event, Draft) and event.text]) > 2


async def test_guided_fills_a_form_by_labels(agent, turn, model, site, directory):
    model.replies = [{"fill": "Surname", "text": "Okafor"}, {"click": "Look up"}, {"answer": "It is 4471."}]
    events = await turn(await agent("guided"), "What is the extension of Okafor?", directory)
    assert site.requests("/lookup")[0].form == {"s": "Okafor"}
    assert (events[-1].text, events[-1].outcome) == ("It is 4471.", "done")
    assert all("tools" not in chat and chat["format"] for chat in model.chats)


async def test_a_tab_stays_open_for_the_next_turn(agent, turn, model, directory):
    made = await agent("native")
    model.replies = ["It is a form.", call("type_into", ref="e1", text="Bo", submit=True), "It is 4471."]
    await turn(made, "What is this?", directory)
    assert steps(await turn(made, "And Bo's number?")) == ['type "Bo" into "Surname" and submit → Found']


async def test_cancelling_stops_the_model_and_keeps_the_conversation(agent, turn, model):
    made = await agent("native")
    model.replies = [Say("Well", end="never"), "Second."]
    running = asyncio.create_task(turn(made, "First?"))
    async with asyncio.timeout(30):
        while not model.chats:
            await asyncio.sleep(0.02)
        running.cancel()
        while not model.hung_up:
            await asyncio.sleep(0.02)
    assert made.conversation.records[-1].outcome == "stopped"
    assert (await turn(made, "Second?"))[-1].text == "Second."


async def test_a_typed_password_is_not_kept(agent, turn, model, site):
    url = site.add("/", "<label>Key <input type=password></label>")
    model.replies = [call("type_into", ref="e1", text="moss-heron"), "Typed."]
    made = await agent("native")
    events = await turn(made, "Make up a key", url)
    assert "moss-heron" not in made.conversation.path.read_text() + json.dumps(model.chats) + repr(events)


async def test_a_resumed_conversation_can_open_its_last_page(agent, turn, model, directory):
    first = await agent("native")
    model.replies = ["A form."]
    await turn(first, "What is this?", directory)
    model.capabilities.remove("tools")
    model.replies = [{"open": directory}, {"give_up": "not found"}]
    resumed = await agent("guided", history.read(first.conversation.path))
    assert steps(await turn(resumed, "Who runs it?")) == [f"open {directory} → Staff"]


async def test_a_server_that_dies_is_reported_and_started_again(agent, turn, model, directory):
    for child in psutil.Process().children():
        if "kitfox_servers.browser" in child.cmdline():
            child.kill()
    model.replies = [call("open_tab", url=directory), call("open_tab", url=directory), "Seen."]
    first, second = steps(await turn(await agent("native"), "Look"))
    assert "browser server failed" in first and second.endswith("Staff")
