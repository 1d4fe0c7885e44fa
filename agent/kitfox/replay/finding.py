"""Finds on the live page what a script's step means: its tab, its control, or the text that it reads out."""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

from kitfox.conversation.records import Call
from kitfox.loop.context import Context
from kitfox.replay import logins, reading
from kitfox.replay.recording import VERBS
from kitfox.replay.script import READ_ROLES, TARGETED, Script, Step, Target, fill
from kitfox.tools.toolbox import Output
from kitfox_core.errors import KitfoxError

_TOOLS = {verb: (tool, argument) for tool, (verb, argument) in VERBS.items()} | {"dismiss": ("answer_dialog", "")}
_LATE_CONTROL_SECONDS = 2.0


class Stuck(KitfoxError):
    """A step cannot be done as it was saved."""


class Finder:
    def __init__(self, context: Context, script: Script, values: dict[str, str], tabs: list[str]) -> None:
        """`tabs` are the replay's own, in the order in which they open."""
        self._context, self._script, self._values, self._tabs = context, script, values, tabs
        self._stepper = context.stepper

    def is_at_login(self) -> bool:
        state = self._stepper.state
        was_led = urlsplit(state.address).path.rstrip("/") != urlsplit(state.url).path.rstrip("/")
        return logins.asks_for_login(self._context.page, was_led)

    def _is_other_search(self, step: Step) -> bool:
        return bool(step.position) and self._values.get(step.result_of) != self._script.parameters.get(step.result_of)

    async def find(self, step: Step | Target, tab_id: str) -> Output:
        wanted: dict[str, Any] = {"role": step.role, "label": fill(step.label, self._values)}
        wanted["near"] = [fill(text, self._values) for text in step.near]
        if isinstance(step, Step) and self._is_other_search(step):
            wanted |= {"under": step.under, "position": step.position}
        return await self._stepper.peek("locate", **wanted, tab_id=tab_id)

    async def _locate(self, step: Step | Target, tab_id: str) -> str:
        context, deadline = self._context, time.monotonic() + _LATE_CONTROL_SECONDS
        while (found := await self.find(step, tab_id)).error:
            if time.monotonic() > deadline or self.is_at_login():
                raise Stuck(found.text)
            await asyncio.sleep(0.2)
        if not (context.page and found.text in context.page.by_ref):
            await context.look()
        return found.text

    async def tab_of(self, step: Step) -> str:
        if step.tab > len(self._tabs):
            raise Stuck("The tab that it needs did not open.")
        if (tab_id := self._tabs[step.tab - 1]) != self._stepper.state.tab_id:
            if (output := await self._stepper.step(Call("read_tab", {"tab_id": tab_id}))).error:
                raise Stuck(output.text)
            await self._context.look()
        return tab_id

    async def call(self, step: Step) -> Call:
        (tool, name), value = _TOOLS[step.do], step.value_with(self._values)
        if step.do in ("open", "go") and self._is_other_search(step):
            if len(results := self._stepper.state.results) < step.position:
                raise Stuck(f"The search has no result {step.position}.")
            value = results[step.position - 1]["url"]
        arguments: dict[str, Any] = {name: value} if name and (value or step.do == "type") else {}
        if step.do == "open" and step.browser:
            arguments["browser"] = step.browser
        if step.do not in ("open", "search"):
            arguments["tab_id"] = await self.tab_of(step)
        if step.do in TARGETED or (step.do == "download" and step.role):
            arguments["ref"] = await self._locate(step, arguments["tab_id"])
        if step.do == "fill":
            ref = await self._locate(step, arguments["tab_id"]) if step.role else fill(step.label, self._values)
            arguments["fields"] = {ref: value}
        if step.do == "click" and step.gesture != "click":
            arguments["gesture"] = step.gesture
        if step.do == "click" and step.gesture == "drag":
            arguments["to"] = await self._locate(step.to, arguments["tab_id"]) if step.to else value
        if step.do == "wait":
            arguments["gone"] = step.gone
        if tool == "answer_dialog":
            arguments["accept"] = step.do == "accept"
        return Call(tool, arguments | ({"submit": True} if step.submit else {}))

    async def read(self, step: Step, tab_id: str) -> str | list[dict[str, str]]:
        context = self._context
        if step.role not in READ_ROLES:
            ref = await self._locate(step, tab_id)
            return context.page.by_ref[ref].shown if context.page else ""
        deadline = time.monotonic() + _LATE_CONTROL_SECONDS
        while True:
            try:
                if not context.page:
                    raise KitfoxError("The page cannot be read.")
                return reading.read(context.page, step, self._values)
            except KitfoxError as error:
                if time.monotonic() > deadline:
                    raise Stuck(str(error)) from None
            await asyncio.sleep(0.2)
            await context.look()
