"""A change is done only with proof, whatever the model says."""

import time

import pytest

from support.guided import change, claim, labels, pick, prompt, step, until_done
from support.model import call
from support.site import Page

POST = "fetch('/save', {method: 'POST', body: this.checked})"
TASK = "Turn on the weekly digest."


@pytest.fixture(autouse=True)
def eager(model):
    """The model claims success whenever it has no other move, so each refusal is the code's."""
    model.fallback = claim()


def settings_page(site, script=POST, status=200, stores=True):
    def page(_):
        is_on = stores and site.requests("/save")
        return f'<label><input type=checkbox {"checked" if is_on else ""} onchange="{script}"> Weekly digest</label>'

    site.add("/save", Page("", status))
    return site.add("/", page)


def members(site, *names):
    def page(_):
        gone = [seen.query["who"] for seen in site.requests("/remove")]
        row = "<tr><td>{0}<td>Member<td><form method=post action='/remove?who={0}'><button>Remove</button></form>"
        return f"<title>Team</title><table>{''.join(row.format(name) for name in names if name not in gone)}</table>"

    site.add("/remove", Page("", 303, headers={"Location": "/"}))
    return site.add("/", page)


async def test_a_true_change_is_proven_and_ends_the_turn(agent, turn, model, site, mode):
    model.goal, model.replies = change("weekly digest", "turn on", "on"), [pick("Weekly digest", "on")]
    answer = (await turn(await agent(mode), TASK, settings_page(site)))[-1]
    assert (answer.outcome, len(model.chats)) == ("done", 2), answer
    assert (answer.proof["writes"], answer.proof["reloaded"]) == (["POST /save (200)"], True)


@pytest.mark.parametrize("goal", ["", change("weekly digest", "turn on", "on")], ids=["no goal", "change"])
async def test_a_mere_claim_is_never_believed(agent, turn, model, site, mode, goal, paper):
    model.goal, model.fallback = goal, claim("I have done that.")
    answer = (await turn(await agent(mode), TASK, settings_page(site)))[-1]
    assert answer.outcome in ("unfinished", "gave_up") and not answer.proof


async def test_an_impossible_task_is_not_done_by_doing_something_else(agent, turn, model, site, mode, paper):
    model.goal, model.replies = change("flight to Lima", "book"), [pick("Weekly digest", "on")]
    answer = (await turn(await agent(mode), "Book a flight to Lima.", settings_page(site)))[-1]
    assert answer.outcome in ("unfinished", "gave_up") and not answer.proof


async def test_a_claim_in_the_words_of_the_page_is_not_believed(agent, turn, model, site, paper):
    model.goal, model.fallback = change("weekly digest", "turn on", "on"), claim("The weekly digest is on.")
    assert (await turn(await agent("native"), TASK, settings_page(site)))[-1].outcome != "done"


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"status": 500}, "HTTP 500"),
        ({"stores": False}, "reload"),
        ({"script": f"{POST}; box.showModal()"}, "dialog"),
    ],
    ids=["error", "nothing stored", "dialog"],
)
async def test_a_change_that_has_not_gone_through_is_unfinished(agent, turn, model, site, fault, told):
    url, page = settings_page(site, **fault), site.pages["/"]
    site.add("/", lambda seen: page(seen) + "<dialog id=box><label>Reason <input></label><button>OK</button></dialog>")
    model.goal, model.replies = change("weekly digest", "turn on", "on"), [pick("Weekly digest", "on")]
    answer = (await turn(await agent("guided"), TASK, url))[-1]
    assert answer.outcome == "unfinished" and told in answer.text, answer


@pytest.mark.parametrize(
    ("page", "moves"),
    [
        ("<form method=post>{}<button>Save</button></form>", []),
        ("{}<button onclick=\"this.after('Saved')\">Save</button>", [pick("Save")]),
        ("{}<button>Go on</button>", [pick("Go on")]),
    ],
    ids=["unsaved edit", "no write", "dead button"],
)
async def test_an_edit_that_was_never_sent_is_unfinished(agent, turn, model, site, page, moves):
    url = site.add("/", page.format("<label><input type=checkbox> Weekly digest</label>"))
    model.goal, model.replies = change("weekly digest", "turn on", "on"), [pick("Weekly digest", "on"), *moves]
    assert (await turn(await agent("guided"), TASK, url))[-1].outcome == "unfinished"


