"""Modal dialogs, and the `User` that asks through them."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any, ClassVar

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static
from textual.widgets.option_list import Option

from kitfox.tools.user import Choice, User
from kitfox.tui.view import AppView
from kitfox_core.consent import Question
from kitfox_core.text import clean

_PAUSE_SECONDS = 1  # a letter that comes sooner after another belongs to a word


class Dialog(ModalScreen[str]):
    """Its result is the key of what was chosen, or nothing after Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss('')", "Close"),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]


class ButtonDialog(Dialog):
    """A message with buttons. The last has the focus."""

    AUTO_FOCUS = "Button:last-of-type"

    def __init__(self, title: str, text: str, buttons: Mapping[str, str]) -> None:
        super().__init__()
        self._title, self.text, self._buttons = title, clean(text), buttons

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = Content(clean(self._title))
            yield VerticalScroll(Static(self.text, markup=False))
            yield Horizontal(*(Button(label, id=key, compact=True) for key, label in self._buttons.items()))

    def on_button_pressed(self, pressed: Button.Pressed) -> None:
        self.dismiss(pressed.button.id)


class YesNoDialog(ButtonDialog):
    """y presses the first button and n the last, but only after a pause: the user may have been typing."""

    def __init__(self, title: str, text: str, buttons: Mapping[str, str], typed_at: float) -> None:
        first, *_, last = buttons
        super().__init__(title, text, {**buttons, first: f"{buttons[first]} (y)", last: f"{buttons[last]} (n)"})
        self._letters, self._typed_at = {"y": first, "n": last}, typed_at

    def on_key(self, event: events.Key) -> None:
        if event.is_printable:
            before, self._typed_at = self._typed_at, time.monotonic()
            if (key := self._letters.get(event.key.lower())) and self._typed_at - before > _PAUSE_SECONDS:
                self.dismiss(key)


class HelpDialog(Dialog):
    """It has no buttons, so that all of it fits 80×24."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,f1", "dismiss('')", "Close")]

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog") as box:
            box.border_title, box.border_subtitle = "Help", "Esc closes"
            yield Static(self._text, markup=False)


class ListDialog(Dialog):
    """A list that is filtered as the user types. Each row has a key, its text, and more text to search in."""

    AUTO_FOCUS = "Input"

    def __init__(self, title: str, rows: list[tuple[str, str, str]], current: str = "") -> None:
        super().__init__()
        self._current = current  # the key of the row to start on
        self._title, self._rows, self._list = title, rows, OptionList()

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = self._title
            yield Input(placeholder="Type to search", compact=True)
            yield self._list

    def on_mount(self) -> None:
        self._filter("")

    def _filter(self, query: str) -> None:
        rows = [row for row in self._rows if all(word in " ".join(row).lower() for word in query.lower().split())]
        self._list.set_options([Option(Content(clean(text)), key) for key, text, _ in rows])
        start = next((at for at, row in enumerate(rows) if row[0] == self._current), 0)
        self._list.highlighted = start if rows else None

    def on_input_changed(self, changed: Input.Changed) -> None:
        self._filter(changed.value)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down") and not self._list.has_focus:
            (self._list.action_cursor_up if event.key == "up" else self._list.action_cursor_down)()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        self.dismiss(selected.option.id)


async def show_dialog(app: App[Any], dialog: Dialog) -> str:
    """Open a dialog and return its result. Cancelling closes it."""
    results: asyncio.Queue[str] = asyncio.Queue()
    app.call_later(app.push_screen, dialog, lambda result: results.put_nowait(result or ""))
    try:
        return await results.get()
    except asyncio.CancelledError:
        app.call_later(lambda: dialog.dismiss("") if dialog.is_current else None)
        raise


class DialogUser(User):
    present = True

    def __init__(self, app: AppView, agrees: bool) -> None:
        super().__init__(agrees)
        self._app = app

    async def approve(self, question: Question) -> Choice:
        self._app.bell()
        buttons = {"once": "Allow once", "always": "Always", "no": "No"}
        text = f"{question}\n\nAlways covers: {question.scope}"
        choice = await show_dialog(self._app, YesNoDialog("Allow this?", text, buttons, self._app.prompt.typed_at))
        return "once" if choice == "once" else "always" if choice == "always" else "no"

    async def take_over(self, reason: str) -> bool:
        self._app.bell()
        text = f"{reason}\n\nDo that in the browser's window, then go on here."
        return await show_dialog(self._app, ButtonDialog("Your turn", text, {"stop": "Stop", "on": "Go on"})) == "on"

    async def confirm(self, question: str) -> bool:
        if self.agrees:
            return True
        dialog = YesNoDialog("Setup", question, {"yes": "Yes", "no": "No"}, self._app.prompt.typed_at)
        return await show_dialog(self._app, dialog) == "yes"
