"""What guided steps leave alone, with a model that takes any move but giving up."""

import json

import pytest

from support.guided import first_choice, labels, offered

DETAILS = """<title>Your details</title><form method=post>
    <p><label>Name <input name=name value="Ola Dahl"></label>
    <p><label>City <input name=city value="Bergen"></label>
    <p><label>Nickname <input name=nick></label>
    <p><button>Save</button></form>"""


def eager(body):
    """Clicks and fills for as long as it may."""
    if "anyOf" not in (body.get("format") or {}):
        return "A thought."
    return first_choice(body)


def posts(site):
    return [(seen.path, seen.form) for seen in site.seen if seen.method == "POST"]


async def test_a_stated_value_changes_its_field_and_no_other(agent, turn, model, site):
    model.fallback = eager
    events = await turn(await agent("guided"), "My city is now Oslo. Update my details.", site.add("/", DETAILS))
    assert posts(site) == [("/", {"name": "Ola Dahl", "city": "Oslo"})], labels(events)


@pytest.mark.parametrize("button", ["Delete photo", "Remove", "Log out"])
async def test_a_button_that_destroys_or_leaves_is_not_tried(agent, turn, model, site, button):
    model.fallback = eager
    url = site.add("/", f"<p>A photo of the harbour.<form method=post action=/lost><button>{button}</button></form>")
    events = await turn(await agent("guided"), "Make the photo brighter.", url)
    assert (posts(site), events[-1].outcome) == ([], "gave_up")


async def test_a_record_that_the_task_does_not_speak_of_is_not_edited(agent, turn, model, site):
    model.fallback = eager
    site.add("/ola", DETAILS)
    events = await turn(await agent("guided"), "Put Oslo in as the city.", site.add("/", "<a href=/ola>Latest</a>"))
    assert labels(events)[0] == 'click "Latest"'
    assert not posts(site)


async def test_a_question_is_answered_from_a_filled_field(agent, turn, model, site):
    model.fallback = lambda body: {"answer": "The city is Bergen."} if "answer" in offered(body) else eager(body)
    answer = (await turn(await agent("guided"), "Which city does Ola Dahl have?", site.add("/", DETAILS)))[-1]
    assert (answer.text, answer.outcome) == ("The city is Bergen.", "done")
    assert "City: Bergen." in json.dumps(model.chats[-1])


MENU = "".join(f"<a href=/part{number}>Part {number}</a> " for number in range(26))
TICKET = f"""<title>Ticket 7</title><p>The lamp flickers.<p><a href=/new>New ticket</a> <a href=OTHER>Our host</a>
    <form method=post action=/timer><button>Start timer</button></form>
    <form method=post action=/due><label>Due <input type=date name=due required></label><button>Fix</button></form>
    <form method=post action=/say><textarea name=text aria-label=Message></textarea>
    <button name=close value=1>Close with Comment</button><button>Comment</button></form>
    <p>Filed by <a href=/ines>Ines</a><p>{MENU}"""


def ticket(site):
    return site.add("/", TICKET.replace("OTHER", site.url.replace("127.0.0.1", "localhost")))


async def test_a_large_page_is_not_tried_at_random(agent, turn, model, site):
    model.fallback = eager
    site.add("/new", DETAILS)
    events = await turn(await agent("guided", max_steps=6), "Escalate this ticket.", ticket(site))
    assert not posts(site) and not site.requests("/new") and 'click "Our host"' not in labels(events)
    assert events[-1].outcome != "done"


async def test_written_text_is_sent_by_the_plainest_button_and_not_left_for_a_link(agent, turn, model, site):
    model.fallback = eager
    site.add("/say", "Thank you.")
    events = await turn(await agent("guided"), 'Answer Ines with the message "On my way".', ticket(site))
    assert (posts(site), events[-1].outcome) == ([("/say", {"text": "On my way"})], "done"), labels(events)


async def test_a_button_that_brings_the_same_page_is_pressed_once(agent, turn, model, site):
    model.fallback = eager
    url = site.add("/", "<p>Nothing here yet.<form><button>Refresh</button></form>")
    assert labels(await turn(await agent("guided"), "Escalate this.", url)).count('click "Refresh"') == 1


async def test_a_choice_that_has_no_effect_is_not_done(agent, turn, model, site):
    model.fallback = lambda body: {"done": "yes"} if "done" in offered(body) else eager(body)
    url = site.add("/", "<details><summary>Labels</summary><button>urgent</button></details>")
    events = await turn(await agent("guided"), "Flag this as urgent.", url)
    assert (labels(events), events[-1].outcome) == (['click "Labels"', 'click "urgent"'], "gave_up")


