"""Reads the task beside the page: what it names, what of that is done, and what is left."""

import re
from dataclasses import dataclass
from functools import cached_property

from kitfox import wording
from kitfox.situation import Control, Deed, Situation
from kitfox_core.terms import plain

TICKS = ("checkbox", "radio", "switch")
_SUBMIT_WORDS = re.compile(
    r"^(submit|send|save|ok|go|search|apply|continue|confirm|done|log ?in|sign ?(in|up))\b", re.I
)


def is_submit(control: Control) -> bool:
    return control.submits or (control.role in ("button", "clickable") and bool(_SUBMIT_WORDS.match(control.label)))


def is_search_box(control: Control) -> bool:
    return control.role == "textbox" and (control.type == "search" or "search" in control.label.lower())


@dataclass
class Plan:
    situation: Situation
    shown: dict[str, Control]

    @cached_property
    def task(self) -> str:
        return wording.without_urls(self.situation.task)

    @cached_property
    def is_question(self) -> bool:
        return wording.is_question(self.task)

    @cached_property
    def acts(self) -> list[Deed]:
        """What the model did, and that worked."""
        return [deed for deed in self.situation.deeds if not deed.error and not deed.call.given]

    def names(self, label: str) -> bool:
        """Whether the task holds this label as whole words."""
        return bool(plain(label)) and f" {plain(label)} " in f" {plain(self.task)} "

    def used(self, control: Control) -> bool:
        return any(deed.control and deed.control.ref == control.ref for deed in self.acts)

    @cached_property
    def fields(self) -> dict[str, Control]:
        """The text fields that can be filled, and have not been."""
        return {
            name: control
            for name, control in self.shown.items()
            if (control.role == "textbox" or control.type == "range")
            and not {"readonly", "disabled"} & set(control.state)
            and not self.used(control)
        }

    @cached_property
    def texts(self) -> list[str]:
        """What the task quotes that is not a control's label, and has not been typed."""
        labels = {plain(control.label) for control in self.shown.values()}
        labels |= {plain(deed.control.label) for deed in self.acts if deed.control}
        typed = {deed.call.arguments.get("text") for deed in self.acts}
        return [quote for quote in wording.quotes(self.task) if plain(quote) not in labels and quote not in typed]

    @cached_property
    def left(self) -> dict[str, Control]:
        """Fields, ticks and lists that the task names, and that are not set yet."""
        left = {}
        for name, control in self.shown.items():
            if self.used(control) or "disabled" in control.state:
                continue
            if name in self.fields:
                is_left = self.names(control.label) and not control.value and not is_search_box(control)
                is_left |= "required" in control.state and not control.value and "filled" not in control.state
            elif control.role in TICKS:
                is_left = self.names(control.label) and "checked" not in control.state
            else:
                is_left = any(map(self.names, control.options)) and not self.names(control.value)
            if is_left:
                left[name] = control
        return left

    def holds_back(self, submit: Control) -> bool:
        """A form is not sent while the task names parts of it that are not set, or while it is blank."""
        if any(control.form == submit.form for control in self.left.values()):
            return True
        own = [control for control in self.shown.values() if control.form == submit.form and control.role == "textbox"]
        blank = bool(own) and not any(control.value or "filled" in control.state for control in own)
        return blank and (bool(submit.form) or bool(self.texts))

    @cached_property
    def unsent(self) -> bool:
        """Something was entered into a form that is still here, with a button to send it."""
        last = next((deed for deed in reversed(self.acts) if deed.control), None)
        if not last or not last.control or last.control.ref not in self.situation.controls:
            return False
        entered = last.control.role in ("textbox", "select", *TICKS) and not last.call.arguments.get("submit")
        return entered and any(is_submit(c) and c.form == last.control.form for c in self.shown.values())
