"""Makes a tool call as a step: with approval, on the record, and with the user's help where a page wants a person."""

import asyncio
import logging
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from kitfox.conversation.events import Event, Notice, Progress, StepFinished, StepStarted
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import HIDDEN, Answer, Call, Result
from kitfox.loop.browser import step_labels
from kitfox.loop.browser.state import AgentState
from kitfox.loop.page import Control, Page
from kitfox.tools import handover
from kitfox.tools.approvals import Approvals
from kitfox.tools.attachments import Attachment
from kitfox.tools.leaks import LeakGuard
from kitfox.tools.toolbox import Output, Toolbox
from kitfox.tools.user import User
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.secret_store import PLACEHOLDER
from kitfox_core.text import clean, shorten

log = logging.getLogger(__name__)


class Halted(Exception):
    """The turn must end here."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer


def _fields(call: Call) -> dict[str, Any]:
    fields = call.arguments.get("fields")
    return fields if call.tool in ("fill_form", "interact") and isinstance(fields, dict) else {}


class Stepper:
    def __init__(self, toolbox: Toolbox, conversation: Conversation, user: User, emit: Callable[[Event], None]) -> None:
        self.toolbox, self.conversation, self.emit = toolbox, conversation, emit
        self.approvals, self.state = Approvals(toolbox, user), AgentState()
        self.leaks = LeakGuard(toolbox, self.approvals, conversation.records)
        self.task = ""
        self.may_borrow = self.has_borrowed = False  # the user's current tab, which they lend to the next step only
        self.attachments: dict[str, Attachment] = {}
        self._told: set[str] = set()

    def notify(self, text: str) -> None:
        """Tell the user something, once in a conversation."""
        if text and text not in self._told:
            self._told.add(text)
            self.emit(Notice(text))

    async def report_progress(self, progress: float, total: float | None, message: str | None) -> None:
        self.emit(Progress(progress, total, clean(message or "")))

    async def peek(self, tool: str, **arguments: Any) -> Output:
        """A call that is no step. It may still bring the question about a write that the page has sent late."""
        if (output := await self.approvals.call(tool, arguments)).meta.get("declined"):
            raise Halted(Answer(output.text, "gave_up"))
        return output

    async def wait_for_writes(self) -> Output | None:
        """The reply about what the page has sent after the last action's own reply, if it has."""
        if not self.state.tab_id or self.state.dialog:
            return None
        output = await self.peek("wait_for_writes", tab_id=self.state.tab_id)
        if "writes" not in output.meta:
            return None
        self.state.observe(Call("wait_for_writes", {"tab_id": self.state.tab_id}), output)
        return output

    async def look(self) -> Page | None:
        """The whole of the page in use. This is no step."""
        state = self.state
        if not state.tab_id or state.dialog:
            return None
        call = Call("outline", {"tab_id": state.tab_id})
        output, error = await self.peek(call.tool, **call.arguments), state.last_error
        state.observe(call, output)
        state.last_error = error
        await self.leaks.note(call, output)
        if output.error:
            return None
        page = Page.from_meta(output.meta)
        state.controls = {control.ref: control for control in page.controls}
        state.known_urls.update(control.href for control in page.controls)
        return page

    async def act(self, tool: str, **arguments: Any) -> Output:
        """A step in the tab that is in use."""
        return await self.step(Call(tool, {"tab_id": self.state.tab_id, **arguments}))

    async def open(self, url: str) -> Output:
        if self.state.tab_id:
            return await self.act("navigate", url=url)
        return await self.step(Call("open_tab", {"url": url}))

    async def _read(self, url: str) -> Output:
        call = Call("outline", {"url": url})
        output = await self.leaks.refusal(call) or await self.approvals.call(call.tool, call.arguments)
        await self.leaks.note(call, output)
        return output

    async def read_all(self, urls: Sequence[str]) -> list[Page | None]:
        """Read pages side by side, with no tab. Each goes on the record as a step."""
        outputs = await asyncio.gather(*map(self._read, urls))
        for url, output in zip(urls, outputs, strict=True):
            title, label = output.meta.get("title", ""), f"read {shorten(url, 90)}"
            outcome = step_labels.outcome(output) if output.error else shorten(title or url, 70)
            self.conversation.add(Call("fetch_snippet", {"url": url}, label))
            self.conversation.add(Result(output.text, outcome, output.error, url, title))
            self.emit(StepFinished(label, outcome, output.text, output.error, {"url": url, "title": title}))
        return [None if output.error else Page.from_meta(output.meta) for output in outputs]

    async def step(self, call: Call) -> Output:
        output = await self._perform(call)
        if not (reason := handover.reason(meta := output.meta, self.task)):
            return output
        if not (problem := await handover.hand_over(self.toolbox, self.approvals.user, meta, reason)):
            return await self._perform(Call("take_back", {"tab_id": meta["tab_id"]}))
        if not (meta.get("blocked") and self.state.results):  # else another result may do
            raise Halted(Answer(problem, "gave_up"))
        self.emit(Notice(problem))
        return output

    async def _describe(self, call: Call, ref: object) -> dict[str, Any]:
        wanted = {"tab_id": call.arguments.get("tab_id"), "ref": ref}
        return dict((await self.toolbox.call("describe", wanted)).meta.get("target", {}))

    async def _target(self, call: Call) -> dict[str, Any]:
        """What a replay needs to find the call's controls or search result again."""
        arguments = call.arguments
        if call.tool in self.toolbox.others:
            return {}
        if fields := _fields(call):
            known = {name: self.state.field_named(call, name) for name in fields}
            return {"fields": {name: await self._describe(call, it.ref if it else name) for name, it in known.items()}}
        if "ref" in arguments:
            target = await self._describe(call, arguments["ref"])
            is_dragged = arguments.get("to") and "," not in str(arguments["to"])
            return target | ({"to": await self._describe(call, arguments["to"])} if is_dragged else {})
        found = [result["url"] for result in self.state.results]
        return {"position": found.index(arguments["url"]) + 1} if arguments.get("url") in found else {}

    def without_passwords(self, call: Call) -> tuple[Call, list[str]]:
        """The call as it is stored, and what was left out. A field that is not known may be a password's."""
        hidden: list[str] = []

        def kept(value: Any, control: Control | None) -> Any:
            if (control and control.type != "password") or not PLACEHOLDER.sub("", str(value)):
                return value
            hidden.append(str(value))
            if control and str(value) in self.approvals.written:
                self.conversation.hide([str(value)])
            return HIDDEN

        arguments, control = dict(call.arguments), self.state.control(call)
        if call.tool in self.toolbox.others:
            return call, hidden
        if fields := _fields(call):
            arguments["fields"] = {name: kept(it, self.state.field_named(call, name)) for name, it in fields.items()}
        elif control or call.tool == "type_into" or arguments.get("action") in ("type", "type_into"):
            arguments |= {name: kept(arguments[name], control) for name in ("text", "value") if name in arguments}
        return replace(call, arguments=arguments), hidden

    async def _send(self, call: Call) -> Output:
        """An attached file travels in its call, so that no server need take a path."""
        tool, arguments = call.tool, dict(call.arguments)
        may_borrow, self.may_borrow = self.may_borrow, False
        if may_borrow and arguments.get("url") == CURRENT_TAB:
            tool, arguments, self.has_borrowed = "current_tab", {}, True
        elif tool == "upload_file":
            if file := self.attachments.get(PurePath(str(arguments.get("path"))).name.casefold()):
                tool = "upload_attachment"
                del arguments["path"]
                arguments |= {"name": file.name, "content": b64encode(file.data).decode()}
            elif tool not in self.toolbox.tools:
                names = ", ".join(it.name for it in self.attachments.values())
                attached = names or "none; the user can give one with --attach"
                return Output(f"Only an attached file can be uploaded. Attached: {attached}.", True)
        return await self.approvals.call(tool, arguments, self.report_progress)

    async def _perform(self, call: Call) -> Output:
        state, (saved, hidden) = self.state, self.without_passwords(call)
        control, target = state.control(call), await self._target(call)
        labels = {name: it.get("label", "") for name, it in target.get("fields", {}).items()}
        label = step_labels.describe(saved.tool, saved.arguments, control, labels)
        self.conversation.add(replace(saved, label=label, target=target))
        self.emit(StepStarted(label))
        refusal = await self.leaks.refusal(call, saved, control.href if control else "")
        output = refusal or await self._send(call)
        log.debug("%s %s -> %s", saved.tool, saved.arguments, shorten(output.text, 200))
        state.observe(call, output)
        meta, outcome = output.meta, step_labels.outcome(output)
        url, title = (state.url, state.title) if "tab_id" in meta else (meta.get("url", ""), meta.get("title", ""))
        has_sent = any(it["is_own"] and 0 < it["status"] < 400 for it in meta.get("writes", []))
        tab, data = meta.get("tab_id", ""), meta.get("data")
        self.conversation.add(Result(output.text, outcome, output.error, url, title, tab, data, has_sent))
        await self.leaks.note(call, output, signs_in=bool(hidden))
        self.notify(meta.get("notice", ""))
        self.emit(StepFinished(label, outcome, output.text, output.error, meta))
        if meta.get("declined"):  # left to go on, a model looks for another way to the same end
            raise Halted(Answer(output.text, "gave_up"))
        return output
