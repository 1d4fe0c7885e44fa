"""Runs the turns of one conversation, each as a stream of events that ends with its answer."""

import asyncio
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import replace
from itertools import pairwise

from kitfox.conversation.events import Event, Notice
from kitfox.conversation.history import CUT_OFF, STOPPED, Conversation, changes_untold, now
from kitfox.conversation.records import Answer, Call, Record, Result, Task
from kitfox.loop import lexical, skills, turn
from kitfox.loop.asking import Asker, Corrected, lines, size_of
from kitfox.loop.browser.stepper import Halted, Stepper
from kitfox.loop.context import Context
from kitfox.loop.lists.collecting import collect_all
from kitfox.loop.moves import undoing
from kitfox.loop.moves.offering import Budget
from kitfox.loop.passages import Library
from kitfox.loop.policy import attached, examples
from kitfox.loop.proof import report
from kitfox.loop.ranking import Ranker
from kitfox.loop.trace import Trace
from kitfox.tools.attachments import Attachment
from kitfox.tools.toolbox import Toolbox
from kitfox.tools.user import User
from kitfox_core import tokens
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.errors import KitfoxError
from kitfox_core.model import Model
from kitfox_core.settings import Settings
from kitfox_core.text import clean

# Takes a turn's first steps in the model's place. With an answer, it ends the turn.
Lead = Callable[[], Awaitable[Answer | None]]

_EARLIER_TURNS = 3
_LAST_ANSWER_SHARE = 6  # it is told whole if it takes no more than this part of the window


