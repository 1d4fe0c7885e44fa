"""Acting on a page: check the target, send real input, wait for the effect, and say what it was."""

import asyncio
import re
from dataclasses import replace
from typing import Any

from playwright.async_api import Error, Frame

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser import keys
from kitfox_servers.browser.changes import compare
from kitfox_servers.browser.choices import Choice, pick
from kitfox_servers.browser.navigation import arrive
from kitfox_servers.browser.replies import Replies
from kitfox_servers.browser.settling import Settling
from kitfox_servers.browser.snapshot import Control, Snapshot
from kitfox_servers.browser.tab import Tab
from kitfox_servers.toolkit import Reply

_FORMATS = {
    "date": "2031-07-19",
    "time": "14:30",
    "datetime-local": "2031-07-19T14:30",
    "month": "2031-07",
    "week": "2031-W29",
    "color": "#ff8800",
}
_CLICK_TRIES = 4
_SCROLL_STEPS = 8


class Refused(Exception):
    """The action was not done. The reply says why, and shows the page where that helps."""

    def __init__(self, reply: Reply) -> None:
        reply.error = True
        self.reply = reply


class Actor:
    """One action on one tab."""

    def __init__(self, tab: Tab, settings: Settings) -> None:
        self._tab, self._acting, self._replies = tab, settings.acting, Replies(settings)
        self.done = ""  # what has been done so far, for a reply that a dialog cuts short

    async def _target(self, text: str) -> tuple[str, Control]:
        ref, control = self._tab.refs.find(text)
        if not control or self._tab.file or control.document not in self._tab.places:
            raise await self._refusal(ref, control, {"problem": "stale"})
        return ref, control

    def _frame(self, control: Control) -> Frame:
        return self._tab.places[control.document].frame

    async def _try(self, control: Control, method: str, **arguments: Any) -> dict[str, Any]:
        try:
            return await self._tab.call(
                self._frame(control), method, document=control.document, id=control.id, **arguments
            )
        except Error:  # its frame or document is gone
            return {"problem": "stale"}

    async def _on(self, ref: str, control: Control, method: str, **arguments: Any) -> dict[str, Any]:
        result = await self._try(control, method, **arguments)
        if "problem" in result:
            raise await self._refusal(ref, control, result)
        return result

    async def _refusal(self, ref: str, control: Control | None, result: dict[str, Any]) -> Exception:
        tab, problem = self._tab, result["problem"]
        name = f'{ref} "{shorten(control.label, 60)}"' if control else ref
        if problem == "stale" or not control:
            lead = f"{name} is stale: it is no longer on the page, or stands for something else. Nothing was done. Now:"
            return Refused(self._replies.view(tab, await tab.capture(), lead))
        if problem == "covered":
            page = await tab.capture()
            buttons = [
                page.live[key]
                for id_ in result["buttons"]
                if (key := (result.get("in", control.document), id_)) in page.live
            ]
            buttons = buttons or [c for line in page.lines if line.region == "dialog" for c in line.controls]
            buttons = sorted(buttons, key=lambda button: button.role != "button")[:8]
            listed = ", ".join(f"[{tab.refs.of(button)}] {shorten(button.label, 40)}" for button in buttons)
            way = f"by a dialog. Its buttons: {listed}." if buttons else "by another element. Try press_key Escape."
            meta = {"tab_id": tab.id, "url": page.url, "controls": tab.refs.recent(page)}
            return Refused(Reply(f"{name} is covered {way}", meta))
        reasons = {
            "disabled": "is disabled. Something else on the page must be done first",
            "readonly": "is read-only. Click it if it opens a picker",
            "format": f"takes a value like {_FORMATS.get(control.type, '42')}",
            "unreachable": "cannot be brought into view. Open what holds it first",
            "unfocused": "does not take the keyboard. Click it, then use press_key",
            "moving": "keeps moving away from the pointer. Try again when the page is still",
        }
        return KitfoxError(f"{name} {reasons[problem]}. Nothing was done.")

    async def _point(self, control: Control) -> dict[str, Any]:
        """Where to click in the window, carried out through each enclosing frame."""
        point, place = await self._try(control, "aim"), self._tab.places[control.document]
        while place.parent and "problem" not in point:
            outer = await self._tab.call(
                place.parent.frame, "throughFrame", frame=place.serial, x=point["x"], y=point["y"]
            )
            place = place.parent
            point |= outer | {"in": next(name for name, other in self._tab.places.items() if other is place)}
        return point

    async def _click(self, ref: str, control: Control) -> Snapshot:
        """A click is sent again only when it is known not to have reached the page."""
        tab, frame = self._tab, self._frame(control)
        for tries_left in reversed(range(_CLICK_TRIES)):
            point = await self._point(control)
            if point.get("moving") and tries_left:
                await asyncio.sleep(0.1)  # an animation is running over it
                continue
            if "problem" in point:
                raise await self._refusal(ref, control, point)
            settling, self.done = Settling(tab, self._acting), f"Clicked {ref}."
            try:
                await tab.guard(tab.page.mouse.click(point["x"], point["y"]))
            except Error:
                if not tab.page.is_closed():
                    raise
            effect = await settling.wait(frame, point["opens"])
            # Just after a scroll, the browser may route a click by where a frame used to be.
            astray = frame != tab.page.main_frame and not (effect.landed or effect.busy or settling.navigated)
            if not effect.missed and not astray:
                return await arrive(tab, settling, effect)
            self.done = ""
        raise await self._refusal(ref, control, {"problem": "moving"})

    async def click(self, text: str) -> Reply:
        ref, control = await self._target(text)
        if control.role == "select":
            raise KitfoxError(f"{ref} is a list: {control.caption()}. Use select_option.")
        if control.role == "file":
            raise KitfoxError(f"{ref} asks for a file, which kitfox cannot upload. Ask the user to do it.")
        page = await self._click(ref, control)
        return self._replies.effect(self._tab, page, self.done)

    async def type_into(self, target: str, text: str, submit: bool) -> Reply:
        tab = self._tab
        ref, control = await self._target(target)
        if control.role != "textbox" and control.type != "range":
            await self._on(ref, control, "aim")  # a stale ref is the more useful news
            tool = "select_option" if control.role in ("select", "combobox") else "click"
            raise KitfoxError(f'{ref} "{control.label}" is not a text field. Use {tool}, or a ref marked (textbox).')
        if control.type != "multiline":
            text = re.sub(r"\r?\n", " ", text.rstrip("\r\n"))
        frame, settling = self._frame(control), Settling(tab, self._acting)
        field = await self._on(ref, control, "focusField", text=text)
        self.done = f"Typed into {ref}."
        if not field.get("done"):
            await keys.replace_text(tab, frame, text, filled=field["filled"], rich=field["rich"])
        if not submit:
            effect = await settling.wait(frame)
        stuck = await self._stuck(frame, text)
        if stuck is not None and not stuck["length"] and not submit:
            self.done = f"Typed into {ref}, but the field is empty now."
        elif stuck is not None:
            held = f"{stuck['length']} characters" if stuck["value"] is None else f'"{shorten(stuck["value"], 200)}"'
            self.done = f"Typed into {ref}, but the field holds {held}."
        if submit:
            await tab.call(frame, "begin")
            self.done += " Pressed Enter."
            await tab.guard(tab.page.keyboard.press("Enter"))
            effect = await settling.wait(frame)
        page = await arrive(tab, settling, effect)
        if stuck is None and not submit and self._skip_echo(control, page):
            reply = self._replies.effect(tab, page, self.done, "The field holds the new text.")
            reply.meta["changed"] = True
        else:
            reply = self._replies.effect(tab, page, self.done)
        reply.meta["private"] = control.type == "password"
        return reply

    def _skip_echo(self, control: Control, page: Snapshot) -> bool:
        """Count a field's whole text as seen, since the caller just wrote it. Returns whether that text changed."""
        shown, lead = self._tab.shown, f"Whole text of {control.label}: "
        if control.type != "multiline" or not shown or shown.id != page.id:
            return False
        old, new = ([line for line in each.lines if line.raw.startswith(lead)] for each in (shown, page))
        if [line.raw for line in old] == [line.raw for line in new]:
            return False
        lines = [line for line in shown.lines if not line.raw.startswith(lead)]
        for at, line in enumerate(page.lines):
            if line.raw.startswith(lead):
                lines.insert(max(0, len(lines) - (len(page.lines) - 1 - at)), line)
        self._tab.shown = replace(shown, lines=lines, memo={})
        return True

    async def _stuck(self, frame: Frame, text: str) -> dict[str, Any] | None:
        """What the field holds, if that is not the text."""
        try:
            held = await self._tab.call(frame, "holds", text=text)
        except Error:  # typing took the page away
            return None
        return None if held["same"] else held

    async def select_option(self, target: str, value: str) -> Reply:
        tab = self._tab
        ref, control = await self._target(target)
        if control.role != "select":
            return await self._select_scripted(ref, control, value)
        options = [Choice(**option) for option in (await self._on(ref, control, "choices"))["options"]]
        index, frame, settling = pick(options, value), self._frame(control), Settling(tab, self._acting)
        self.done = f'Chose "{options[index].label}" in {ref}.'
        if not (await self._on(ref, control, "choose", index=index))["stuck"]:
            self.done += " The page set it back."
        return self._replies.effect(tab, await arrive(tab, settling, await settling.wait(frame)), self.done)

    async def _select_scripted(self, ref: str, control: Control, value: str) -> Reply:
        """Open a list made of scripts, and click the option in it."""
        tab = self._tab
        opens = control.role == "combobox" or not {"collapsed", "expanded"}.isdisjoint(control.state)
        if not opens and (control.href or control.submits or control.role in ("checkbox", "switch", "file")):
            raise KitfoxError(f'{ref} "{control.label}" is not a list. Use click.')
        before = page = await tab.capture()
        if control.key not in page.live:
            raise await self._refusal(ref, control, {"problem": "stale"})

        def options() -> list[Control]:
            if control.role in ("option", "radio"):  # one of the choices stands for its list
                peers = (control.document, control.role, control.form)
                return [other for other in page.controls if (other.document, other.role, other.form) == peers]
            new = [other for other in page.controls if other.key not in before.live and other.role != "textbox"]
            listed = [other for other in new or page.controls if other.role in ("option", "menuitem")]
            return listed or new

        is_open = control.role in ("option", "radio") or "expanded" in page.live[control.key].state
        if not (is_open and options()):
            page = await self._click(ref, control)
            gone = [other for other in before.controls if other.key not in page.live]
            if len(gone) > 1 and control.key in page.live and not compare(before, page).new:  # it was open already
                before, page = page, await self._click(ref, control)
        if control.role == "textbox" and not any(value.casefold() in other.label.casefold() for other in options()):
            shown = tab.shown
            await self.type_into(ref, value, submit=False)
            page, tab.shown = tab.shown or page, shown
        if not (found := options()):
            raise Refused(
                self._replies.effect(tab, page, f"Clicked {ref}, but no options appeared. Nothing was chosen.")
            )
        try:
            option = found[pick([Choice(other.label, disabled="disabled" in other.state) for other in found], value)]
        except KitfoxError as miss:
            raise Refused(self._replies.effect(tab, page, str(miss))) from None
        page = await self._click(tab.refs.of(option), option)
        return self._replies.effect(tab, page, f'Chose "{option.label}" in {ref}.')

    async def press_key(self, key: str) -> Reply:
        tab, name = self._tab, keys.normalize(key)
        place = tab.places.get(tab.shown.id) if tab.shown else None
        while place and (serial := (await tab.call(place.frame, "focused"))["frame"]):
            inner = [other for other in tab.places.values() if other.parent is place and other.serial == serial]
            if not inner:
                break
            place = inner[0]
        frame, settling = place.frame if place else tab.page.main_frame, Settling(tab, self._acting)
        await tab.call(frame, "begin")
        self.done = f"Pressed {name}."
        await keys.press(tab, name)
        return self._replies.effect(tab, await arrive(tab, settling, await settling.wait(frame)), self.done)

    async def scroll(self, direction: str) -> Reply:
        """Scroll a screen. Where the whole page is in one view already, go on until something new comes."""
        tab = self._tab
        if tab.file:
            raise KitfoxError("A file does not scroll. Use read_tab with offset or query.")
        before = page = tab.shown = tab.shown or await tab.capture()
        is_short = sum(len(line.raw) for line in before.lines) < 2500
        self.done = f"Scrolled {direction}."
        for step in range(_SCROLL_STEPS if is_short else 1):
            settling = Settling(tab, self._acting)
            for place in tab.places.values():
                if moved := (await tab.call(place.frame, "scrollPane", direction=direction))["moved"]:
                    break
            page = await arrive(tab, settling, await settling.wait(place.frame))
            if page.id != before.id or compare(before, page):
                return self._replies.effect(tab, page, self.done if moved or step else "")
            if not moved:
                edge = "top" if direction in ("up", "top") else "end"
                return self._replies.effect(tab, page, f"This is the {edge} of the page.", "Nothing new.")
        if is_short:
            return self._replies.effect(tab, page, self.done, "Nothing new.")
        return self._replies.view(tab, page, self.done, start=page.top)

    async def answer_dialog(self, accept: bool, text: str) -> Reply:
        tab = self._tab
        if not (dialog := tab.take_dialog()):
            raise KitfoxError("No confirm or prompt box is open. For a dialog drawn in the page, click its button.")
        settling, self.done = Settling(tab, self._acting), "Accepted." if accept else "Dismissed."
        answer = text or dialog.default_value if dialog.type == "prompt" else None
        await tab.guard(dialog.accept(answer) if accept else dialog.dismiss())
        if dialog.type == "beforeunload" and not accept:
            tab.traffic.navigation = None
            await tab.call(tab.page.main_frame, "begin")
        return self._replies.effect(tab, await arrive(tab, settling, await settling.wait()), self.done)
