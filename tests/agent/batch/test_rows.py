"""Files as spreadsheets and people save them."""

import json
import random
from types import SimpleNamespace

import pytest

from kitfox.batch import journal, pacing, rows
from kitfox.conversation import tables
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings.schema import ReadingSettings
from support.office import xlsx


@pytest.fixture
def read(tmp_path):
    def values(name, content, *columns):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [[row.values[it] for it in columns] for row in rows.read(tmp_path / name, columns, columns)]

    return values


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'first name,zip\n"Zoë, Jr",7\nBo,12\n'),
        ("a.CSV", "\ufeffStaff, 2024;;\r\n;;\r\nFirst Name; ZIP ;\r\nZoë, Jr;7;\r\n;;\r\nBo;12;\r\n"),
        ("a.csv", "sep=|\nzip|first_name\n7|Zoë, Jr\n12|Bo"),
        ("a.txt", "first name\tzip\nZoë, Jr\t7\nBo\t12\n".encode("utf-16")),
        ("a.xlsx", xlsx(Notes=[["Hi"]], Staff=[["Staff"], [], ["first name", "zip"], ["Zoë, Jr", 7], ["Bo", 12]])),
    ],
    ids=range(5),
)
def test_each_way_of_saving_gives_the_same_rows(read, name, content):
    assert read(name, content, "first name", "zip") == [["Zoë, Jr", "7"], ["Bo", "12"]]


@pytest.mark.parametrize(
    ("name", "header", "column"),
    [("a.txt", "", "who"), ("a.txt", "", ""), ("a", "Who\n", "who"), ("a.csv", "who\n", "who")],
)
def test_a_list_keeps_its_commas(read, name, header, column):
    assert read(name, f"{header}Wu, Bo\n\nitem\n", column) == [["Wu, Bo"], ["item"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "nmae\nBo\n", 'no column "name". Its columns are: nmae'),
        ("a.txt", "who\tzip\nBo\t1\n", 'no column "name"'),
        ("a.csv", "name,Name\na,b\n", "Two columns"),
        ("a.csv", "name,zip\nWu, Bo,1\n", "Row 2 has more cells"),
        ("a.csv", 'name,zip\n"Bo,1\nAl,2\n', "Line 2 has a quotation mark"),
        ("a.csv", "name\nZoë\n".encode("cp1252"), "not in UTF-8"),
        ("a.csv", "name\n", "no rows"),
        ("a.txt", "x\n" * 10_001, "over 10,000 rows"),
        ("a.xlsx", xlsx(A=[["name"]])[:500], "damaged"),
    ],
    ids=range(9),
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(name, content, "name")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("item,price\nkettle,25\ntoaster,#N/A\n", r'Cell B3 \(row 3, "price"\) holds the error #N/A'),
        ("item;price\nkettle;#WERT!\n", "holds the error #WERT!"),
        ("item,price\n,EUR\nkettle,25\n", "Row 2 looks like units"),
        ("item,price\ntext,€\nkettle,25\ntoaster,30\n", "Row 2 looks like units"),
        ("item,price\n(required),(optional)\nkettle,low\n", "Row 2 looks like units"),
        ("item,price\nkettle,25\nTotal:,25\n", "Row 3 looks like a row of totals"),
        ('item,price\nkettle,"1,000.50"\njug,2\n,"1,002.50"\n', "Row 4 looks like a row of totals"),
        ("item,price\nkettle,25\njug,5\nZwischensumme,30\npan,9\n", "Row 4 looks like a row of totals"),
    ],
)
def test_a_row_that_is_no_record_refuses_the_file(read, content, cause):
    with pytest.raises(UsageError, match=cause):
        read("a.csv", content, "item", "price")


@pytest.mark.parametrize(
    "content",
    [
        "item,price\nkettle,1\njug,2\npan,3\n",
        "item,price\nkettle,n/a\njug,2\npan,3\n",
        "```csv\nitem,price\nkettle,free\njug,2\npan,3\n```\n",
        "item,price\nShell,4\nTotal,5\nEsso,6\n",
        "item,price\n#1,\n#hash,2\n#FF0000,3\n",
        "item,price,note\nkettle,1,#N/A\njug,2,\npan,3,\n",
    ],
)
def test_records_that_only_look_odd_are_kept(read, content):
    assert len(read("a.csv", content, "item", "price")) == 3


def test_a_csv_that_kitfox_wrote_gives_its_values_back(read):
    chance = random.Random(1)
    values = ["".join(chance.choices("'+-=@07e1a", k=chance.randint(1, 5))) for _ in range(500)]
    written = tables.as_csv([{"name": "x", "value": it} for it in ["a", *values]])
    assert [row[0] for row in read("a.csv", written, "value")][1:] == values


def test_a_journal_of_version_1_knows_its_rows_by_their_values(home, tmp_path):
    (path := tmp_path / "a.csv").write_text("who,note\nAl,x\nBo,y\nCy,z\n")
    found, result = rows.read(path, ["who"], []), {"answer": {"outcome": "done"}}
    al, bo = (f"{journal.digest(row.cells)}-1" for row in found[:2])
    entries = [{"version": 1}, {"started": al}, {"finished": al, "result": result}, {"started": bo}]
    (home / "batches").mkdir(parents=True)
    (home / f"batches/{journal.digest('job')}.jsonl").write_text("\n".join(map(json.dumps, entries)))
    for _ in range(2):
        with journal.opened("job", found) as kept:
            assert (list(kept.results), list(kept.sent)) == tuple([it] for it in journal.keys_of(found)[:2])


async def test_each_site_has_its_own_pace(monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(round(seconds, 1))

    monkeypatch.setattr(pacing, "asyncio", SimpleNamespace(sleep=sleep))
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: 100.0))
    pace = pacing.Pace(ReadingSettings())
    for url in ("https://a.test/1", "https://a.test/2", "https://b.test/", "http://127.0.0.1/", "https://a.test/3"):
        await pace.wait(url)
    assert waits == [0, 0.5, 0, 1]


def test_values_stay_text_in_a_task_and_in_an_address():
    values = {"a": "{b} & c", "b": "http://x.test/1"}
    assert rows.fill('{a} {{secret:s}} {"k": 1}', values) == '{b} & c {{secret:s}} {"k": 1}'
    assert rows.fill_url("{b}?q={a}", values) == "http://x.test/1?q=%7Bb%7D%20%26%20c"


def test_a_journal_outlasts_a_torn_line_and_has_one_user(home):
    done = {"answer": {"outcome": "done"}}
    with journal.opened("job") as first:
        first.finish("a", done)
        first.sending("b")
        with pytest.raises(KitfoxError, match="running already"), journal.opened("job"):
            pass
    with next(home.glob("batches/*.jsonl")).open("a") as file:
        file.write('\n{"finished": "b", "res')
    with journal.opened("job") as second:
        second.finish("c", done)
    with journal.opened("job") as third:
        assert (third.results, third.sent) == ({"a": done, "c": done}, {"b"})
