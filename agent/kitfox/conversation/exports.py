"""Writes data or a conversation to a file, in the format that the file's name says."""

import json
import os
from pathlib import Path
from typing import Any

from kitfox.conversation import history, tables
from kitfox.conversation.history import Conversation
from kitfox_core import paths
from kitfox_core.errors import UsageError
from kitfox_core.text import counted


def check_place(path: Path) -> None:
    folder = path.resolve().parent
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not a file. Choose another name.")
    if not folder.is_dir():
        raise UsageError(f"There is no folder {path.parent}. Create it, or choose another place.")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise UsageError(f"You may not write {path}. Choose another place.")


def check(path: Path, *inputs: Path | None) -> None:
    """Refuses a name that data could not be written to, or only by losing one of the inputs."""
    if path.exists() and any(it and it.is_file() and it.samefile(path) for it in inputs):
        raise UsageError(f"{path} is also read, and would be lost. Choose another name for the output.")
    if path.suffix.lower() not in tables.FORMATS:
        *most, last = tables.FORMATS
        raise UsageError(f"{path} names no format that kitfox writes. End the name in {', '.join(most)} or {last}.")
    check_place(path)


def check_new(path: Path) -> None:
    if path.exists():
        raise UsageError(f"{path} exists. Choose another name, or remove it first.")


def put(path: Path, content: str | bytes) -> None:
    """Replace a file in one step. It keeps its rights, and a new one is its owner's alone."""
    check_place(path)
    paths.write_private(path, content, keeps_rights=True)


def write_data(path: Path, data: Any) -> str:
    """Returns a few words on what was written."""
    check(path)
    with paths.writing(path):  # a workbook is built in temporary files
        put(path, tables.FORMATS[path.suffix.lower()](data))
    return counted(len(tables.flat_rows(data)), "row")


def transcript(conversation: Conversation, suffix: str) -> str:
    """The whole conversation as .md, .json or .jsonl."""
    if suffix == ".md":
        return conversation.markdown() + "\n"
    records = conversation.as_stored()
    if suffix == ".jsonl":
        return tables.as_json_lines([{"type": "conversation", "version": history.FORMAT_VERSION}, *records])
    return json.dumps({"version": history.FORMAT_VERSION, "id": conversation.id, "records": records}, indent=2) + "\n"


def write(path: Path, conversation: Conversation) -> str:
    """Writes a new file: the last data or table, else the conversation. Returns a few words on which it was."""
    if not conversation.records:
        raise UsageError("There is nothing to export yet.")
    check(path)
    check_new(path)
    if (data := tables.latest(conversation.records)) is not None:
        return write_data(path, data)
    if (suffix := path.suffix.lower()) in (".csv", ".xlsx"):
        raise UsageError(f"This conversation has no table to write as {suffix}. Export it as .md or .json.")
    put(path, transcript(conversation, suffix))
    return "the conversation"
