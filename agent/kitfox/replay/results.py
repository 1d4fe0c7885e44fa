"""`kitfox replay --changed`: keeps a replay's last result, and says how a new one differs."""

from difflib import SequenceMatcher
from pathlib import Path

from kitfox.batch.journal import digest
from kitfox.conversation import tables
from kitfox.conversation.records import Answer
from kitfox_core import paths, stored

FORMAT_VERSION = 1
FIRST = "There is no earlier result. This one is kept to compare the next with."


def file_of(replay: Path, values: dict[str, str]) -> Path:
    return paths.data_dir() / "results" / f"{digest([str(replay.resolve()), values])}.json"


def lines_of(answer: Answer, text: str) -> list[str]:
    """One line for each row of the data, or else those of the text."""
    if answer.data is None:
        return [line.strip() for line in text.splitlines() if line.strip()]
    pages = {("source", source["url"]) for source in answer.sources}  # a row that moves to another page is the same
    rows = [[cell for cell in row.items() if cell not in pages] for row in tables.flat_rows(answer.data)]
    return [" | ".join(f"{name}: {tables.text_of(cell)}" for name, cell in row) for row in rows]


def last(path: Path) -> list[str] | None:
    return stored.read(path, FORMAT_VERSION).get("lines")


def keep(path: Path, lines: list[str]) -> None:
    stored.write(path, FORMAT_VERSION, {"lines": lines})


def between(old: list[str], new: list[str]) -> list[str]:
    changes: list[str] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            changes += [*(f"- {line}" for line in old[start:end]), *(f"+ {line}" for line in new[new_start:new_end])]
    return changes
