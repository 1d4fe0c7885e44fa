"""The loop on real servers, with a scripted model."""

import asyncio
import json

import psutil

from kitfox.conversation import history
from kitfox.conversation.events import StepFinished
from kitfox.conversation.records import Call, Task
from support.guided import change, pick, prompt, refuse, until_done, whole
from support.model import Say, call


def steps(events):
    return [f"{event.label} → {event.outcome}" for event in events if isinstance(event, StepFinished)]


async def test_a_correction_changes_the_task_while_it_runs(agent, turn, model, site, mode):
    def page(_):
        saved = [seen.query["name"] for seen in site.requests("/save")]
        box = """<form><label><input type=checkbox {0} onchange="fetch('/save?name={1}', {{method: 'POST'}})">
            {1}</label></form>"""
        return "".join(box.format("checked" * (name in saved), name) for name in ("Digest", "Reminders"))

    site.add("/save", "")
    model.goal = change("digest", "turn on", "on")
    model.replies, model.fallback = [Say("Well", end="never"), pick("Reminders", "on")], until_done("Digest", "on")
    made = await agent(mode)
    running = asyncio.create_task(turn(made, "Turn on the digest.", site.add("/", page)))
    async with asyncio.timeout(60):
        while not model.chats:
            await asyncio.sleep(0.02)
        model.goal = change("reminders", "turn on", "on")
        made.correct("the reminders instead")
        answer = (await running)[-1]
    assert (answer.outcome, [seen.query["name"] for seen in site.requests("/save")]) == ("done", ["Reminders"])
    assert all("the reminders instead" in prompt(chat) for chat in (model.asides[1], model.chats[1]))


async def test_a_tab_stays_open_for_the_next_turn(agent, turn, model, directory):
    made = await agent("native")
    model.fallback = refuse
    await turn(made, "What is this?", directory)
    model.replies = [call("type_into", ref="e1", text="Bo", submit=True), "It is 4471."]
    assert steps(await turn(made, "And Bo's number?")) == ['type "Bo" into "Surname" and submit → Found']


async def test_cancelling_stops_the_model_and_keeps_the_conversation(agent, turn, model):
    made = await agent("native")
    model.replies = [Say("Well", end="never"), "Second."]
    model.fallback = refuse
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
    model.replies = [pick(directory)]
    resumed = await agent("guided", history.read(first.conversation.path))
    assert steps(await turn(resumed, "Who runs it?")) == [f"open {directory} → Staff"]


async def test_a_call_that_was_cut_off_is_told_to_the_model(agent, turn, model):
    made = await agent("guided")
    made.conversation.add(Task("Pay the bill"))
    made.conversation.add(Call("click", {"ref": "e1"}, 'click "Pay"'))
    await turn(await agent("guided", history.read(made.conversation.path)), "Go on")
    assert all(words in whole(model.chats[0]) for words in ("Pay the bill", 'click "Pay"', history.CUT_OFF.seen))


async def test_a_server_that_dies_is_reported_and_started_again(agent, turn, model, directory):
    for child in psutil.Process().children():
        if "kitfox_servers.browser" in child.cmdline():
            child.kill()
    model.replies = [call("open_tab", url=directory), call("open_tab", url=directory), "Seen."]
    first, second = steps(await turn(await agent("native"), "Look"))
    assert "browser server failed" in first and second.endswith("Staff")
