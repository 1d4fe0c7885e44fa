"""Files as spreadsheets and people save them."""

import pytest

from kitfox.batch import journal, rows
from kitfox_core.errors import KitfoxError, UsageError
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


def test_values_stay_text_in_a_task_and_in_an_address():
    values = {"a": "{b} & c", "b": "http://x.test/1"}
    assert rows.fill('{a} {{secret:s}} {"k": 1}', values) == '{b} & c {{secret:s}} {"k": 1}'
    assert rows.fill_url("{b}?q={a}", values) == "http://x.test/1?q=%7Bb%7D%20%26%20c"


def test_a_journal_outlasts_a_torn_line_and_has_one_user(home):
    with journal.opened("job") as first:
        first.finish("a", {"n": 1})
        first.start("b")
        with pytest.raises(KitfoxError, match="running already"), journal.opened("job"):
            pass
    with next(home.glob("batches/*.jsonl")).open("a") as file:
        file.write('\n{"finished": "b", "res')
    with journal.opened("job") as second:
        second.finish("c", {"n": 3})
    with journal.opened("job") as third:
        assert (third.results, third.cut_off) == ({"a": {"n": 1}, "c": {"n": 3}}, {"b"})
