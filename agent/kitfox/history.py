"""Conversations on disk: one JSON Lines file each, appended to at every step."""

import json
import os
import secrets
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from kitfox.records import Answer, Call, Record, Result, Task
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.paths import private_dir, private_opener
from kitfox_core.text import clean, shorten

FORMAT_VERSION = 1
CUT_OFF = Result("This call was cut off. It may or may not have taken effect.", "cut off", error=True)
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Record)}


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass
class Conversation:
    path: Path
    records: list[Record] = field(default_factory=list)
    damaged: int = 0  # lines that could not be read; they stay in the file

    @classmethod
    def new(cls, folder: str | Path) -> "Conversation":
        """Its file appears with its first record."""
        return cls(Path(folder) / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}.jsonl")

    @property
    def id(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        return next((shorten(record.text, 70) for record in self.records if isinstance(record, Task)), "")

    def add(self, record: Record) -> None:
        self.records.append(record)
        line = json.dumps({"type": type(record).__name__.lower(), **asdict(record)}, ensure_ascii=False)
        private_dir(self.path.parent)
        with open(self.path, "a+b", opener=private_opener) as file:
            if not file.seek(0, os.SEEK_END):
                line = json.dumps({"type": "conversation", "version": FORMAT_VERSION}) + "\n" + line
            elif file.seek(-1, os.SEEK_END) >= 0 and file.read(1) != b"\n":  # a kill cut the last line short
                line = "\n" + line
            file.write(line.encode(errors="replace") + b"\n")

    def close_turn(self) -> None:
        """End a turn that was cancelled or killed, so that every call has a result and every task an answer."""
        if self.records and isinstance(self.records[-1], Call):
            self.add(CUT_OFF)
        if self.records and not isinstance(self.records[-1], Answer):
            self.add(Answer("Stopped before the end.", "stopped"))

    def markdown(self) -> str:
        lines = []
        for record, following in zip(self.records, [*self.records[1:], None], strict=False):
            if isinstance(record, Task):
                lines += [f"## {record.correction or record.text}", ""]
            elif isinstance(record, Call):
                lines.append(f"- {record.label} → {following.outcome if isinstance(following, Result) else 'cut off'}")
            elif isinstance(record, Answer):
                lines += ["", answer_text(record), ""]
        return clean("\n".join(lines).replace("\n\n\n", "\n\n"))


def answer_text(answer: Answer) -> str:
    """An answer with its warnings and sources, as plain text that is also Markdown."""
    parts = [
        answer.text,
        *[f"> {answer.quote}"] * bool(answer.quote),
        *(f"Warning: {warning}" for warning in answer.warnings),
    ]
    if answer.sources:
        parts.append(
            "Sources:\n" + "\n".join(f"- {s['title']} <{s['url']}>".replace("-  ", "- ") for s in answer.sources)
        )
    return "\n\n".join(parts)


def _record(data: dict[str, Any]) -> Record:
    kind = _KINDS[data["type"]]
    record: Record = kind(**{part.name: data[part.name] for part in fields(kind) if part.name in data})
    return record


def read(path: Path) -> Conversation:
    conversation = Conversation(path)
    records = conversation.records
    for line in path.read_bytes().splitlines():
        try:
            data = json.loads(line.decode("utf-8-sig"))
            if data["type"] != "conversation":
                record = _record(data)
            elif data["version"] > FORMAT_VERSION:
                raise KitfoxError(f"{path} was written by a newer kitfox. Update kitfox to open it.")
            else:
                continue
        except (ValueError, KeyError, TypeError):
            conversation.damaged += bool(line.strip())
            continue
        awaited = bool(records) and isinstance(records[-1], Call)
        if awaited and not isinstance(record, Result):
            records.append(CUT_OFF)
        if awaited or not isinstance(record, Result):
            records.append(record)
    return conversation


def files(folder: str | Path) -> list[Path]:
    """The conversations' files, the one last used first."""
    return sorted(Path(folder).glob("*.jsonl"), key=lambda path: (path.stat().st_mtime_ns, path.name), reverse=True)


def find(folder: str | Path, name: str = "") -> Conversation:
    """The conversation whose id is or holds `name`; with no name, the last one."""
    every = files(folder)
    matches = [path for path in every if name in (path.stem, path.name)] or [p for p in every if name in p.stem]
    if not matches:
        raise UsageError(
            f"There is no conversation {name + ' ' if name else ''}in {folder}. `kitfox history` lists them."
        )
    if name and len(matches) > 1:
        raise UsageError(
            f"{name} matches {len(matches)} conversations. Give more of the id; `kitfox history` lists them."
        )
    return read(matches[0])
