"""Carries out a chosen option as steps, and records what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kitfox.conversation.records import Answer, Call
from kitfox.loop import field_values, lexical, offering, target
from kitfox.loop.context import Context
from kitfox.loop.locating import Locator, counterpart
from kitfox.loop.options import Option
from kitfox.loop.page import Control, Page, steady
from kitfox.loop.stepper import Halted
from kitfox.loop.work import Action, Work
from kitfox.tools.toolbox import Output
from kitfox_core.text import shorten

_KINDS = {"type_into": "type", "select_option": "choose", "fill_form": "form", "upload_file": "upload"}
_TRAVEL = ("open_tab", "navigate", "scroll", "close_tab", "search")


def _look(control: Control) -> tuple[str, str, str]:
    return control.role, steady(control.label), control.dialog


def _ends_form(output: Output) -> bool:
    return output.error or bool(output.meta.get("navigated") or output.meta.get("dropped"))


class Performer:
    def __init__(self, context: Context, work: Work) -> None:
        self._context, self._work, self._stepper = context, work, context.stepper
        self._locator = Locator(context.stepper, work)

    async def _follow_popup(self, output: Output) -> None:
        if opened := output.meta.get("opened"):
            state = self._stepper.state
            state.openers.append(state.tab_id)
            await self._stepper.step(Call("read_tab", {"tab_id": opened[0]}))

    async def record(
        self, told: str, option: Option, value: str, outputs: Sequence[Output], is_travel: bool = False
    ) -> Action:
        work, state = self._work, self._stepper.state
        if dropped := next((output.meta["dropped"] for output in outputs if "dropped" in output.meta), ""):
            raise Halted(Answer(f"{told} {dropped}", "unfinished"))  # any further move might send it again
        problem = state.last_error if outputs else ""
        if outputs:
            await self._follow_popup(outputs[-1])
        before, after = work.page, await self._stepper.look()
        action = Action(told, option, value, before, after, problem=problem, is_travel=is_travel)
        for meta in (output.meta for output in outputs):
            own = [write for write in meta.get("writes", []) if write["is_own"]]
            action.writes += [
                f"{it['method']} {it['path']} ({it['status']})"
                for it in own
                if 0 < it["status"] < 400 and not it["repeats"]
            ]
            action.writes += ["storage"] * bool(meta.get("stored"))
            action.messages += meta.get("messages", [])
            if any(not write["status"] for write in own):
                action.problem = action.problem or "A request got no answer, and may or may not have gone through."
        if after and before:
            has_moved = after.url != before.url or after.outline["document"] != before.outline["document"]
            gained = Counter(map(_look, after.controls)) - Counter(map(_look, before.controls))
            new = {it.ref for it in after.controls if _look(it) in gained}
            is_uncovered = before.is_modal and not after.is_modal and len(new) > len(after.controls) / 2
            work.fresh = set() if has_moved or is_uncovered else new or work.fresh
            action.is_travel |= has_moved and not action.writes and option.kind == "click" and not work.unsent
            work.is_inside |= has_moved and work.focus is not None
        action.is_idle = bool(outputs) and all(output.meta.get("changed") is False for output in outputs)
        news = action.problem or " ".join(action.messages[:1]) or "Nothing changed." * action.is_idle
        work.notes.append(f"{told} {shorten(news, 120)}".strip())
        if action.is_edit and not action.problem:  # a button that was refused for a missing value may work now
            for earlier in work.actions:
                if earlier.option.control and earlier.option.control.dialog and earlier.option.kind == "click":
                    work.tried[earlier.option.key] = 0
        work.actions.append(action)
        work.page = after or (before if state.dialog else None)
        return action

    async def record_late_writes(self) -> None:
        if self._work.changes and (output := await self._stepper.wait_for_writes()):
            await self.record("The page sent the change.", self._work.changes[-1].option, "", [output])

    async def _edit(self, option: Option, value: str, submit: bool = False) -> Output | None:
        """None if the field holds the value already."""
        control, act = option.control, self._stepper.act
        assert control
        if option.kind == "toggle":
            return await act("click", ref=control.ref) if (value == "on") != control.is_on else None
        if option.parts:
            radio = next(part.control for part in option.parts if part.name == value and part.control)
            return None if radio.is_on else await act("click", ref=radio.ref)
        if option.kind == "choose":
            return None if value == control.shown else await act("select_option", ref=control.ref, value=value)
        if option.kind == "upload":
            return await act("upload_file", ref=control.ref, path=value)
        text = field_values.text_to_type(self._context, control, value)
        if text == control.value and not submit:
            return None
        return await act("type_into", ref=control.ref, text=text, **({"submit": True} if submit else {}))

    async def _fill(self, form: Option, values: Any) -> Action:
        outputs, told, page = list[Output](), list[str](), self._work.page
        assert page and form.control and form.page
        for part in form.parts:
            value = str(values.get(part.name) or "") if isinstance(values, dict) else ""
            is_secret = part.control and part.control.type == "password"
            if (
                not (value or is_secret)
                or (part.values and value not in part.values)
                or not field_values.is_asked_for(self._context, part, value)
            ):
                continue
            live = counterpart(part, form.page, page) if outputs else part  # an edit may redraw the form
            if live and (output := await self._edit(live, value)):
                outputs.append(output)
                told.append(f'{part.name} to "{"…" if is_secret else shorten(value, 60)}"')
                if _ends_form(output) or not (page := await self._stepper.look()):
                    break
        buttons = await offering.senders(self._context, page, form.control) if page and outputs else []
        is_ready = bool(page) and not any(map(_ends_form, outputs))
        is_ready = is_ready and not any(
            "required" in it.state and not (it.shown or "filled" in it.state)
            for it in (page.controls if page else [])
            if it.form == form.control.form
        )
        sentence = f"Set {', '.join(told)}." if told else "No field of the form was changed."
        if is_sent := is_ready and len(buttons) == 1:
            outputs.append(await self._stepper.act("click", ref=buttons[0].ref))
            sentence += f' Clicked "{buttons[0].words}".'
        action = await self.record(sentence, form, " ".join(told), outputs, is_travel=not told)
        action.is_submitted = is_sent
        return action

    async def _pick_row(self, option: Option) -> Action | None:
        """A row that can only be opened is opened at once."""
        work, record, context = self._work, option.record, self._context
        assert record and work.page
        work.focus, work.focus_name, work.has_had_focus, work.is_inside = record, option.name, True, False
        work.fresh, work.site_menu = set(), {steady(it.label) for it in work.page.controls if it.region == "navigation"}
        opens = offering.openers(record)
        has_actions = any(it not in opens and it.label != "(unnamed)" for it in record.controls)
        if opens and (not has_actions or context.goal.kind != "change" or target.doubt(context, option, work)):
            return await self._open(replace(option, kind="open"))
        work.notes.append(f'Found the row "{option.name}".')
        return None

    async def _open(self, option: Option) -> Action:
        work, outputs = self._work, []
        assert option.record
        for control in offering.openers(option.record)[:3]:
            outputs.append(await self._stepper.act("click", ref=control.ref))
            if outputs[-1].meta.get("changed") is not False:
                break
        work.notes = [note for note in work.notes if not note.startswith("Found the row")]
        action = await self.record(f'Opened "{work.focus_name}".', replace(option, control=control), "", outputs, True)
        work.is_inside = not (
            action.after and action.after.find_record(option.record.text) and len(action.after.records) > 2
        )
        if self._context.goal.kind != "change":
            work.leave_record()
        return action

    async def perform(self, option: Option, value: Any) -> Action | None:
        """None if no action was needed, or the option was not where it had been seen."""
        work = self._work
        work.tried[option.key] += 1
        if not (found := await self._locator.locate(option)):
            work.notes.append(f'"{option.name}" is no longer where it was.')
            return None
        option = found
        if option.kind == "row":
            return await self._pick_row(option)
        if option.kind == "form":
            return await self._fill(option, value)
        control, name = option.control, option.name
        assert control and work.page
        where = f' in "{work.focus_name}"' if option.record else ""
        if option.kind == "open":
            return await self._open(option)
        if option.kind == "click":
            outputs = [await self._stepper.act("click", ref=control.ref)]
            is_link = control.is_plain_link and "sent" not in outputs[0].meta
            thing = self._context.goal.thing
            is_thing = (
                control.role != "button"
                and min(lexical.overlap(steady(name), thing), lexical.overlap(thing, name)) >= 0.5
            )
            if is_thing and not (work.focus or work.subject or is_link or work.page.is_modal):
                work.subject = control
            return await self.record(f'Clicked "{name}"{where}.', option, "", outputs, is_link)
        if option.kind == "type" and field_values.overwrites_on_a_guess(self._context, option, str(value)):
            work.notes.append(f'"{name}" was left as it is: the task gives no text for it.')
            return None
        submit = option.kind == "type" and await self._takes_enter(control, work.page)
        if not (output := await self._edit(option, value := str(value), submit)):
            work.notes.append(f'"{name}" is {value} already.')
            return None
        shown = (
            "…"
            if control.type == "password"
            else shorten(
                field_values.text_to_type(self._context, control, value) if option.kind == "type" else value, 80
            )
        )
        verb = (
            f'Set "{name}"{where} to "{shown}".'
            if control.is_field
            else f'Chose "{shown}" in the menu "{name}"{where}.'
        )
        action = await self.record(verb + " Pressed Enter." * submit, option, shown, [output])
        action.is_submitted = submit
        return action

    async def open_context_menu(self, control: Control) -> Action | None:
        page = self._work.page
        if not (page and (found := page.find_control(control, page))):
            return None
        output = await self._stepper.act("click", ref=found.ref, gesture="right")
        option = Option("click", found.words, control=found, page=page)
        return await self.record(f'Right-clicked "{found.words}".', option, "", [output], True)

    async def _takes_enter(self, control: Control, page: Page) -> bool:
        """A form's only field is sent at once, and so is a field that has no button."""
        if control.type in ("multiline", "range", "") or (control.dialog and not control.form):
            return False
        fields = [it for it in page.controls if it.is_field and it.form == control.form]
        if control.form or control.type == "search" or control.region == "navigation":
            return len(fields) == 1 or not control.form
        return not await offering.senders(self._context, page, control)

    async def call(self, call: Call) -> Action | None:
        """A call that the model wrote itself. It passes the same check of its target."""
        work, context = self._work, self._context
        control, page = self._stepper.state.control(call), work.page
        record = page.records.get(control.record) if page and control else None
        kind = (
            "toggle" if control and control.role in ("checkbox", "switch", "radio") else _KINDS.get(call.tool, "click")
        )
        name = page.name_of(control) if page and control else call.tool
        option = Option(kind, name, "", name, control, None if record and record.is_setting else record, page)
        is_link = bool(control and (control.is_plain_link or control.is_record))
        if option.record and not is_link and context.goal.kind == "change":
            if doubt := target.doubt(context, option, work):
                work.notes.append(f'Not done: "{option.record}" is not the row that the task names. {doubt}')
                return None
            work.focus, work.focus_name = option.record, str(option.record)
        output = await self._stepper.step(call)
        is_action = "changed" in output.meta or (output.error and call.tool not in ("read_tab", "search"))
        is_action |= call.tool in self._stepper.toolbox.asks_first
        work.last_reply = "" if "changed" in output.meta and not output.error else output.text
        value = (
            ""
            if control and control.type == "password"
            else str(call.arguments.get("text") or call.arguments.get("value") or "")
        )
        told = (
            f"Called {call.tool}"
            + f" from {call.arguments.get('browser')}" * bool(call.arguments.get("browser"))
            + f' on "{name}"' * bool(control)
            + f' in "{option.record}"' * bool(option.record)
            + f' with "{shorten(value, 60)}"' * bool(value)
            + "."
        )
        if not is_action:
            work.notes.append(told + " It failed." * output.error)
            work.page = await self._stepper.look()
            return None
        action = await self.record(
            told, option, value, [output], call.tool in _TRAVEL or (is_link and "sent" not in output.meta)
        )
        action.is_submitted = bool(call.arguments.get("submit"))
        if call.tool in self._stepper.toolbox.asks_first and not output.error:
            action.writes.append(call.tool)
            action.messages.append(shorten(output.text, 200))
        return action
