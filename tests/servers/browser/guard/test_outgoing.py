"""What an action sends is judged by its structure and by the request, and nothing is sent twice."""

import pytest

from kitfox.tools.user import User
from kitfox_servers.browser.tabs import tab as tab_module
from support.person import Person

CLICK, ACCEPT = ("click", {"ref": "e1"}), ("answer_dialog", {"accept": True})
ENTER = ("type_into", {"ref": "e1", "text": "demo", "submit": True})
POST, DELETE = "fetch('/do', {method: 'POST'})", "fetch('/do', {method: 'DELETE'})"
FORM = "<form method=post action=/do>{}</form>".format
LIST = FORM("<select name=a onchange=this.form.submit()><option>Eins<option>Zwei</select>")
CHOOSE = ("select_option", {"ref": "e1", "value": "Zwei"})


def sent(site):
    return sum(seen.method != "GET" for seen in site.requests("/do"))


ASKED = {
    "any label": (FORM("<button>Search and reject</button>"), [CLICK]),
    "one field": (FORM("<input name=n aria-label=Nimi><button>Hyvä</button>"), [ENTER]),
    "password alone": (FORM("<input type=password name=p><button>Hyvä</button>"), [ENTER]),
    "like a login": (FORM("<input name=u><input type=password name=p value=x><button>Kirjaudu</button>"), [ENTER]),
    "form by fetch": (f'<form onsubmit="{POST}; return false"><input name=n></form>', [ENTER]),
    "box": (f"<button onclick=\"confirm('Varma?') && {DELETE}\">Nollaa</button>", [CLICK, ACCEPT]),
    "word and box": (f"<button onclick=\"confirm('Sure?') && {DELETE}\">Delete</button>", [CLICK, ACCEPT]),
    "word and drawn box": (
        f'<button onclick="d.showModal()">Delete</button><p>Report</p><p>Notes</p>'
        f'<dialog id=d><button onclick="{DELETE}">Delete</button>',
        [CLICK, ("click", {"ref": "e2"})],
    ),
    "list": (LIST, [CHOOSE]),
    "icon": (f"<button onclick=\"fetch('/clicked'); {DELETE}\">🗑</button>", [CLICK]),
}
HELD = ("list", "icon", "box")


@pytest.mark.parametrize("choice", ["no", "once"])
@pytest.mark.parametrize("name", [pytest.param(it, marks=[pytest.mark.every_engine] * (it in HELD)) for it in ASKED])
async def test_one_question_decides_whether_it_is_sent(play, site, name, choice):
    page, steps = ASKED[name]
    steps = steps[:1] if choice == "no" and name.startswith("word") else steps
    last = (await play(page, steps, user := Person(choice)))[-1]
    assert (len(user.asked), sent(site), last.error) == (1, choice == "once", choice == "no"), last.text
    assert len(site.requests("/clicked")) <= 1


@pytest.mark.parametrize(
    ("page", "step"),
    [
        (FORM("<input type=search name=haku><button>Hae</button>"), ENTER),
        (LIST.replace("name=a", "name=sort"), CHOOSE),
        (f'<input type=search oninput="{POST}">', ("type_into", {"ref": "e1", "text": "x"})),
        (f"<button>Avaa</button><script>setInterval(() => {POST}, 40)</script>", CLICK),
    ],
    ids=["search", "sorting", "suggestions", "background"],
)
async def test_reading_is_neither_asked_about_nor_refused(play, site, page, step):
    (output,) = await play(page, [step], User(), read_only=True)
    assert sent(site) and not output.error, output.text


@pytest.mark.parametrize(
    ("rules", "questions", "requests"), [({}, 1, 2), ({"mode": "strict"}, 1, 2), ({"read_only": True}, 0, 0)]
)
async def test_other_writes_go_by_the_mode(play, site, rules, questions, requests):
    page = f'<button onclick="{POST}.then(() => {POST})">★</button>'
    (output,) = await play(page, [CLICK], user := Person("once"), **rules)
    assert (len(user.asked), sent(site), "read-only" in output.text) == (questions, requests, not requests)


async def test_what_a_linked_page_sends_as_it_loads_is_its_own(play, site):
    site.add("/next", f"<p>Next</p><script>{POST}</script>")
    (output,) = await play("<a href=/next>Next</a>", [CLICK], User(), read_only=True)
    assert sent(site) == 1 and not output.error


async def test_a_slow_yes_still_gets_the_answer(play, site, monkeypatch):
    monkeypatch.setattr(tab_module, "HUNG_SECONDS", 1.5)
    (output,) = await play(LIST, [CHOOSE], Person("once", thinks=2))
    assert sent(site) == 1 and "The answer to the form" in output.text


@pytest.mark.every_engine
@pytest.mark.parametrize("moves", [["reload"], ["back", "forward", "reload"]])
async def test_history_does_not_send_a_form_again_after_a_no(play, site, moves):
    steps = [CLICK, *(("navigate", {"url": move}) for move in moves)]
    outputs = await play(FORM("<button>Osta</button>"), steps, Person("once", "no", "no"))
    assert sent(site) == 1, [output.text for output in outputs]


async def test_a_reload_sends_it_again_after_a_yes(play, site, engine):
    if engine == "firefox":
        pytest.skip("stock Firefox never sends a form again")
    await play(FORM("<button>Osta</button>"), [CLICK, ("navigate", {"url": "reload"})], user := Person("once", "once"))
    assert sent(site) == 2 and "again" in user.asked[1].action


@pytest.mark.parametrize("page", [FORM("<button>Osta</button>"), f'<button onclick="{POST}">Osta</button>'])
async def test_a_broken_connection_may_have_gone_through(play, site, page):
    def hang_up(_):
        raise TimeoutError  # the server closes the connection without a word

    site.add("/do", hang_up)
    (output,) = await play(page, [CLICK], User(agrees=True))
    assert "may have gone through" in output.text and output.meta["dropped"] and "Try again" not in output.text
