"""A page as the agent's code sees it: controls with their context, records, and lines of text."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from kitfox_core.text import shorten

REF = re.compile(r"\[(e\d+)\] ?")
TOGGLES = ("checkbox", "switch")
TYPED = ("textbox", "slider", "spinbutton")
_LONG_TEXT = 200  # characters: as many as a view shows beside a field
_MOST_LINKS = 4  # in a row that has no other text
_ARROWS = " ▾▼⌄˅▿⏷"
_MARKUP_WORDS = re.compile(r"^(btn|button|icon|svg|sm|md|lg|xs|wrapper|container|js|ui|cell|col|item)$")


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W_]", text))


def steady(text: str) -> str:
    """A label without the counts and marks that change while it stays the same control."""
    return " ".join(re.sub(r"[\W\d_]+", " ", text).split()) or re.sub(r"\d+", "#", text)


@dataclass(frozen=True)
class Control:
    ref: str
    role: str
    label: str
    href: str = ""
    state: tuple[str, ...] = ()
    value: str = ""
    type: str = ""
    options: tuple[str, ...] = ()  # of a native list
    menu: tuple[str, ...] = ()  # of a scripted one, while it is closed
    form: int = 0
    method: str = ""
    submits: bool = False
    record: int = 0  # the row or card that it is in
    is_record: bool = False  # clicking it opens that record
    caption: tuple[str, ...] = ()  # the words beside it
    section: str = ""
    heading: str = ""
    group: str = ""
    dialog: str = ""
    region: str = ""
    leads: bool = False  # it looks like a way to another place
    is_next: bool = False
    acts: bool = False  # it is a link whose words or address say that it does something
    is_visited: bool = False  # the user or the model has been where it leads
    name: str = ""  # of its group of radio buttons
    hint: str = ""  # a placeholder or tooltip
    look: str = ""  # its classes

    @classmethod
    def from_meta(cls, facts: dict[str, Any]) -> "Control":
        known = {name: value for name, value in facts.items() if name in cls.__dataclass_fields__}
        plain: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in known.items()}
        return cls(**plain)

    @property
    def is_field(self) -> bool:
        return self.role in (*TOGGLES, *TYPED, "radio", "select", "combobox", "file") or self.is_dropdown

    @property
    def takes_value(self) -> bool:
        return self.is_field and self.role not in TOGGLES

    @property
    def has_long_text(self) -> bool:
        return self.type == "multiline" and ("\n" in self.value.strip() or len(self.value) > _LONG_TEXT)

    @property
    def is_dropdown(self) -> bool:
        """A scripted list shows the choice that holds. A menu's button shows something else."""
        return len(self.menu) > 1 and (
            self.role == "combobox"
            or bool(self.dialog and self.caption and self.label.endswith(tuple(_ARROWS)))
            or steady(self.label.strip(_ARROWS)) in map(steady, self.menu)
        )

    @property
    def is_plain_link(self) -> bool:
        """It has an address, and sends no form or request of its own."""
        return bool(self.href) and not self.method

    @property
    def is_on(self) -> bool:
        return "checked" in self.state

    @property
    def is_pressed(self) -> bool:
        return "pressed" in self.state

    @property
    def held(self) -> str:
        """What a field shows, or whether a button stays down."""
        return self.shown if self.is_field else "on" if self.is_pressed else "off"

    @property
    def words(self) -> str:
        """Its label, or for a bare symbol, what its markup calls it."""
        label = self.label.strip(_ARROWS)
        if re.search(r"[^\W\d_]", label) and label != "(unnamed)":
            return label
        parts = [word for word in re.findall(r"[a-z]{2,}", self.look.lower()) if not _MARKUP_WORDS.match(word)]
        hint = "" if self.hint == "(unnamed)" or self.hint == label else self.hint
        named = hint or ("" if has_words(label) and label != "(unnamed)" else " ".join(dict.fromkeys(parts)))
        is_icon = bool(named) and not (has_words(label) or label.isascii())
        return named.capitalize() if is_icon else f"{label.replace('(unnamed)', '')} {named}".strip() or self.label

    @property
    def shown(self) -> str:
        """The value that a field shows."""
        if self.role in (*TOGGLES, "radio"):
            return "on" if self.is_on else "off"
        return self.value or (self.words if self.is_dropdown else "")


