"""Where the user types: several lines, earlier prompts, and completion of slash commands."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, TextArea
from textual.widgets.option_list import Option


class Prompt(TextArea):
    @dataclass
    class Sent(Message):
        text: str

    def __init__(self, commands: Mapping[str, str], menu: OptionList) -> None:
        super().__init__(placeholder="What should kitfox find or do?  / for commands", highlight_cursor_line=False)
        self._commands, self._menu = commands, menu
        self.past_prompts: list[str] = []
        self._back, self._unsent = 0, ""
        self.typed_at = 0.0  # when the last character of an unsent text came
        menu.can_focus = menu.display = False

    def put(self, text: str) -> None:
        self.text = text
        self.move_cursor(self.document.end)

    def on_text_area_changed(self) -> None:
        names = [name for name in self._commands if self.text.startswith("/") and f"/{name}".startswith(self.text)]
        rows = [Option(Content.assemble(f"/{name:<9} ", (self._commands[name], "$text-muted")), name) for name in names]
        self._menu.set_options(rows)
        self._menu.display, self._menu.highlighted = bool(names) and not self._back, 0 if names else None

    def _recall(self, step: int) -> None:
        self._unsent = self._unsent if self._back else self.text
        self._back = max(0, min(self._back + step, len(self.past_prompts)))
        self.put(self.past_prompts[-self._back] if self._back else self._unsent)

    def _handle_key(self, key: str) -> bool:
        offered = self._menu.highlighted_option if self._menu.display else None
        offered = offered if offered and self.text.startswith("/") and f"/{offered.id}".startswith(self.text) else None
        if offered and key in ("up", "down"):
            (self._menu.action_cursor_up if key == "up" else self._menu.action_cursor_down)()
        elif offered and key == "tab":
            self.put(f"/{offered.id} ")
        elif key in ("shift+enter", "ctrl+j", "alt+enter"):
            self.insert("\n")
        elif key == "enter" and self.text.endswith("\\"):
            self.put(self.text[:-1] + "\n")
        elif key == "enter":
            if text := f"/{offered.id}" if offered else self.text.strip():
                if self.past_prompts[-1:] != [text]:
                    self.past_prompts.append(text)
                self._back, self.typed_at = 0, 0
                self.clear()
                self.post_message(self.Sent(text))
        elif key == "up" and (self.navigator.is_first_wrapped_line(self.cursor_location) or self._is_recalled):
            self._recall(1)
        elif key == "down" and self._back and self.navigator.is_last_wrapped_line(self.cursor_location):
            self._recall(-1)
        else:
            return False
        return True

    @property
    def _is_recalled(self) -> bool:
        return bool(self._back) and self.cursor_at_end_of_text and self.text == self.past_prompts[-self._back]

    def on_key(self, event: events.Key) -> None:
        if event.is_printable:
            self.typed_at = time.monotonic()
        if self._handle_key(event.key):
            event.stop()
            event.prevent_default()
