"""`--output`, `--each`, `--changed`, `kitfox extract` and `kitfox summarize`, as processes."""

import csv
import json
import threading
from pathlib import Path

import pytest

from kitfox.cli import main
from support.office import docx, xlsx
from support.processes import finish
from support.site import Page

ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
REPLAY = '[parameters]\nwho = "Al"\n[[steps]]\ndo = "open"\nvalue = "%s/p?who={{who}}"\n'


@pytest.fixture(autouse=True)
def schema(home):
    Path("schema.json").write_text(json.dumps({"type": "array", "items": ITEM}))


def table(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines(keepends=True)))


def shop(name, more=""):
    return f"<table><tr><th>Name<th>Price<tr><td>{name} jug<td>1<tr><td>{name} pot<td>2</table>{more}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["x", "--output", "a.pdf"], "names no format"),
        (["x", "--output", "missing/a.csv"], "no folder"),
        (["x", "--schema", "missing.json"], "cannot be read"),
        (["x", "--schema", "rows.csv"], "not valid JSON"),
        (["{nmae}", "--each", "rows.csv"], 'no column "nmae"'),
        (["x", "--each", "rows.csv"], "name a column"),
        (["{name}", "--each", "rows.csv", "--output", "rows.csv"], "would be lost"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(arguments, cause, capsys):
    Path("rows.csv").write_text("name\nBo\n")
    assert main(["run", *arguments]) == 2
    assert cause in capsys.readouterr().err


def test_extract_reads_files_and_all_pages_and_outlasts_a_bad_source(kitfox, model, site):
    model.fallback = {"items": []}  # for the text around the tables
    Path("a.xlsx").write_bytes(xlsx(Stock=[["Our prices"], [], ["Name", "Price"], ["Kettle", 12]]))
    Path("b.docx").write_bytes(docx("An offer.", [["Name", "Price"], ["Cup", "3.5"]]))
    Path("c.csv").write_text("Name;Price\nPan;4,5\n")
    Path("d.html").write_text(shop("Saved", "<script>x</script>"))
    Path("broken.xlsx").write_bytes(b"PK\3\4xl/")
    site.add("/2", shop("Red"))
    urls = [
        site.add("/export.xls", Page("Name,Price\nBowl,6\n", type="application/vnd.ms-excel")),
        site.add("/", shop("Blue", "<a rel=next href=/2>Next</a>")),
    ]
    names = ["missing.pdf", "a.xlsx", "broken.xlsx", "b.docx", "c.csv", "d.html", f"{site.url}/gone", *urls]
    status, out, err = finish(kitfox("extract", *names, "--schema", "schema.json"))
    assert [(row["name"], row["price"]) for row in json.loads(out)] == [
        ("Kettle", 12), ("Cup", 3.5), ("Pan", 4.5), ("Saved jug", 1), ("Saved pot", 2), ("Bowl", 6),
        ("Blue jug", 1), ("Blue pot", 2), ("Red jug", 1), ("Red pot", 2),
    ]  # fmt: skip
    assert status == 1 and json.loads(out)[0]["source"] == "a.xlsx"
    assert "missing.pdf: No such file" in err and "broken.xlsx: The file is damaged" in err and "404" in err


def test_summarize_gives_the_model_a_word_files_text(kitfox, model):
    Path("lease.docx").write_bytes(docx("The rent is due on Friday."))
    model.fallback = "The rent is due on Friday."
    assert finish(kitfox("summarize", "lease.docx"))[:2] == (0, "The rent is due on Friday.\n")
    assert "rent is due" in json.dumps(model.chats[0]["messages"])


def test_run_writes_all_pages_and_a_failed_run_keeps_the_file(kitfox, model, site):
    model.fallback = {"items": []}  # for the text around the tables
    site.add("/2", shop("Red"))
    url = site.add("/", shop("Blue", "<a rel=next href=/2>Next</a>"))
    flags = ["--schema", "schema.json", "--output", "out.jsonl", "--url", url]
    assert finish(kitfox("run", "List the goods", *flags))[0] == 0
    assert finish(kitfox("run", "List the goods", *flags, "--json", KITFOX_MODEL__NAME="absent"))[0] == 1
    names = [json.loads(line)["name"] for line in Path("out.jsonl").read_text().splitlines()]
    assert names == ["Blue jug", "Blue pot", "Red jug", "Red pot"]


def test_run_collects_for_each_row(kitfox, site):
    site.add("/", lambda seen: shop(seen.query["q"]))
    Path("rows.csv").write_text("Name;colour\nA;R&B\nB;Red\n")
    flags = ["--url", site.url + "/?q={colour}", "--schema", "schema.json", "--each", "rows.csv", "-o", "out.csv"]
    assert finish(kitfox("run", "List the {colour} goods", *flags))[0] == 0
    found = [(row["Name"], row["outcome"], row["name"]) for row in table("out.csv")]
    assert found == [
        ("A", "done", "R&B jug"),
        ("A", "done", "R&B pot"),
        ("B", "done", "Red jug"),
        ("B", "done", "Red pot"),
    ]


def test_a_killed_batch_goes_on_and_then_retries_only_what_failed(kitfox, site):
    reached, released, missing = threading.Event(), threading.Event(), {"Di"}

    def page(seen):
        if (who := seen.query["who"]) == "Cy":
            reached.set()
            released.wait(60)
        return Page(f"<p>{who} is in.</p>", 404 if who in missing else 200)

    site.add("/p", page)
    Path("r.toml").write_text(REPLAY % site.url)
    Path("people.txt").write_text("Bo\nCy\nDi\n")
    command = ["replay", "r.toml", "--each", "people.txt", "--output", "out.csv", "--json"]
    killed = kitfox(*command)
    assert reached.wait(90)
    killed.kill()
    killed.wait()
    released.set()
    assert [row["who"] for row in table("out.csv")] == ["Bo"]
    status, out, err = finish(kitfox(*command))
    assert [json.loads(line)["outcome"] for line in out.splitlines()] == ["done", "done", "failed"]
    assert status == 1 and "Going on: 1 of 3" in err
    missing.clear()
    assert finish(kitfox(*command))[0] == 0
    assert [row["answer"].splitlines()[-1] for row in table("out.csv")] == ["Bo is in.", "Cy is in.", "Di is in."]
    assert [seen.query["who"] for seen in site.requests("/p")] == ["Bo", "Cy", "Cy", "Di", "Di"]


def test_changed_sees_the_whole_page_and_a_failure_replaces_nothing(kitfox, site):
    filler = "".join(f"<p>Paragraph {number} says nothing much, and says it at length.</p>" for number in range(200))
    Path("r.toml").write_text(REPLAY % site.url)

    def watch(page):
        site.add("/p", page)
        return finish(kitfox("replay", "r.toml", "--changed"))

    assert watch(f"{filler}<p>Price 10")[:2] == (0, "")
    assert watch(Page("Down", 500))[:2] == (1, "")
    assert watch(f"{filler}<p>Price 12") == (3, "- Price 10\n+ Price 12\n", "")
    assert watch(f"{filler}<p>Price 12") == (0, "", "")
