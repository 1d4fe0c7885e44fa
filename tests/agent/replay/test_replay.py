"""Saving a task, and repeating it with no model."""

from contextlib import aclosing

import pytest

from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer, Call, Result, Task
from kitfox.replay import finding, script
from kitfox.replay.playing import Player
from kitfox.replay.recording import record
from kitfox.tools.user import User
from kitfox_core.errors import UsageError
from support.guided import change, claim
from support.model import call


def rows(*names, tag="button", word="Send"):
    forms = (f"<li><form method=post action=/sent?to={name}>{name} <{tag}>{word}</button></form>" for name in names)
    return "<ul>" + "".join(forms)


def steps_of(made):
    """The script of a turn, whether or not its last claim had proof."""
    return record([*made.conversation.records[:-1], Answer("Done.")])


@pytest.fixture
def replay(agent, tmp_path):
    async def play(saved, heal=False, user=None, **values):
        script.write(path := tmp_path / "saved.toml", saved)
        saved, made = script.read(path), await agent("native", Conversation.new(tmp_path), user=user)
        async with aclosing(Player(made, saved, saved.values(values), heal).events()) as events:
            return [event async for event in events][-1], made.conversation

    return play


def test_the_commands_save_and_repeat_with_new_values_and_no_model(kitfox, model, directory, home):
    model.replies += [call("click", ref="e9"), call("type_into", ref="e1", text="Bo"), call("click", ref="e2"), "4471."]
    assert kitfox("run", "Extension of Bo?", "--url", directory, "--save", "ext").wait(90) == 0
    text = (home / "replays/ext.toml").read_text()
    assert 'surname = "Bo"' in text and 'label = "Look up"' in text and text.count("[[steps]]") == 3
    again = kitfox("replay", "ext", "--set", "surname=Wu", KITFOX_MODEL__HOST="http://127.0.0.1:9")
    assert "Wu has extension 4471." in again.communicate(timeout=90)[0] and again.returncode == 0
    assert "It has surname" in kitfox("replay", "ext", "--set", "name=x").communicate(timeout=90)[1]


async def test_rows_may_move_but_a_missing_or_doubled_one_stops_it(agent, turn, model, site, replay, monkeypatch):
    monkeypatch.setattr(finding, "_LATE_CONTROL_SECONDS", 0)
    site.add("/sent", "Sent")
    model.goal, model.fallback = change("Bo", "send"), claim()
    model.replies += [call("click", ref="e2")]
    await turn(made := await agent("native"), "Send to Bo.", site.add("/", rows("Al", "Bo", "Cy")))
    saved = record(made.conversation.records)
    site.add("/", "<style>li { float: left }</style>" + rows("Bo", "Di", "Cy", tag="button class=new"))
    assert (await replay(saved, user=User()))[0].outcome == "done"
    assert "Not approved" in (await replay(saved.model_copy(update={"agreed": []}), user=User()))[0].text
    for names, problem in ((["Al"], "Nothing on the page fits"), (["Bo", "Bo"], "fits 2 controls")):
        site.add("/", rows(*names))
        answer = (await replay(saved))[0]
        assert answer.outcome == "failed" and 'Step 2 (click "Send")' in answer.text and problem in answer.text
    assert [seen.query for seen in site.requests("/sent")] == [{"to": "Bo"}] * 2

    site.add("/", rows("Bo", word="Deliver"))
    model.replies += [call("click", ref="e1")]
    answer, healed = await replay(saved, heal=True)
    assert answer.outcome == "done" and [step.label for step in record(healed.records).steps] == ["", "Deliver"]


async def test_a_tick_is_saved_as_the_state_that_it_left(agent, turn, model, site, replay):
    form = (
        "<form method=post action=/save><label><input type=checkbox name=alerts {}> Alerts</label><button>Save</button>"
    )
    site.add("/save", "Saved")
    model.replies += [call("click", ref="e1"), call("click", ref="e2"), "Done."]
    await turn(made := await agent("native"), "Turn on alerts.", site.add("/", form.format("")))
    saved = steps_of(made)
    for state in ("", "checked"):
        site.add("/", form.format(state))
        assert (await replay(saved))[0].outcome == "done"
    await replay(saved, alerts="false")
    assert [it.form for it in site.requests("/save")] == [{"alerts": "on"}] * 3 + [{}]


