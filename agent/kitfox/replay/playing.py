"""Runs a script's steps through an agent's own path, so that approvals, hand-overs and the history all apply."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import replace
from typing import Any

from kitfox.conversation.events import Event, Notice
from kitfox.conversation.records import Answer, Call, Outcome, Result
from kitfox.loop.agent import Agent
from kitfox.replay.recording import VERBS
from kitfox.replay.script import TARGETED, Script, Step, Target, fill
from kitfox.tools.toolbox import Output
from kitfox_core.errors import KitfoxError

_TOOLS = {verb: (tool, argument) for tool, (verb, argument) in VERBS.items()} | {"dismiss": ("answer_dialog", "")}
_BUSY_READS = 20


class _Stuck(KitfoxError):
    """A step cannot be done as it was saved."""


class Player:
    def __init__(self, agent: Agent, script: Script, values: dict[str, str], heal: bool) -> None:
        self._agent, self._script, self._values, self._heal = agent, script, values, heal
        self._tabs: list[str] = []
        self._files: list[str] = []
        self.stuck = False

    @property
    def task(self) -> str:
        """The saved task, with the new values in place of the old."""
        task = self._script.task or "Repeat the saved steps."
        for name, old in self._script.parameters.items():
            if (new := self._values[name]) != old:
                task = task.replace(old, new) if old and old in task else f'{task} Use "{new}" as the {name}.'
        return task

    def events(self) -> AsyncGenerator[Event]:
        values = [step.value for step in self._script.steps if step.do in ("open", "go", "search", "type")]
        self._agent.approvals.heard(fill(" ".join(values), self._values))  # the user saved these
        self._agent.approvals.recorded = self._script.agreed
        return self._agent.turn(self.task, lead=self._play)

    def _is_other_search(self, step: Step) -> bool:
        return bool(step.position) and self._values.get(step.result_of) != self._script.parameters.get(step.result_of)

    async def _locate(self, step: Step | Target, tab_id: str) -> str:
        wanted: dict[str, Any] = {"role": step.role, "label": fill(step.label, self._values)}
        wanted["near"] = [fill(text, self._values) for text in step.near]
        if isinstance(step, Step) and self._is_other_search(step):
            wanted |= {"under": step.under, "position": step.position}
        call = Call("locate", wanted | {"tab_id": tab_id})
        found = await self._agent.stepper.peek(call.tool, **call.arguments)
        if found.error:
            raise _Stuck(found.text)
        self._agent.state.observe(call, found)
        return found.text

    async def _call(self, step: Step) -> Call:
        (tool, name), value = _TOOLS[step.do], fill(step.value, self._values)
        if step.do in ("open", "go") and self._is_other_search(step):
            if len(results := self._agent.state.results) < step.position:
                raise _Stuck(f"The search has no result {step.position}.")
            value = results[step.position - 1]["url"]
        arguments: dict[str, Any] = {name: value} if name and (value or step.do == "type") else {}
        if step.do == "open" and step.browser:
            arguments["browser"] = step.browser
        if step.do not in ("open", "search"):
            if step.tab > len(self._tabs):
                raise _Stuck("The tab that it needs did not open.")
            arguments["tab_id"] = self._tabs[step.tab - 1]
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

    def _check(self, step: Step, done: Output, before: str) -> None:
        meta, state = done.meta, self._agent.state
        if meta.get("tab_id", before) != before:  # it was handed over, and came back as another tab
            self._tabs = [meta.get("tab_id", tab) if tab == before else tab for tab in self._tabs]
        self._tabs += [tab for tab in [meta.get("tab_id"), *meta.get("opened", [])] if tab and tab not in self._tabs]
        self._files += meta.get("files", [])
        if state.last_error:
            raise _Stuck(state.last_error)
        is_set_already = step.do in ("type", "select", "fill", "scroll", "wait") and not step.submit
        if step.changes and meta.get("changed") is False and not is_set_already:
            raise _Stuck("Nothing changed, though something did when it was saved.")

    async def _play(self) -> Answer | None:
        stepper, last = self._agent.stepper, None
        for number, step in enumerate(self._script.steps, 1):
            try:
                if step.do in ("go", "open") and last:  # the page's timers end with it
                    await stepper.wait_for_writes()
                call = await self._call(step)
                if step.do == "extract" and number == len(self._script.steps):
                    return await self._collect(call)
                last = await stepper.step(call)
                self._check(step, last, call.arguments.get("tab_id", last.meta.get("tab_id", "")))
            except _Stuck as problem:
                self.stuck, told = True, f"Step {number} ({fill(str(step), self._values)}) failed: {problem}"
                if not self._heal:
                    raise KitfoxError(f"{told}\nMend the file, or add --heal to let the model go on.") from None
                stepper.emit(Notice(f"{told} The model takes over."))
                return None
        assert last
        if await stepper.wait_for_writes() and self._agent.state.last_error:
            raise KitfoxError(self._agent.state.last_error)
        return await self._answer(last)

    async def _collect(self, call: Call) -> Answer:
        """All pages of a list, in the form that `extract_tab` gives one."""
        agent, stepper = self._agent, self._agent.stepper
        if call.arguments["tab_id"] != agent.state.tab_id:
            await stepper.act("read_tab", tab_id=call.arguments["tab_id"])
        if call.arguments["tab_id"] != agent.state.tab_id:
            raise _Stuck(agent.state.last_error)
        found = await agent.collect(call.arguments.get("schema", ""))
        result = stepper.conversation.records[-1]
        assert isinstance(result, Result)
        if result.error:
            raise _Stuck(result.seen)
        if not found:  # an empty list is a result too
            outcome: Outcome = "unfinished" if "note" in json.loads(result.seen) else "done"
            found = Answer("", outcome, [{"title": result.title, "url": result.url}], data=result.data)
        proof = (found.proof or {}) | {"kind": "replay", "steps": len(self._script.steps)}
        return replace(found, text=result.seen, proof=proof if found.outcome == "done" else None)

    async def _answer(self, last: Output) -> Answer:
        """The summary or search that came last, else the page."""
        now, text = self._agent.state, last.text
        if "tab_id" in last.meta:
            stepper, wanted = self._agent.stepper, {"tab_id": last.meta["tab_id"], "mode": "text"}
            page = await stepper.peek("read_tab", **wanted)
            for _ in range(_BUSY_READS if last.meta.get("busy") else 0):  # until it has stopped changing
                await asyncio.sleep(0.5)
                before, page = page, await stepper.peek("read_tab", **wanted)
                if page.text == before.text:
                    break
            if page.meta.get("next_offset") and self._script.find:
                page = await stepper.peek("read_tab", **wanted, query=fill(self._script.find, self._values))
            text = page.text
        sources = [{"title": now.title, "url": now.url}] if now.url else []
        proof = {"kind": "replay", "steps": len(self._script.steps)}
        return Answer(text, sources=sources, proof=proof, files=self._files)