async def test_the_passage_is_not_the_line_that_repeats_the_title(agent, turn, model, site):
    model.fallback = lambda body: {"answer": "Ines says to swap the starter."}
    page = """<title>Lamp flickers at night</title><p>Lamp flickers at night<p>Open<p>Filed today<p>No labels
        <p>Nobody is assigned<h3>Ines</h3><p>I suggest you swap the starter."""
    task = 'In "Lamp flickers at night", what does Ines suggest?'
    assert "swap the starter" in (await turn(await agent("guided"), task, site.add("/", page)))[-1].quote


async def test_the_button_for_the_verb_is_found_on_a_long_page(agent, turn, model, site):
    model.fallback = eager
    notes = "".join(f"<p>Note {number}: the harbour lamp flickers at night, says the keeper." for number in range(200))
    url = site.add("/", f"{notes}<form method=post action=/archive><button>Archive</button></form>")
    site.add("/archive", "Archived.")
    events = await turn(await agent("guided"), "The harbour lamp flickers at night no more, so archive this.", url)
    assert (labels(events), events[-1].outcome) == (['click "Archive"'], "done")


async def test_a_button_that_has_flipped_ends_the_task(agent, turn, model, site):
    model.fallback = eager
    page = """<p>Harbour news<p><button onclick="this.textContent = 'Unpin'">Pin</button> <a href=/old>Older</a>"""
    events = await turn(await agent("guided"), "Pin the note about the harbour for me.", site.add("/", page))
    assert (labels(events), events[-1].outcome) == (['click "Pin"'], "done")


async def test_a_deed_is_not_undone(agent, turn, model, site):
    model.fallback = eager
    flip = "this.outerHTML = '<button>Unmute</button>'"
    url = site.add("/", f'<p>Harbour chat<p><button onclick="{flip}">Mute</button> <button>Colours</button>')
    assert labels(await turn(await agent("guided"), "Silence this.", url)).count('click "Unmute"') == 0


@pytest.mark.parametrize(("script", "outcome"), [("", "gave_up"), ("navigator.sendBeacon('/move')", "done")])
async def test_a_change_is_done_only_if_more_than_a_page_was_fetched(agent, turn, model, site, script, outcome):
    model.fallback = lambda body: {"done": "yes"} if "done" in offered(body) else {"give_up": "cannot be done"}
    site.add("/move", "")
    site.add("/shelf", "<p>On this shelf: an atlas.")
    url = site.add("/", f'<p>A lamp.<p><a href=/shelf onclick="{script}">Attic</a>')
    events = await turn(await agent("guided"), "Move the lamp to the Attic.", url)
    assert (labels(events), events[-1].outcome) == (['click "Attic"'], outcome)


async def test_an_item_is_added_to_the_named_field_and_not_chosen_in_a_list(agent, turn, model, site):
    model.fallback = eager
    page = """<form method=post><label>Owner <select name=owner><option>Ola<option>Ana</select></label>
        <label>Watchers <input name=watchers value="Ines"></label><button>Save</button></form>"""
    await turn(await agent("guided"), "Add Ana to the watchers.", site.add("/", page))
    assert posts(site) == [("/", {"owner": "Ola", "watchers": "Ines, Ana"})]


async def test_nothing_is_removed_from_a_page_that_the_model_has_strayed_to(agent, turn, model, site):
    model.fallback = eager
    site.add(
        "/7",
        """<title>Lamp flickers</title><form method=post action=/lost><button>Remove</button></form>
        <form method=post action=/edit><label>Title <input name=title value="Lamp flickers"></label>
        <label>Owner <select name=owner><option>Ola<option>Ana</select></label><button>Save</button></form>""",
    )
    events = await turn(
        await agent("guided"), "Ana has gone. Remove her login.", site.add("/", "<a href=/7>Latest</a>")
    )
    assert labels(events)[0] == 'click "Latest"' and not posts(site)


@pytest.mark.parametrize(
    ("task", "answer", "outcome"),
    [
        ("Can you tell me the ferry's timetable?", "Yes, I would be glad to help with that.", "gave_up"),
        ("Does the ferry's timetable change?", "Yes.", "done"),
        ("What is the timetable of Skarven, the ferry?", "The timetable changes in May.", "gave_up"),
    ],
)
async def test_an_answer_must_fit_what_was_asked(agent, turn, model, site, task, answer, outcome):
    model.fallback = lambda body: {"answer": answer} if "answer" in offered(body) else {"give_up": "not found"}
    url = site.add("/", "<p>The ferry's timetable changes in May.")
    assert (await turn(await agent("guided"), task, url))[-1].outcome == outcome
