"""Questions and lists that take over the screen."""

import asyncio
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

from kitfox.user import Choice, User
from kitfox_core.consent import Question
from kitfox_core.text import clean


class Dialog(ModalScreen[str]):
    """Its result is the key of what was chosen, or nothing after Esc."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss('')", "Close"),
        Binding("left", "app.focus_previous", show=False),
        Binding("right", "app.focus_next", show=False),
    ]


class Ask(Dialog):
    """The last button has the focus, and no letter presses one: the user may be in the middle of typing."""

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


class Pick(Dialog):
    """A list that typing narrows. Each row has a key, its text, and more text to search in."""

    AUTO_FOCUS = "Input"

    def __init__(self, title: str, rows: list[tuple[str, str, str]]) -> None:
        super().__init__()
        self._title, self._rows, self._list = title, rows, OptionList()

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = self._title
            yield Input(placeholder="Type to search", compact=True)
            yield self._list

    def on_mount(self) -> None:
        self._narrow("")

    def _narrow(self, query: str) -> None:
        rows = [row for row in self._rows if all(word in " ".join(row).lower() for word in query.lower().split())]
        self._list.set_options([Option(Content(clean(text)), key) for key, text, _ in rows])
        self._list.highlighted = 0 if rows else None

    def on_input_changed(self, changed: Input.Changed) -> None:
        self._narrow(changed.value)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("up", "down") and not self._list.has_focus:
            (self._list.action_cursor_up if event.key == "up" else self._list.action_cursor_down)()

    def on_option_list_option_selected(self, selected: OptionList.OptionSelected) -> None:
        selected.stop()
        self.dismiss(selected.option.id)


async def shown(app: App[Any], dialog: Dialog) -> str:
    """Wait for a dialog's result. It closes if the waiting is cancelled."""
    results: asyncio.Queue[str] = asyncio.Queue()
    app.call_later(app.push_screen, dialog, lambda result: results.put_nowait(result or ""))
    try:
        return await results.get()
    except asyncio.CancelledError:
        app.call_later(lambda: dialog.dismiss("") if dialog.is_current else None)
        raise


class AtScreen(User):
    present = True

    def __init__(self, app: App[Any], agrees: bool) -> None:
        super().__init__(agrees)
        self._app = app

    async def approve(self, question: Question) -> Choice:
        self._app.bell()
        buttons = {"once": "Allow once", "always": "Always for this site", "no": "No"}
        choice = await shown(self._app, Ask("Allow this?", f"{question.site}\n\n{question.action}", buttons))
        return "once" if choice == "once" else "always" if choice == "always" else "no"

    async def take_over(self, reason: str) -> bool:
        self._app.bell()
        text = f"{reason}\n\nDo that in the browser's window, then go on here."
        return await shown(self._app, Ask("Your turn", text, {"stop": "Stop", "on": "Go on"})) == "on"

    async def confirm(self, question: str) -> bool:
        return self.agrees or await shown(self._app, Ask("Setup", question, {"yes": "Yes", "no": "No"})) == "yes"
