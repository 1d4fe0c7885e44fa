"""A run lists what it has changed, and undo puts that back with no model."""

import json

import pytest

from kitfox.conversation import history
from kitfox.conversation.events import Checklist
from kitfox_core.errors import UsageError
from support.guided import change, claim, move, pick
from support.helpdesk import Helpdesk
from support.model import call

ROWS = [("Printer jams", "Acme", "Open"), ("Lost badge", "Birch", "Closed")]
SETTINGS = """<title>App</title><nav><button data-tab onclick="main.hidden = false">Alerts</button></nav>
<main id=main hidden>
<label><input type=checkbox id=digest onchange="localStorage.digest = this.checked"> Weekly digest</label>
<p><button id=star onclick="localStorage.star = this.ariaPressed = this.ariaPressed != 'true'">Pin alerts</button>
</main>
<script>digest.checked = localStorage.digest == 'true'; star.ariaPressed = localStorage.star == 'true'</script>"""


@pytest.fixture(autouse=True)
def eager(model):
    model.fallback = claim()


async def undo(agent):
    return [event async for event in agent.undo()][-1]


@pytest.fixture
async def edited(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS), change("Printer jams ticket", "rename, close", "Printer fixed")
    form = {"Subject": "Printer fixed", "Status": "Closed"}
    model.replies = [pick("Printer jams"), pick("Fill in", form), pick("Save")]
    first = await agent("guided")
    answer = (await turn(first, 'Rename the Printer jams ticket to "Printer fixed" and close it.', desk.url))[-1]
    return desk, answer, await agent("guided", history.read(first.conversation.path))


async def test_the_changes_are_listed_and_put_back_from_the_stored_conversation(edited, model):
    desk, answer, later = edited
    fields = [(it["field"], it["old"], it["new"], it["url"]) for it in answer.changed]
    url = f"{desk.url}tickets/1"
    assert fields == [("Subject", "Printer jams", "Printer fixed", url), ("Status", "Open", "Closed", url)]
    assert 'Changed "Status" in "Printer jams, Acme" from "Open" to "Closed".' in answer.text
    asked, undone = len(model.chats), await undo(later)
    assert (undone.outcome, undone.text, len(model.chats)) == ("done", "Put back 2 of 2 changes.", asked)
    assert tuple(desk.tickets[1].values()) == ROWS[0]
    assert (await undo(later)).outcome == "unfinished" and desk.saved == [1, 1]  # a second undo is no redo


async def test_a_field_that_someone_has_changed_since_is_left_alone(edited):
    desk, _, later = edited
    desk.tickets[1]["status"] = "Waiting"
    undone = await undo(later)
    assert undone.outcome == "unfinished" and 'changed to "Waiting" since' in undone.text
    assert tuple(desk.tickets[1].values()) == ("Printer jams", "Acme", "Waiting")


async def test_an_undo_that_the_site_does_not_keep_is_not_done(edited):
    desk, _, later = edited
    desk.forgets.add(1)
    assert "Put back 0 of 2" in (await undo(later)).text


async def test_a_press_cannot_be_undone(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS, buttons=True), change("Printer jams ticket", "close")
    model.replies, it = [pick("Printer jams")], await agent("guided")
    answer = (await turn(it, "Close the Printer jams ticket.", desk.url))[-1]
    assert answer.text.startswith('Pressed "Close" in "Printer jams, Acme".')
    undone = await undo(it)
    assert (undone.outcome, desk.saved) == ("unfinished", [1]) and "Only fields and switches" in undone.text


async def test_switches_behind_a_tab_are_ticked_off_and_put_back(agent, turn, model, site):
    model.goal = {"steps": [*change("weekly digest", "turn on", "on")["steps"], *change("alerts", "pin")["steps"]]}
    model.replies, it = [pick("Weekly digest", "on"), move("Pin alerts")], await agent("guided")
    events = await turn(it, "Turn on the weekly digest and pin the alerts.", site.add("/", SETTINGS))
    states = [[step["state"] for step in event.steps] for event in events if isinstance(event, Checklist)]
    assert states == [["open", "open"], ["done", "open"], ["done", "done"]]
    assert (await undo(it)).text == "Put back 2 of 2 changes."
    assert not any(control.is_on or control.is_pressed for control in it.state.controls.values())


async def test_a_form_that_created_something_is_not_sent_again(agent, turn, model, site, paper):
    site.add("/add", "<p role=status>Added the guest.</p>")
    url = site.add(
        "/", "<h1>New guest</h1><form method=post action=/add><label>Name <input name=n></label><button>Add</button>"
    )
    model.goal, model.replies = change("new guest", "add", "Ada"), [pick("Name", "Ada"), move("Add")]
    await turn(it := await agent("guided"), "Add the guest Ada.", url)
    assert "created or sent stays" in (await undo(it)).text and len(site.requests("/add")) == 1


async def test_a_task_that_changed_nothing_has_nothing_to_undo(agent):
    with pytest.raises(UsageError, match="nothing to undo"):
        (await agent("guided")).undo()


def test_the_command_needs_a_yes_and_no_model(kitfox, model, site):
    desk, model.goal = Helpdesk(site, ROWS), change("Printer jams ticket", "close")
    model.replies = [pick("Printer jams"), call("fill_form", fields={"Status": "Closed"}), pick("Save")]
    done = json.loads(
        kitfox("run", "Close the Printer jams ticket.", "--url", desk.url, "--yes", "--json").communicate()[0]
    )
    assert (done["plan"], done["changed"][0]["new"]) == (
        [{"step": "close Printer jams ticket", "state": "done"}],
        "Closed",
    )
    offline = {"KITFOX_MODEL__HOST": site.url}
    assert "Not approved" in kitfox("undo", **offline).communicate()[0] and desk.saved == [1]
    undone = kitfox("undo", "--yes", **offline)
    assert 'from "Closed" to "Open"' in undone.communicate()[0] and (undone.returncode, desk.with_status("Open")) == (
        0,
        [1],
    )
