"""What an action changes, in the page's own terms: the record, and each field with its old and its new value."""

from collections.abc import Iterable
from dataclasses import dataclass

from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import Control, Snapshot

FIELDS = ("textbox", "select", "checkbox", "switch", "radio", "file", "slider", "spinbutton")
_TOGGLES = ("checkbox", "switch")
_MOST_CHANGES, _MOST_KEPT, _FIELDS_OF_A_ROW = 12, 8, 2


@dataclass(frozen=True)
class Edit:
    control: Control  # as it was before the first change
    name: str
    old: str
    new: str

    @property
    def key(self) -> tuple[str, ...]:
        """It outlasts a redraw of the page, as the control's own key does not."""
        return self.control.document, self.name, self.control.radio_group or _row(self.control)

    def __str__(self) -> str:
        if self.control.type == "password":
            return f"{self.name}: (hidden)"
        old, new = _differing(self.old, self.new)
        change = f"{old} → {new}" if self.control.role in _TOGGLES else f'"{old}" → "{new}"'
        return f"{self.name}: {change}" if self.name else change


def _differing(old: str, new: str) -> tuple[str, str]:
    """Of long texts, the part where they differ."""
    same = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    if same > 60:
        old, new = (f"…{text[same - 20 :]}" for text in (old, new))
    return shorten(old, 120), shorten(new, 200)


def _row(control: Control) -> str:
    return shorten(", ".join(text for text in control.context if text != control.label), 80)


def edit_of(page: Snapshot | None, control: Control, new: str | None = None) -> Edit:
    """Without `new`, a click sets it: a switch flips, and a radio button is chosen."""
    name, group = shorten(control.label, 60), control.place[1]
    if control.role in _TOGGLES:
        old, flipped = ("on", "off") if "checked" in control.state else ("off", "on")
        return Edit(control, name, old, new or flipped)
    if control.role == "radio":
        chosen = [it.label for it in control.alternatives(page.controls if page else []) if "checked" in it.state]
        return Edit(control, group, ", ".join(chosen), new or control.label)
    if control.role in FIELDS or control.value:
        return Edit(control, name, control.value, new or "")
    return Edit(control, group, control.label, new or "")  # a scripted list is labelled by its value


def record_of(page: Snapshot | None, control: Control | None) -> str:
    """The control's row, else its dialog and heading after the page's own. A long form is about its whole page."""
    fields = [it for it in page.form_of(control) if it.role in FIELDS] if page and control else []
    is_long_form = bool(control and control.submits and len(fields) > _FIELDS_OF_A_ROW)
    if control and not is_long_form and (row := _row(control)):
        return row
    headings = (line.plain.lstrip("# ") for line in (page.lines[:300] if page else []) if line.heading == 1)
    own = [control.place[2], "" if is_long_form else control.place[0]] if control else []
    names = dict.fromkeys(filter(None, [page.title if page else "", next(headings, ""), *reversed(own)]))
    return shorten(" > ".join(name for name in names if not any(name != it and name in it for it in names)), 120)


def changes_of(edits: Iterable[Edit], record: str) -> list[str]:
    """An edit in another row than the record's is named with its row."""
    changed = [(it, _row(it.control)) for it in edits if it.old != it.new or it.control.type == "password"]
    lines = [f"{row}, {edit}" if row and row != record else str(edit) for edit, row in changed]
    return lines if len(lines) <= _MOST_CHANGES else [*lines[:_MOST_CHANGES], f"and {len(lines) - _MOST_CHANGES} more"]


def can_be_undone(edits: Iterable[Edit], pressed: Control | None) -> bool:
    """An empty field may be that of a new record, and a row's tick box may choose it for a button."""
    changed = [it for it in edits if it.old != it.new]
    chooses_row = pressed and any(it.control.role == "checkbox" and _row(it.control) for it in changed)
    return bool(changed) and all(it.old for it in changed) and not chooses_row


def kept_of(form: Iterable[Control], edits: Iterable[Edit]) -> list[str]:
    """What a form sends beside its edits."""
    edited = {(it.control.label, it.control.radio_group) for it in edits}
    kept = [
        f'{shorten(it.label, 30)} = "{shorten(it.value, 60)}"' if it.value else shorten(it.label, 30)
        for it in form
        if it.role in FIELDS and (it.value or "checked" in it.state) and (it.label, it.radio_group) not in edited
        if not any(it.radio_group and it.radio_group == group for _, group in edited)
    ]
    return [f"As they are: {', '.join(kept[:_MOST_KEPT])}{', …' if kept[_MOST_KEPT:] else ''}"] if kept else []
