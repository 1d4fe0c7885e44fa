"""Sites that load a page for each step, and lay their forms out in tables."""

# ruff: noqa: E501 - a page reads best on one line

import pytest

from support.guided import change, claim, move, offered, pick, prompt, whole

SIGN_OUT = "<form method=post action=/out><button>Sign out</button></form>"


@pytest.mark.parametrize(
    ("start", "then", "moves"),
    [
        ("<a href=/next>Delete</a>", "<form method=post><button>Yes, delete Interns</button></form>", [pick("Delete")]),
        (
            "<form action=/next><input name=q aria-label=Words><button>Go</button></form>",
            "<p>Nothing matches your wish to delete Interns.",
            [move("Words", "delete Interns"), move("Go")],
        ),
    ],
    ids=["confirmation", "search"],
)
async def test_a_page_that_was_only_loaded_proves_no_change(agent, turn, model, site, start, then, moves):
    site.add("/next", f"<h1>Interns</h1>{then}{SIGN_OUT}")
    model.goal, model.replies, model.fallback = change("Interns", "delete"), list(moves), claim()
    answer = (
        await turn(await agent("guided"), "Delete Interns.", site.add("/", f"<h1>Interns</h1>{start}{SIGN_OUT}"))
    )[-1]
    assert site.requests("/next") and answer.outcome != "done"


async def test_a_form_in_a_table_has_no_rows_and_its_button_is_suggested_after_an_edit(agent, turn, model, site):
    rows = "<tr><th>Title<td><input name=t value=Door><tr><th>Owner<td><input name=o><td>or pick from the <a href=/l>list</a>"
    url = site.add(
        "/",
        f"<form method=post action=/s><table>{rows}<tr><td><button>Commit</button><td><a href=/c>Copy</a></table></form>",
    )
    site.add("/s", "<p>Stored.")
    model.parameters, model.goal = 3 * 10**9, change("owner", "set", "Shop")
    model.replies = [move("e2", "Shop"), move("Commit"), move("finish")]
    answer = (await turn(await agent("guided"), "Set the owner of shop.example to Shop.", url))[-1]
    assert "Commit" in offered(model.chats[1])
    assert [(it["field"], it["new"]) for it in answer.changed] == [("Owner", "Shop")]


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (move("Notes > Add text", "Lunch is at one."), "Lift: Friday\r\nTea: four\r\n\r\nLunch is at one."),
        (move("Notes > Change words", {"old": "four", "new": "one"}), "Lift: Friday\r\nTea: one"),
    ],
)
async def test_a_long_text_is_edited_in_part(agent, turn, model, site, edit, text):
    form = "<label>Notes <textarea name=t>Lift: Friday\nTea: four</textarea></label><button>Save</button>"
    site.add("/s", "<p>Stored.")
    model.goal, model.replies = change("notes", "set", "one"), [edit, move("Save"), move("finish")]
    await turn(await agent("guided"), "In the notes, put one.", site.add("/", f"<form method=post action=/s>{form}"))
    assert [it.form["t"] for it in site.requests("/s")] == [text]


async def test_a_form_that_comes_back_refused_is_not_told_as_stored(agent, turn, model, site):
    form = "<form method=post action=/s><label>Name <input name=n {}></label><button>Save</button></form>"
    site.add("/s", "<p class=errornote>That name is taken.</p>" + form.format("value=Oslo aria-invalid=true"))
    model.goal, model.replies, model.fallback = change("name", "set", "Oslo"), [move("Name", "Oslo")], move("Save")
    answer = (await turn(await agent("guided"), "Set the name to Oslo.", site.add("/", form.format(""))))[-1]
    assert 'Clicked "Save". It was sent, and the page shows an error: "That name is taken."' in prompt(model.chats[2])
    assert whole(model.chats[-1]).count("stored a change") == whole(model.chats[1]).count("stored a change")
    assert answer.outcome == "unfinished" and len(site.requests("/s")) <= 4


async def test_a_record_that_was_renamed_is_known_by_its_new_name(agent, turn, model, site, paper):
    stored = {"n": "Old Mill"}

    def record(seen):
        stored.update(seen.form)
        name = stored["n"]
        field = f"<label>Name <input name=n value='{name}'></label><button>Save</button>"
        lock = "<form method=post><button name=lock value=1>Lock</button></form>"
        return f"<title>{name}</title><form method=post>{field}</form>{'<p>Locked.' if 'lock' in stored else lock}"

    site.add("/1", record)
    rows = "<tr><td><a href=/1>Old Mill</a><td>North<td>1921<tr><td><a href=/2>Boat Shed</a><td>South<td>1950"
    steps = [change("Old Mill", "rename", "Grain Store"), change("Grain Store", "lock")]
    model.goal = {"steps": [it["steps"][0] for it in steps]}
    model.replies = [pick("> Open"), move("Name", "Grain Store"), move("Save"), move("Lock"), move("finish")]
    task, url = (
        'Rename "Old Mill" to "Grain Store", then lock it.',
        site.add("/", f"<table><tr><th>Name<th>Side<th>Built{rows}"),
    )
    assert (await turn(await agent("guided"), task, url))[-1].outcome == "done"


async def test_a_value_typed_into_one_form_is_not_saved_by_the_button_of_another(agent, turn, model, site, paper):
    forms = "<form method=post action=/t><label>Tag <input name=t></label><button>Add</button></form><form method=post action=/s><button>Publish</button></form>"
    site.add("/s", "<p>Published.")
    model.goal, model.fallback = change("title", "publish", "Winter Hours"), claim()
    model.replies = [move("Tag", "Winter Hours"), move("Publish")]
    answer = (await turn(await agent("guided"), 'Publish it as "Winter Hours".', site.add("/", forms)))[-1]
    assert site.requests("/s") and answer.outcome == "unfinished"
