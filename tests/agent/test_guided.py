"""Which moves a guided step offers, and what it does with the reply."""

import json

import pytest

from kitfox import wording
from kitfox.records import Call
from kitfox.situation import Situation
from kitfox.steps.mentions import Mentions
from kitfox.steps.menu import Menu
from kitfox.steps.moves import Moves
from kitfox.steps.plan import Plan
from kitfox_core.model import ToolSpec
from support.guided import first_choice, labels, offered
from support.model import Say
from support.site import Page

ORDER = """<title>Order</title><form method=post action=/sent>
<p><label>City <input name=city></label> <label>Street <input name=street></label>
<p><label>Size <select name=size><option>Small<option>Extra large<option>Large</select></label>
<p><label><input type=checkbox name=wrap> Gift wrap</label> <label><input type=checkbox name=news checked> News</label>
<label><input type=checkbox name=rush> Rush</label> <label>Day <input type=date name=day></label>
<p><button>Order</button></form>"""


async def test_a_form_is_sent_only_once_all_that_the_task_names_is_set(agent, turn, model, site):
    site.add("/sent", "<title>Thanks</title>On its way.")
    model.fallback = first_choice
    task = 'Use "Elm Row 5" as the street and the city "Oslo", size extra large, day 19 July 2031, tick gift wrap, '
    events = await turn(
        await agent("guided"), task + "do not tick Rush, untick News, then press Order.", site.add("/", ORDER)
    )
    (sent,) = site.requests("/sent")
    assert sent.form == {
        "city": "Oslo",
        "street": "Elm Row 5",
        "size": "Extra large",
        "wrap": "on",
        "day": "2031-07-19",
    }
    assert events[-1].outcome == "done" and "On its way." in events[-1].text


async def test_done_is_not_offered_when_nothing_changed(agent, turn, model, site):
    model.fallback = first_choice
    events = await turn(await agent("guided"), 'Press "Launch".', site.add("/", "<button>Launch</button>"))
    assert labels(events) == ['click "Launch"']
    assert events[-1].outcome == "gave_up"


@pytest.mark.parametrize(("result", "outcome"), [("Welcome. <a href=/>Log out</a>", "done"), ("again", "gave_up")])
async def test_a_sent_form_ends_the_task_and_a_refused_login_is_not_done(agent, turn, model, site, result, outcome):
    form = "<a href=/>Log in</a><form method=post action=/in><label>Key <input type=password></label><button>Log in"
    site.add("/in", form if result == "again" else result)
    model.fallback = first_choice
    events = await turn(await agent("guided"), 'Log in with the key "moss-heron".', site.add("/", form))
    assert (len(labels(events)), len(site.requests("/in")), events[-1].outcome) == (2, 1, outcome)


async def test_a_form_whose_request_failed_is_not_done(agent, turn, model, site):
    site.add("/order", Page(status=500))
    send = "fetch('/order', {method: 'POST'}); this.after('Thank you')"
    url = site.add("/", f'<label>Note <input></label><button onclick="{send}">Send</button>')
    answer = (await turn(await agent("guided"), 'Enter the note "Hi" and press Send.', url))[-1]
    assert answer.outcome == "gave_up" and "POST /order (HTTP 500)" in answer.text


async def test_talk_after_a_task_need_not_touch_the_page(agent, turn, model, directory):
    made = await agent("guided")
    model.replies += [
        {"fill": "Surname", "text": "Bo"},
        {"answer": "Bo has extension 4471."},
        {"answer": "You're welcome."},
    ]
    assert "4471" in (await turn(made, "Find the extension of Bo.", directory))[-1].text
    assert (await turn(made, "Thanks a lot."))[-1].text == "You're welcome."


