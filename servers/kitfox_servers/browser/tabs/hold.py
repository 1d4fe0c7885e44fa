"""Keeps an action and its requests waiting, halfway, until the user has said yes or no."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from kitfox_core.consent import Question
from kitfox_servers.toolkit import Reply, ToolError, approved

_ANSWER_SECONDS = 30 * 60  # after this, silence is a no


class NotSent(Exception):
    """Ends an action whose request was stopped."""


class Hold:
    """One tab's. A call that is held returns its question; the same call with a yes goes on from there."""

    def __init__(self) -> None:
        self.question: Question | None = None  # the one that waits
        self.refused: Question | None = None  # the one that has stopped this action
        self.answers = 0
        self._answer: asyncio.Future[bool] | None = None
        self._asked = asyncio.Event()
        self._call: asyncio.Task[Reply] | None = None
        self._lapsed: Question | None = None

    async def ask(self, question: Question) -> bool:
        """Whoever asks while a question waits gets the answer to that one."""
        if not self._answer:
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
                self.refused = self._lapsed = self.question
            self.question, self._answer, self.answers = None, None, self.answers + 1
            self._asked.clear()

    async def answered(self) -> None:
        while self._answer:
            await asyncio.shield(self._answer)

    async def drop(self) -> None:
        """Say no to what waits, and let its call end."""
        if self.question and (call := self._call):
            self.answer(False)
            await asyncio.wait([call])

    async def run(self, work: Coroutine[Any, Any, Reply]) -> Reply:
        """Do the work until it ends or asks. With a yes to the waiting question, go on with that call instead."""
        given = approved() or []
        if self.question and self._call and asdict(self.question) in given:
            work.close()
            call = self._call
            self.answer(True)
        elif self._lapsed and asdict(self._lapsed) in given:
            work.close()
            raise ToolError("The request no longer waits, and was not sent. Check the page with read_tab.")
        else:
            await self.drop()
            call, self._lapsed = asyncio.create_task(work), None
            call.add_done_callback(lambda done: done.cancelled() or done.exception())
        asked = asyncio.create_task(self._asked.wait())
        try:
            await asyncio.wait([call, asked], return_when="FIRST_COMPLETED")
        except asyncio.CancelledError:
            call.cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.wait([call])
            raise
        finally:
            asked.cancel()
        if call.done() or not self.question or self._call is not call:
            return await call
        meta = {"approval": asdict(self.question), "held": True}
        return Reply(f"This waits for approval. {self.question}", meta, error=True)

    def begin(self) -> None:
        """The running call has the tab now."""
        self._call, self.refused = asyncio.current_task(), None