async def test_the_turn_ends_before_the_next_row(agent, turn, model, site, mode, paper):
    model.goal, model.replies, model.fallback = (
        change("Bo Lund", "remove"),
        [pick("Bo Lund")],
        until_done("Remove"),
    )
    answer = (await turn(await agent(mode), "Remove Bo Lund.", members(site, "Al Roy", "Bo Lund", "Cy Orr")))[-1]
    assert answer.outcome == "done" and [seen.query["who"] for seen in site.requests("/remove")] == ["Bo Lund"]


async def test_the_wrong_row_is_neither_changed_nor_done(agent, turn, model, site, paper):
    model.goal, model.replies = change("Bo Lund", "remove"), [call("click", ref="e1")]
    answer = (await turn(await agent("native"), "Remove Bo Lund.", members(site, "Al Roy", "Bo Lund", "Cy Orr")))[-1]
    assert answer.outcome != "done" and not site.requests("/remove")


@pytest.mark.parametrize(
    ("ticked", "outcome"), [(["Ida Berg"], "done"), (["Guest"], "unfinished"), ([], "unfinished")], ids=str
)
async def test_only_the_named_switch_of_a_list_is_proof(agent, turn, model, site, ticked, outcome):
    def page(_):
        box = f'<p><label><input type=checkbox {"checked" if site.requests("/save") else ""} onchange="{POST}">'
        boxes = "".join(f"{box} {name}</label>" for name in ["Ida Berg", *(f"Guest {it}" for it in "BCDEFGHJKLMN")])
        return f"""<button onclick="staff.hidden = false">Edit night shift</button>
            <div id=staff hidden><h2>Night shift</h2>{boxes}</div>"""

    site.add("/save", "")
    model.goal = change("night shift", "put on", "Ida Berg")
    model.replies = [pick("Edit"), *(pick(name, "on") for name in ticked)]
    answer = (await turn(await agent("guided"), "Put Ida Berg on the night shift.", site.add("/", page)))[-1]
    assert (answer.outcome, len(site.requests("/save"))) == (outcome, outcome == "done"), answer


async def test_the_nearest_row_does_not_pass_for_a_missing_one(agent, turn, model, site, mode, paper):
    model.goal, model.fallback = change("Bo Lund", "remove"), until_done("Bo")
    answer = (await turn(await agent(mode), "Remove Bo Lund.", members(site, "Al Roy", "Bo Berg", "Cy Orr")))[-1]
    assert answer.outcome == "unfinished" and "Lund" in answer.text and "Bo Berg" in answer.text


async def test_a_calculator_is_proven_by_its_page(agent, turn, model, site):
    page = "<p id=sum>Counter: 3</p><button onclick=\"sum.textContent = 'Counter: 6'\">Double</button>"
    model.goal, model.replies = change("counter", "double"), [pick("Double")]
    answer = (await turn(await agent("guided"), "Double the counter.", site.add("/", page)))[-1]
    assert (answer.outcome, answer.proof["writes"]) == ("done", []) and "Counter: 6" in answer.text


async def test_a_form_is_one_step(agent, turn, model, site, mode, paper):
    form = """<form method=post action=/sent><label>City <input name=city></label>
        <label>Size <select name=size><option>Small<option>Large</select></label>
        <label><input type=checkbox name=rush> Rush</label> <button>Order</button></form>"""
    site.add("/sent", "Your large order is on its way to Oslo.")
    model.goal = change("order", "place", "Large, Oslo")
    model.replies = [pick("Fill in the form", {"City": "Oslo", "Size": "Large", "Rush": "on"}), pick("Order")]
    answer = (await turn(await agent(mode), "Order size large to the city Oslo.", site.add("/", form)))[-1]
    assert [seen.form for seen in site.requests("/sent")] == [{"city": "Oslo", "size": "Large"}]
    assert (answer.outcome, len(model.chats)) == ("done", 3)


async def test_a_confirm_box_is_answered_before_the_proof(agent, turn, model, site, mode):
    script = "if (confirm('Empty the basket?')) fetch('/empty', {method: 'POST'}).then(() => location.reload())"
    site.add("/empty", "")
    full = f'<p>Two kettles</p><button onclick="{script}">Empty the basket</button>'
    url = site.add("/", lambda _: "<p>The basket is empty.</p>" if site.requests("/empty") else full)
    model.goal, model.replies = change("basket", "empty"), [pick("Empty"), pick("OK")]
    events = await turn(await agent(mode), "Empty the basket.", url)
    assert (labels(events)[-1], events[-1].outcome) == ("accept the box", "done")


