"""Sites that load a page for each step, and lay their forms out in tables."""

# ruff: noqa: E501 - a page reads best on one line

import pytest

from support.guided import change, claim, move, offered, pick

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
