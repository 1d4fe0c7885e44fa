"""Conversations on disk: one JSON Lines file each, appended to at every step."""

import json
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from kitfox.conversation import changes
from kitfox.conversation.markup import inert_answer
from kitfox.conversation.records import HIDDEN, Answer, Call, Record, Result, Task, from_stored
from kitfox.conversation.tables import escaped
from kitfox_core import paths, stored
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.masking import Masker
from kitfox_core.paths import WriteError
from kitfox_core.text import clean, shorten

FORMAT_VERSION = 1
CUT_OFF = Result("This call was cut off. It may or may not have taken effect.", "cut off", error=True)
STOPPED = Answer("Stopped before the end.", "stopped")
_HEADER = json.dumps({"type": "conversation", "version": FORMAT_VERSION})
_KINDS = {kind.__name__.lower(): kind for kind in get_args(Record)}
_RETIRED = ("correction",)  # kinds of line that only the prompts of an earlier release used


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


@dataclass
class Conversation:
    path: Path
    records: list[Record] = field(default_factory=list)
    damaged: int = 0  # lines that could not be read; they stay in the file
    size: int = 0  # of the file, when this process last read or wrote it
    unsaved: str = ""  # why the latest records are not in the file
    _pending: list[Record] = field(default_factory=list)
    _passwords: dict[str, str] = field(default_factory=dict)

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

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be its only writer for a turn, and first take in the turns that other runs have added."""
        busy = f"Another kitfox is working in the conversation {self.id}. Wait for it, or start a new conversation."
        with ExitStack() as held:
            with suppress(WriteError):  # with no room even for a lock, the task is still done; `add` tells
                held.enter_context(stored.locked(self.path, busy))
            if self.path.is_file() and self.path.stat().st_size != self.size:
                latest = read(self.path)
                self.records[:], self.size = latest.records + self._pending, latest.size
            yield

    def add(self, record: Record) -> None:
        """A record that cannot be written does not stop the task. It is tried again with the next."""
        record = _masked(record, Masker(self._passwords)) if self._passwords else record
        self.records.append(record)
        self._pending.append(record)
        lines = [json.dumps(as_data(it), ensure_ascii=False) for it in self._pending]
        try:
            self.size = stored.append(self.path, lines, _HEADER)
            self._pending, self.unsaved = [], ""
        except WriteError as error:
            self.unsaved = f"{error} The history lacks the end of this conversation."

    def hide(self, passwords: Iterable[str]) -> None:
        """Take passwords that the user wrote out of all records, those in the file and those to come."""
        if not (new := [it for it in passwords if it.strip() and it not in self._passwords]):
            return
        self._passwords |= dict.fromkeys(new, HIDDEN)
        masker = Masker(self._passwords)
        for records in (self.records, self._pending):
            records[:] = [_masked(record, masker) for record in records]

        def masked(line: str) -> str:
            try:
                data = json.loads(line)
                return line if (after := _masked_data(data, masker)) == data else json.dumps(after, ensure_ascii=False)
            except (ValueError, KeyError, TypeError, AttributeError):  # a damaged line
                return masker.text(line)

        try:
            lines = self.path.read_text("utf-8-sig", "replace").split("\n") if self.size else []
            if lines:
                paths.write_private(self.path, "\n".join(map(masked, lines)))
                self.size = self.path.stat().st_size
        except OSError as error:
            self.unsaved = f"{error} The history still holds a password."

    def close_turn(self, answer: Answer = STOPPED) -> None:
        """End a turn that was cancelled or killed, so that every call has a result and every task an answer."""
        if self.records and isinstance(self.records[-1], Call):
            self.add(CUT_OFF)
        if self.records and not isinstance(self.records[-1], Answer):
            self.add(answer)

    def as_stored(self) -> list[dict[str, Any]]:
        """The records as the file has them, and so with all that an earlier release has written."""
        if not (self.size and self.path.is_file()):
            return list(map(as_data, self.records))
        saved = (it for it in _entries(self.path.read_bytes()) if it and it["type"] != "conversation")
        return [*saved, *map(as_data, self._pending)]

    def markdown(self) -> str:
        lines = []
        for record, following in zip(self.records, [*self.records[1:], None], strict=False):
            if isinstance(record, Task):
                lines += [f"## {escaped(record.correction or record.text)}", ""]
            elif isinstance(record, Call):
                outcome = following.outcome if isinstance(following, Result) else "cut off"
                lines.append(f"- {escaped(record.label)} → {escaped(outcome)}")
            elif isinstance(record, Answer):
                lines += ["", answer_markdown(record), ""]
        return clean("\n".join(lines).replace("\n\n\n", "\n\n"))


def changes_untold(answer: Answer) -> list[str]:
    """A list of the changes and files that the answer's own text does not give."""
    told = changes.sentences(answer.changed, answer.files)
    return [f"- {it}" for it in told] if any(it not in answer.text for it in told) else []


def listing(changed: list[str]) -> str:
    return "\n".join(["Changes:", *changed]) if changed else ""


def answer_text(answer: Answer, changed: list[str] | None = None) -> str:
    """An answer with its changes, warnings and sources, as plain text. `changed` stands in for their list."""
    parts = [
        answer.quote and f"> {answer.quote}",
        listing(changes_untold(answer) if changed is None else changed),
        *(f"Warning: {warning}" for warning in answer.warnings),
    ]
    if answer.sources:
        listed = [f"{it['title']} <{it['url']}>" for it in answer.sources]
        if "[1]" in answer.text:
            listed = [f"[{number}] {source}" for number, source in enumerate(listed, 1)]
        parts.append("Sources:\n" + "\n".join(f"- {source.strip()}" for source in listed))
    return "\n\n".join([answer.text, *filter(None, parts)])


def answer_markdown(answer: Answer) -> str:
    return clean(answer_text(inert_answer(answer), [f"- {escaped(it[2:])}" for it in changes_untold(answer)]))


def as_data(record: Record) -> dict[str, Any]:
    return {"type": type(record).__name__.lower(), **asdict(record)}


def _masked_data(data: dict[str, Any], masker: Masker) -> dict[str, Any]:
    """A password may be a common word, so what names a tool, a control or an address stays as it is."""
    kept = ("type", "version", "at", "tool", "target", "outcome" if data["type"] == "answer" else "", "tab", "agreed")
    masked = {name: it if name in kept else masker.data(it) for name, it in data.items()}
    if data["type"] == "call":
        masked["arguments"] |= {name: it for name, it in data["arguments"].items() if name in ("url", "ref", "tab_id")}
    return masked


def _masked(record: Record, masker: Masker) -> Record:
    return from_stored(type(record), _masked_data(as_data(record), masker))


def _entries(content: bytes) -> Iterator[dict[str, Any]]:
    """The lines of a file. A damaged one is empty."""
    for line in filter(bytes.strip, content.splitlines()):
        try:
            data = json.loads(line.decode("utf-8-sig"))
        except ValueError:
            data = None
        yield data if isinstance(data, dict) and "type" in data else {}


def read(path: Path) -> Conversation:
    content = path.read_bytes()
    conversation = Conversation(path, size=len(content))
    records = conversation.records
    for data in _entries(content):
        try:
            if data["type"] == "conversation" and data["version"] > FORMAT_VERSION:
                raise KitfoxError(f"{path} was written by a newer kitfox. Update kitfox to open it.")
            if data["type"] in ("conversation", *_RETIRED):
                continue
            record = from_stored(_KINDS[data["type"]], data)
        except (KeyError, TypeError):
            conversation.damaged += 1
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
