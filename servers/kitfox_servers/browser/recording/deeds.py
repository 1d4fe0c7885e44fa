"""Makes steps of what a person does: one for all the keys in a field, and none for a slip that they have mended."""

import time
from dataclasses import dataclass, field
from typing import Any

from kitfox_servers.browser.page.snapshot import TOGGLES, Control, Snapshot
from kitfox_servers.browser.tabs import locating

_EDITS = ("type", "select", "fill", "upload")
_EFFECT_SECONDS = 3.0  # after a step, in which a request or a new page is taken for its doing


@dataclass
class Deed:
    do: str  # as a replay's step has it
    tab: int
    value: str = ""
    target: dict[str, Any] = field(default_factory=dict)  # what finds its control again
    control: Control | None = None
    url: str = ""  # of the control's frame
    errors: list[str] = field(default_factory=list)  # that the page showed before it
    gesture: str = "click"
    submit: bool = False
    sends: bool = False
    changes: bool = False
    file: bytes | None = None  # that was uploaded
    at: float = field(default_factory=time.monotonic)

    @property
    def is_edit(self) -> bool:
        return self.do in _EDITS and not self.submit

    @property
    def is_press(self) -> bool:
        return not self.is_edit and self.do not in ("open", "go")

    @property
    def caption(self) -> str:
        """Of radio buttons, whose labels are their values."""
        control = self.control
        return control.place[1] or control.radio_group or "choice" if control and control.role == "radio" else ""

    def is_on(self, other: "Deed") -> bool:
        """Whether both are done to the same field, also after its page has come back."""
        own, theirs = self.control, other.control
        if not (own and theirs and self.tab == other.tab):
            return False
        is_group = own.role == theirs.role == "radio" and own.radio_group and own.radio_group == theirs.radio_group
        return (
            own.key == theirs.key or bool(is_group) or (own.document != theirs.document and self.target == other.target)
        )