def test_another_servers_tool_is_offered_with_its_own_schema():
    numbers = {"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    menu = Menu(Moves(Plan(Situation("Double 4."), {}), {"double": ToolSpec("double", "", numbers)}).all())
    move, reply = menu.choose({"use": "double", "with": {"n": 4}})
    assert move.make(reply) == Call("double", {"n": 4})
    assert menu.choose({"use": "double", "with": {}}) == '"with" is missing or not allowed.'


async def test_a_named_link_is_looked_for_behind_closed_sections(agent, turn, model, site):
    page = "<a href=/no>Other</a><details><summary>One</summary>x</details><details><summary>Two</summary>"
    site.add("/yes", "Here.")
    model.fallback = first_choice
    events = await turn(
        await agent("guided"), 'Open the link "Tariffs".', site.add("/", page + "<a href=/yes>Tariffs</a>")
    )
    assert labels(events)[:3] == ['click "One"', 'click "Two"', 'click "Tariffs"']


async def test_twin_buttons_are_offered_by_their_rows(agent, turn, model, site):
    rows = "".join(f"<li>{name} <button onclick='parentNode.remove()'>Remove</button>" for name in ("Ann", "Bo"))
    model.replies = [{"click": "Remove (Bo)"}, {"done": "yes"}]
    events = await turn(await agent("guided"), "Remove Bo from the team.", site.add("/", f"<ul>{rows}</ul>"))
    assert 'Gone: "Bo Remove"' in events[-1].text


async def test_a_banner_over_the_target_is_dealt_with_first(agent, turn, model, site):
    wall = (
        "<div style='position:fixed;inset:0'>We use cookies <button onclick='parentNode.remove()'>Reject</button></div>"
    )
    model.fallback = first_choice
    url = site.add("/", f"<br><br><button onclick='this.after(`Added`)'>Add</button>{wall}")
    assert labels(await turn(await agent("guided"), 'Press "Add".', url))[:3] == [
        'click "Add"',
        'click "Reject"',
        'click "Add"',
    ]


@pytest.mark.parametrize(
    ("question", "guess"),
    [
        ("How much is the hotel allowance?", "It is 90 euros."),  # not on the page
        ("How much is the hotel allowance?", "It is the hotel allowance."),  # says nothing
        ("How much is the meal allowance?", "It is 135 euros."),  # the answer to another question
    ],
)
async def test_an_answer_that_the_page_does_not_support_is_not_given(agent, turn, model, site, question, guess):
    model.fallback = {"answer": guess}
    url = site.add("/", "<title>Travel</title><p>The hotel allowance is 135 euros.</p>")
    answer = (await turn(await agent("guided"), question, url))[-1]
    assert (answer.outcome, answer.text) == ("gave_up", "I could not find that in the pages I read.")


async def test_a_long_page_is_shown_at_the_question(agent, turn, model, site):
    filler = "".join(f"<p>Note {number} is about the weather.</p>" for number in range(400))
    model.replies = [{"answer": "It is 7741."}]
    url = site.add("/", f"<h1>Notes</h1>{filler}<p>The vault code is 7741.</p>{filler}")
    assert (await turn(await agent("guided"), "What is the vault code?", url))[-1].text == "It is 7741."


async def test_a_question_that_needs_no_web_is_answered_directly(agent, turn, model):
    model.replies = [{"answer": "Bonjour."}]
    events = await turn(await agent("guided"), "How do I say hello in French?")
    assert events[-1].text == "Bonjour." and set(offered(model.chats[-1])) == {"search", "answer"}


async def test_a_failed_search_is_not_reported_as_nothing_found(agent, turn, model, searxng):
    searxng.pages.clear()
    model.replies = [{"search": "fennec"}]
    answer = (await turn(await agent("guided"), "Search for the fennec's weight."))[-1]
    assert answer.outcome == "gave_up" and searxng.url in answer.text


async def test_a_summary_is_passed_on_whole(agent, turn, reader_model, site):
    made = await agent("guided")
    reader_model.replies = ["Foxes bark at night."]
    answer = (await turn(made, "Summarize this page.", site.add("/", "<p>Foxes bark.</p>")))[-1]
    assert (answer.text, answer.outcome) == ("Foxes bark at night.", "done")


async def test_where_schemas_are_ignored_moves_are_listed_and_replies_checked(agent, turn, model, site):
    url = site.add("/", "<button onclick='this.after(1)'>Green tea</button><button>Coffee</button>")
    model.replies = [Say("Sure!"), {"click": "Cocoa"}, 'I choose ```{"click": "[green tea]"}```', {"done": True}]
    events = await turn(await agent("unenforced"), "Get me the lighter drink.", url)
    assert labels(events) == ['click "Green tea"'] and events[-1].outcome == "done"
    told = [chat["messages"][-1]["content"] for chat in model.chats[1:4]]
    assert all('{"click": "Green tea"} or "Coffee"' in text for text in told) and "cannot click" in told[2]
    assert len({json.dumps(chat) for chat in model.chats}) == len(model.chats)


@pytest.mark.parametrize(
    ("task", "label", "expected"),
    [
        ("Click Tab #2.", "Tab #2", "named"),
        ("Click the cathedral.", "cat", None),
        ("Go to the shop.", "to", None),
        ('Type "Save me".', "Save", None),
        ("Tick all except News.", "News", "refused"),
        ("Don't save, click Cancel.", "Cancel", "named"),
        ("「予約する」を押して", "予約する", "named"),
    ],
)
def test_what_a_task_names(task, label, expected):
    mention = Mentions(task).find(label)
    assert (mention and ("refused" if mention.refused else "named")) == expected


@pytest.mark.parametrize(
    ("task", "fields"),
    [
        ("Extract all book titles and prices from https://a.test/b", ["book title", "price"]),
        ("Extract the cities, their addresses and status.", ["city", "address", "status"]),
        ("Extract the table.", []),
    ],
)
def test_the_task_names_the_fields_to_extract(task, fields):
    assert wording.wanted_fields(task) == fields
