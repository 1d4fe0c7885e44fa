"""Runs a script's steps through an agent's own path, so that approvals, hand-overs, proof and the history all apply."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any

from kitfox.conversation.events import Event, Notice
from kitfox.conversation.records import Answer, Call
from kitfox.loop import lexical
from kitfox.loop.agent import Agent
from kitfox.loop.moves.calls import perform_saved
from kitfox.replay import answers, logins, proving
from kitfox.replay.finding import Finder, Stuck
from kitfox.replay.script import PARAMETER, Script, Step, fill
from kitfox.tools.toolbox import Output
from kitfox_core import acting_words, sites
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.errors import KitfoxError

_READING = ("extract", "summarize", "read", "scroll")


class _Final(Stuck):
    """Neither a mended file nor the model would help."""


@dataclass
class Carried:
    """What one replay leaves for the next in the same browser."""

    tabs: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # idle ones, by browser and site
    user: list[str] | None = None  # what was typed at the last login, besides its secrets


class Player:
    def __init__(
        self, agent: Agent, script: Script, values: dict[str, str], heal: bool, carried: Carried | None = None
    ) -> None:
        self._agent, self._script, self._values, self._heal = agent, script, values, heal
        self._carried, self._login = carried or Carried(), logins.steps_of(script.steps, values)
        self._tabs: list[str] = []
        self._read: dict[str, Any] = {}
        self._last: tuple[Step, Output] | None = None
        self.is_password: dict[str, bool] = {}
        self.stuck = self.was_signed_in = self.starts_from_tab = False

    @property
    def task(self) -> str:
        """The saved task, with the new values in place of the old."""
        task = self._script.task or "Repeat the saved steps."
        for name, old in self._script.parameters.items():
            if (new := self._values[name]) != old:
                task = task.replace(old, new) if old and old in task else f'{task} Use "{new}" as the {name}.'
        return task

    def events(self) -> AsyncGenerator[Event]:
        written = [step for step in self._script.steps if step.do in ("open", "go", "search", "type")]
        self._agent.approvals.heard(" ".join(step.value_with(self._values) for step in written))  # the user saved these
        self._agent.approvals.recorded = self._script.agreed
        return self._agent.turn(self.task, lead=self._play)

    def leave_tab(self) -> bool:
        """Keep its only tab for the next replay, which is much quicker than a new one. Returns whether it did."""
        if len(self._tabs) != 1 or not (place := self._place_of(self._script.steps[0])):
            return False
        self._carried.tabs.setdefault(place, []).append(self._tabs[0])
        return True

    def _place_of(self, step: Step) -> tuple[str, str] | None:
        """Where all rows open their first tab. An address with a # may not load its page anew."""
        site = sites.origin_of(url := step.value_with(self._values))
        is_fixed = site and site == sites.origin_of(step.value) and "#" not in url
        return (step.browser, site) if step.do == "open" and is_fixed else None

    async def _call(self, step: Step) -> Call:
        if self.starts_from_tab and step is self._script.steps[0]:
            self._agent.stepper.may_borrow = True
            return Call("open_tab", {"url": CURRENT_TAB})
        return await self._finder.call(step)

    async def _perform(self, call: Call) -> Output:
        made, output = await perform_saved(self._context, call)
        self._context.trace.steps.append(made)
        return output

    async def _in_idle_tab(self, step: Step) -> Output | None:
        if self._tabs or not ((place := self._place_of(step)) and (idle := self._carried.tabs.get(place))):
            return None
        tab_id = idle.pop()
        output = await self._perform(Call("navigate", {"tab_id": tab_id, "url": step.value_with(self._values)}))
        if "tab_lost" in output.meta or "dialog" in output.meta or output.error:
            await self._agent.stepper.toolbox.close_tabs([tab_id])
            return None
        return output

    def _check(self, step: Step, done: Output, before: str) -> None:
        meta, state = done.meta, self._agent.state
        if meta.get("tab_id", before) != before:  # it was handed over, and came back as another tab
            self._tabs[:] = [meta.get("tab_id", tab) if tab == before else tab for tab in self._tabs]
        self._tabs += [tab for tab in [meta.get("tab_id"), *meta.get("opened", [])] if tab and tab not in self._tabs]
        for edit in self._context.trace.steps[-1].effect.edits:
            is_password = not edit.field.control or edit.field.control.type in ("password", "code")
            for name in PARAMETER.findall(step.value):
                self.is_password[name] = is_password or self.is_password.get(name, False)
        if state.last_error:
            raise Stuck(state.last_error)
        if length := meta.get("cut_short"):
            raise _Final(f"The field takes only the first {length} characters of its value.")
        is_set_already = step.do in ("type", "select", "fill", "scroll", "wait") and not step.submit
        if step.changes and meta.get("changed") is False and not is_set_already:
            raise Stuck("Nothing changed, though something did when it was saved.")

    def _refuse_login_page(self) -> None:
        """Unless the last step was meant to end there."""
        step = self._last[0] if self._last else None
        is_meant = step and (
            acting_words.says_sign_out(step.label) or (step.do in ("type", "fill") and not step.submit)
        )
        if not is_meant and self._finder.is_at_login():
            site = sites.origin_of(self._agent.state.url)
            advice = "Check its name and its secret" if self._login else f"Run `kitfox login {site}`"
            raise _Final(f"{site} asks for a login. {advice}, and replay again.")

    async def _is_signed_in(self) -> bool:
        """Whether the login can be left out. As another user than is meant, it must not be."""
        steps, page = self._script.steps[self._login.start : self._login.stop], self._context.page
        names = [it for it in steps if it.do in ("type", "fill") and it.role != "checkbox"]
        names = [it for it in names if not logins.secret_kind(it, self._values)]
        user, saved = ([fill(it.value, values) for it in names] for values in (self._values, self._script.parameters))
        sign = logins.first_sign(steps, self._values)
        if sign.role:
            is_asked = not (await self._finder.find(sign, await self._finder.tab_of(sign))).error
        else:
            is_asked = any(it.type == "password" for it in (page.controls if page else []))
        if is_asked or not page or self._finder.is_at_login():
            self._carried.user = user
            return False
        shown = " ".join(line.text for line in page.lines)
        is_same = user == self._carried.user if self._carried.user is not None else None
        if not (is_same or (is_same is None and (user == saved or all(lexical.holds(shown, it) for it in user)))):
            raise _Final(
                f"The browser is signed in already, and perhaps not as {', '.join(user)}. "
                "End the replay with a step that signs out, or use another profile."
            )
        return True

    async def _act(self, at: int, step: Step) -> None:
        approvals, steps = self._agent.approvals, self._script.steps
        if step.do in ("go", "open") and self._last:  # the page's timers end with it
            await self._agent.stepper.wait_for_writes()
        had_written, call = approvals.has_written, None
        if not (done := await self._in_idle_tab(step)):
            done = await self._perform(call := await self._call(step))
        self._last = step, done
        try:
            self._check(step, done, (call.arguments if call else {}).get("tab_id", done.meta.get("tab_id", "")))
            is_last = all(it.do in _READING for it in steps[at + 1 :])
            if missing := await self._prover.missing(step, is_last and at not in self._login):
                raise Stuck(missing)
        except Stuck as problem:
            writes = [it for it in done.meta.get("writes", []) if it["is_own"]]
            if not writes and approvals.has_written == had_written:
                raise
            if not proving.is_refused(writes, self._context):
                raise _Final(str(problem)) from None  # the model would send it again
            approvals.has_written = had_written
            raise (type(problem) if self._heal else _Final)(str(problem)) from None
        if at + 1 == self._login.stop or (done.meta.get("writes") and at + 1 not in self._login):
            self._refuse_login_page()

    async def _step(self, at: int, step: Step) -> Answer | None:
        approvals = self._agent.approvals
        if step.do == "read":
            tab_id = await self._finder.tab_of(step)
            self._refuse_login_page()
            self._read[step.value] = await self._finder.read(step, tab_id)
        elif at in self._login:  # it is no part of what a row sends, unless it is all that the row does
            is_all = all(it.do == "read" for it in self._script.steps[self._login.stop :])
            hook, approvals.before_write = approvals.before_write, approvals.before_write if is_all else None
            try:
                await self._act(at, step)
            finally:
                approvals.before_write = hook
                if at + 1 == self._login.stop:
                    self._prover.forget()
        else:
            if step.do in ("extract", "summarize"):
                await self._finder.tab_of(step)
                self._refuse_login_page()
            if step.do == "extract" and at + 1 == len(self._script.steps):
                found = await answers.collected(self._agent, step.value_with(self._values), self._proof())
                if isinstance(found, str):
                    raise Stuck(found)
                return found
            await self._act(at, step)
        return None

    async def _play(self) -> Answer | None:
        self._context = self._agent.scripted()
        self._finder = Finder(self._context, self._script, self._values, self._tabs)
        self._prover = proving.Prover(self._context)
        for at, step in enumerate(self._script.steps):
            try:
                try:
                    if self._login and at == self._login.start:
                        self.was_signed_in = await self._is_signed_in()
                    if not (self.was_signed_in and at in self._login) and (answer := await self._step(at, step)):
                        return answer
                    if at + 1 == len(self._script.steps):
                        self._refuse_login_page()
                except Stuck as problem:
                    if not (isinstance(problem, _Final) or at in self._login):
                        self._refuse_login_page()
                    raise
            except Stuck as problem:
                told = f"Step {at + 1} ({fill(str(step), self._values)}) failed: {problem}"
                if isinstance(problem, _Final) or not self._heal:
                    raise KitfoxError(f"{told}{self._advice(problem)}") from None
                self.stuck = True
                self._agent.stepper.emit(Notice(f"{told} The model takes over."))
                return None
        assert self._last
        if self._read:
            return answers.read_out(self._context, self._read, self._proof())
        return await answers.last_reply(
            self._context, self._last[1], fill(self._script.find, self._values), self._proof()
        )

    def _proof(self) -> dict[str, Any]:
        return {"kind": "replay", "steps": len(self._script.steps), "writes": self._context.trace.writes}

    def _advice(self, problem: Stuck) -> str:
        if self._agent.approvals.has_written:
            return "\nA write has left, so check on the site before you run it again."
        return "" if isinstance(problem, _Final) else "\nMend the file, or add --heal to let the model go on."
