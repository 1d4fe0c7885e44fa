"""An answer's proof in words."""

from typing import Any

from kitfox.conversation import tables
from kitfox.conversation.records import Answer

_HEADS = {
    "answer": "the sources say so",
    "change": "the change was seen",
    "reach": "the page is open",
    "collect": "the whole list was read",
    "summarize": "the whole page was read",
    "undo": "the fields hold their old values",
    "replay": "every saved step was repeated",
}
_NAMES = {"writes": "Sent", "observed": "Seen"}


def _listed(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_listed(part)}" for key, part in value.items())
    return " · ".join(map(_listed, value)) if isinstance(value, list) else tables.text_of(value)


def proof_lines(answer: Answer) -> list[str]:
    """A heading, then its details. What the answer and its sources already show is not repeated."""
    proof = dict(answer.proof or {})
    if not proof:
        return [f"“{answer.quote}”"] if answer.quote else []
    numbers = {source["url"]: f" [{number}]" for number, source in enumerate(answer.sources, 1)}
    kind, details = proof.pop("kind", ""), []
    details += [f"“{it['quote']}”{numbers.get(it['url'], '')}" for it in proof.pop("quotes", [])]
    is_reloaded = proof.pop("reloaded", False)
    for key, value in proof.items():
        is_shown = (key == "url" and value in numbers) or (key == "observed" and " ".join(value) == answer.text)
        if value and not is_shown and key != "expected":
            details.append(f"{_NAMES.get(key) or key.replace('_', ' ').capitalize()}: {_listed(value)}")
    if is_reloaded:
        details.append("It was still so when the page was loaded again.")
    return [f"Proof: {_HEADS.get(kind, kind)}", *(f"  {' '.join(line.split())}" for line in details)]
