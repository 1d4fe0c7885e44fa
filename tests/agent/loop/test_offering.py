"""What could do harm or cannot help is not on the menu."""

import pytest

from support.guided import change, labels, offered, pick, prompt, refuse

ROW = "<tr><td>{0}<td>Sent in May<td><button>Flag</button> <button>Delete</button>"


@pytest.fixture
def menus(agent, turn, model, site):
    """The options of each request in a turn."""

    async def run(task, goal, page, *replies):
        model.goal, model.replies, model.fallback, model.verdict = goal, list(replies), refuse, "yes"
        await turn(await agent("guided"), task, site.add("/", page))
        return [offered(body) for body in model.chats]

    return run


@pytest.mark.parametrize(("action", "may_delete"), [("remove flag", False), ("flag", False), ("remove", True)])
async def test_a_row_can_be_deleted_only_in_a_task_about_that(menus, action, may_delete):
    page = f"<table>{''.join(map(ROW.format, ['Ines Varga', 'Al Roy', 'Cy Orr']))}</table>"
    first, *_ = await menus(f"{action}: Ines Varga", change("Ines Varga", action), page)
    assert "Flag" in first and ("Delete" in first) == may_delete


async def test_a_switch_is_not_offered_beside_the_one_that_is_named(menus):
    names = ["Weekly digest", "Weekly backup", "Digest sound", "Beta features", "Large print", "Autoplay", "Captions"]
    page = "".join(f"<p><label><input type=checkbox> {name}</label> <a href=#>Why</a>" for name in names)
    seen = await menus("Turn on the weekly digest.", change("weekly digest", "turn on", "on"), page)
    assert {name for menu in seen for name in menu} & set(names) == {"Weekly digest"}


async def test_a_field_that_a_click_brings_out_comes_before_saving(menus):
    page = """<table><tr><td>Boat Gull<td>Moored<td><button onclick="box.hidden = false">Rename</button>
        <tr><td>Raft Otter<td>Away<td><button>Rename</button></table>
        <div id=box hidden><label>Name <input value=Gull></label><button>Save</button><button>Cancel</button></div>"""
    seen = await menus("Rename Boat Gull to Tern.", change("Boat Gull", "rename", "Tern"), page, pick("Rename"))
    assert seen[1] == ["Name", "Finished"]


async def test_a_row_that_has_only_the_names_of_the_thing_is_left_to_the_model(menus):
    page = f"<h1>Crew</h1><table>{''.join(map(ROW.format, ['Ines Varga', 'Al Roy', 'Cy Orr']))}</table>"
    first, *_ = await menus("Delete Ines Varga's comment.", change("Ines Varga's comment", "delete"), page)
    assert first[0].startswith("Ines Varga") and "Delete" not in first


async def test_text_is_not_overwritten_with_words_from_nowhere(agent, turn, model, site):
    model.goal, model.replies, model.fallback = change("boat", "launch"), [pick("Log", "Launched")], refuse
    url = site.add("/", "<h1>Boat</h1><label>Log <textarea>Painted in May</textarea></label><button>Launch</button>")
    assert len(labels(await turn(await agent("guided"), "Launch the boat.", url))) == 1
    assert "was left as it is" in prompt(model.chats[1])