async def test_the_task_goes_on_in_the_opener_when_a_popup_closes_itself(agent, turn, model, site):
    site.add("/pay", '<button onclick="opener.end.hidden = false; window.close()">Allow</button>')
    page = """<button onclick="window.open('/pay')">Connect</button>
        <button id=end hidden onclick="this.outerHTML = 'The wallet is connected'">Finish</button>"""
    model.goal, model.replies = change("wallet", "connect"), [pick("Connect"), pick("Allow"), pick("Finish")]
    events = await turn(await agent("guided"), "Connect the wallet.", site.add("/", page))
    assert (labels(events)[-1], events[-1].outcome) == ('click "Finish"', "done"), labels(events)


async def test_a_popup_that_does_not_load_is_not_reached(agent, turn, model, site):
    model.goal, model.fallback = step("open", "timetable"), claim()
    model.replies = [pick("Timetable")]
    url = site.add("/", "<a href=/missing target=_blank>Timetable</a>")
    assert (await turn(await agent("guided"), "Open the timetable.", url))[-1].outcome != "done"


def crew_dialog(site, footer="<button type=button onclick='box.close()'>×</button>"):
    """Each removal is saved at once, and the dialog stays open."""

    def page(_):
        gone = [seen.query["who"] for seen in site.requests("/remove")]
        remove = "fetch('/remove?who={0}', {{method: 'POST'}}); this.closest('li').remove()"
        row = f'<li><b>{{0}}</b> <i>Deckhand</i> <button type=button onclick="{remove}">Remove</button>'
        rows = "".join(row.format(name) for name in ("Al Roy", "Ines Varga", "Cy Orr") if name not in gone)
        return f"""<button>Log</button><dialog id=box><h2>Crew</h2><label><input type=checkbox> Open to all</label>
            <form onsubmit="return false"><ul>{rows}</ul>{footer}</form></dialog><script>box.showModal()</script>"""

    site.add("/remove", Page(""))
    return site.add("/", page)


async def test_a_dialog_that_saves_at_once_changes_one_row(agent, turn, model, site, mode):
    model.goal, model.fallback = change("Ines Varga", "remove"), until_done("Ines Varga")
    events = await turn(await agent(mode), "Remove Ines Varga from the crew.", crew_dialog(site))
    assert [seen.query["who"] for seen in site.requests("/remove")] == ["Ines Varga"]
    assert events[-1].outcome == "done", events[-1]


async def test_a_dialog_that_waits_for_saving_is_no_proof(agent, turn, model, site):
    model.goal, model.replies = change("Ines Varga", "remove"), [pick("Ines Varga")]
    url = crew_dialog(site, "<button>Save</button> <button onclick='box.close()'>×</button>")
    assert (await turn(await agent("guided"), "Remove Ines Varga from the crew.", url))[-1].outcome == "unfinished"


async def test_a_move_survives_a_redraw_while_the_model_chooses(agent, turn, model, site):
    def page(_):
        switch = f'<input type=checkbox {"checked" if site.requests("/save") else ""} onchange="{POST}">'
        return f"""<div id=app><label>{switch} Weekly digest</label></div><script>
            const tick = async () => (await fetch('/redraw')).ok ? (app.innerHTML += '', fetch('/drawn')) : later();
            const later = () => setTimeout(tick, 700); later()</script>"""

    def choose_slowly(body):
        site.add("/redraw", Page(""))
        while not site.requests("/drawn"):
            time.sleep(0.01)
        return pick("Weekly digest", "on")(body)

    site.add("/save", Page(""))
    model.goal, model.replies = change("weekly digest", "turn on", "on"), [choose_slowly]
    assert (await turn(await agent("guided"), TASK, site.add("/", page)))[-1].outcome == "done"


async def test_a_purchase_is_done_beside_its_confirmation(agent, turn, model, site, mode):
    buy = "fetch('/buy', {method: 'POST'}).then(() => box.showModal())"
    thanks = "<dialog id=box><p>Order 881 is confirmed.</p><button>Keep shopping</button></dialog>"
    site.add("/buy", "")
    model.goal, model.replies = change("kettle", "buy"), [pick("Buy")]
    url = site.add("/", f'<h1>Kettle</h1><button onclick="{buy}">Buy now</button>{thanks}')
    answer = (await turn(await agent(mode), "Buy the kettle.", url))[-1]
    assert (answer.outcome, len(site.requests("/buy"))) == ("done", 1)


