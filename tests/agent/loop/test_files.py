"""Files that a task takes in and gives out, and pictures for a model that can see."""

import base64
import io
from pathlib import Path

import pytest
from PIL import Image

from kitfox import local_files
from kitfox.tools.user import User
from kitfox_core.errors import UsageError
from support.guided import change, change_all, claim, move, pick, question, whole
from support.model import call
from support.site import Page

UPLOAD = """<h1>Expenses</h1><form method=post action=/save enctype=multipart/form-data>
<p><label>Reference <input name=ref></label><p><label>Receipt <input type=file name=file></label>
<p><button>Save</button>"""


@pytest.fixture(autouse=True)
def eager(model):
    model.fallback = claim()


def scan(*colours):
    first, *others = (Image.new("RGB", (300, 400), colour) for colour in colours)
    first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=others)
    return Page(file.getvalue(), type="application/pdf")


def pictures(body):
    return [Image.open(io.BytesIO(base64.b64decode(it))) for m in body["messages"] for it in m.get("images", [])]


async def test_an_attached_file_gives_values_and_is_uploaded(agent, turn, model, site, tmp_path):
    (path := tmp_path / "Taxi.csv").write_text("reference;amount\n88123456;12,50\n")
    site.add("/save", "<p role=status>Saved the expense.</p>")
    model.goal = change("expense", "file", "Taxi.csv")
    model.replies = [
        call("type_into", ref="e1", text="88123456"),
        call("upload_file", ref="e2", path="taxi.csv"),
        move("Save"),
    ]
    (it := await agent("native")).attach(local_files.attachment(path))
    answer = (await turn(it, "File the attached expense with its receipt.", site.add("/", UPLOAD)))[-1]
    assert answer.outcome == "done" and "88123456 | 12,50" in whole(model.chats[0])
    assert b'filename="Taxi.csv"' in (sent := site.requests("/save")[0].body) and path.read_bytes() in sent


async def test_only_the_user_names_a_local_file_and_agrees_to_its_upload(agent, turn, model, site, tmp_path):
    for name in ("given.txt", "other.txt"):
        (tmp_path / name).write_text("words")
    model.replies = [call("upload_file", ref="e2", path=str(tmp_path / name)) for name in ("other.txt", "given.txt")]
    (it := await agent("native", user=User())).attach(local_files.attachment(tmp_path / "given.txt"))
    answer = (await turn(it, "Upload the receipt.", site.add("/", UPLOAD)))[-1]
    assert "Only an attached file" in whole(model.chats[1]) and "Not approved: upload given.txt" in answer.text


async def test_an_attached_text_goes_to_no_search_engine_unasked(agent, turn, model, site, tmp_path):
    (path := tmp_path / "pay.txt").write_text("Ingrid Holm earns 91450 a year.")
    model.replies = [call("search", query="Ingrid Holm earns 91450")]
    (it := await agent("native", user=User())).attach(local_files.attachment(path))
    assert "an attached file" in (await turn(it, "Is that a fair wage?", site.add("/", "<p>Wages</p>")))[-1].text


async def test_a_long_file_is_cut_to_what_fits_and_backs_an_answer(agent, turn, model, tmp_path):
    lines = [f"Clause {n} says that the weather is not the landlord's fault." for n in range(900)]
    (path := tmp_path / "lease.txt").write_text("\n".join([*lines, "The deposit is 2400 euros.", *lines[:50]]))
    model.goal, model.replies = question("deposit", "amount"), [claim("The deposit is 2400 euros.")]
    (it := await agent("guided")).attach(local_files.attachment(path))
    assert (await turn(it, "How much is the deposit?"))[-1].outcome == "done"
    assert "2400" in whole(model.chats[0]) and whole(model.chats[0]).count("Clause") < 100


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "empty"), (b"x" * 25_000_001, "25 MB")], ids=range(3)
)
def test_a_file_that_cannot_be_attached_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(UsageError, match=cause):
        local_files.attachment(tmp_path / "a.txt")


@pytest.mark.parametrize("disposition", ["inline", "attachment"])
async def test_every_invoice_of_a_month_is_downloaded(agent, turn, model, site, disposition):
    dates, served = ["2026-03-02", "2026-04-03", "2026-03-30", "2026-02-03"], {}
    for n in range(4):
        served[n] = scan((n * 50, 0, 0))
        served[n].headers = {"Content-Disposition": f"{disposition}; filename=INV-{n}.pdf"}
        site.add(f"/INV-{n}.pdf", served[n])
    rows = "".join(
        f"<tr><td><a href=/INV-{n}.pdf>Invoice INV-{n}</a><td>{date}<td>Paid" for n, date in enumerate(dates)
    )
    model.goal = change_all("invoices of March", "download")
    model.replies = [pick("INV-0"), *([pick("download")] if disposition == "inline" else []), pick("for_each")]
    url = site.add("/", f"<title>Invoices</title><table>{rows}</table>")
    answer = (await turn(await agent("guided"), "Download every invoice of March.", url))[-1]
    assert (answer.outcome, answer.text, answer.changed) == ("done", "2 of 2 rows done.", [])
    assert [Path(it).read_bytes() for it in answer.files] == [served[0].body, served[2].body]


async def test_a_model_that_sees_gets_the_latest_picture_and_clicks_a_point(agent, turn, model, site, mode):
    site.add("/seat", "")
    paint = "fetch('/seat', {method: 'POST'}).then(() => out.textContent = 'The seat is booked.')"
    url = site.add(
        "/",
        f'<p id=out></p><canvas style="position:fixed;inset:30%;width:40%;height:40%" onmouseup="{paint}"></canvas>',
    )
    model.capabilities.append("vision")
    look, point = (
        (call("screenshot"), call("click_at", x=0.5, y=0.5))
        if mode == "native"
        else (move("screenshot", ""), move("click_at", "0.5,0.5"))
    )
    model.goal, model.replies = change("seat", "book"), [look, look, point]
    assert (await turn(await agent(mode), "Book the seat.", url))[-1].outcome == "done"
    assert [len(pictures(body)) for body in model.chats] == [0, 1, 1, 1] and "images" in model.chats[2]["messages"][-1]


async def test_a_model_that_does_not_see_is_offered_no_picture(agent, turn, model, site):
    await turn(await agent("native"), "Book the seat.", site.add("/", "<canvas></canvas>"))
    assert "screenshot" not in str(model.chats[0])


async def test_a_scanned_page_is_shown_and_its_reading_is_not_called_proven(agent, turn, model, site):
    model.capabilities.append("vision")
    model.goal, model.replies = question("total", "amount"), [call("screenshot", page=2), "The total is 84 euros."]
    answer = (await turn(await agent("native"), "What is the total?", site.add("/scan", scan("white", "blue"))))[-1]
    assert (
        pictures(model.chats[-1])[0].convert("RGB").getpixel((50, 50))[2]
        > 240
        > pictures(model.chats[-1])[0].convert("RGB").getpixel((50, 50))[0]
    )
    assert (answer.outcome, answer.text) == ("unfinished", "The total is 84 euros.") and "picture" in answer.warnings[0]
