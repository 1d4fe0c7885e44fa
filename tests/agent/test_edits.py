"""Guided steps that add, change and delete records, with a model that always takes the first move."""

import pytest

from kitfox.steps import edits
from support.guided import first_choice, labels, offered
from support.site import Page

MENU = """<table><tr><td><a href=/ships>Ships</a><td><a href=/ship/new>Add</a>
<tr><td><a href=/keepers>Keepers</a><td><a href=/keeper>Add</a></table>"""
HELP = "".join(f"<p>Hint {number} about the lighthouse service and its rules." for number in range(200))


class Register:
    """A small application with a list, a search, a long form and a page that confirms a deletion."""

    def __init__(self, site):
        self.keepers = {f"Person{number}": "Bergen" for number in range(150)} | {"Ola Dahl": "Bodø"}
        self.before, self.url = dict(self.keepers), site.add("/", f"<title>Register</title>{MENU}")
        site.add("/ships", "<title>Ships</title>None yet.")
        site.add("/ship/new", "<form method=post><label>Name <input name=name></label><button>Save</button></form>")
        for path, page in {"/keepers": self.listing, "/keeper": self.form, "/drop": self.drop}.items():
            site.add(path, page)

    def listing(self, seen):
        wanted = seen.query.get("q", "")
        rows = "".join(f'<li><a href="/keeper?id={name}">{name}</a>' for name in self.keepers if wanted in name)
        search = f'<form><input name=q aria-label=Search value="{wanted}"><button>Go</button></form>'
        return f"<title>Keepers {wanted}</title>{search}<ul>{rows or 'Nobody.'}</ul>"

    def form(self, seen):
        name, problem = seen.query.get("id", ""), ""
        if seen.method == "POST" and not name and seen.form["name"] in self.keepers:
            problem = "<p>That name is already taken."
        elif seen.method == "POST":
            self.keepers.pop(name, None)
            self.keepers[seen.form["name"]] = seen.form.get("port", "")
            return Page(status=303, headers={"Location": "/"})
        return f"""<title>{name or "New keeper"}</title>{problem}<form method=post>
            <label>Name <input name=name value="{name}"></label>
            <label>Home port <input name=port value="{self.keepers.get(name, "")}"></label>{HELP * bool(name)}
            <button>Save and add another</button><button>Save</button></form><a href="/drop?id={name}">Delete</a>"""

    def drop(self, seen):
        if seen.method == "POST":
            del self.keepers[seen.query["id"]]
            return "Gone."
        return "Are you sure? <form method=post><a href=/>No</a> <button>Yes, go on</button></form>"

    def changes(self):
        names = self.keepers.keys() | self.before.keys()
        return {name: self.keepers.get(name) for name in names if self.keepers.get(name) != self.before.get(name)}


@pytest.fixture
def register(site, model):
    model.fallback = lambda body: {"done": "yes"} if "done" in offered(body) else first_choice(body)
    return Register(site)


@pytest.mark.parametrize(
    ("task", "changes"),
    [
        ('Change the home port of the keeper "Ola Dahl" to "Vardø".', {"Ola Dahl": "Vardø"}),
        ('Set the port of keeper "Ola Dahl" to Vardø.', {"Ola Dahl": "Vardø"}),
        ('Rename the keeper "Ola Dahl" to "Ola Berg".', {"Ola Dahl": None, "Ola Berg": "Bodø"}),
        ('Remove the keeper "Ola Dahl".', {"Ola Dahl": None}),
        ("Create a new keeper called Siri Moe.", {"Siri Moe": ""}),
        ('Add a keeper named "Siri Moe" with the home port "Alta".', {"Siri Moe": "Alta"}),
    ],
)
async def test_just_the_named_record_changes(agent, turn, register, site, task, changes):
    events = await turn(await agent("guided"), task, register.url)
    assert (register.changes(), events[-1].outcome) == (changes, "done"), labels(events)
    assert not site.requests("/ship/new") and 'click "Save and add another"' not in labels(events)


@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ('Delete the keeper "Kari Lund".', 'could not find "Kari Lund"'),
        ('Change the home port of the keeper "Kari Lund" to "Alta".', 'could not find "Kari Lund"'),
        ('Add a keeper named "Ola Dahl".', "That name is already taken."),
    ],
)
async def test_what_cannot_be_done_is_said_and_nothing_changes(agent, turn, register, task, reason):
    answer = (await turn(await agent("guided"), task, register.url))[-1]
    assert (register.changes(), answer.outcome) == ({}, "gave_up")
    assert reason in answer.text


async def test_another_row_is_not_deleted_in_place_of_a_missing_one(agent, turn, model, site):
    model.fallback = first_choice
    rows = "".join(f"<li>{name} <button onclick=this.parentNode.remove()>Delete</button>" for name in ("Tea", "Rice"))
    url = site.add("/", f"<ul>{rows}</ul>")
    assert not labels(events := await turn(await agent("guided"), 'Delete "Milk".', url))
    assert events[-1].outcome == "gave_up"
    assert "Gone" in (await turn(await agent("guided"), 'Delete "Rice".', url))[-1].text


async def test_a_question_is_offered_no_form_that_saves(agent, turn, model, register, site):
    await turn(await agent("guided"), "Which name has the keeper's dog?", f"{site.url}/keeper?id=Ola Dahl")
    assert not any("fill" in offered(chat) for chat in model.chats if "anyOf" in (chat.get("format") or {}))
    assert model.chats and all(seen.method == "GET" for seen in site.seen)


@pytest.mark.parametrize(
    ("task", "parts"),
    [
        ("Close ticket #204.", ("change", "ticket", "204", "")),
        ("Please assign order A-17 to Ines, then save.", ("change", "order", "A-17", "Ines")),
        ("Update the phone of 'Ines Varga' to '555 0101'", ("change", "", "Ines Varga", "555 0101")),
        ('Delete the old draft "To do: call Bo"', ("delete", "old draft", "To do: call Bo", "")),
        ('Close the dialog "Help".', ("change", "dialog", "Help", "")),
        ('"Misc" says little. Change it to "Odds and ends".', ("change", "", "Misc", "Odds and ends")),
        ("Set up a project called Harbour.", ("add", "project", "", "Harbour")),
        ("Could you reopen ticket 12?", ("change", "ticket", "12", "")),
        ('Close "Help".', ("", "", "", "")),
        ('Type "delete the user bob" and send it.', ("", "", "", "")),
        ('How do I delete the group "Staff"?', ("", "", "", "")),
    ],
)
def test_the_record_and_the_value_are_read_from_the_task(task, parts):
    edit = edits.read(task)
    assert (edit.verb, edit.kind, edit.subject, edit.value) == parts
