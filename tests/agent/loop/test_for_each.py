"""The model does the first row, and code does every other one that fits."""

import pytest

from kitfox.conversation.events import Used
from support.guided import change, change_all, claim, move, offered, pick, prompt, step
from support.helpdesk import Helpdesk
from support.model import call
from support.person import Person
from support.site import Page

TASK = "Close every open ticket of Acme."
ROWS = [
    ("Printer jams", "Acme", "Open"),
    ("Cannot open the door", "Acme", "Closed"),
    ("Acme logo is blurry", "Birch", "Open"),
    ("Slow login", "Acme Labs", "Open"),
    ("Lost badge", "Acme", "Open"),
    ("No sound", "Birch", "Open"),
    ("Wrong invoice", "Acme", "Open"),
]
BY_FORM = [pick("Printer jams"), move("Status", "Closed"), pick("Save"), pick("for_each")]


@pytest.fixture(autouse=True)
def plan(model):
    model.goal, model.fallback = change_all("open tickets of Acme", "close"), claim()


async def test_the_other_rows_follow_across_pages_after_one_question(agent, turn, model, site, mode):
    desk, user, model.replies = Helpdesk(site, ROWS, page_size=3), Person("once", "once"), list(BY_FORM)
    answer = (await turn(await agent(mode, user=user), TASK, desk.url))[-1]
    assert (answer.outcome, answer.text, desk.saved) == ("done", "3 of 3 rows done.", [1, 5, 7])
    assert [(it["old"], it["new"], it["place"].split(",")[0]) for it in answer.changed] == [
        ("Open", "Closed", name) for name in ("Printer jams", "Lost badge", "Wrong invoice")
    ]
    first, rest = user.asked
    assert "POST" in first.request and "Lost badge" in str(rest) and "Wrong invoice" in str(rest)


async def test_a_button_in_each_row_is_pressed_on_whichever_page_it_is(agent, turn, model, site):
    desk, user = Helpdesk(site, ROWS, page_size=3, buttons=True), Person("once", "once")
    model.replies = [pick("Printer jams"), call("for_each", having="Acme, Open")]
    answer = (await turn(await agent("native", user=user), TASK, desk.url))[-1]
    assert (answer.outcome, desk.saved, len(user.asked)) == ("done", [1, 5, 7], 2)
    assert "cannot undo" in str(user.asked[1])


async def test_many_rows_cost_the_model_no_more_requests_than_three(agent, turn, model, site, paper):
    costs = []
    for count in (3, 20):
        rows = [ROWS[0], *((f"Fault in room {n}", "Acme", "Open") for n in range(count - 1))]
        desk, model.replies = Helpdesk(site, rows, page_size=25, buttons=True), [pick("> Close"), pick("for_each")]
        model.parameters = 3 * 10**9
        events = await turn(await agent("guided"), TASK, desk.url)
        assert (events[-1].text, desk.with_status("Open")) == (f"{count} of {count} rows done.", [])
        costs.append([event.prompt_tokens for event in events if isinstance(event, Used)])
    assert len(costs[0]) == len(costs[1]) and sum(costs[1]) < 2 * sum(costs[0])


@pytest.mark.parametrize(("fault", "why"), [("refuses", "403"), ("forgets", "reload")])
async def test_a_row_that_fails_is_named_and_the_rest_are_done(agent, turn, model, site, fault, why, paper):
    desk, model.replies = Helpdesk(site, ROWS), list(BY_FORM)
    getattr(desk, fault).add(5)
    answer = (await turn(await agent("guided"), TASK, desk.url))[-1]
    assert (answer.outcome, desk.with_status("Closed")) == ("unfinished", [1, 2, 7])
    assert '2 of 3 rows done. Left: "Lost badge' in answer.text and why in answer.text
    assert "Lost badge" in prompt(model.chats[4])