class Agent:
    def __init__(
        self,
        settings: Settings,
        model: Model,
        toolbox: Toolbox,
        ranker: Ranker,
        conversation: Conversation,
        user: User,
        is_native: bool = False,
    ) -> None:
        self.conversation, self._settings, self._ranker = conversation, settings, ranker
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self.stepper = Stepper(toolbox, conversation, user, lambda event: self._events.put_nowait(event))
        self.asker = Asker(model, self.stepper.emit, is_native, examples.for_research)
        self.state, self.approvals = self.stepper.state, self.stepper.approvals
        self._forgotten = 0  # the records before this one are in no prompt
        self._library = Library()
        self._trace: Trace | None = None  # of the turn that runs
        self.awaits_answer = bool((last := self._last_answer()) and last.question)  # the next message is that answer
        self.approvals.heard(" ".join(record.text for record in conversation.records if isinstance(record, Task)))
        urls = (record.url for record in reversed(conversation.records) if isinstance(record, Result) and record.url)
        self.state.former_url = next(urls, "")

    async def warm_up(self) -> None:
        """Do ahead of the first task whatever does not depend on it."""
        await asyncio.gather(self.read_standing_prompt(bool(self.state.tab_id)), self._ranker.encoder())

    async def read_standing_prompt(self, has_page: bool) -> None:
        await self.asker.warm_up(examples.before_plan(self.asker.is_native, has_page))

    def correct(self, text: str) -> None:
        """Change the task while it runs. A reply that the model is writing is dropped; a tool call ends first."""
        self.asker.interrupt(text)

    def take_corrections(self) -> str:
        return self.asker.take_corrections()

    def attach(self, file: Attachment) -> None:
        """For this task and the later ones."""
        self.stepper.attachments[file.name.casefold()] = file

    def compact(self) -> tuple[int, int]:
        """Leave the earlier turns out of the prompt. Returns the size of its standing part before and after."""
        before, self._forgotten = tokens.count(self._earlier()), len(self.conversation.records)
        standing = size_of(examples.for_steps(self.asker.is_native))
        return standing + before, standing

    def _remembered(self) -> list[Record]:
        return self.conversation.records[self._forgotten :][-400:]

    def _last_answer(self) -> Answer | None:
        return next((it for it in reversed(self._remembered()) if isinstance(it, Answer)), None)

    def _earlier(self) -> str:
        """The last few tasks and their answers, which a follow-up may refer to."""
        turns: list[list[str]] = []
        told: list[str] = []
        for before, record in pairwise([None, *self._remembered()]):
            if isinstance(record, Task):
                told = [f"Earlier task: {tokens.truncate(record.text, 60)}"]
            elif isinstance(before, Call) and record == CUT_OFF:
                told.append(f"Your last step: {tokens.truncate(before.label, 40)}. {CUT_OFF.seen}")
            elif isinstance(record, Answer):
                is_last = record is self._last_answer()
                longest = self._settings.model.context_tokens // _LAST_ANSWER_SHARE if is_last else 60
                told += [tokens.truncate(" ".join(changes_untold(record)), longest)] if record.question else []
                said = f"You {'asked' if record.question else 'answered'}: {tokens.truncate(record.text, longest)}"
                turns.append([*filter(None, told), said])
                told = []
        return "\n".join(line for each in turns[-_EARLIER_TURNS:] for line in each)

    def _hear(self, task: str, known: list[skills.Skill], correction: str = "") -> tuple[str, str]:
        """Record what the user wants. Returns that, and the notes of the skills that it calls for."""
        masker = self.stepper.toolbox.vault.masker
        task, correction = masker.text(clean(task)), masker.text(clean(correction))
        notes = masker.text("\n".join(skill.notes for skill in skills.for_task(known, task)))
        self.conversation.add(Task(task, now(), notes=notes, correction=correction))
        self.approvals.heard(task)
        self.state.known_urls.update(lexical.urls(task))
        self.stepper.task = task
        return task, notes

    def _asked_about(self) -> tuple[str, str]:
        """The last task, and the address at which it began."""
        records = self.conversation.records
        task = next(it.text for it in reversed(records) if isinstance(it, Task))
        given = (it for it in reversed(records) if isinstance(it, Call) and it.given and "url" in it.arguments)
        start = "" if self.state.tab_id else next((it.arguments["url"] for it in given), "")
        return task, self.state.former_url if start == CURRENT_TAB else start  # another may be in front by now

    def _context(self, trace: Trace) -> Context:
        self._trace = trace
        return Context(trace, self._settings, self.stepper, self.asker, self._ranker, self._library)

    async def _run(self, task: str, url: str, lead: Lead | None, schema: object) -> Answer:
        known, problems = skills.load()
        earlier = self.stepper.toolbox.vault.masker.text(self._earlier())
        if (last := self._last_answer()) and last.outcome == "done" and last.sources:
            self._library.add_answer(last.text, last.sources[0]["url"], last.sources[0]["title"])
        self.take_corrections()
        reply, self.awaits_answer = task if self.awaits_answer and not lead else "", False
        if reply:
            asked, start = self._asked_about()
            task, url = f"{asked}\n{reply}", url or start
        task, notes = self._hear(task, known, reply)
        self.approvals.heard(url)
        for notice in [*self.stepper.toolbox.notices, *problems]:
            self.stepper.notify(notice)
        self.stepper.may_borrow = url == CURRENT_TAB
        if url and (opened := await self.stepper.step(Call("open_tab", {"url": url}, given=True))).error:
            raise KitfoxError(opened.text)
        if lead and (answer := await lead()):
            return answer
        info = await self.asker.model.info()
        if (size := tokens.count(task)) > (window := info.window) // 2:
            raise KitfoxError(
                f"The task has about {size} tokens, too many for a window of {window}. "
                "Shorten it, or raise model.context_tokens."
            )
        view = self._settings.reading.view_tokens
        budget = Budget.small(view) if info.is_small else Budget(view)
        context = self._context(trace := Trace(task))
        trace.lead = lines(notes, files := await attached.read(context), earlier)
        context.skills, context.earlier, context.schema = known, earlier, schema
        context.is_on_given_page, context.can_see = bool(url), info.vision
        while True:
            try:
                return await turn.run(context, budget)
            except Corrected:
                correction = self.take_corrections()
                trace.task, notes = self._hear(f"{trace.task}\nCorrection: {correction}", known, correction)
                trace.lead, trace.is_corrected = lines(notes, files, earlier), True
                self.asker.draft("")

    async def _finish(self, run: Awaitable[Answer]) -> Answer:
        try:
            answer = await run
            await self.stepper.wait_for_writes()
            if self.stepper.has_borrowed:  # so that the user can go on there by hand
                await self.stepper.toolbox.call("pause_guard", {"tab_id": self.state.tab_id})
            return answer
        except Halted as halt:
            return halt.answer
        except KitfoxError as error:
            return Answer(str(error), "failed")
        finally:
            self.asker.draft("")  # the answer takes its place

    def _completed(self, answer: Answer) -> Answer:
        answer = replace(answer, agreed=list(self.approvals.agreed))
        return report.completed(answer, self._trace) if self._trace else answer

    async def turn(
        self, task: str, url: str = "", lead: Lead | None = None, schema: object = None
    ) -> AsyncGenerator[Event]:
        """The last event is the Answer. Cancelling stops the model and the tool, and keeps the conversation.

        With a `schema`, the task is to collect data that fits it.
        """
        with self.conversation.claimed():
            self.conversation.close_turn()
            events = self._events = asyncio.Queue()
            self.approvals.agreed.clear()
            self._trace, self.asker.cached = None, []
            running = asyncio.create_task(self._finish(self._run(task, url, lead, schema)))
            running.add_done_callback(lambda _: events.put_nowait(None))
            try:
                while event := await events.get():
                    yield event
                self.conversation.add(self._completed(running.result()))
                answer = self.conversation.records[-1]
                assert isinstance(answer, Answer)
                self.awaits_answer = bool(answer.question)
            finally:
                running.cancel()
                await asyncio.wait([running])
                if not isinstance(self.conversation.records[-1] if self.conversation.records else STOPPED, Answer):
                    self.conversation.close_turn(self._completed(STOPPED))
        if self.conversation.unsaved:
            yield Notice(self.conversation.unsaved)
        yield answer

    async def collect(self, schema: object) -> Answer | None:
        """What fits a schema on the page in use, and on the further pages of its list. For a turn's lead."""
        return await collect_all(self.stepper, self._ranker, self._settings, schema)

    def scripted(self) -> Context:
        """For a lead that makes moves, which are then proved and listed as the model's are."""
        return self._context(Trace(self.stepper.task, is_scripted=True))

    def undo(self) -> AsyncGenerator[Event]:
        """A turn without the model, which puts back what the last task has changed."""
        writes = undoing.last_writes(self.conversation.records)
        self.approvals.heard(" ".join(write.route.url for write in writes if write.route))
        return self.turn(undoing.TASK, lead=lambda: undoing.undo(self._context(Trace(undoing.TASK)), writes))

    def visit(self, place: str) -> AsyncGenerator[Event]:
        """A turn without the model, which opens a URL or goes on in a tab."""

        async def lead() -> Answer:
            self.stepper.may_borrow = place == CURRENT_TAB
            is_tab = re.fullmatch(r"t\d+", place)
            call = Call("read_tab", {"tab_id": place}) if is_tab else Call("open_tab", {"url": place}, given=True)
            if (output := await self.stepper.step(call)).error:
                raise KitfoxError(output.text)
            return Answer("It is open.")

        return self.turn("Use the current tab" if place == CURRENT_TAB else f"Open {place}", lead=lead)
