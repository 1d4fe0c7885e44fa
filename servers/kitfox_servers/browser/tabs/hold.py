"""Keeps a call and a page's requests waiting, halfway, until the user has said yes or no."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TypeVar

from kitfox_core.consent import Question
from kitfox_servers.toolkit import ToolError, approved

T = TypeVar("T")

_ANSWER_SECONDS = 30 * 60  # after this, silence is a no


class NotSent(Exception):
    """Ends an action whose request was stopped."""


class Hold:
    """One tab's. A call that is held returns its question; the same call with a yes goes on from there.

    A question that comes up between two calls, from a page's timer, is returned by the next call before it starts.
    """

    def __init__(self) -> None:
        self.question: Question | None = None  # the one that waits
        self.refused: Question | None = None  # the one that has stopped this action
        self.answers = 0
        self.turn = asyncio.Lock()  # for asking
        self._answer: asyncio.Future[bool] | None = None
        self._asked = asyncio.Event()
        self._call: asyncio.Task[Any] | None = None  # the one that has the tab
        self._is_posed = False  # the client has been given the question
        self._paused: asyncio.Task[Any] | None = None  # the call in whose place it was given
        self._lapsed: Question | None = None

    async def ask(self, question: Question) -> bool:
        """Call it while holding `turn`."""
        loop = asyncio.get_running_loop()
        self.question, self._answer = question, loop.create_future()
        timer = loop.call_later(_ANSWER_SECONDS, self.answer, False)
        self._answer.add_done_callback(lambda _: timer.cancel())
        self._asked.set()
        return await asyncio.shield(self._answer)

    def answer(self, agrees: bool) -> None:
        if self._answer:
            self._answer.set_result(agrees)
            if not agrees:
                self._lapsed = self.question
            self.question, self._answer, self.answers = None, None, self.answers + 1
            self._is_posed, self._paused = False, None
            self._asked.clear()

    async def answered(self) -> None:
        """Wait for the user, if the running call has been able to ask."""
        while self._answer and self._call and not self._call.done():
            await asyncio.shield(self._answer)
            await asyncio.sleep(0)  # whoever asked acts on the answer first

    async def drop(self) -> None:
        """Say no to what waits, and let its call end."""
        while self.question:
            call = self._call
            self.answer(False)
            await asyncio.sleep(0)
            if call and not call.done():
                asked = asyncio.create_task(self._asked.wait())
                await asyncio.wait([call, asked], return_when="FIRST_COMPLETED")
                asked.cancel()

    def _posed(self, call: "asyncio.Task[Any] | None") -> ToolError:
        assert self.question
        self._is_posed, self._paused = True, call
        return ToolError(f"This waits for approval. {self.question}", approval=asdict(self.question), held=True)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Do the work until it ends or asks. With a yes to the waiting question, go on with that call instead."""
        given = approved()
        is_between_calls = not self._call or self._call.done()
        if self.question and given is not None and not self._is_posed and is_between_calls:
            work.close()
            raise self._posed(None)
        if self.question and asdict(self.question) in (given or []):
            paused = self._paused
            self.answer(True)
            await asyncio.sleep(0)
        elif self._lapsed and asdict(self._lapsed) in (given or []):
            work.close()
            raise ToolError("The request no longer waits, and was not sent. Check the page with read_tab.")
        else:
            await self.drop()
            paused = self._lapsed = None
        if paused:
            work.close()
        call: asyncio.Task[T] = paused or asyncio.create_task(work)
        call.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            while not (call.done() or (self.question and self._call is call)):
                asked = asyncio.create_task(asyncio.sleep(0.01) if self.question else self._asked.wait())
                try:
                    await asyncio.wait([call, asked], return_when="FIRST_COMPLETED")
                finally:
                    asked.cancel()
        except asyncio.CancelledError:
            call.cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.wait([call])
            raise
        if call.done():
            return await call
        raise self._posed(call)

    def begin(self) -> None:
        """The running call has the tab now."""
        self._call, self.refused = asyncio.current_task(), None
