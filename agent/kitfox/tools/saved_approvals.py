"""The approvals that the user gave for always: a topic and a site each."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from kitfox_core import paths, stored

_VERSION = 1
Given = set[tuple[str, str]]


def _file() -> Path:
    return paths.data_dir() / "approvals.json"


def _given(data: dict[str, Any]) -> Given:
    return {(entry["topic"], entry["site"]) for entry in data.get("always", [])}


def read() -> Given:
    return _given(stored.read(_file(), _VERSION))


def change(edit: Callable[[Given], Given]) -> None:
    with stored.changing(_file(), _VERSION) as data:
        data["always"] = [{"topic": topic, "site": site} for topic, site in sorted(edit(_given(data)))]


def add(topic: str, site: str) -> None:
    change(lambda given: given | {(topic, site)})
