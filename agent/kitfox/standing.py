"""The approvals that the user gave for always: a topic and a site each."""

from kitfox_core import paths, stored

_VERSION = 1


def read() -> set[tuple[str, str]]:
    entries = stored.read(paths.data_dir() / "approvals.json", _VERSION).get("always", [])
    return {(entry["topic"], entry["site"]) for entry in entries}


def write(given: set[tuple[str, str]]) -> None:
    entries = [{"topic": topic, "site": site} for topic, site in sorted(given)]
    stored.write(paths.data_dir() / "approvals.json", _VERSION, {"always": entries})
