"""A replay that nobody watches: it proves its work, signs in only when it must, and sends each row once."""

import json
import threading
from pathlib import Path

import pytest

from kitfox import local_files
from kitfox.batch import running
from kitfox.batch.running import Options, Watcher
from kitfox.conversation.history import Conversation
from kitfox.replay.running import Replay
from kitfox.session import Session
from kitfox.tools.toolbox import open_toolbox
from kitfox.tools.user import User
from kitfox_core.errors import UsageError
from kitfox_core.model import connect
from kitfox_core.settings import Settings
from support.processes import finish
from support.site import Page

FIELDS = "<label>Who <input name=who value='{}'></label><button>Pay</button></form>"
FORM = "<title>Pay</title>{}<form method=post action=/pay>" + FIELDS
BY_SCRIPT = (
    """<form onsubmit="fetch('/pay', {method: 'POST', body: new URLSearchParams(new FormData(this))})
        .then(it => it.text()).then(it => note.innerHTML = it); return false">"""
    + FIELDS.format("")
    + "<p id=note>"
)
LOGIN = """<title>Sign in</title><form method=post action=/in><label>User <input name=u></label>
    <label>Password <input type=password name=p></label><button>Sign in</button></form>"""


def step(do, label, value="", role="textbox", **more):
    keys = {"do": do, "role": "button" if do == "click" else role, "label": label, "value": value} | more
    return "[[steps]]\n" + "".join(f"{key} = {json.dumps(it)}\n" for key, it in keys.items())


SIGN_IN = step("type", "User", "{{user}}") + step("type", "Password", "quince-47") + step("click", "Sign in")
PAY = step("type", "Who", "{{who}}") + step("click", "Pay", sends=True)


def save(url, steps=PAY, head='[parameters]\nwho = "Al"\n'):
    Path("pay.toml").write_text(f'{head}[[steps]]\ndo = "open"\nvalue = "{url}"\n{steps}')


def paid(site):
    return [seen.form["who"] for seen in site.requests("/pay")]


class Boss(User):
    present = True

    def __init__(self, *choices):
        super().__init__()
        self.choices, self.asked = list(choices), []

    async def approve_rows(self, question, others):
        self.asked.append((question.changes, others))
        return self.choices.pop(0)


@pytest.fixture
async def session(toolbox, tmp_path):
    settings = Settings(agent={"history_dir": str(tmp_path / "history")})
    yield Session(settings, connect(settings.model), toolbox, User(agrees=True))
    await toolbox.call("close_all_tabs", {})


@pytest.fixture
def once(session, tmp_path):
    async def play(**values):
        return await Replay("pay.toml", values).play(session, Conversation.new(tmp_path), lambda _: None)

    return play


@pytest.fixture
def each(session):
    async def run(rows, **options):
        Path("rows.csv").write_text(rows)
        batch = Replay("pay.toml", {}).for_each(Path("rows.csv"), lambda _: None)
        with running.opened(batch, session.settings, Options(**options)) as work:
            await work.run(session, Watcher())
            work.write()
            work.end()
        return work

    return run


@pytest.mark.parametrize(
    "error",
    [
        "<p class=errornote>Please correct this.<ul class=errorlist><li>Nobody has that name.</ul>",
        "<div id=error_explanation><h2>1 error</h2><ul><li>Nobody has that name.</ul></div>",
        "<div class='alert alert-danger'>Nobody has that name. <button>×</button></div>",
        "<p style='color: red'>Invalid. Nobody has that name.</p>",
    ],
    ids=range(4),
)
async def test_a_form_that_comes_back_is_not_done(once, site, error):
    listed = "<table><tr><th>Who<th>State<tr><td>Al<td class=text-danger>Overdue<tr><td>Di<td>Paid</table>"
    site.add("/pay", lambda seen: listed if seen.form["who"] == "Al" else FORM.format(error, seen.form["who"]))
    save(site.add("/", FORM.format("", "")))
    done, refused = await once(), await once(who="Zed")
    assert done.answer.outcome == "done" and done.answer.proof["writes"] == ["POST /pay (200)"]
    assert [(it["field"], it["new"]) for it in done.answer.changed] == [("Who", "Al")]
    assert refused.answer.outcome == "failed" and "Nobody has that name." in refused.answer.text
    assert not refused.has_written


