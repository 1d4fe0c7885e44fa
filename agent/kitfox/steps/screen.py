"""A page as a guided model sees it: controls go by their labels, not by refs, and no tool is named."""

import re

from kitfox import wording
from kitfox.situation import REF, Control, Situation
from kitfox_core.text import shorten

_NAME_LENGTH = 60
_PLUMBING = re.compile(r"^(tab_id: t\d+|\(more: offset=\d+\)|\(further down the page.*|Now:)$\n?", re.M)
_ECHO = re.compile(r"^(Clicked e\d+\.|Typed into e\d+\.( Pressed Enter\.)?|Chose \".*\" in e\d+\.) ?\n?")
_TOOL_ADVICE = re.compile(r"(?<=[.\"]) (Use|Try|Open it again with) [^.]*\b[a-z]+_[a-z]+\b[^.]*\.|; read_tab [^.]*")


class Screen:
    """Remembers which controls of the current page have been shown, and under what names."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._names: dict[str, str] = {}
        self._lines: set[str] = set()  # of this page
        self._former: set[str] = set()  # of the one before

    def clear(self) -> None:
        self._names.clear()
        self._former, self._lines = self._lines, set()

    def _is_chrome(self, line: str) -> bool:
        """A row of links that the last page had too, and that the task has nothing to do with."""
        is_links = bool(re.fullmatch(r"(\W*\[[^\[\]]*\])+\W*", line)) and not re.search(r"\b(next|more)\b", line, re.I)
        return is_links and line in self._former and not wording.overlap(self._situation.task, line)

    def shown(self) -> dict[str, Control]:
        """The controls that the model has seen and that are still there, by name, in page order."""
        return {self._names[ref]: control for ref, control in self._situation.controls.items() if ref in self._names}

    def _name(self, control: Control) -> str:
        if control.ref not in self._names:
            taken = self.shown()
            base = shorten(control.label, _NAME_LENGTH).replace('"', "'").replace("\\", "/") or control.role
            twins = [
                c for c in self._situation.controls.values() if c.label == control.label and c.href != control.href
            ]
            kin = [c for c in self._situation.controls.values() if (c.label, c.role) == (control.label, control.role)]
            is_alone = control.href or len(kin) == 1
            record = next((text for text in control.context if re.search(r"\w", text)), "")
            if record and (twins if control.href else not is_alone and not twins):
                base += f" ({shorten(record, 30)})".replace('"', "'")
            name, number = base, 1
            while name in taken and not (control.href and taken[name].href == control.href):
                number += 1
                name = f"{base} #{number}"
            self._names[control.ref] = name
        return self._names[control.ref]

    def unmark(self, text: str) -> str:
        """An answer without the brackets that the model copied from around controls."""
        shown = self.shown()
        return re.sub(
            r"\[([^\[\]]+)\]",
            lambda m: shown[m[1]].label if m[1] in shown else m[0],
            re.sub(r"^\[([^\[\]]+)\] ", r"\1: ", text),
        )

    def show(self, text: str) -> str:
        text = _TOOL_ADVICE.sub("", _ECHO.sub("", _PLUMBING.sub("", text)))
        head, *parts = REF.split(text)
        pieces = [re.sub(r'\be\d+ (?=")', "", head)]
        for ref, after in zip(parts[::2], parts[1::2], strict=True):
            control = self._situation.controls.get(ref)
            if not control:
                pieces.append(after)
                continue
            is_whole = len(control.label) <= _NAME_LENGTH
            rest = after.removeprefix(control.label) if is_whole else f" {after}"
            pieces.append(f"[{self._name(control)}]{rest}")
        lines = "".join(pieces).strip().splitlines()
        self._lines.update(lines)
        return "\n".join(line for line in lines if not self._is_chrome(line))