class Deeds:
    def __init__(self) -> None:
        self.all: list[Deed] = []
        self._typed: Deed | None = None  # the one that further text goes to
        self._enter_waits = False  # in a field of several lines, it has sent the text if the field is empty next

    @property
    def last(self) -> Deed | None:
        return self.all[-1] if self.all else None

    @property
    def cause(self) -> Deed | None:
        """The step that what happens now comes of."""
        return last if (last := self.last) and time.monotonic() - last.at < _EFFECT_SECONDS else None

    def add(self, deed: Deed) -> None:
        self._typed, self._enter_waits = None, False
        self.all.append(deed)

    def _edit(self, deed: Deed) -> Deed:
        """A field that is set again before anything is pressed has one step. The click into it needs none."""
        if (last := self.last) and last.do == "click" and last.is_on(deed):
            self.all.pop()
        for earlier in reversed(self.all):
            if not earlier.is_edit:
                break
            if earlier.is_on(deed) and earlier.do == deed.do:
                earlier.value, earlier.control, earlier.at = deed.value, deed.control, deed.at
                return earlier
        self.add(deed)
        return deed

    def _take_back_refused(self, page: Snapshot, event: dict[str, Any]) -> None:
        """A form that has come back for mending is sent only once, when it is right."""
        if not ((last := self.last) and (control := last.control) and last.is_press):
            return
        is_sending = last.submit or control.submits or (last.value == "Enter" and control.form)
        has_errors = event["errors"] and (last.sends or set(event["errors"]) - set(last.errors))
        is_back = locating.as_recorded(page, control.role, control.label, [])
        if is_sending and is_back and (has_errors or event["wasRefused"]):
            last.submit = last.sends = last.changes = False
            self.all = self.all if last.is_edit else self.all[:-1]

    def text(self, value: str) -> None:
        if self._typed and self._enter_waits and not value:
            self._typed.submit, self._typed = True, None
        elif self._typed:
            self._typed.value, self._typed.at = value, time.monotonic()
        self._enter_waits = False

    def _type(self, deed: Deed) -> None:
        last, control = self.last, deed.control
        assert control
        if last and last.is_on(deed) and self._enter_waits:
            self._typed = last
            self.text(deed.value)
        elif not (last and last.submit and last.is_on(deed) and not deed.value):  # else the page has emptied it
            is_next_box = last and last.control and last.do == "type" and last.control.type == control.type == "code"
            self._typed = None if is_next_box else self._edit(deed)

    def _click(self, deed: Deed, is_native: bool) -> None:
        last, control = self.last, deed.control
        assert control
        opener = last.control if last and last.do in ("click", "type") and not last.submit else None
        if is_native and control.role in (*TOGGLES, "select", "file"):  # its change will be told
            return
        if control.role in TOGGLES:
            deed.do, deed.value = (
                "fill",
                control.label if control.role == "radio" else str("checked" not in control.state).lower(),
            )
            self._edit(deed)
        elif (
            last
            and opener
            and control.role == "option"
            and (opener.role in ("combobox", "textbox") or "collapsed" in opener.state)
        ):
            last.do, last.value, last.at, self._typed = "select", control.label, deed.at, None
        else:
            self.add(deed)

    def _key(self, deed: Deed, is_native: bool) -> None:
        last, control, key = self.last, deed.control, deed.value
        is_typed_in = bool(last and last.do == "type" and last.is_on(deed))
        if (
            control
            and control.role != "textbox"
            and key in ("Enter", "Space")
            and not (is_native and key == "Enter" and not control.submits)
        ):
            deed.do, deed.value = "click", ""
            self._click(deed, is_native)
        elif control and control.type == "multiline" and key in ("Enter", "ArrowDown", "ArrowUp"):
            self._enter_waits = is_typed_in and key == "Enter"
        elif last and is_typed_in and key == "Enter":
            last.submit, last.at, last.errors, self._typed = True, deed.at, deed.errors, None
        elif (control and control.role == "textbox") or key == "Escape" or "+" in key or (control and key == "Enter"):
            deed.do, deed.target = "press", {}
            self.add(deed)

    def _select(self, deed: Deed, event: dict[str, Any]) -> None:
        if not event["isMultiple"]:
            deed.value = "".join(event["values"])
            self._edit(deed)
            return
        while (last := self.last) and last.is_on(deed):
            self.all.pop()
        for value in event["values"]:
            self.add(Deed("select", deed.tab, value, deed.target, deed.control, deed.url))

    def take(self, event: dict[str, Any], page: Snapshot, control: Control | None, tab: int, url: str) -> None:
        kind, last = event["kind"], self.last
        target = locating.describe(page, control) if control else {}
        deed = Deed(kind, tab, event.get("value", ""), target, control, url, event["errors"])
        if control and control.role in ("textbox", "select", *TOGGLES):
            self._take_back_refused(page, event)
        if kind == "key":
            self._key(deed, event["isNative"])
        elif kind == "upload" and last and last.do == "click" and not (control and control.role == "file"):
            last.do, last.value = "upload", deed.value  # its button has opened the file picker
        elif not control:
            return
        elif kind == "click":
            self._click(deed, event["isNative"])
        elif kind == "type":
            self._type(deed)
        elif kind == "select":
            self._select(deed, event)
        elif kind == "toggle":
            deed.do, deed.value = "fill", control.label if control.role == "radio" else deed.value
            self._edit(deed)
        else:
            if (
                last
                and last.do == "click"
                and last.control
                and last.control.role != "link"
                and control.label in ("", last.control.label)
            ):
                self.all.pop()
            self._edit(deed)

    def double(self) -> None:
        if len(self.all) > 1 and self.all[-2].do == self.all[-1].do == "click" and self.all[-2].is_on(self.all[-1]):
            self.all.pop()
            self.all[-1].gesture = "click" if self.all[-1].control and self.all[-1].control.submits else "double"