async def test_a_button_that_no_longer_sends_is_not_done(once, site):
    save(site.add("/", "<form onsubmit=\"note.append('Thanks'); return false\">" + FIELDS.format("") + "<p id=note>"))
    assert "Nothing was sent" in (await once()).answer.text


@pytest.fixture
async def own_browser(session):
    """A login would outlast the test in the shared one."""
    async with open_toolbox(session.settings) as session.toolbox:
        yield


async def test_a_value_that_does_not_fit_its_field_is_not_sent(once, site):
    save(site.add("/", FORM.format("", "' maxlength='4")))
    assert "only the first 4 characters" in (await once(who="Alexandra")).answer.text and not paid(site)


async def test_a_login_box_beside_the_content_is_no_login_page(once, site):
    save(site.add("/", f"<title>Prices</title><nav>{LOGIN.partition('</title>')[2]}</nav><p>A jug costs 4."), "")
    assert "A jug costs 4." in (await once()).answer.text


async def test_it_signs_in_only_when_it_must_and_never_as_another(once, each, site, own_browser):
    tokens = {"t1"}
    site.add("/in", lambda seen: Page(status=303, headers={"Location": "/", "Set-Cookie": f"pay={max(tokens)}"}))
    site.add("/pay", "<p>Paid.")
    url = site.add(
        "/", lambda seen: FORM.format("", "") if f"pay={max(tokens)}" in seen.headers.get("Cookie", "") else LOGIN
    )
    save(url)
    assert "asks for a login. Run `kitfox login" in (await once()).answer.text
    save(url, SIGN_IN + PAY, '[parameters]\nuser = "ida"\nwho = "Al"\n')
    assert not (await each("who,note\nBo,\nCy,\nDi,\n", jobs=2)).undone
    assert len(site.requests("/in")) == 1 and sorted(paid(site)) == ["Bo", "Cy", "Di"]
    assert "perhaps not as eve" in (await once(user="eve")).answer.text
    tokens.add("t2")
    assert (await once()).answer.outcome == "done" and len(site.requests("/in")) == 2


async def test_a_form_that_only_looks_like_a_login_is_sent_once(each, site, own_browser):
    site.add("/in", "<p>Welcome.")
    save(site.add("/", LOGIN.replace("Sign in", "Join")), SIGN_IN.replace("Sign in", "Join"), "")
    for _ in range(2):
        assert not (await each("user\nida\n")).undone
    assert len(site.requests("/in")) == 1


async def test_a_login_page_after_the_form_is_no_success(once, site):
    site.add("/pay", Page(status=303, headers={"Location": site.add("/in", LOGIN)}))
    save(site.add("/", FORM.format("", "")))
    assert "asks for a login" in (await once()).answer.text


@pytest.mark.parametrize("form", [FORM.format("", ""), BY_SCRIPT], ids=["form", "script"])
async def test_only_a_plain_refusal_is_sent_again_unasked(each, site, form):
    statuses = {"Bo": 504, "Cy": 422}
    site.add("/pay", lambda seen: Page("Booked.", statuses.get(seen.form["who"], 200)))
    save(site.add("/", form))
    first = await each("who,note\nAl,\nBo,\nCy,\n")
    assert (first.uncertain, first.undone) == ([2], [3])
    statuses.clear()
    second = await each("who,note\nCy,\nBo,check\nAl,arrived\nDi,\n")
    assert (second.uncertain, second.undone, paid(site)) == ([2], [], ["Al", "Bo", "Cy", "Cy", "Di"])
    with pytest.raises(UsageError, match="Uncertain rows: 2"):
        await each("who\nAl\nBo\n", resend=[1])
    assert not (await each("who\nAl\nBo\n", resend=[2])).uncertain
    await each("who\nAl\nBo\nCy\nDi\n")
    assert paid(site)[5:] == ["Bo"]
    await each("who\nAl\n", restart=True)
    assert paid(site)[6:] == ["Al"]


