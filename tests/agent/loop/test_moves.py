"""What the model is shown, what it may do, and what code objects to."""

import random
import re
from itertools import pairwise

import pytest

from kitfox.conversation import history
from support.guided import (
    change,
    claim,
    labels,
    move,
    offered,
    pick,
    prompt,
    question,
    refuse,
    step,
    whole,
)
from support.model import call
from support.site import Page

FILLER = "<p>Entries are checked once a week. Please keep them short, and add no private addresses.</p>" * 14
GUESTS = ["alice moen", "bruno katz", "carla diaz", "dmitri volk", "edda lund"]
SMALL = 3 * 10**9


@pytest.fixture(autouse=True)
def claims_in_the_end(model):
    model.fallback = claim()


def removed(site):
    return [seen.query["who"] for seen in site.requests("/remove")]


@pytest.fixture
def guests(site):
    remove = "fetch('/remove?who={0}', {{method: 'DELETE'}}).then(() => this.closest('tr').remove())"
    row = f'<tr><td>{{0}}<td>guest<td><button onclick="{remove}">Remove</button>'
    site.add("/remove", "")
    return site.add(
        "/", lambda _: f"<table>{''.join(row.format(it) for it in GUESTS if it not in removed(site))}</table>"
    )


@pytest.fixture
def guest_forms(site, paper):
    row = "<tr><td>{0}<td>guest<td><form method=post action='/remove?who={0}'><button>Remove</button></form>"
    site.add("/remove", Page("", 303, headers={"Location": "/"}))
    return site.add(
        "/", lambda _: f"<table>{''.join(row.format(it) for it in GUESTS if it not in removed(site))}</table>"
    )


@pytest.mark.parametrize("parameters", [SMALL, 0], ids=["small", "large"])
async def test_each_request_shows_the_page_and_extends_the_last(agent, turn, model, site, mode, parameters, paper):
    piers = random.Random(1).sample(["Amber", "Birch", "Cedar", "Dune", "Elm", "Fern", "Gorse", "Heath"], 8)
    for leg in range(3):
        buttons = "".join(
            f"<form method=post action=/{leg + 1}><button name=p value={it}>{it}</button></form>" for it in piers
        )
        site.add(f"/{leg}", f"<h1>Leg {leg}</h1><p>This leg leaves from pier {piers[-leg]}.</p>{buttons}{FILLER}")
    site.add("/3", "<p role=status>The trip is booked.</p>")
    model.parameters, model.goal = parameters, change("trip", "book")
    model.replies = [lambda body: move(re.search(r"from pier (\w+)", prompt(body))[1])(body)] * 3
    made = await agent(mode, tool_mode=mode)
    answer = (await turn(made, "Book the trip, taking the right pier for each leg.", f"{site.url}/0"))[-1]
    assert [site.requests(f"/{leg + 1}")[0].form["p"] for leg in range(3)] == [piers[-leg] for leg in range(3)]
    assert answer.outcome == "done"
    for earlier, later in pairwise(model.chats):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]
        assert later.get("tools") == earlier.get("tools")


async def test_a_value_read_on_one_page_is_typed_on_another(agent, turn, model, site, paper):
    form = (
        "<form method=post action=/save><label>Phone of Kestrel <input name=phone></label><button>Save</button></form>"
    )
    wiki, _ = site.add("/wiki", form + FILLER), site.add("/save", "<p role=status>The entry was saved.</p>")
    model.replies = [
        call("navigate", url=wiki),
        lambda body: pick("Phone", re.search(r"555-\d+", whole(body))[0])(body),
        pick("Save"),
    ]
    url = site.add("/", f"<h1>Kestrel</h1><p>Phone: 555-8120</p>{FILLER}")
    answer = (await turn(await agent("native"), f"Copy the phone number of Kestrel into {wiki}", url))[-1]
    assert (answer.outcome, [seen.form for seen in site.requests("/save")]) == ("done", [{"phone": "555-8120"}])


async def test_a_task_may_change_two_rows(agent, turn, model, site, guests, mode):
    model.goal, model.replies = change("alice and carla", "remove"), [pick("alice"), pick("carla")]
    answer = (await turn(await agent(mode), "remove alice and carla", guests))[-1]
    assert (answer.outcome, removed(site)) == ("done", ["alice moen", "carla diaz"])


