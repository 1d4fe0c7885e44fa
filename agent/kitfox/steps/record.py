"""Where the record that a task names is on this page, and the way to it. No other record may be touched."""

import re
from dataclasses import dataclass
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control, Situation
from kitfox.steps.edits import Edit
from kitfox.steps.kinds import holds_name, is_picker, is_search_box, reveals, writes
from kitfox.steps.mentions import Mentions

DELETES = re.compile(r"\b(delete|remove|trash|bin|discard)\b|^[x×✕]$", re.I)
_OPENS_FORM = re.compile(r"\W*(edit|change|modify|rename)\b", re.I)


@dataclass
class Record:
    edit: Edit
    mentions: Mentions
    situation: Situation
    shown: list[Control]
    seen: str

    @cached_property
    def _texts(self) -> list[Control]:
        return [control for control in self.shown if control.role == "textbox" and not is_search_box(control)]

    @cached_property
    def _searches(self) -> int:
        deeds = self.situation.deeds
        return sum(bool(deed.control and is_search_box(deed.control)) for deed in deeds if not deed.error)

    @cached_property
    def is_open(self) -> bool:
        """Whether this is the record's own page."""
        headings = re.findall(r"^#.*", self.seen, re.M)
        names = [self.situation.title, *headings] if not self._is_result_list else []
        return any(map(self.edit.stands_in, [*names, *(field.value for field in self._texts)]))

    @cached_property
    def _is_result_list(self) -> bool:
        """A search's title and headings repeat what was looked for, found or not."""
        last = next((deed for deed in reversed(self.situation.deeds) if deed.control), None)
        return bool(last and last.control and is_search_box(last.control))

    @cached_property
    def _links(self) -> list[Control]:
        """Links to the record that have not been followed, unless its row has the very button that is wanted."""
        followed = {deed.control.href for deed in self.situation.deeds if deed.control}
        in_row = [control for control in self.shown if any(map(self.edit.stands_in, control.context))]
        if self.is_open or any(self._starts(control) or control.role == "textbox" for control in in_row):
            return []
        links = [c for c in self.shown if c.href and c.href not in followed and self.edit.stands_in(c.label)]
        rows = re.findall(rf"(?im)^(?:\[[^\]]*\] \(checkbox\) \| )?#?{re.escape(self.edit.subject)} \| .*", self.seen)
        beside = [c for c in self.shown if c.href and c.href not in followed and f"[{c.label}]" in " ".join(rows)]
        return [link for link in links if link.label.casefold() == self.edit.subject.casefold()] or beside[:1] or links

    @cached_property
    def _is_mentioned(self) -> bool:
        lines = [line for line in self.seen.splitlines() if "(textbox" not in line and not line.startswith("#")]
        if self._is_result_list:
            return any(self.edit.stands_in(text) for control in self.shown for text in control.context)
        options = [option for control in self.shown for option in (control.label, *control.options)]
        return any(map(self.edit.stands_in, [*lines, *options]))

    @cached_property
    def is_elsewhere(self) -> bool:
        """Whether the record has yet to be reached."""
        if not self.edit.subject or self.is_open:
            return False
        controls = [deed.control for deed in self.situation.deeds if deed.control and not deed.error]
        was_reached = any(
            self.edit.stands_in(" | ".join([control.label, *control.context])) or (not control.href and writes(control))
            for control in controls
        )
        return not was_reached and (bool(self._links) or not self._is_mentioned)

    @cached_property
    def is_missing(self) -> bool:
        """Whether a search for it has been in vain."""
        is_sure = bool(self.edit.kind) or self._searches > 1  # else it may be in another list
        return self.is_elsewhere and not self._links and self._is_result_list and not self._lists and is_sure

    @cached_property
    def _lists(self) -> list[Control]:
        """Links to all records of its kind, from a page that is not that list."""
        visited = {self.situation.url.partition("?")[0], *(deed.url for deed in self.situation.deeds)}
        followed = {deed.control.href for deed in self.situation.deeds if deed.control}
        links = [c for c in self.shown if c.href and self.edit.is_kind(c.label)]
        return [
            link for link in links if link.href not in visited | followed and link.href.partition("?")[0] not in visited
        ]

    def is_harmless(self, control: Control) -> bool:
        is_link = bool(control.href) or control.role in ("link", "menuitem", "treeitem")
        return (is_link and not writes(control)) or is_search_box(control) or reveals(control)

    @cached_property
    def awaits_form(self) -> bool:
        """Whether the link to the form for a new record has yet to be followed."""
        clicked = [deed.control for deed in self.situation.deeds if deed.control]
        links = {link.href for link in self.starters}
        is_there = self.situation.url in links or any(map(self._starts, clicked))
        return self.edit.verb == "add" and bool(links) and all(links) and not is_there

    def is_detour(self, control: Control) -> bool:
        """Whether a link only shares its words with a record that is to be added."""
        is_namesake = self.edit.is_kind(control.label) or control.label == self.edit.value
        return self.edit.verb == "add" and bool(control.href and self.starters) and is_namesake

    def ways(self, possible: list[Control]) -> list[Control]:
        """The likeliest way to the record: its link, the list of its kind, a search, or the next page."""
        boxes = [c for c in possible if is_search_box(c) and not is_picker(c, self.shown) and self._searches < 2]
        search = ([box for box in boxes if box.form] or boxes)[:1] if not self._is_result_list else []
        lists = [link for link in self._lists if link in possible][-1:]
        is_listing = any(box.form for box in search) and bool(
            wording.shared_terms(self.edit.kind, self.situation.title)
        )
        onward = [control for control in possible if reveals(control) and control.href][:1]
        return (
            [link for link in self._links if link in possible] or (search if is_listing else lists or search) or onward
        )

    def _starts(self, control: Control) -> bool:
        label, edit = control.label, self.edit
        if control.role not in ("link", "button", "clickable", "menuitem") or "disabled" in control.state:
            return False
        if edit.verb == "change":
            is_editing = any(edit.stands_in(field.value) for field in self._texts)
            return bool(edit.subject and _OPENS_FORM.fullmatch(label)) and not is_editing
        verbs = "delete|remove" if edit.verb == "delete" else "add|create|new" if edit.verb else None
        found = verbs and re.fullmatch(rf"\W*(?:{verbs})(?: (?:an?|new|this))*(?: (.+))?", label, re.I)
        return bool(found and (not found[1] or edit.is_kind(found[1]) or edit.stands_in(found[1])))

    @cached_property
    def starters(self) -> list[Control]:
        """Links and buttons that do what the task's verb says, in whichever word: "New group" for "create a group"."""
        found = [] if self.field else list(filter(self._starts, self.shown))
        if self.edit.verb != "add":
            return found
        # A bare "New" may tell what it makes only by its address.
        paths = {c.ref: re.sub(r"[\W_]", " ", "/".join(c.href.split("/")[3:])) for c in found}
        return [c for c in found if wording.shared_terms(self.edit.kind, f"{c.label} {paths[c.ref]}")] or found

    @cached_property
    def field(self) -> Control | None:
        """The text field that takes the new value."""
        edit = self.edit
        if not edit.value or self.is_elsewhere:
            return None
        typed = [
            deed for deed in self.situation.deeds if deed.call.arguments.get("text") == edit.value and not deed.error
        ]
        if typed:
            return next((c for c in self._texts if typed[0].control and c.ref == typed[0].control.ref), None)
        if edit.verb == "add":
            return next((field for field in self._texts if not field.value and holds_name(field)), None)
        holders = [field for field in self._texts if field.value.casefold() == edit.subject.casefold() != ""]
        if edit.renames and holders:
            return holders[0]
        words = Mentions(edit.before_value)
        if any(option.casefold() == edit.value.casefold() for control in self.shown for option in control.options):
            return None
        if any(words.find(c.label) for c in self.shown if c.role in ("select", "combobox", "checkbox", "slider")):
            return None
        others = [field for field in self._texts if field.type not in ("date", "time", "number", "range")]
        if named := [field for field in others if words.find(field.label)]:
            return max(named, key=lambda field: len(field.label))
        scores = {c.ref: wording.overlap(c.label, edit.before_value) for c in others if c not in holders}
        best = [c for c in others if scores.get(c.ref, 0) >= max([0.5, *scores.values()])]
        return best[0] if len(best) == 1 and edit.subject else None
