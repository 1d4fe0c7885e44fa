import csv
import os

from textual import events

from kitfox.conversation import history, tables
from kitfox.conversation.records import Answer, Task
from kitfox.tui.chat import MAX_MOUNTED
from kitfox.tui.widgets import Expander
from support.guided import change, move, refuse, whole
from support.helpdesk import Helpdesk
from support.model import Say, call
from support.users_browser import UsersBrowser

SHOP = """<title>[bold]Shop[/]</title><h1>Kettles</h1><p>In stock: 3</p>
<button onclick="this.after(Object.assign(document.createElement('p'), {innerText: 'Ordered'}))">Buy now</button>
<table><tr><th>Name<th>Price<tr><td>=Jug()<td>4<tr><td>[red]Pot<td>9</table>"""


async def test_a_first_start_explains_itself_and_offers_examples(opened):
    async with opened() as screen:
        await screen.until("ready")
        await screen.matches("first-start")
        await screen.press("shift+tab", "down", "enter")
        assert screen.app.prompt.text.startswith("Summarize") and screen.app.prompt.has_focus


async def test_a_task_with_an_approval_a_marked_change_and_a_source(opened, model, site):
    url = site.add("/", SHOP)
    model.goal = change("kettle", "buy")
    model.replies = [call("click", ref="e1"), Say("It is **ordered**.", "Hm, yes.")]
    async with opened(size=(120, 30), starts_servers=True) as screen:
        await screen.send(f"Buy a kettle at {url}")
        await screen.until("Allow once")
        assert 'click "Buy now"' in screen.text
        await screen.press("y")
        await screen.until(lambda: "ready" in screen.text and "1. [bold]Shop[/]" in screen.text)
        assert "It is **ordered**." in screen.text  # the answer of a change may quote the page, so it is no Markdown
        await screen.matches("task")
        await screen.pilot.resize_terminal(80, 24)
        await screen.pilot.click(step := screen.app.query(Expander)[1])
        await screen.until("Clicked e1.")
        assert "Ordered" in step.details and "Tabs" not in screen.text
        await screen.press("ctrl+y")
        assert screen.app.clipboard.startswith("It is **ordered**.")


async def test_esc_stops_and_a_correction_changes_the_task(opened, model):
    model.replies = [Say("First words", end="never"), Say("Cats", end="never"), "Foxes bark."]
    model.fallback = refuse
    async with opened() as screen:
        await screen.send("One?")
        await screen.until("First words")
        await screen.press("escape")
        await screen.until(lambda: model.hung_up == 1 and "Stopped." in screen.text and "First" not in screen.text)
        await screen.send("What do they say?")
        await screen.until("Cats")
        await screen.send("I mean foxes")
        await screen.until("Foxes bark.")
        assert all(words in whole(model.chats[-1]) for words in ("One?", "What do they say?", "I mean foxes"))


async def test_lines_paste_recall_and_completion(opened, model):
    model.replies, model.fallback = ["Noted."], refuse
    async with opened() as screen:
        prompt = screen.app.prompt
        await screen.press("a", "ctrl+j")
        screen.app.post_message(events.Paste("b\nc"))
        await screen.until(lambda: prompt.text == "a\nb\nc")
        await screen.press("enter")
        await screen.until(lambda: "Noted." in screen.text and "ready" in screen.text)
        await screen.press("x", "up")
        assert prompt.text == "a\nb\nc"
        await screen.press("down", "backspace", *"/co", "down", "tab")
        assert prompt.text == "/copy "
        await screen.send("/compact")
        await screen.until("The prompt went from")
        await screen.send("/nothing")
        await screen.until("There is no command /nothing")
        await screen.press("ctrl+p", *"/help")
        await screen.until("Show the keys and commands")
        await screen.press("enter")
        await screen.until("earlier prompts")