async def test_a_step_of_the_plan_that_is_left_out_is_named(agent, turn, model, guest_forms):
    model.goal = {"steps": change("alice", "remove")["steps"] + change("carla", "remove")["steps"]}
    model.replies = [pick("alice")]
    answer = (await turn(await agent("guided"), "remove alice and carla", guest_forms))[-1]
    assert answer.outcome == "unfinished" and "Still to do: remove carla" in answer.text
    assert "finish" not in offered(model.chats[1]) and prompt(model.chats[1]).endswith("remove carla")


async def test_a_row_that_fits_worse_is_objected_to_once_without_capitals(agent, turn, model, site, guest_forms):
    model.goal, model.replies = change("bruno katz", "remove"), [call("click", ref="e1"), pick("bruno")]
    assert (await turn(await agent("native"), "remove bruno katz", guest_forms))[-1].outcome == "done"
    assert removed(site) == ["bruno katz"] and '"bruno katz, guest" has more' in prompt(model.chats[1])
    model.goal, model.replies = change("carla diaz", "remove"), [call("click", ref="e1")] * 2
    assert (await turn(await agent("native"), "remove carla diaz", guest_forms))[-1].outcome == "unfinished"
    assert removed(site)[-1] == "alice moen"


async def test_the_next_row_is_not_taken_after_the_named_one_has_gone(agent, turn, model, site, guests, mode):
    model.goal, model.replies = change("bruno katz", "remove"), [pick("bruno"), pick("Remove")]
    assert (await turn(await agent(mode), "remove bruno katz", guests))[-1].outcome == "done"
    assert removed(site) == ["bruno katz"]


@pytest.mark.parametrize(
    ("moves", "told"),
    [
        ([pick("Digest", "on"), move("Digest", "off")], "would undo"),
        ([pick("Digest", "on"), move("e2", "")], "would empty"),
    ],
)
async def test_undoing_a_write_or_emptying_a_field_is_objected_to(agent, turn, model, site, moves, told):
    box = """<label><input type=checkbox {} onchange="fetch('/save', {{method: 'POST'}})"> Digest</label>"""
    rest = "<label>Motto <input value=Onward></label>" + "<a href=#>More</a>" * 12
    site.add("/save", "")
    model.goal, model.replies = change("digest", "turn on", "on"), moves
    url = site.add("/", lambda _: box.format("checked" if site.requests("/save") else "") + rest)
    events = await turn(await agent("guided"), "Turn on the digest.", url)
    assert (events[-1].outcome, len(labels(events))) == ("done", 2) and told in prompt(model.chats[2])


async def test_buttons_with_one_label_are_named_by_their_captions(agent, turn, model, site, paper):
    card = "<div><h3>{}</h3><span>{}</span> <button>Change</button></div>"
    page = card.format("Daily limit", "$500") + "<hr>" + card.format("Monthly limit", "$2,000")
    model.goal, model.fallback = change("monthly limit", "set", "900"), refuse
    await turn(await agent("guided"), "Set the monthly limit to 900.", site.add("/", page))
    assert offered(model.chats[0]) == ["Monthly limit, $2,000 > Change", "Daily limit, $500 > Change"]


async def test_a_small_model_gets_only_the_likely_moves(agent, turn, model, site, guest_forms):
    model.goal, model.parameters, model.replies = change("bruno katz", "remove"), SMALL, [pick("bruno")]
    assert (await turn(await agent("guided"), "remove bruno katz", guest_forms))[-1].outcome == "done"
    assert [offered(chat) for chat in model.chats] == [["bruno katz, guest > Remove"], ["finish"]]


async def test_a_move_made_in_vain_is_not_suggested_again_and_three_end_the_task(agent, turn, model, site, paper):
    page = "".join(f"<button>Paint {it}</button>" for it in "bcdef")
    model.goal, model.fallback = change("paint", "mix"), pick("Paint")
    events = await turn(await agent("guided"), "Mix the paint.", site.add("/", page))
    assert events[-1].outcome == "unfinished" and len(set(labels(events)[1:])) == len(model.chats) == 3


async def test_a_dialog_over_a_scrolled_page_is_all_that_is_shown(agent, turn, model, site):
    row = "<p style='height: 200px'>Crate {0} <button onclick='layer.hidden = false'>Drop crate {0}</button></p>"
    layer = "<div id=layer hidden style='position: fixed; inset: 0; background: #888'>Sure? <button>Yes</button></div>"
    model.goal, model.replies = change("crate 29", "drop"), [pick("crate 29"), refuse]
    await turn(await agent("guided"), "Drop crate 29.", site.add("/", "".join(map(row.format, range(30))) + layer))
    assert "A dialog is open" in prompt(model.chats[1]) and offered(model.chats[1]) == ["Yes"]