def test_a_row_that_was_killed_on_its_way_is_uncertain(kitfox, site):
    reached, released = threading.Event(), threading.Event()

    def pay(seen):
        if seen.form["who"] == "Bo":
            reached.set()
            released.wait(60)
        return "<p>Paid."

    site.add("/pay", pay)
    save(site.add("/", FORM.format("", "")))
    Path("rows.txt").write_text("Al\nBo\nCy\n")
    killed = kitfox(*(command := ["replay", "pay.toml", "--each", "rows.txt", "--yes", "--json"]))
    assert reached.wait(90)
    killed.kill()
    killed.wait()
    released.set()
    status, out, err = finish(kitfox(*command))
    assert [json.loads(line)["uncertain"] for line in out.splitlines()] == [False, True, False]
    assert status == 1 and "--resend 2" in err and paid(site) == ["Al", "Bo", "Cy"]


async def test_a_row_that_fails_keeps_its_last_good_result(each, site):
    phones = {"Al": "111", "B&o": "222"}
    site.add(
        "/", lambda seen: Page(f"<p>Phone: {phones.get(seen.query['q'])}", 200 if seen.query["q"] in phones else 503)
    )
    save(site.url + "/?q={{who}}", step("read", "Phone: {}", "phone", role="text"))
    await each("who\nAl\nB&o\n", output=Path("out.csv"))
    phones = {"Al": "333"}
    assert (await each("who\nAl\nB&o\n", output=Path("out.csv"))).undone == [2]
    assert Path("out.csv").read_text("utf-8-sig").split() == ["who,outcome,phone", "Al,done,333", "B&o,done,222"]


async def test_a_column_that_sets_nothing_beside_a_parameter_without_one_is_refused(each, site):
    save(site.url, PAY + step("type", "Phone", "{{phone}}"), '[parameters]\nwho = "Al"\nphone = "555"\n')
    with pytest.raises(UsageError, match='no column for phone, and nothing uses its column "tel"'):
        await each("who,tel\nBo,1\n")


@pytest.mark.parametrize("is_agreed", [False, True])
async def test_the_user_sees_the_first_row_and_answers_once(each, session, site, is_agreed):
    site.add("/pay", "<p>Paid.")
    save(site.add("/", FORM.format("", "")), head=f'agreed = ["POST /pay on {site.url}"]\n' * is_agreed)
    session.user = Boss("no")
    assert (await each("who\nAl\nBo\nCy\n")).undone == [1, 2, 3] and not paid(site)
    session.user = Boss("all")
    assert not (await each("who\nAl\nBo\nCy\n", jobs=2)).undone and len(paid(site)) == 3
    [([change], others)] = session.user.asked
    assert "Al" in change and others == 2


async def test_jobs_run_side_by_side(each, site):
    three = threading.Barrier(3)
    site.add("/pay", lambda seen: (three.wait(30), f"<p>Paid {seen.form['who']}.")[1])
    save(site.add("/", FORM.format("", "")))
    work = await each("who\n" + "".join(f"P{number}\n" for number in range(6)), jobs=3)
    assert [work.reports[number + 1].answer.text.split()[-1] for number in range(6)] == [f"P{it}." for it in range(6)]


async def test_a_row_uploads_only_from_beside_its_sheet(each, site, tmp_path, monkeypatch):
    site.add("/pay", "<p>Filed.")
    url = site.add("/", "<form method=post action=/pay enctype=multipart/form-data><label>Bill <input type=file name=f></label><button>Pay</button></form>")  # fmt: skip # noqa: E501
    save(url, step("upload", "Bill", "{{who}}", role="file") + step("click", "Pay"))
    Path("bills").mkdir()
    for name in ("bills/a.txt", ".hidden", "../outside.txt", "secrets.json"):
        Path(name).write_text(f"text of {name}")
    for name in (".hidden", "../outside.txt", "secrets.json", tmp_path.parent / "outside.txt"):
        with pytest.raises(UsageError, match="There is no file"):
            await each(f"who\nbills/a.txt\n{name}\n")
    monkeypatch.setattr(local_files, "MAX_ATTACHED_BYTES", 100)
    Path("bills/large.txt").write_text("x" * 101)
    with pytest.raises(UsageError, match="The limit is"):
        await each("who\nbills/a.txt\nbills/large.txt\n")
    assert not (await each("who\nbills/a.txt\n")).undone
    assert [b"text of bills/a.txt" in seen.body for seen in site.requests("/pay")] == [True]