async def test_a_row_that_behaves_differently_goes_back_to_the_model(agent, turn, model, site, paper):
    desk = Helpdesk(site, ROWS)
    usual = site.pages["/tickets/5"]
    site.add(
        "/tickets/5", lambda seen: page.replace(">Save", ">Resolve") if isinstance(page := usual(seen), str) else page
    )
    model.replies = [*BY_FORM, pick("Lost badge"), move("Status", "Closed"), pick("Resolve")]
    answer = (await turn(await agent("guided"), TASK, desk.url))[-1]
    assert (answer.outcome, answer.text, desk.saved) == ("done", "3 of 3 rows done.", [1, 7, 5])


async def test_after_a_no_only_the_first_row_is_done(agent, turn, model, site):
    desk, model.replies = Helpdesk(site, ROWS), list(BY_FORM)
    answer = (await turn(await agent("guided", user=Person("once", "no")), TASK, desk.url))[-1]
    assert (answer.outcome, desk.saved, len(answer.changed)) == ("unfinished", [1], 1)
    assert "1 of 3 rows done" in answer.text and "Wrong invoice" in answer.text


async def test_one_row_of_many_is_not_done(agent, turn, model, site, mode, paper):
    desk, model.replies = Helpdesk(site, ROWS), BY_FORM[:3]
    model.fallback = lambda body: (
        "Done." if body.get("tools") else {"choice": "finish" if "finish" in str(body["format"]) else "give_up"}
    )
    assert (await turn(await agent(mode), TASK, desk.url))[-1].outcome == "unfinished"


async def test_a_list_whose_next_page_fails_is_not_called_whole(agent, turn, model, site, paper):
    desk, model.replies = Helpdesk(site, ROWS, page_size=5), list(BY_FORM)
    usual = site.pages["/"]
    site.add("/", lambda seen: Page("Down", 500) if seen.query else usual(seen))
    answer = (await turn(await agent("guided"), TASK, desk.url))[-1]
    assert (answer.outcome, desk.saved) == ("unfinished", [1, 5]) and "HTTP 500" in answer.text


async def test_rows_are_not_picked_by_code_when_the_task_says_more_than_they_show(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS), change_all("overdue tickets of Acme", "close")
    model.replies = [*BY_FORM[:3], call("for_each"), call("for_each", having="Acme, overdue")]
    answer = (await turn(await agent("native"), "Close all overdue tickets of Acme.", desk.url))[-1]
    assert (answer.outcome, desk.saved) == ("unfinished", [1])
    assert 'does not have "overdue"' in prompt(model.chats[5])


async def test_a_text_that_is_the_first_rows_own_is_not_copied(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS), change_all("open tickets of Acme", "add to subject", "URGENT")
    model.replies = [pick("Printer jams"), move("Subject", "Printer jams URGENT"), pick("Save"), call("for_each")]
    await turn(await agent("native"), "Add URGENT to the subject of all open tickets of Acme.", desk.url)
    assert desk.saved == [1]


async def test_rows_that_are_deleted_behind_a_confirm_box(agent, turn, model, site):
    script = "confirm('Sure?') && fetch('/drafts/{}', {{method: 'DELETE'}}).then(() => this.closest('tr').remove())"
    names = ["Untitled", "Budget", "Untitled", "Untitled"]
    gone = lambda: sorted(int(it.path[-1]) for it in site.seen if it.method == "DELETE")  # noqa: E731
    for number in range(4):
        site.add(f"/drafts/{number}", "")
    row = '<tr><td>{}<td>Draft<td><button onclick="{}">Delete</button>'
    rows = lambda: "".join(row.format(it, script.format(n)) for n, it in enumerate(names) if n not in gone())  # noqa: E731
    url = site.add("/", lambda _: f"<title>Drafts</title><table>{rows()}</table>")
    model.goal, model.replies = (
        change_all("untitled drafts", "delete"),
        [pick("Untitled"), move("OK"), pick("for_each")],
    )
    answer = (await turn(await agent("guided"), "Delete all untitled drafts.", url))[-1]
    assert (answer.outcome, answer.text, gone()) == ("done", "3 of 3 rows done.", [0, 2, 3])


async def test_a_plan_for_one_row_is_told_of_the_others(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS), change("newest open ticket of Acme", "close")
    model.replies = [pick("Lost badge"), *BY_FORM[1:3]]
    answer = (await turn(await agent("guided"), "Close the newest open ticket of Acme.", desk.url))[-1]
    assert "Wrong invoice" in answer.warnings[0] and "for_each" not in offered(model.chats[-1])