async def test_a_move_that_is_not_suggested_can_be_made_or_asked_for(agent, turn, model, site):
    page = "".join(f"<button onclick='this.after(1)'>Paint {it}</button>" for it in "bcdefghjklmnpq")
    model.goal, model.parameters = change("paint", "mix"), SMALL
    model.replies = [move("more", ""), move("more", "zinc"), pick("Zinc"), move("e14"), move("Paint c")]
    url = site.add("/", page + "<button>Zinc</button>")
    events = await turn(await agent("guided"), "Mix the paint.", url)
    assert not set(offered(model.chats[0])) & set(offered(model.chats[1]))
    assert labels(events)[1:] == ['click "Zinc"', 'click "Paint q"', 'click "Paint c"']


async def test_code_presses_neither_enter_nor_save(agent, turn, model, site, paper):
    url = site.add("/", "<form method=post action=/save><label>Name <input name=n></label><button>Save</button></form>")
    model.goal, model.replies = change("name", "set", "Tern"), [pick("Name", "Tern")]
    answer = (await turn(await agent("guided"), "Set the name to Tern.", url))[-1]
    assert answer.outcome == "unfinished" and not site.requests("/save")
    assert {"Save", "Name > Press Enter"} <= set(offered(model.chats[1]))


async def test_an_order_that_was_planned_as_a_table_is_proved_as_what_happened(agent, turn, model, site, guest_forms):
    model.goal, model.replies = step("collect", "guests", "list", "name"), [pick("edda")]
    answer = (await turn(await agent("guided"), "strike edda from the table", guest_forms))[-1]
    assert (answer.outcome, answer.proof["kind"], removed(site)) == ("done", "change", ["edda lund"])


async def test_a_question_for_the_user_ends_the_turn(agent, turn, model, directory, paper):
    model.replies = [call("ask_user", question="Whose?")]
    answer = (await turn(await agent("native"), "Look up the surname.", directory))[-1]
    assert (answer.outcome, answer.question) == ("unfinished", "Whose?")


async def test_a_follow_up_rests_on_the_whole_last_answer(agent, turn, model, site, paper):
    rows = [f"Ticket {n}: the lamp on floor {n + 20} has been out of order since Monday." for n in range(1, 9)]
    model.goal, model.replies = question("tickets", "open"), ["\n".join(rows), rows[-1]]
    await turn(first := await agent("native"), "Which tickets are open?", site.add("/", "<p>".join(rows)))
    events = await turn(await agent("native", history.read(first.conversation.path)), "Only the last, please.")
    assert rows[-1] in prompt(model.chats[1]) and not labels(events)
    assert (events[-1].outcome, events[-1].text) == ("done", f"{rows[-1]} [1]")


async def test_a_page_is_reached_with_no_verdict_from_the_model(agent, turn, model, site, mode, paper):
    site.add("/times", "<title>Timetable</title><h1>Timetable</h1>")
    model.goal, model.replies = step("open", "timetable"), [claim(), pick("Timetable")]
    answer = (await turn(await agent(mode), "Go to the timetable.", site.add("/", "<a href=/times>Timetable</a>")))[-1]
    assert (answer.proof["kind"], answer.proof["url"]) == ("reach", f"{site.url}/times")


async def test_a_row_is_not_edited_in_place_of_the_button_that_the_task_names(agent, turn, model, site, paper):
    rows = "".join(f"<tr><td>{it} Road<td>home<td><button>Edit</button>" for it in ("Mill", "Quay", "Oak"))
    model.goal, model.replies = change("address", "add", "Mill Lane"), [move("e2"), refuse]
    url = site.add("/", f"<button>Add address</button><table>{rows}</table>")
    events = await turn(await agent("guided"), "add the address mill lane", url)
    assert len(labels(events)) == 1 and '"Add address" has more' in prompt(model.chats[1])