@dataclass(frozen=True)
class Record:
    """A row of a table, an item of a list, or a card."""

    text: str  # its cells, parted by " | "
    controls: tuple[Control, ...]
    columns: tuple[str, ...] = field(default=(), compare=False)  # of a table's row: one text for each, also if empty

    @property
    def cells(self) -> list[str]:
        return self.text.split(" | ")

    @cached_property
    def words(self) -> set[str]:
        return set(self.text.split())

    @cached_property
    def roles(self) -> tuple[str, ...]:
        return tuple(it.role for it in self.controls)

    @property
    def is_setting(self) -> bool:
        """It only gives its fields their caption."""
        kinds = {(it.role, it.name) for it in self.controls}
        return all(it.is_field for it in self.controls) and (len(kinds) == 1 or len(self.cells) < 5)

    def is_like(self, other: "Record") -> bool:
        """It may be a row of the same list."""
        own, others = self.controls, other.controls
        is_alike = {it.label for it in own} & {it.label for it in others} or len(self.cells) == len(other.cells)
        is_alike = is_alike or self.roles == other.roles
        return bool(is_alike) and not self.is_setting and own[0].region == others[0].region

    def key(self, counts: Counter[str]) -> str:
        """The cell that tells it from the other rows, whose cells are counted. A bare number may be a position."""
        own = [cell for cell in self.cells if counts[cell] == 1]
        links = {it.label for it in self.controls if it.href}
        return min(own, key=lambda cell: (cell not in links, cell.isdigit()), default="")

    def __str__(self) -> str:
        return shorten(", ".join(self.cells[:3]), 60)


@dataclass(frozen=True)
class Line:
    text: str
    heading: int = 0
    region: str = ""
    is_header: bool = False  # of a table
    view: str = ""  # with its controls' refs, if it has any

    @property
    def shown(self) -> str:
        return self.view or f"{'#' * self.heading} {self.text}".strip()

    @property
    def bare(self) -> str:
        """As it is shown, without the refs, which differ between two loads of a page."""
        return REF.sub("", self.shown)


