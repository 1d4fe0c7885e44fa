"""The moves that a page allows, each with the words by which it is ranked and offered."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from kitfox.loop import lexical, prompts
from kitfox.loop.page import TOGGLES, TYPED, Control, Page, Record, steady
from kitfox.loop.site_map import Place
from kitfox_core.text import shorten

TICK_BOX = "Tick box"  # of a row, where it has no label
ON_OFF = ("on", "off")
_VALUES_SHOWN, _MOST_FORM_FIELDS = 7, 8
_FORMATS = {"date": "YYYY-MM-DD", "time": "HH:MM", "datetime-local": "YYYY-MM-DDTHH:MM", "month": "YYYY-MM"}


@dataclass(eq=False)
class Option:
    """`kind` is click, toggle, choose, type, upload, form or row for a control, and else names a way out."""

    kind: str
    name: str  # what the model replies with
    about: str = ""
    words: str = ""  # what it is ranked by
    control: Control | None = None
    record: Record | None = None
    page: Page | None = None
    place: Place | None = None  # where to go first, if it is not on the page in use
    values: Sequence[str] = ()  # to choose from
    schema: dict[str, Any] | None = None  # of a value that is written
    parts: list["Option"] = field(default_factory=list)  # a form's fields, or a group's radio buttons
    where: str = ""  # the place that a row is in
    score: float = 0

    @property
    def key(self) -> tuple[str, str, str]:
        """The same for the same move, whenever the page is read."""
        control = self.control
        beside = (
            f"{control.section} {control.dialog} {control.href} {control.caption[:1] * (not control.is_field)}"
            if control
            else ""
        )
        beside += self.record.text if self.record else ""
        return self.kind, steady(self.name) if self.name.strip("0123456789") else self.name, beside

    @property
    def value_schema(self) -> dict[str, Any] | None:
        return {"enum": list(self.values)} if self.values else self.schema

    def line(self, task: str, with_ref: bool = False) -> str:
        """Of many values, those that share words with the task are shown."""
        notes = [self.about]
        if self.values and self.values != ON_OFF:
            best = sorted(self.values, key=lambda value: -lexical.overlap(value, task))[:_VALUES_SHOWN]
            shown = [shorten(value, 40) for value in self.values if value in best]
            notes.append(f"values: {', '.join(shown)}{', …' * (len(best) < len(self.values))}")
        ref = f"[{self.control.ref}] " if with_ref and self.control and not self.place and self.kind != "form" else ""
        return f"{ref}{self.name} ({'; '.join(filter(None, notes))})" if any(notes) else f"{ref}{self.name}"


def _where(control: Control, place: Place | None, name: str, tab: str = "") -> str:
    parts = [*(place.names if place else []), tab, control.section or control.heading or control.group]
    parts = [shorten(part, 30) for part in {steady(part): part for part in parts if part and part != name}.values()]
    return f" in {' > '.join(parts[-3:])}" if parts else ""


def _field(control: Control, page: Page, place: Place | None) -> Option:
    name, record = shorten(page.name_of(control) or control.words, 70), page.records.get(control.record)
    beside = record.cells if record and record.is_setting else control.caption[-1:]
    told = shorten(next((text for text in beside if steady(text) not in (steady(name), steady(control.label))), ""), 70)
    told = told if told != control.shown and len(told) > 12 and (record or control.role != "textbox") else ""
    option = Option("type", name, "", "", control, None, page, place)
    noun, now = "text field", f'"{shorten(control.shown, 40)}"' if control.shown else ""
    if control.role in TOGGLES:
        option.kind, option.values, noun, now = "toggle", ON_OFF, "switch", control.shown
    elif control.role == "radio":
        peers = [
            it for it in page.controls if it.role == "radio" and (it.name, it.form) == (control.name, control.form)
        ]
        option.kind, option.values, noun = "choose", [it.label for it in peers], "list"
        option.parts = [Option("click", it.label, control=it) for it in peers]
        now = next((it.label for it in peers if it.is_on), "")
        option.name = name if name != control.words else "Radio buttons"
    elif control.role == "file":
        option.kind, option.schema, noun = "upload", prompts.text(200), "file field"
    elif control.role not in TYPED:
        option.kind, option.values, noun, now = "choose", control.options or control.menu, "list", control.shown
        option.schema = prompts.text(100)
    else:
        option.schema = prompts.text(2000 if control.type == "multiline" else 200)
        noun = f"field for {_FORMATS[control.type]}" if control.type in _FORMATS else noun
    option.values = option.values if option.values == ON_OFF else list(dict.fromkeys(option.values))
    option.about = f"{noun}{_where(control, place, name)}" + f", now {now}" * bool(now) + f": {told}" * bool(told)
    option.words = " ".join(dict.fromkeys(filter(None, [control.section or control.heading, name, told, control.hint])))
    return option


def _button(control: Control, page: Page, place: Place | None, record: Record | None) -> Option:
    name, noun = shorten(control.words, 70), "link" if control.href else "tab" if control.role == "tab" else "button"
    noun = "menu" if control.menu else "choice" if control.role in ("option", "menuitem") else noun
    beside = "" if control.href or control.leads or control.dialog else next(iter(control.caption), "")
    beside = shorten(beside, 50) if len(name.split()) < 3 and beside not in (control.section, control.heading) else ""
    is_plain = control.submits or (
        len(page.controls) < 12 and sum(it.label == control.label for it in page.controls) == 1
    )
    beside = "" if is_plain and len(name) > 1 else beside
    marks = "".join(f", {state}" for state in control.state if state in ("selected", "pressed"))
    about = f'{noun} beside "{beside}"' if beside else noun + _where(control, place, name)
    words = " ".join(dict.fromkeys(filter(None, [name, control.hint, beside])))
    option = Option("click", name, about + marks, words, control, record, page, place)
    if control.menu:
        option.kind, option.values = "choose", list(dict.fromkeys(control.menu))
    return option


def of_controls(
    controls: Sequence[Control], page: Page, place: Place | None = None, record: Record | None = None
) -> Iterator[Option]:
    groups: set[tuple[str, int]] = set()
    for control in controls:
        if {"disabled"} & set(control.state) or control.role == "droparea":
            continue
        if control.role == "radio":
            if (control.name, control.form) in groups:
                continue
            groups.add((control.name, control.form))
        if control.is_field and "readonly" not in control.state:
            option = _field(control, page, place)
            option.record = record
            yield option
        else:
            yield _button(control, page, place, record)


def of_record(record: Record, page: Page, place: Place | None, task: str) -> Option:
    """A row is named by its first cell and the one that fits the task best. Short cells tell like rows apart."""
    cells = list(dict.fromkeys(shorten(cell, 70) for cell in record.cells if not re.fullmatch("[A-Z]{1,2}", cell)))
    cells = [
        cell for cell in cells if cell not in {it.label for it in record.controls if it.role == "button"}
    ] or record.cells
    best = max(
        cells[1:], key=lambda cell: lexical.overlap(task, cell) - len(cell) / 2000 * (len(cell) > 60), default=""
    )
    is_telling = len(cells[0]) < 30 or lexical.overlap(task, best) > lexical.overlap(task, cells[0])
    named = [cells[0], best] if best and is_telling else cells[:1]
    others = [cell for cell in cells if cell not in named]
    matching = [cell for cell in others if len(cell) < 50 and lexical.shared_terms(task, cell)]
    shown = {*matching[:3], *[cell for cell in others if len(cell) < 25][-2:]}
    rest = ", ".join(cell for cell in others if cell in shown)
    tab = "" if record.controls[0].dialog else page.place_name.rpartition(" > ")[2]
    where = _where(record.controls[0], place, "", tab)
    words = " ".join(cell[:100] for cell in record.cells)
    about = f"row{where}" + f": {rest}" * bool(rest)
    return Option("row", ", ".join(named), about, words, None, record, page, place, where=where.removeprefix(" in "))


def forms_of(options: Sequence[Option]) -> Iterator[Option]:
    """Fields that are filled in together: those of a form or a dialog, or all that a small page has."""
    groups: dict[object, list[Option]] = {}
    for option in options:
        if option.control and option.control.is_field and option.kind != "upload" and not option.record:
            control = option.control
            groups.setdefault(control.form or control.dialog or control.region == "navigation", []).append(option)
    for key, parts in groups.items():
        is_loose = isinstance(key, bool)
        if 1 < len(parts) <= _MOST_FORM_FIELDS and not (is_loose and (key or len(options) > len(parts) + 4)):
            names = distinct(parts)
            about = ", ".join(part.line("").replace("text field", "text") for part in parts)
            fields = {it.name: {"enum": [*it.values, ""]} if it.values else it.schema for it in parts}
            schema = {"type": "object", "properties": fields, "required": names}
            first = parts[0]
            words = " ".join(part.words for part in parts)
            about = f'value has each field, or "" to leave it: {about}'
            yield Option(
                "form",
                "Fill in the form",
                about,
                words,
                first.control,
                None,
                first.page,
                first.place,
                (),
                schema,
                parts,
            )


def distinct(options: Sequence[Option]) -> list[str]:
    """Give options with one name a number each."""
    seen: dict[str, int] = {}
    for option in options:
        count = seen[option.name] = seen.get(option.name, 0) + 1
        option.name += f" #{count}" * (count > 1)
    return [option.name for option in options]