async def test_an_empty_form_is_not_sent_while_the_task_has_a_name_to_type(agent, turn, model, site, directory, paper):
    model.replies = [pick("Look up"), pick("Surname", "Bo"), pick("Look up"), claim("It is 4471.")]
    answer = (await turn(await agent("guided"), "What is the extension of Bo?", directory))[-1]
    assert (answer.outcome, [seen.form for seen in site.requests("/lookup")]) == ("done", [{"s": "Bo"}])


async def test_a_copy_of_a_text_that_was_shown_cut_short_does_not_cut_the_text(agent, turn, model, site, paper):
    terms = "Thank you for your purchase. No refunds after thirty days."
    site.add("/save", "<p role=status>Saved.</p>")
    fields = f"<label>Name <input name=n value=Retail></label><label>Terms <input name=t value='{terms}'></label>"
    model.goal, model.fallback = change("theme name", "rename", "Shop"), claim()
    model.replies = [pick("Fill in", {"Name": "Shop"}), move("Terms", f"{terms[:39]}…"), move("Save")]
    url = site.add("/", f"<h1>Theme</h1><form method=post action=/save>{fields}<button>Save</button></form>")
    await turn(await agent("guided"), "Rename the theme to Shop.", url)
    assert site.requests("/save")[0].form == {"n": "Shop", "t": terms}


async def test_a_question_is_not_finished_by_the_form_that_looks_it_up(agent, turn, model, directory, paper):
    model.goal = question("Okafor", "extension")
    model.replies = [pick("Surname", "Okafor"), pick("Look up"), move("finish"), claim("Okafor has extension 4471.")]
    answer = (await turn(await agent("guided"), "Which extension has Okafor?", directory))[-1]
    assert answer.proof["kind"] == "answer" and "answer" not in offered(model.chats[0])


async def test_a_side_question_extends_the_prompt_of_the_steps(agent, turn, model, site, paper):
    model.goal, model.note = question("fennec", "weight"), {"answer": "1.5 kg", "stated": "yes"}
    model.replies = [pick("research")]
    await turn(await agent("guided"), "What does a fennec weigh?", site.add("/", "<p>A fennec weighs 1.5 kg.</p>"))
    steps = model.chats[0]["messages"]
    assert model.asides[-1]["messages"][: len(steps)] == steps


async def test_a_dialog_is_not_sent_empty_while_the_task_has_a_name_for_it(agent, turn, model, site):
    add = "<button onclick=\"fetch('/add', {method: 'POST', body: n.value}); box.close()\">Create folder</button>"
    url = site.add(
        "/", f"<dialog id=box><label>Name <input id=n></label>{add}</dialog><script>box.showModal()</script>"
    )
    model.goal, model.replies, model.fallback = change("folder", "create", "Taxes"), [move("Create folder")], refuse
    await turn(await agent("guided"), "Create a folder called Taxes.", url)
    assert not site.requests("/add") and '"Taxes" has not been typed' in prompt(model.chats[1])


async def test_the_pages_own_words_do_not_go_into_a_field_that_the_task_does_not_name(agent, turn, model, site):
    url = site.add("/", "<p>Quarterly figures</p><input aria-label=Title value=Plan oninput='localStorage.t = value'>")
    model.goal, model.fallback = change("theme", "set", "dark"), refuse
    model.replies = [move("Title", "Quarterly figures")]
    assert (await turn(await agent("guided"), "Use the dark theme.", url))[-1].changed == []
    assert "Not done" in prompt(model.chats[1])


async def test_a_lookup_that_was_planned_as_a_change_still_gives_its_result(agent, turn, model, directory, paper):
    model.goal = change("Okafor", "look up")
    model.replies = [pick("Surname", "Okafor"), pick("Look up"), move("finish")]
    assert "4471" in (await turn(await agent("guided"), "Which extension has Okafor?", directory))[-1].text


@pytest.mark.parametrize("label", ["Fruit", "Apple ▾"], ids=["menu", "list"])
async def test_a_choice_that_failed_is_not_told_as_made(agent, turn, model, site, label):
    stuck = f"<button>{label}</button><ul hidden style='position: absolute'><li>Apple<li>Pear</ul>"
    model.goal, model.replies = change("fruit", "set", "Pear"), [move("e1", "Pear"), refuse]
    await turn(
        await agent("guided"), "Set the fruit to Pear.", site.add("/", f"<meta charset=utf-8><p>Fruit</p>{stuck}")
    )
    told = next(prompt(chat) for chat in model.chats if "Nothing was chosen" in prompt(chat))
    assert told.startswith("Tried")
