"""The refs of one tab. A number is given to one control, when it is first shown, and never again."""

import re
from typing import Any

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import Control, Snapshot

_KEPT_WHILE_GONE = 2000  # a control that was only hidden gets its ref back
_RECENT = 200


class Refs:
    def __init__(self) -> None:
        self._numbers: dict[tuple[str, int], int] = {}
        self._controls: dict[int, Control] = {}
        self._recent: dict[tuple[str, int], None] = {}
        self._count = 0

    def of(self, control: Control, is_shown: bool = True) -> str:
        key = control.key
        if key not in self._numbers:
            self._count += 1
            self._numbers[key] = self._count
        self._controls[self._numbers[key]] = control
        if is_shown:
            self._recent.pop(key, None)
            self._recent[key] = None
        if len(self._recent) > _RECENT:
            del self._recent[next(iter(self._recent))]
        return f"e{self._numbers[key]}"

    def was_shown(self, control: Control) -> bool:
        return control.key in self._recent

    def find(self, text: str) -> tuple[str, Control | None]:
        """The ref in its usual form, and its control if that is still remembered."""
        match = re.fullmatch(r"\[?(?:@|ref=)?e?(\d{1,9})\]?", text.strip(), re.I)
        if not match:
            raise KitfoxError(f'"{shorten(text, 40)}" is not a ref. Pass one like e12, from read_tab.')
        number = int(match[1])
        if not 0 < number <= self._count:
            raise KitfoxError(f"No view of this tab has shown e{number}. Use a ref from read_tab.")
        return f"e{number}", self._controls.get(number)

    def forget_gone(self, page: Snapshot) -> None:
        if len(self._numbers) > len(page.controls) + _KEPT_WHILE_GONE:
            self._numbers = {key: number for key, number in self._numbers.items() if key in page.live}
            self._controls = {number: page.live[key] for key, number in self._numbers.items()}

    def recent(self, page: Snapshot) -> list[dict[str, Any]]:
        """The controls shown lately that are still on the page, as they are now and in its order."""
        places = sorted(page.places[key] for key in self._recent if key in page.places)
        return [self.facts(page.controls[place]) for place in places]

    def facts_of(self, ref: str) -> list[dict[str, Any]]:
        """The same for one control, beside those shown lately as they were then."""
        keys = {*self._recent, *(control.key for control in [self.find(ref)[1]] if control)}
        return [self.facts(control) for control in self._controls.values() if control.key in keys]

    def facts(self, control: Control) -> dict[str, Any]:
        names = ("href", "state", "value", "type", "options", "form", "method", "submits", "context")
        facts = {name: value for name in names if (value := getattr(control, name))}
        if any(control.place):
            facts |= {
                name: text for name, text in zip(("heading", "group", "dialog"), control.place, strict=True) if text
            }
        return {"ref": f"e{self._numbers[control.key]}", "role": control.role, "label": control.label, **facts}