@pytest.mark.parametrize("plan", [("tickets", "close", "open, Acme"), ("open tickets", "close")])
async def test_a_condition_that_the_plan_has_lost_still_picks_the_rows(agent, turn, model, site, plan, paper):
    desk, model.goal = Helpdesk(site, ROWS, buttons=True), change_all(*plan)
    model.replies = [call("click", ref="e1"), pick("for_each")]
    await turn(await agent("native"), TASK, desk.url)
    assert desk.saved == [1, 5, 7]


async def test_a_row_that_someone_changes_while_the_user_thinks_is_left(agent, turn, model, site):
    desk, model.replies = Helpdesk(site, ROWS), list(BY_FORM)

    class Slow(Person):
        async def approve(self, question):
            desk.tickets[5]["status"] = "Waiting" if self.asked else "Open"
            return await super().approve(question)

    answer = (await turn(await agent("guided", user=Slow("once", "once")), TASK, desk.url))[-1]
    assert (answer.outcome, desk.saved) == ("unfinished", [1, 7]) and "no longer fits" in answer.text


async def test_a_second_value_of_a_column_is_pointed_out_and_can_be_joined(agent, turn, model, site, paper):
    desk, model.goal = Helpdesk(site, ROWS), change_all("open tickets of Acme or Birch", "close")
    model.replies = [
        BY_FORM[0],  # another row has both names, so this one is objected to once
        *BY_FORM[:3],
        call("for_each", having="Acme, Open"),
        call("for_each", having="Acme or Birch, Open"),
    ]
    answer = (await turn(await agent("native"), "Close every open ticket of Acme or Birch.", desk.url))[-1]
    assert (answer.outcome, desk.saved) == ("done", [1, 3, 5, 6, 7])
    assert 'also names "Birch"' in prompt(model.chats[5])


async def test_a_page_of_the_list_that_asks_for_a_pause_is_loaded_again(agent, turn, model, site, pauses, paper):
    desk, model.replies = Helpdesk(site, ROWS, page_size=5), list(BY_FORM)
    usual, refusals = site.pages["/"], [Page("Slow down", 429, headers={"Retry-After": "1"})]
    site.add("/", lambda seen: refusals.pop() if seen.query and refusals and desk.saved else usual(seen))
    answer = (await turn(await agent("guided"), TASK, desk.url))[-1]
    assert (answer.outcome, desk.saved, refusals) == ("done", [1, 5, 7], []) and pauses == [1]


async def test_a_refused_for_each_does_not_stand_for_the_other_rows(agent, turn, model, site, paper):
    desk = Helpdesk(site, [ROWS[0], ("Lost badge at Acme's gate", "Birch", "Waiting")])
    model.replies, model.fallback = [*BY_FORM[:3], call("for_each", having="Zenith")], claim()
    answer = (await turn(await agent("native"), TASK, desk.url))[-1]
    assert (desk.saved, answer.outcome) == ([1], "unfinished")


async def test_a_step_for_all_records_begins_on_a_row_that_has_the_tasks_words(agent, turn, model, site):
    desk = Helpdesk(site, ROWS[1:])
    listed = site.pages["/"]
    site.add("/", lambda seen: f"<nav><a href=/new>Close tickets</a></nav>{listed(seen)}")
    site.add("/new", "<form method=post><label>Ticket to close <input name=t></label><button>Close ticket</button>")
    model.parameters, model.goal, model.replies = 3 * 10**9, change_all("tickets", "close"), [move("give_up")]
    await turn(await agent("guided"), "Close every one of birch.", desk.url)
    assert "Birch" in offered(model.chats[0])[0]


async def test_a_change_that_was_planned_as_a_collection_is_not_done(agent, turn, model, site):
    model.goal, model.fallback = step("collect", "tickets of Acme", "list"), move("collect", "Subject")
    answer = (await turn(await agent("guided"), "Give the tickets of Acme a new status.", Helpdesk(site, ROWS).url))[-1]
    assert answer.outcome != "done" and 'The task names "Status"' in prompt(model.chats[-1])
