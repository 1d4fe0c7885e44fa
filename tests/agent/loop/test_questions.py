"""The agent asks for a value that is missing, or which of two records is meant, and goes on from the answer."""

import pytest

from kitfox.conversation import history
from support.guided import change, claim, move, offered, pick, whole
from support.helpdesk import Helpdesk
from support.model import call

PHONE = """<h1>Jonas Ekberg</h1><form method=post action=/save>
<label>Phone <input name=phone value='555 0100'></label><button>Save"""
TASK = "Change Jonas Ekberg's phone number."


@pytest.fixture
def card(site, model):
    model.goal, model.fallback = change("Jonas Ekberg's phone number", "change"), claim()
    site.add("/save", "<p role=status>Saved.</p>")
    return site.add("/", PHONE)


async def test_a_made_up_number_becomes_a_question_whose_answer_resumes_the_task(
    agent, turn, model, site, card, toolbox, paper
):
    model.parameters, model.replies = 3 * 10**9, [pick("Phone", "555 123 4567"), pick("ask_user")]
    answer = (await turn(first := await agent("guided"), TASK, card))[-1]
    assert (answer.outcome, answer.question, answer.changed) == ("unfinished", 'What should "Phone" be?', [])
    assert offered(model.chats[-1]) == ["ask_user"]
    await toolbox.call("close_all_tabs", {})
    model.replies = [pick("Phone", "555-0199"), pick("Save")]
    answer = (await turn(await agent("guided", history.read(first.conversation.path)), "555 0199"))[-1]
    assert (answer.outcome, [it.form for it in site.requests("/save")]) == ("done", [{"phone": "555-0199"}])
    assert f"Task: {TASK}\n555 0199" in whole(model.chats[-1])


async def test_a_form_that_is_filled_by_a_call_is_held_to_the_same(agent, turn, model, site, card, paper):
    model.replies = [call("fill_form", fields={"e1": "555 123 4567"}), call("ask_user", question="Which number?")]
    answer = (await turn(await agent("native"), TASK, card))[-1]
    assert answer.question == "Which number?" and 'gives "555 123 4567"' in whole(model.chats[-1])


async def test_so_is_a_made_up_password(agent, turn, model, site, card):
    url = site.add("/", "<form method=post action=/save><label>New key <input type=password name=k></label>")
    model.replies = [call("type_into", ref="e1", text="moss-12", submit=True), call("ask_user", question="Which?")]
    assert (await turn(await agent("native"), "Renew my key.", url))[-1].question == "Which?"
    assert "gives that password" in whole(model.chats[-1]) and not site.requests("/save")


@pytest.mark.parametrize(
    ("task", "asks"), [("Close the Acme ticket.", True), ("Close the Acme ticket on the badge.", False)]
)
async def test_two_records_that_fit_equally_are_asked_about(agent, turn, model, site, task, asks, paper):
    desk = Helpdesk(site, [("Lost badge", "Acme", "Open"), ("No sound", "Acme", "Open")], buttons=True)
    model.goal, model.replies = change("Acme", "close"), [pick("Lost badge"), move("ask_user" if asks else "finish")]
    answer = (await turn(await agent("guided"), task, desk.url))[-1]
    assert desk.saved == ([] if asks else [1])
    assert ("Lost badge" in answer.question and "No sound" in answer.question) == asks


async def test_a_thing_that_also_names_a_column_still_has_twins(agent, turn, model, site, paper):
    desk = Helpdesk(site, [("Lost badge", "Acme", "Open"), ("No sound", "Acme", "Open")])
    model.goal, model.replies = change("Acme's status", "set", "Waiting"), [pick("Lost badge"), move("ask_user")]
    answer = (await turn(await agent("guided"), "Set the status for Acme to Waiting.", desk.url))[-1]
    assert "No sound" in answer.question and not desk.saved
