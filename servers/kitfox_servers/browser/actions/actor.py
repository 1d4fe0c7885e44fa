"""Acting on a page: check the target, send real input, wait for the effect, and say what it was."""

import asyncio
import random
from typing import Any, Literal

from playwright.async_api import Error, Frame

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.browser.actions import keyboard
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.guard import risky_actions
from kitfox_servers.browser.guard.edits import FIELDS
from kitfox_servers.browser.guard.guard import Guard
from kitfox_servers.browser.page.changes import compare
from kitfox_servers.browser.page.snapshot import TOGGLES, Control, Snapshot
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.replies import Replies
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply

_FORMATS = {
    "date": "2031-07-19",
    "time": "14:30",
    "datetime-local": "2031-07-19T14:30",
    "month": "2031-07",
    "week": "2031-W29",
    "color": "#ff8800",
}
_CLICK_TRIES, _HOVER_TRIES = 4, 5
_CLICKED = {"click": "Clicked", "double": "Double-clicked", "right": "Right-clicked"}
_SCROLL_STEPS = 8


class Refused(Exception):
    """The action was not done. The reply says why, and shows the page where that helps."""

    def __init__(self, reply: Reply) -> None:
        reply.error = True
        self.reply = reply


class Actor:
    """One action on one tab."""

    def __init__(self, tab: Tab, guard: Guard, settings: Settings) -> None:
        self.tab, self.acting, self.replies = tab, settings.acting, Replies(settings)
        self.guard = guard
        self.done = ""  # what has been done so far, for a reply that a dialog cuts short
        self.is_part = False  # of a larger action, which reports all its changes at its end
        self.page: Snapshot | None = None  # as the last action left it

    def report(self, page: Snapshot, lead: str, quiet: str = "Nothing changed.") -> Reply:
        self.page = page
        return Reply(lead) if self.is_part else self.replies.effect(self.tab, page, lead, quiet)

    async def target(self, text: str) -> tuple[str, Control]:
        ref, control = self.tab.refs.find(text)
        if not control or self.tab.file or control.document not in self.tab.places:
            raise await self.refusal(ref, control, {"problem": "stale"})
        self.guard.action.control = control
        return ref, control

    def frame(self, control: Control) -> Frame:
        return self.tab.places[control.document].frame

    async def ask(self, deed: str, topic: str = "") -> None:
        """Go on only with approval. Without a topic, the deed is its own."""
        self.guard.action.deed = deed
        questions = self.guard.questions()
        await self.guard.ask(questions.of(topic) if topic else questions.of_control(), has_begun=bool(self.done))

    async def ask_to_edit(self, control: Control, new: str) -> None:
        """Before a field is given a value."""
        self.guard.action.deed = "fill in the form" if self.is_part else f'set "{shorten(control.label, 60)}"'
        self.guard.edits(control, new)
        await self.guard.ask_if_unholdable(has_begun=bool(self.done))

    async def ask_to_press(self, page: Snapshot, control: Control | None, key: str = "") -> None:
        """Before a key, or with none before a click."""
        action, name = self.guard.action, f'"{shorten(control.label, 80)}"' if control else ""
        action.control, action.page = control, page
        if key:
            pressed = risky_actions.pressed_by(page, control, key) if control else None
            via = f' for "{shorten(pressed.label, 60)}"' if pressed and pressed is not control else ""
            action.deed = f"press {key} in {name}{via}" if control else f"press {key}"
        else:
            pressed, action.deed = None if control and control.role in FIELDS else control, f"click {name}"
        if control and control.role in TOGGLES and (not key or key.endswith("Space")):
            self.guard.edits(control)
        if risky_actions.is_risky_key(control, key):
            await self.ask(action.deed)
        await self.guard.ask_to_press(page, pressed, has_begun=bool(self.done))

    async def _try(self, control: Control, method: str, **arguments: Any) -> dict[str, Any]:
        try:
            return await self.tab.call(
                self.frame(control), method, document=control.document, id=control.id, **arguments
            )
        except Error:  # its frame or document is gone
            return {"problem": "stale"}

    async def on(self, ref: str, control: Control, method: str, **arguments: Any) -> dict[str, Any]:
        result = await self._try(control, method, **arguments)
        if "problem" in result:
            raise await self.refusal(ref, control, result)
        return result

    async def refusal(self, ref: str, control: Control | None, result: dict[str, Any]) -> Exception:
        tab, problem = self.tab, result["problem"]
        name = f'{ref} "{shorten(control.label, 60)}"' if control else ref
        if problem == "stale" or not control:
            lead = f"{name} is stale: it is no longer on the page, or stands for something else. Nothing was done. Now:"
            return Refused(self.replies.view(tab, await capture(tab), lead))
        if problem == "covered":
            page = await capture(tab)
            buttons = [
                page.live[key]
                for id_ in result["buttons"]
                if (key := (result.get("in", control.document), id_)) in page.live
            ]
            buttons = buttons or [c for line in page.lines if line.region == "dialog" for c in line.controls]
            buttons = sorted(buttons, key=lambda button: button.role != "button")[:8]
            listed = ", ".join(f"[{tab.refs.of(button)}] {shorten(button.label, 40)}" for button in buttons)
            way = f"by a dialog. Its buttons: {listed}." if buttons else "by another element. Try press_key Escape."
            meta: dict[str, Any] = {"tab_id": tab.id, "url": page.url, "controls": tab.refs.recent(page)}
            meta["blockers"] = [tab.refs.of(button) for button in buttons]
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

    async def point(self, control: Control) -> dict[str, Any]:
        """Where to click in the window. A control that shows on hover is first brought out by the pointer."""
        for tries in range(_HOVER_TRIES):
            if not (point := await self._point(control)).get("hover") or "problem" in point:
                return point
            await self.tab.guard(self.tab.page.mouse.move(point["x"], point["y"], steps=2))
            await asyncio.sleep(0.04 * 2**tries)
        return {"problem": "unreachable"}

    async def _point(self, control: Control) -> dict[str, Any]:
        """A point is carried out through each enclosing frame."""
        point, place = await self._try(control, "aim"), self.tab.places[control.document]
        while place.parent and "problem" not in point:
            outer = await self.tab.call(
                place.parent.frame, "throughFrame", frame=place.serial, x=point["x"], y=point["y"]
            )
            place = place.parent
            point |= outer | {"in": next(name for name, other in self.tab.places.items() if other is place)}
        return point

    async def press_on(self, ref: str, control: Control, gesture: str = "click") -> Snapshot:
        """A click is sent again only when it is known not to have reached the page."""
        tab, frame = self.tab, self.frame(control)
        if self.guard.is_on and gesture != "right" and control.key in (now := await capture(tab, True)).live:
            await self.ask_to_press(now, now.live[control.key])
        for tries_left in reversed(range(_CLICK_TRIES)):
            point = await self.point(control)
            if point.get("moving") and tries_left:
                await asyncio.sleep(0.1)  # an animation is running over it
                continue
            if "problem" in point:
                raise await self.refusal(ref, control, point)
            waiter, self.done = EffectWaiter(tab, self.acting), f"{_CLICKED[gesture]} {ref}."
            if control.role in TOGGLES:
                tab.effects.edited(control)
            try:
                if tab.browser.paces:
                    await tab.guard(tab.page.mouse.move(point["x"], point["y"], steps=random.randint(12, 30)))
                held = random.uniform(40, 120) if tab.browser.paces else None
                button: Literal["left", "right"] = "right" if gesture == "right" else "left"
                count = 2 if gesture == "double" else 1
                await tab.guard(
                    tab.page.mouse.click(point["x"], point["y"], delay=held, button=button, click_count=count)
                )
                if gesture == "double" and tab.engine == "firefox":
                    await self._try(control, "finishDoubleClick")
            except Error:
                if not tab.page.is_closed():
                    raise
            effect = await waiter.wait(frame, point["opens"])
            # Just after a scroll, the browser may route a click by where a frame used to be.
            astray = frame != tab.page.main_frame and not (effect.landed or effect.busy or waiter.navigated)
            if not effect.missed and not astray:
                return await arrive(tab, waiter, effect)
            self.done = ""
        raise await self.refusal(ref, control, {"problem": "moving"})

    async def click(self, text: str) -> Reply:
        ref, control = await self.target(text)
        if control.role == "select":
            raise KitfoxError(f"{ref} is a list: {control.caption()}. Use select_option.")
        if control.role == "file":
            raise KitfoxError(
                f"{ref} asks for a file, so use upload_file. It needs an attached file, or files.upload_dir."
            )
        is_submenu = control.role == "menuitem" and "collapsed" in control.state
        page = (is_submenu and await self._open_by_pointing(ref, control)) or await self.press_on(ref, control)
        return self.report(page, self.done)

    async def _open_by_pointing(self, ref: str, control: Control) -> Snapshot | None:
        """Where a submenu opens under the pointer, a click would close it again, or choose its parent."""
        tab, before = self.tab, await capture(self.tab)
        if "problem" in (point := await self.point(control)):
            return None
        waiter = EffectWaiter(tab, self.acting)
        await tab.guard(tab.page.mouse.move(point["x"], point["y"]))
        page = await arrive(tab, waiter, await waiter.wait(self.frame(control)))
        if all(other.key in before.live for other in page.controls):
            return None
        self.done = f"Pointed at {ref}, which opened it."
        return page

    async def focus(self) -> tuple[Snapshot, Frame, Control | None]:
        """The page, the frame that has the keyboard, and the control in it that does."""
        tab, page = self.tab, await capture(self.tab, changes_only=True)
        place, focus = tab.places.get(page.id), {}
        while place and (serial := (focus := await tab.call(place.frame, "focused"))["frame"]):
            inner = [other for other in tab.places.values() if other.parent is place and other.serial == serial]
            if not inner:
                break
            place = inner[0]
        control = page.live.get((focus.get("document", ""), focus.get("id", 0)))
        return page, place.frame if place else tab.page.main_frame, control

    async def press_key(self, key: str) -> Reply:
        tab, name = self.tab, keyboard.normalize(key)
        page, frame, control = await self.focus()
        await self.ask_to_press(page, control, name)
        waiter = EffectWaiter(tab, self.acting)
        await tab.call(frame, "begin")
        self.done = f"Pressed {name}."
        await keyboard.press(tab, name)
        return self.replies.effect(tab, await arrive(tab, waiter, await waiter.wait(frame)), self.done)

    async def scroll(self, direction: str) -> Reply:
        """Scroll a screen. Where the whole page is in one view already, go on until something new comes."""
        tab = self.tab
        if tab.file:
            raise KitfoxError("A file does not scroll. Use read_tab with offset or query.")
        before = page = tab.shown = tab.shown or await capture(tab)
        is_short = sum(len(line.raw) for line in before.lines) < 2500
        self.done, self.guard.action.deed = f"Scrolled {direction}.", f"scroll {direction}"
        for step in range(_SCROLL_STEPS if is_short else 1):
            waiter = EffectWaiter(tab, self.acting)
            for place in tab.places.values():
                if moved := (await tab.call(place.frame, "scrollPane", direction=direction))["moved"]:
                    break
            page = await arrive(tab, waiter, await waiter.wait(place.frame))
            if page.id != before.id or compare(before, page):
                return self.replies.effect(tab, page, self.done if moved or step else "")
            if not moved:
                edge = {"up": "top", "top": "top", "left": "left edge", "right": "right edge"}.get(direction, "end")
                return self.replies.effect(tab, page, f"This is the {edge} of the page.", "Nothing new.")
        if is_short:
            return self.replies.effect(tab, page, self.done, "Nothing new.")
        return self.replies.view(tab, page, self.done, start=page.top)

    async def answer_dialog(self, accept: bool, text: str) -> Reply:
        tab = self.tab
        if not accept:
            self.guard.action.has_yes = False  # that was for accepting it
        elif tab.dialog and tab.dialog.type != "beforeunload":
            question = self.guard.questions().of_box(tab.dialog.message)
            await self.ask(question.action, question.topic)
        if not (dialog := tab.take_dialog()):
            raise KitfoxError("No confirm or prompt box is open. For a dialog drawn in the page, click its button.")
        waiter, self.done = EffectWaiter(tab, self.acting), "Accepted." if accept else "Dismissed."
        answer = text or dialog.default_value if dialog.type == "prompt" else None
        await tab.guard(dialog.accept(answer) if accept else dialog.dismiss())
        if dialog.type == "beforeunload" and not accept:
            tab.traffic.navigation = None
            await tab.call(tab.page.main_frame, "begin")
        return self.replies.effect(tab, await arrive(tab, waiter, await waiter.wait()), self.done)