async def test_another_query_takes_the_result_in_the_same_place(agent, turn, model, site, replay):
    site.add("/find", lambda seen: f"<h2>2 results</h2><p><a href=/page?q={seen.query['q']}>On {seen.query['q']}s</a>")
    site.add("/page", lambda seen: f"All about the {seen.query['q']}")
    model.replies += [call("type_into", ref="e1", text="fox", submit=True), call("click", ref="e2"), "Read."]
    await turn(made := await agent("native"), "Read.", site.add("/", "<form action=/find>Search <input name=q></form>"))
    assert "All about the owl" in (await replay(steps_of(made), query="owl"))[0].text


async def test_a_password_is_not_saved(agent, turn, model, site):
    model.replies += [call("type_into", ref="e1", text="hunter22"), "Typed."]
    await turn(made := await agent("native"), 'Type the PIN "hunter22".', site.add("/", "PIN <input type=password>"))
    saved = steps_of(made)
    assert "hunter22" not in saved.model_dump_json()
    with pytest.raises(UsageError, match="pin was a password"):
        saved.values({})


def test_nor_is_one_that_a_history_of_the_first_release_has_in_its_task():
    field = {"role": "textbox", "label": "PIN", "hidden": [[5, 13]]}
    records = [Task("Type hunter22."), Call("open_tab", {"url": "https://shop.example/"}), Result("", "", tab="t1")]
    records += [Call("type_into", {"tab_id": "t1", "text": "(hidden)"}, target=field), Result("", ""), Answer("Done.")]
    assert record(records).task == "Type (hidden)."


@pytest.mark.parametrize("key", ["e2", "Key"])
async def test_a_filled_form_is_repeated_without_its_password(agent, turn, model, site, replay, key):
    form = """<form method=post action=/in><label>User <input name=u></label>
        <label>Key <input type=password name=k></label> <label><input type=checkbox name=s> Stay</label> <button>Go"""
    site.add("/in", "Welcome")
    model.replies += [call("fill_form", fields={"e1": "ida", key: "hunter22", "e3": True}), call("click", ref="e4")]
    await turn(made := await agent("native"), "Enter as ida with hunter22.", site.add("/", form))
    saved = steps_of(made)
    assert "hunter22" not in saved.model_dump_json() + repr(made.conversation.records[1:])
    assert 'fill in "User" with "ida", "Key" with' in repr(made.conversation.records)
    assert (await replay(saved, key="moss"))[0].outcome == "done"
    assert [seen.form for seen in site.requests("/in")] == [
        {"u": "ida", "k": it, "s": "on"} for it in ("hunter22", "moss")
    ]


async def test_gestures_and_waits_are_repeated(agent, turn, model, site, replay):
    page = """<script>const note = word => log.append(word + ' ')</script>
        <button ondblclick="note('twice')">One</button> <button oncontextmenu="note('menu'); return false">Two</button>
        <button onmouseenter="note('over')">Three</button> <button onmousedown="window.held = 1">Four</button>
        <button onmouseup="window.held && note('dropped')">Five</button><p id=log>"""
    model.replies += [call("click", ref=f"e{at}", gesture=it) for at, it in enumerate(("double", "right", "hover"), 1)]
    model.replies += [call("click", ref="e4", gesture="drag", to="e5"), call("wait_for", text="dropped")]
    await turn(made := await agent("native"), "Try them.", site.add("/", page))
    saved = steps_of(made)
    assert (saved.steps[-2].to.label, saved.steps[-1].do) == ("Five", "wait")
    assert "twice menu over dropped" in (await replay(saved))[0].text


@pytest.mark.parametrize(
    ("text", "problem"),
    [("version = 2", "Update kitfox"), ("steps = [{do = 'click'}]", "step 1: click needs"), ("a = ", "not valid TOML")],
)
def test_a_bad_file_is_explained(tmp_path, text, problem):
    (tmp_path / "bad.toml").write_text("\ufeff" + text)
    with pytest.raises(UsageError, match=problem):
        script.read(tmp_path / "bad.toml")
