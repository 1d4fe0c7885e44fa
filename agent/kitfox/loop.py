"""One turn: from a task to its answer, as a stream of events."""

import asyncio
import logging
import re
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from kitfox import grounding, handover, labels, skills, wording
from kitfox.approvals import Approvals
from kitfox.events import Draft, Event, Notice, Progress, StepFinished, StepStarted
from kitfox.history import Conversation, now
from kitfox.records import Answer, Call, Correction, Result, Task
from kitfox.situation import REF
from kitfox.steps.base import Decision, Stepper
from kitfox.toolbox import Output
from kitfox.user import User
from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.text import clean, shorten
from kitfox_core.vault import PLACEHOLDER

log = logging.getLogger(__name__)

_REPEATING = "You are repeating yourself, and the page does not change. Do something else, or answer."
_FACT_TOKENS = 90


class Agent:
    """Runs the turns of one conversation."""

    def __init__(self, stepper: Stepper, conversation: Conversation, max_steps: int, user: User) -> None:
        self.stepper, self.conversation, self._max_steps = stepper, conversation, max_steps
        self.situation = stepper.situation
        self.approvals = Approvals(stepper.toolbox, user)
        self.halted: Answer | None = None  # why the turn must end after this step
        self._corrections: list[str] = []
        self._waiting: asyncio.Timeout | None = None
        self._skills: list[skills.Skill] = []
        self._noted: set[str] = set()
        self._told: set[str] = set()
        self._trace: list[tuple[str, str]] = []  # this turn's steps and what each brought
        self._lost_page = ""  # of a resumed conversation, whose tabs are gone
        for record in conversation.records:
            if isinstance(record, Result) and record.url:
                self.situation.read(record.url, record.title, record.seen)
                self._lost_page = record.url
            elif isinstance(record, Task):
                self.approvals.heard(record.text)

    def _ask(self, text: str, correction: str = "") -> None:
        """Record what the user wants, with the notes of the skills that it calls for."""
        text, correction = (self.stepper.toolbox.vault.masker.text(clean(part)) for part in (text, correction))
        self.situation.task = text
        self.conversation.add(
            Task(text, now(), notes=self._notes(skills.for_task(self._skills, text)), correction=correction)
        )
        self.approvals.heard(text)

    def _notes(self, called_for: Iterable[skills.Skill]) -> str:
        """Each enters a turn's prompt once."""
        fresh = [skill for skill in called_for if skill.name not in self._noted]
        self._noted.update(skill.name for skill in fresh)
        return self.stepper.toolbox.vault.masker.text("\n".join(skill.notes for skill in fresh))

    def correct(self, text: str) -> None:
        """Change the task while it runs. A reply that the model is writing is dropped; a tool call ends first."""
        self._corrections.append(text)
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    async def _next(self, stream: AsyncGenerator[Event | Decision]) -> Event | Decision | None:
        """None at the end, or at once when a correction comes: a model can be silent for a minute."""
        try:
            async with asyncio.timeout(None) as self._waiting:
                return await anext(stream, None)
        except TimeoutError:
            if not self._corrections:
                raise
            return None
        finally:
            self._waiting = None

    def take_corrections(self) -> str:
        text, self._corrections = " ".join(self._corrections), []
        return text

    async def turn(self, task: str, url: str = "", lead: AsyncGenerator[Event] | None = None) -> AsyncGenerator[Event]:
        """The last event is the Answer. Cancelling stops the model and the tool, and keeps the conversation.

        `lead` takes the first steps in the model's place, and may end the turn with an Answer of its own.
        """
        self.conversation.close_turn()
        self._skills, problems = skills.load()
        self._trace, self.halted, self._noted, self._corrections = [], None, set(), []
        self._ask(task)
        self.situation.begin(self.situation.task)
        self.approvals.heard(url)
        try:
            for notice in [*self.stepper.toolbox.notices, *problems]:
                if notice not in self._told:
                    self._told.add(notice)
                    yield Notice(notice)
            for part in filter(None, [self._open(url) if url else lead, self._steps()]):
                async with aclosing(part) as events:
                    async for event in events:
                        if isinstance(event, Answer):
                            self.conversation.add(event)
                        yield event
                        if isinstance(event, Answer):
                            return
        except KitfoxError as error:
            self.conversation.add(failure := Answer(str(error), "failed"))
            yield failure
        finally:
            self.conversation.close_turn()

    def visit(self, place: str) -> AsyncGenerator[Event]:
        """A turn without the model, which opens a URL or goes on in a tab."""
        is_tab = bool(re.fullmatch(r"t\d+", place))

        async def lead() -> AsyncGenerator[Event]:
            async for event in self.step(Call("read_tab", {"tab_id": place})) if is_tab else self._open(place):
                yield event
            yield self.halted or Answer("It is open.")

        return self.turn(f"Open {place}", lead=lead())

    async def _open(self, url: str) -> AsyncGenerator[Event]:
        async with aclosing(self.step(Call("open_tab", {"url": url}, given=True))) as events:
            async for event in events:
                yield event
                if isinstance(event, StepFinished) and event.error:
                    raise KitfoxError(event.seen)

    async def _steps(self) -> AsyncGenerator[Event]:
        if self._lost_page and not self.situation.tab_id:
            self.situation.former_url = self._lost_page
        self._lost_page, steps = "", 0
        while not self.halted:
            if correction := self.take_corrections():
                self._ask(f"{self.situation.task}\nCorrection: {correction}", correction)
                self._trace, steps = [], 0
                yield Draft("")
            stuck = self._repeats() > 1
            last = stuck or steps >= self._max_steps
            async with aclosing(self.stepper.decide(self.conversation.records, last)) as stream:
                while not self._corrections and (item := await self._next(stream)):
                    if isinstance(item, Decision):
                        move = item.move
                    else:
                        yield item
            if self._corrections:
                continue
            if isinstance(move, Answer) or last:
                yield self._finish(move, "it kept repeating itself" if stuck else "" if not last else "limit")
                return
            yield Draft("")
            if isinstance(move, Correction):
                self.conversation.add(move)
                steps += 1
                continue
            for call in move[: self._max_steps - steps]:
                steps += 1
                async with aclosing(self.step(call)) as events:
                    async for event in events:
                        yield event
                deed = self.situation.deeds[-1]
                if self.halted or self._corrections or deed.error or deed.navigated:
                    break  # later calls of the same reply were meant for another page
        yield self.halted

    async def step(self, call: Call) -> AsyncGenerator[Event]:
        """A call, and the user's part where the page then asks for a person."""
        async with aclosing(self._perform(call)) as events:
            async for event in events:
                yield event
        meta = event.meta if isinstance(event, StepFinished) else {}
        if not (reason := handover.reason(meta, self.situation.task)):
            return
        if not (problem := await handover.hand_over(self.stepper.toolbox, self.approvals.user, meta, reason)):
            async with aclosing(self._perform(Call("take_back", {"tab_id": meta["tab_id"]}))) as events:
                async for event in events:
                    yield event
        elif meta.get("blocked") and self.situation.results:  # another result may do
            yield Notice(problem)
        else:
            self.halted = Answer(problem, "gave_up")

    def _finish(self, move: object, reason: str) -> Answer:
        answer = move if isinstance(move, Answer) else Answer("The task is not finished.")
        if answer.outcome == "gave_up" and self.situation.last_error:
            answer = replace(answer, text=f"I could not go on. {self.situation.last_error}")
        if reason:
            why = f"at the limit of {self._max_steps} steps (agent.max_steps)" if reason == "limit" else f"as {reason}"
            answer = replace(answer, outcome="unfinished", warnings=[*answer.warnings, f"The agent stopped {why}."])
        return grounding.checked(answer, self.situation)

    def _repeats(self) -> int:
        """How many steps in a row have brought just what the same step did one or two steps earlier."""
        trace, count = self._trace, 0
        for period in (1, 2):
            run = 0
            while run + period < len(trace) and trace[-1 - run] == trace[-1 - run - period]:
                run += 1
            count = max(count, run - period + 1)
        return count

    async def _target(self, call: Call) -> dict[str, Any]:
        """What a replay needs to find the call's control or search result again."""
        if "ref" in call.arguments and call.tool not in self.stepper.toolbox.others:
            wanted = {name: call.arguments.get(name) for name in ("tab_id", "ref")}
            return dict((await self.stepper.toolbox.call("describe", wanted)).meta.get("target", {}))
        found = [result["url"] for result in self.situation.results]
        return {"position": found.index(call.arguments["url"]) + 1} if call.arguments.get("url") in found else {}

    async def _perform(self, call: Call) -> AsyncGenerator[Event]:
        control = self.situation.control(call)
        saved = call
        if control and control.type == "password" and PLACEHOLDER.sub("", str(call.arguments.get("text", ""))):
            said = re.sub(r'("text":\s*)".*"', rf'\1"{labels.HIDDEN}"', call.said)
            saved = replace(call, arguments=call.arguments | {"text": labels.HIDDEN}, said=said)
        saved = replace(
            saved, label=labels.describe(saved.tool, saved.arguments, control), target=await self._target(call)
        )
        self.conversation.add(saved)
        yield StepStarted(saved.label)
        updates: asyncio.Queue[Progress | None] = asyncio.Queue()

        async def report(progress: float, total: float | None, message: str | None) -> None:
            updates.put_nowait(Progress(progress, total, clean(message or "")))

        running = asyncio.create_task(self.approvals.call(call.tool, call.arguments, report))
        running.add_done_callback(lambda _: updates.put_nowait(None))
        try:
            while update := await updates.get():
                yield update
        finally:
            running.cancel()
        output = running.result()
        log.debug("%s %s -> %s", saved.tool, saved.arguments, shorten(output.text, 200))
        if output.meta.get("declined"):  # left to go on, a model looks for another way to the same end
            self.halted = Answer(output.text, "gave_up")
        self.situation.did(call, output)
        result = await self._result(saved, output)
        self.conversation.add(result)
        if (notice := output.meta.get("notice")) and notice not in self._told:
            self._told.add(notice)
            yield Notice(notice)
        yield StepFinished(saved.label, result.outcome, result.seen, output.error, output.meta, call.tool, output.text)

    async def _result(self, call: Call, output: Output) -> Result:
        situation, meta = self.situation, output.meta
        seen = await self.stepper.present(call, output)
        url, title = (
            (situation.url, situation.title) if "tab_id" in meta else (meta.get("url", ""), meta.get("title", ""))
        )
        if not output.error:
            situation.read(url or call.tool, title, seen)
        self._trace.append((f"{call.label} {call.target}", re.sub(r"\b[et]\d+\b", "", output.text)))
        text = REF.sub("", seen)
        is_digest = "kind" not in meta and "results" not in meta  # a summary or an extraction is all facts
        facts = "" if output.error else text if is_digest else " ".join(wording.best_lines(situation.task, text, 3))
        facts = tokens.truncate(facts, _FACT_TOKENS * (3 if is_digest else 1))
        advice = _REPEATING if self._repeats() else self.stepper.advice()
        advice = f"{self._notes(skill for skill in self._skills if skill.covers(url))}\n{advice}".strip()
        tab, data = meta.get("tab_id", ""), meta.get("data")
        return Result(seen, labels.outcome(output), output.error, url, title, facts, advice, tab, data)
