"""The keyboard: key names as people write them, and typing."""

import random
import re
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from playwright.async_api import Error, Frame

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.injected import script
from kitfox_servers.browser.tabs.tab import Tab

_KEYS = "Enter Tab Escape Backspace Delete Home End PageUp PageDown Space Insert ArrowUp ArrowDown ArrowLeft ArrowRight"
_MODIFIERS = {
    "ctrl": "Control",
    "control": "Control",
    "shift": "Shift",
    "alt": "Alt",
    "option": "Alt",
    "cmd": "Meta",
    "meta": "Meta",
}
_NAMES = (
    {key.lower(): key for key in [*_KEYS.split(), *(f"F{number}" for number in range(1, 13))]}
    | {way.lower(): f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")}
    | {"return": "Enter", "esc": "Escape", "del": "Delete", "spacebar": "Space"}
    | _MODIFIERS
)
_KEY_BY_KEY = 32  # characters; masks and code boxes need each key, and longer text is pasted but for its end


def normalize(key: str) -> str:
    """`ctrl+a` becomes `Control+a`. An unknown name is refused before any key goes down."""
    *held, last = re.split(r"\+(?=.)", key.strip() or key.replace(" ", "Space", 1))
    names = [_MODIFIERS.get(part.strip().lower()) for part in held]
    names.append(last if len(last) == 1 and last.isascii() else _NAMES.get(re.sub(r"[ _-]", "", last.lower())))
    if not all(names):
        raise KitfoxError(f'"{shorten(key, 30)}" is not a key. Try Enter, Escape, Tab, ArrowDown or Control+a.')
    return "+".join(filter(None, names))


async def press(tab: Tab, name: str) -> None:
    try:
        await tab.guard(tab.page.keyboard.press(name))
    except Error:
        if not tab.page.is_closed():
            raise


async def insert(tab: Tab, frame: Frame, text: str) -> None:
    """Put text in as one edit, with no keys."""
    if tab.engine == "firefox":  # Playwright's stand-in there goes round `beforeinput`
        await script.call(frame, "insertText", text=text)
    else:
        await tab.page.keyboard.insert_text(text)


async def type_text(tab: Tab, frame: Frame, text: str, *, rich: bool, pastes: bool = False) -> None:
    """Type into the focused field. A line break is offered as input, since a key might send or run the text."""
    keyboard = tab.page.keyboard

    async def call(method: str, **arguments: str) -> None:
        await script.call(frame, method, **arguments)

    async def taken(send: Callable[[], Coroutine[Any, Any, None]]) -> bool:
        """An editor with its own model may ignore one kind of input, and is then given another."""
        if rich:
            await tab.call(frame, "edited")
        await tab.guard(send())
        return not rich or bool((await tab.call(frame, "edited", wait=True))["edited"])

    text = text.replace("\r\n", "\n")
    if (pastes or (rich and "\n" in text)) and text and await taken(partial(call, "paste", text=text)):
        return
    if pastes and await taken(partial(insert, tab, frame, text)):
        return
    if "\n" in text and not rich:  # pasted, since a text area may indent or continue a list at each Enter
        cut = len(text) - 1 if text[-1].isalnum() else len(text)
        await tab.guard(insert(tab, frame, text[:cut]))
        text = text[cut:]
    for number, line in enumerate(text.split("\n")):
        if number and not await taken(partial(call, "breakLine")):
            await press(tab, "Shift+Enter")  # an editor that turns down every other way breaks its lines by keys
        cut = len(line) - 1 if len(line) > _KEY_BY_KEY or "\t" in line[:-1] else 0
        if cut and not await taken(partial(insert, tab, frame, line[:cut])):
            cut = 0
        for on_keys, other in re.findall(r"([ -~]{1,32})|(.)", line[cut:]):
            for piece in on_keys if tab.browser.slow_keys else filter(None, [on_keys]):
                await tab.guard(keyboard.type(piece, delay=random.uniform(30, 130) if tab.browser.slow_keys else None))
            if other:
                await tab.guard(insert(tab, frame, other))