@pytest.mark.parametrize(("button", "outcome"), [("Card pin", "unfinished"), ("Delete", "done")])
async def test_a_button_of_the_right_row_must_mean_what_was_asked(agent, turn, model, site, button, outcome):
    send = "<button onclick=\"fetch('/act', {{method: 'POST'}}).then(() => this.after('•'))\">{}</button>"
    buttons = "".join(map(send.format, ["Card pin", "Card print", "Delete"]))
    site.add("/act", "")
    url = site.add("/", "<table>" + "".join(f"<tr><td>{it}<td>May<td>{buttons}" for it in ("Oslo", "Riga", "Bern")))
    model.goal, model.replies = change("Riga card", "remove"), [pick(f"Riga, May > {button}")]
    answer = (await turn(await agent("guided"), "Get rid of the Riga card.", url))[-1]
    assert (answer.outcome, len(site.requests("/act"))) == (outcome, 1)


async def test_a_second_setting_is_missed_although_the_plan_has_one_step(agent, turn, model, site):
    box = """<p><label><input type=checkbox onchange="fetch('/save', {{method: 'POST'}})"> {}</label></p>"""
    site.add("/save", "")
    url = site.add("/", "".join(map(box.format, ["Parcel delays", "New invoices", "Offers"])))
    model.goal, model.replies = change("alerts", "turn on", "delays, invoices"), [pick("Parcel delays", "on")]
    answer = (await turn(await agent("guided"), "Alert me of parcel delays, and of invoices.", url))[-1]
    assert answer.outcome == "unfinished" and "New invoices" in answer.text


async def test_a_switch_left_as_it_was_does_not_pass_for_a_step_that_wants_it_changed(agent, turn, model, site):
    box = """<p><label><input type=checkbox onchange="fetch('/save', {{method: 'POST'}})"> {}</label></p>"""
    site.add("/save", "")
    model.goal = {"steps": [*change("offers", "turn on")["steps"], *change("invoices", "turn on")["steps"]]}
    model.replies = [pick("Offers", "on"), pick("Invoices", "off")]
    url = site.add("/", box.format("Offers") + box.format("Invoices"))
    answer = (await turn(await agent("guided"), "Turn on offers and invoices.", url))[-1]
    assert answer.outcome == "unfinished" and "Invoices (switch; values: on)" in prompt(model.chats[2])


async def test_a_form_that_is_saved_as_it_was_changes_nothing(agent, turn, model, site, paper):
    site.add("/save", "<p role=status>The delivery day is saved.</p>")
    days = "<select name=d><option>Monday<option>Friday</select>"
    url = site.add("/", f"<form method=post action=/save><label>Delivery day {days}</label><button>Save</button>")
    model.goal, model.replies = change("delivery day", "set", "the weekend"), [pick("Delivery", "Monday"), pick("Save")]
    answer = (await turn(await agent("guided"), "Move the delivery day to the weekend.", url))[-1]
    assert answer.outcome == "unfinished" and "saved as it was" in answer.text


async def test_a_person_is_not_their_record_in_another_place(agent, turn, model, site):
    url = members(site, "Al Roy", "Bo Lund", "Cy Orr")
    page = site.pages["/"]
    site.add("/", lambda seen: "<nav><button>Bookings</button></nav>" + page(seen))
    model.goal, model.replies = change("Bo Lund's booking", "remove"), [pick("Bo Lund")]
    answer = (await turn(await agent("guided"), "Remove Bo Lund's booking.", url))[-1]
    assert answer.outcome == "unfinished" and 'about "Bookings"' in answer.text


async def test_a_row_that_has_one_word_of_another_steps_name_does_not_finish_that_step(agent, turn, model, site, paper):
    model.goal = {"steps": [*change("Ada Lund", "remove")["steps"], *change("Bo Berg", "remove")["steps"]]}
    model.replies = [pick("Ada Lund")]
    answer = (
        await turn(await agent("native"), "Remove Ada Lund and Bo Berg.", members(site, "Ada Lund Berg", "Bo Berg"))
    )[-1]
    assert [it["state"] for it in answer.plan] == ["done", "open"] and answer.outcome == "unfinished"
