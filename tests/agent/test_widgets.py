"""Guided steps on calendars, suggestions and lists of records, and what must have happened before "done"."""

import pytest

from kitfox import wording
from kitfox.events import StepFinished
from support.guided import first_choice, labels, offered

CALENDAR = """<form action=/booked><label>Arrival <input readonly name=day id=field></label>
<button>Reserve</button></form>
<div id=box></div><script>
let year = 2031, month = 0;
function draw() {
  const name = new Date(year, month).toLocaleString('en', {month: 'long', year: 'numeric'});
  const days = Array.from({length: new Date(year, month + 1, 0).getDate()}, (_, at) => at + 1);
  box.innerHTML = `<p><button onclick="month--; draw()">‹</button> ${name} <button onclick="month++; draw()">›</button>`
    + `<p><button>29</button><button>30</button>`
    + `${days.map(day => `<button onclick=pick(${day})>${day}</button>`).join('')}`;
}
function pick(day) { field.value = new Date(Date.UTC(year, month, day)).toISOString().slice(0, 10); box.innerHTML = '' }
field.onclick = draw;
</script>"""
STATIONS = """<form action=/booked><label>Station <input name=to id=field></label><button>Submit</button></form>
<div id=box></div><script>
field.oninput = () => box.innerHTML = ['Halle Nord', 'Halle Messe'].map(name =>
  `<div role=option onclick="field.value = '${name}'; box.innerHTML = ''">${name}</div>`).join('');
</script>"""


@pytest.fixture
def done(agent, turn, model, site):
    """Runs a task with a model that says done as soon as it may."""

    async def run(task, page):
        site.add("/booked", "Thank you.")
        model.fallback = lambda body: {"done": "yes"} if "done" in offered(body) else first_choice(body)
        return await turn(await agent("guided"), task, site.add("/", page))

    return run


@pytest.mark.parametrize(("written", "day"), [("30 March 2031", "2031-03-30"), ("11/12/2030", "2030-11-12")])
async def test_a_date_is_picked_in_a_calendar(done, site, written, day):
    events = await done(f"Arrive on {written} and press Reserve.", CALENDAR)
    assert [seen.query for seen in site.requests("/booked")] == [{"day": day}]
    assert events[-1].outcome == "done"


@pytest.mark.parametrize(
    ("task", "sent"),
    [
        ('Type "Halle" as the station, take the one at the Messe, then submit.', "Halle Messe"),
        ('Enter "Halle".', "Halle"),
    ],
)
async def test_a_suggestion_is_taken_only_where_the_task_says_more(done, site, task, sent):
    await done(task, STATIONS)
    assert [seen.query for seen in site.requests("/booked")] == [{"to": sent}]


@pytest.mark.parametrize(("task", "left"), [("Archive all notes from Bo.", 0), ("Archive two notes from Bo.", 1)])
async def test_only_the_rows_that_the_task_names_are_acted_on(done, task, left):
    rows = "".join(
        f"<li><b>{name}</b> <i>Note {number}</i> <button onclick='parentNode.remove()'>Archive</button>"
        for number, name in enumerate(["Ann", "Bo", "Bo", "Cy", "Bo"])
    )
    events = await done(task, f"<ul>{rows}</ul>")
    assert labels(events) == ['click "Archive"'] * (3 - left)
    assert all("Bo" in step.seen for step in [event for event in events if isinstance(event, StepFinished)][1:])
    assert events[-1].outcome == "done"


async def test_a_list_is_paged_through_for_a_name(done, site):
    site.add("/2", "<p>Odile</p><button onclick='this.after(`Ringing`)'>Call</button>")
    page = "<p>Marek</p><a href=/wrong>Profile</a> <a href=/2>Next</a>"
    assert labels(await done("Find Odile and click Call.", page)) == ['click "Next"', 'click "Call"']


@pytest.mark.parametrize(
    "task",
    ["Send the invoice from the drafts.", "Open the invoice and assign it to Priya.", "Could you pay the invoice?"],
)
async def test_opening_something_is_not_done_when_more_was_asked(done, task):
    events = await done(task, "<p onclick='this.textContent = `It is due in May.`'>Invoice draft</p>")
    assert labels(events)[0] == 'click "Invoice draft"'
    assert events[-1].outcome == "gave_up"


@pytest.mark.parametrize(
    ("task", "asks"),
    [
        ("Can you send the draft to Bo?", False),
        ("Would you please delete it?", False),
        ("Can you open the report and see who wrote it?", True),
        ("Can you tell me the price?", True),
        ("Can you swim there?", True),
        ("Could you make the heading bold?", False),
        ("Can you make sense of this table?", True),
        ("Check the timetable for when the ferry leaves", True),
        ("I need to know who signed it", True),
        ("Check the box which says Yes", False),
    ],
)
def test_a_polite_order_is_no_question(task, asks):
    assert wording.is_question(task) == asks


async def test_the_model_thinks_before_it_writes_a_value_of_its_own(done, model, site):
    model.replies = ["Three at 12 make 36.", {"fill": "Total", "text": 36}]
    page = "<p>Three tickets at 12 euros</p><form action=/booked><label>Total <input name=sum></label><button>Send"
    await done("Calculate the total, enter it and press Send.", page)
    assert [seen.query for seen in site.requests("/booked")] == [{"sum": "36"}]
    thinking, writing = model.chats[1:3]
    assert "format" not in thinking and writing["messages"][-2]["content"] == "Three at 12 make 36."
