"""Builds lines of text and controls from what the walk meets. Follows js/lines.js."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

CELL = "\x03"
_LABEL_LENGTH, _VALUE_LENGTH = 120, 200
_AFTER, _BEFORE = re.compile(r"^\s*\x03?([^\x03]{1,80})(\x03|$)"), re.compile(r"(?:^|\x03)([^\x03]{1,60})\x03?\s*$")


def tidy(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\u200b\ufeff]+", " ", text).strip()


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W_]", text))


@dataclass
class Draft:
    """A control whose label may still grow."""

    index: int
    facts: dict[str, Any]  # the fields of a snapshot's Control
    label: str = ""
    is_field: bool = False
    hint: str = ""  # a placeholder
    last_resort: str = ""


@dataclass
class Row:
    parts: list[str | Draft] = field(default_factory=list)
    region: str | None = None
    heading: int = 0
    table: int = 0
    header: bool = False
    pre: bool = False


class Lines:
    def __init__(self) -> None:
        self.done: list[Row] = []
        self.line = Row()
        self.joined = 0  # above zero, blocks continue the line
        self.open: Draft | None = None

    def push(self, part: str | Draft, region: str | None = None) -> None:
        line = self.line
        if not line.parts and part == " ":
            return
        if line.region is None and part != " ":
            line.region = region
        if isinstance(part, str) and line.parts and isinstance(line.parts[-1], str):
            line.parts[-1] += part
        else:
            line.parts.append(part)

    def text(self, text: str, region: str | None = None) -> None:
        if self.open and len(self.open.label) + len(text) > _LABEL_LENGTH:
            if not has_words(self.open.label):
                cut = text.rfind(" ", 0, _LABEL_LENGTH + 1) + 1 or _LABEL_LENGTH
                self.open.label, text = self.open.label + text[:cut], text[cut:]
            self.close()
        if self.open:
            self.open.label += text
        else:
            self.push(text, region)

    def close(self) -> None:
        if self.open and self.open.label[-1:].isspace():
            self.push(" ")
        self.open = None

    def gap(self) -> None:
        """The edge of a block."""
        if self.open and len(self.open.label) < 40:
            self.open.label += " "
        elif self.joined:
            self.text(" ")
        else:
            self.end()

    def end(self) -> None:
        self.close()
        if self.line.parts:
            self.done.append(self.line)
        self.line = Row()

    def _name_from_neighbour(self, control: Draft, line: Row, index: int, above: Row | None) -> None:
        def take(parts: list[str | Draft], at: int, pattern: re.Pattern[str]) -> bool:
            text = parts[at] if 0 <= at < len(parts) else None
            if not isinstance(text, str) or not (found := pattern.search(text)) or not has_words(found[1]):
                return False
            control.label = re.sub(r"\s*[:：]$", "", tidy(found[1]))
            parts[at] = text if CELL in text else " "
            return True

        if control.facts["role"] in ("checkbox", "radio") and take(line.parts, index + 1, _AFTER):
            return
        if not line.heading and take(line.parts, index - 1, _BEFORE):
            return
        is_caption = above and len(above.parts) == 1 and not re.search(r"\S+ \S+ \S+[.!]\s*$", str(above.parts[0]))
        if above and is_caption and not (index or control.hint or above.heading):
            take(above.parts, 0, _BEFORE)

    def finish(self) -> list[list[Any]]:
        """The lines, in the form that the page script sends."""
        self.end()
        for number, line in enumerate(list(self.done)):
            for index, part in enumerate(line.parts):
                if isinstance(part, str):
                    continue
                if not part.label and part.is_field:
                    self._name_from_neighbour(part, line, index, self.done[number - 1] if number else None)
                part.label = part.label or part.hint or part.last_resort
                value = part.facts.get("value", "") if part.facts.get("type") == "multiline" else ""
                if len(value) > _VALUE_LENGTH or "\n" in value.strip():
                    whole = f"Whole text of {part.label}: {json.dumps(value, ensure_ascii=False)}"
                    self.done.append(Row([whole], "value", pre=True))
        wire = []
        for line in self.done:
            text = "".join(part if isinstance(part, str) else f"\x01{part.index}\x02" for part in line.parts)
            text = text.rstrip() if line.pre else re.sub(r" ?\x03 ?", CELL, re.sub(" {2,}", " ", text)).strip()
            wire.append([text, line.region or "", line.heading, line.table, line.header, 0])
        return wire