async def test_a_list_is_a_table_that_exports_and_the_task_is_saved(
    opened, model, reader_model, site, tmp_path, home, monkeypatch
):
    monkeypatch.setattr(reader_model, "fallback", {"items": []})
    model.replies = [call("extract_tab", schema=[{"name": "string", "price": "number"}]), "Two.", "Two."]
    async with opened() as screen:
        await screen.send(f"/open {site.add('/', SHOP)}")
        await screen.until("It is open.")
        await screen.send("List them.")
        await screen.until(lambda: "2 rows · /export" in screen.text and "ready" in screen.text)
        assert "[red]Pot" in screen.text
        await screen.send("/export out.csv")
        await screen.send("/save kettles")
        await screen.until("kitfox replay kettles")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["name", "price"], ["'=Jug()", "4"], ["[red]Pot", "9"]]
    assert 'do = "extract"' in (home / "replays/kettles.toml").read_text()


async def test_a_long_conversation_is_found_resumed_and_mounted_in_part(opened, model, home):
    long = history.Conversation.new(home / "history")
    for number in range(250):
        long.add(Task(f"Question {number}"))
        long.add(Answer(f"Reply {number} about ocelots"))
    history.Conversation.new(home / "history").add(Task("Something else"))
    model.names.append("other:latest")
    async with opened() as screen:
        await screen.send("/resume")
        await screen.until("Something else")
        await screen.press(*"ocelot", "enter")
        await screen.until("Reply 249")
        assert len(screen.app.chat.children) == MAX_MOUNTED + 1
        screen.app.query_one("Chat Button").press()
        await screen.until("Reply 219")
        await screen.send("/model")
        await screen.until("other:latest")
        await screen.press(*"other", "enter")
        await screen.until(lambda: "other:latest ·" in screen.text and "ready" in screen.text)
        await screen.send("/new")
        await screen.until("Pick an example")


def test_exports_keep_cells_as_text():
    data = {"rows": [{"a": "@x", "b": {"c": -1}}, {"a": "007", "b": {"c": None}}, {"a": "x|*y*\nz"}]}
    assert tables.as_csv(data) == "\ufeffa,b.c\r\n'@x,-1\r\n'007,\r\n\"x|*y*\nz\",\r\n"
    assert tables.as_markdown(data).splitlines()[-1] == r"| x\|\*y\* z |  |"


async def test_a_question_is_answered_in_place_and_the_change_is_undone(opened, model, site, tmp_path):
    desk, model.goal = Helpdesk(site, [("Lost badge", "Acme", "Open")]), change("Lost badge", "set status")
    (tmp_path / "my notes.txt").write_text("Badges are found on Fridays.")
    model.replies = [call("ask_user", question="To which status?"), call("select_option", ref="e2", value="Waiting")]
    model.replies += [call("click", ref="e3"), move("finish")]
    async with opened(size=(100, 50)) as screen:
        await screen.send("/attach my notes.txt")
        await screen.until("Attached my notes.txt.")
        await screen.send(f"Set the status at {desk.url}tickets/1")
        await screen.until(lambda: "Type your answer" in screen.text and "☐ set status Lost badge" in screen.text)
        for typed, result in (("Waiting", "☑ set status Lost badge"), ("/undo", "Put back 1 of 1")):
            await screen.send(typed)
            await screen.until("Allow once")
            await screen.pilot.click("#once")
            await screen.until(result)
        assert (desk.saved, desk.with_status("Open")) == ([1, 1], [1]) and "on Fridays" in whole(model.chats[-1])


async def test_tab_lends_the_page_in_front_and_the_user_can_send_it_afterwards(opened, model, site, screen, tmp_path):
    form = "<title>Profile</title><form method=post action=/save><label>Town <input name=town></label><button>Save"
    model.goal, model.replies = change("town", "set", "Oslo"), [call("type_into", ref="e1", text="Oslo")]
    model.fallback = refuse
    with UsersBrowser("firefox", tmp_path / "user", os.environ["DISPLAY"]) as user:
        async with user.at_hand():  # Firefox names its tabs anew for each connection
            front = await user.open(site.add("/", form))
            async with opened(max_steps=1, starts_servers=True, **user.settings) as ui:
                await ui.send("/tab")
                await ui.until("It is open.")
                await ui.send("Fill in Oslo")
                await ui.until(lambda: "agent.max_steps" in ui.text and "ready" in ui.text)
                await user.run(front, "document.querySelector('button').click()")
                await ui.until(lambda: site.requests("/save"))
            assert site.requests("/save")[0].form == {"town": "Oslo"} and front in await user.tabs()
