"""An export's format follows its name, and its cells stay text."""

import json

import pytest
from openpyxl import load_workbook

from kitfox.cli import main
from kitfox.conversation import exports, tables
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer, Task
from kitfox_core.errors import UsageError


def talk(folder, *answers):
    conversation = Conversation.new(folder)
    for answer in answers:
        conversation.add(Task("Go."))
        conversation.add(answer)
    return conversation


def test_a_workbook_has_no_formula_and_keeps_numbers(tmp_path):
    data = [{"=a": "=1+1", "b": "007", "c": 2.5, "d": 10**17 + 1, "e": "#N/A\x00"}]
    assert exports.write(tmp_path / "OUT.XLSX", talk(tmp_path, Answer("", data=data))) == "1 row"
    names, cells = load_workbook(tmp_path / "OUT.XLSX").active.rows
    assert [cell.value for cell in cells] == ["=1+1", "007", 2.5, "100000000000000001", "#N/A"]
    assert [cell.data_type for cell in (names[0], *cells)] == ["s", "s", "s", "n", "s", "s"]


def test_a_later_answers_table_comes_before_earlier_data(tmp_path):
    table = "Here:\n\n| Name | Name |\n|---|---|\n| **A\\|B** | `<b>` |\n"
    conversation = talk(tmp_path, Answer("", data=[{"old": 1}]), Answer(table), Answer("You are welcome."))
    exports.write(tmp_path / "t.jsonl", conversation)
    assert json.loads((tmp_path / "t.jsonl").read_text()) == {"Name": "A|B", "Name 2": "<b>"}


def test_values_beside_a_list_are_in_each_row():
    data = {"name": "Shop", "items": [{"name": "Jug"}, {"name": "Pot"}]}
    assert tables.table(data) == [["name", "items.name"], ["Shop", "Jug"], ["Shop", "Pot"]]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(UsageError, match="longer than Excel"):
        exports.write_data(path, [{"a": "x" * 40_000}])
    assert path.read_text() == "old"


def test_history_export_follows_the_name_or_refuses(home, tmp_path):
    conversation = talk(home / "history", Answer("No table."))
    for arguments in (["x.csv"], ["x.pdf"], ["x.md", "--format", "json"], ["missing/x.md"]):
        assert main(["history", "export", "-o", *arguments]) == 2
    assert not list(tmp_path.glob("x.*"))
    conversation.add(Answer("", data=[{"a": "b"}]))
    assert main(["history", "export", "-o", "x.CSV"]) == main(["history", "export", "-o", "x.JSON"]) == 0
    assert (tmp_path / "x.CSV").read_text("utf-8-sig") == "a\nb\n"
    assert json.loads((tmp_path / "x.JSON").read_text())["id"] == conversation.id