@dataclass
class Page:
    url: str
    title: str
    outline: dict[str, Any] = field(default_factory=dict)  # as the browser server gave it
    seen_from: str = ""  # the named browser that showed it, with its location

    @classmethod
    def from_meta(cls, meta: dict[str, Any]) -> "Page":
        place = meta.get("browser", "") + (f" ({meta['location']})" if meta.get("location") else "")
        return cls(meta.get("url", ""), meta.get("title", ""), meta.get("outline", {}), place)

    @cached_property
    def controls(self) -> list[Control]:
        return [Control.from_meta(facts) for facts in self.outline.get("controls", [])]

    @cached_property
    def records(self) -> dict[int, Record]:
        members: dict[int, list[Control]] = {}
        for control in self.controls:
            members.setdefault(control.record, []).append(control)
        listed = (it for it in self.outline.get("records", []) if it["id"] in members and not it["header"])
        lines = {ref[1]: it.text for it in self.lines if " | " in it.text and (ref := REF.search(it.view))}
        columns = {id_: tuple(lines[own[0].ref].split(" | ")) for id_, own in members.items() if own[0].ref in lines}
        found = {it["id"]: Record(it["text"], tuple(members[it["id"]]), columns.get(it["id"], ())) for it in listed}
        shapes = Counter(it.roles for it in found.values())
        return {id_: it for id_, it in found.items() if shapes[it.roles] > 1 or not self._is_layout(it)}

    def _is_layout(self, record: Record) -> bool:
        """Whether a box that is like no other is a toolbar or a line of a larger form, and so no row of a list."""
        own = record.controls
        if record.is_setting or not self.outline.get("lines"):  # an excerpt has only the one row
            return False
        if len(own) > _MOST_LINKS and all(any(cell in it.label for it in own) for cell in record.cells):
            return True
        forms = {it.form for it in own if it.form and (it.submits or it.takes_value)}
        return any(it.form in forms and it.takes_value and it not in own for it in self.controls)

    @cached_property
    def lines(self) -> list[Line]:
        return [Line(*line) for line in self.outline.get("lines", [])]

    @property
    def content(self) -> list[str]:
        return [line.text for line in self.lines if line.region != "navigation"]

    @property
    def heading(self) -> str:
        """Its highest one."""
        headings = [it for it in self.lines if it.heading and it.region not in ("navigation", "dialog")]
        return min(headings, key=lambda it: (it.region != "main", it.heading)).text if headings else ""

    @property
    def column_names(self) -> list[str]:
        return [cell for line in self.lines if line.is_header for cell in line.text.split(" | ")]

    def key_of(self, row: Record) -> str:
        return row.key(Counter(cell for it in self.records.values() for cell in set(it.cells)))

    def row_with(self, key: str) -> Record | None:
        rows = [row for row in self.records.values() if key in row.cells]
        return rows[0] if len(rows) == 1 else None

    def excerpt(self, control: Control) -> dict[str, Any]:
        """As much of the outline as it takes to find a control again."""
        row = self.records.get(control.record)
        peers = [
            control,
            *(row.controls if row else ()),
            *(self.radios_like(control) if control.role == "radio" else ()),
        ]
        refs, home = {it.ref for it in peers}, control.record if row or control.record in self.headers else None
        return {
            "controls": [it for it in self.outline["controls"] if it["ref"] in refs],
            "records": [it for it in self.outline.get("records", []) if it["id"] == home],
        }

    @cached_property
    def label_counts(self) -> Counter[str]:
        return Counter(self.name_of(it) for it in self.controls if it.dialog or not self.is_modal)

    @cached_property
    def by_ref(self) -> dict[str, Control]:
        return {control.ref: control for control in self.controls}

    def radios_like(self, radio: Control) -> list[Control]:
        return [it for it in self.controls if it.role == "radio" and (it.name, it.form) == (radio.name, radio.form)]

    def gained_since(self, before: "Page") -> set[str]:
        """The refs of the controls that an earlier read did not have, or had fewer of."""

        def look(control: Control) -> tuple[str, str, str]:
            return control.role, steady(control.label), control.dialog

        gained = Counter(map(look, self.controls)) - Counter(map(look, before.controls))
        return {it.ref for it in self.controls if look(it) in gained}

    @cached_property
    def place_name(self) -> str:
        """What the navigation marks as the place in use."""
        return " > ".join(steady(it.label) for it in self.controls if it.leads and "selected" in it.state)

    @property
    def document(self) -> str:
        """Each load of a page has its own."""
        return str(self.outline.get("document", id(self)))

    @property
    def is_modal(self) -> bool:
        """A dialog covers the rest of it."""
        return bool(self.outline.get("modal"))

    @property
    def is_file(self) -> bool:
        """It stands for a PDF, a picture or another file."""
        return bool(self.outline.get("file"))

    @property
    def errors(self) -> list[str]:
        return list(self.outline.get("errors", []))

    @cached_property
    def headers(self) -> set[int]:
        """The ids of the rows that name a table's columns."""
        return {it["id"] for it in self.outline.get("records", []) if it["header"]}

    def name_of(self, control: Control) -> str:
        """What a person would call a control. A dropdown, or a field with only a placeholder, goes by its caption."""
        record = self.records.get(control.record)
        if control.role == "checkbox" and control.record in self.headers:
            return "Select all rows"
        if control.role == "radio" or (control.is_dropdown and control.value in ("", control.words)):
            own = {steady(it.label) for it in record.controls} if record else set()
            cells = [cell for cell in record.cells if steady(cell) not in own] if record and record.is_setting else []
            names = [control.group, *cells, *control.caption[-2:], control.section, control.dialog, control.heading]
            return next(filter(None, names), "")
        is_hint = control.role in TYPED and control.label == control.hint
        is_hint &= not (record and sum(it.is_field for it in record.controls) > 1)
        return next((it for it in control.caption[-1:] if is_hint and len(it) < 30), control.words)

    def find_record(self, text: str) -> Record | None:
        """The record with this text, or the only one that has its first cell and two thirds of all."""
        records = list(self.records.values())
        if same := [record for record in records if record.text == text]:
            return same[0]
        cells = set(text.split(" | "))
        records = [record for record in records if record.cells[0] == text.partition(" | ")[0]]
        near = [record for record in records if max(len(cells - set(record.cells)), 1) * 3 <= len(cells)]
        return near[0] if len(near) == 1 else None

    def find_control(self, wanted: Control, home: "Page") -> Control | None:
        """This page's counterpart of a control on `home`."""
        pool: list[Control] | tuple[Control, ...] = self.controls
        if (record := home.records.get(wanted.record)) and not record.is_setting:
            pool = found.controls if (found := self.find_record(record.text)) else ()
        if wanted.ref in self.by_ref and self.document == home.document:
            return self.by_ref[wanted.ref]
        name = steady(home.name_of(wanted))
        same = [it for it in pool if it.role == wanted.role and steady(self.name_of(it)) == name]
        parts = ["label"] if wanted.role == "radio" else ["label", "href", "region", "section", "heading", "caption"]
        for part in parts:
            same = [it for it in same if getattr(it, part) == getattr(wanted, part)] or same
        return same[0] if same else None
