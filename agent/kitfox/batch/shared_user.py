"""The one user of a batch's rows, who is asked once for all of them."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext

from kitfox.tools.user import Choice, User
from kitfox_core import consent
from kitfox_core.consent import Question, Standing


class SharedUser:
    """Questions take turns, so that an answer cannot go to another row's."""

    def __init__(
        self, user: User, is_alike: bool, pause: Callable[[], AbstractContextManager[object]] = nullcontext
    ) -> None:
        """`is_alike`: code does each row as it did the first, so a yes can hold for the others."""
        self.user, self._is_alike, self.pause = user, is_alike, pause
        self.turn = asyncio.Lock()
        self.rows_left = 0
        self.has_refused = False  # so no further row is to start
        self._agreed: list[str] = []
        self._has_seen_write = False

    async def _for_all(self, question: Question, values: Collection[str]) -> bool:
        with self.pause():
            choice = await self.user.approve_rows(question, self.rows_left - 1)
        if choice == "all":
            self._agreed.append(consent.pattern(question.key, values))
            self._has_seen_write |= consent.is_write(question.topic) or question.topic == consent.ANNOUNCEMENT
        self.has_refused |= choice == "no"
        return choice != "no"

    async def approve(self, question: Question, values: Collection[str]) -> Choice:
        async with self.turn:
            if self.has_refused or Standing(recorded=self._agreed).allows(question):
                return "no" if self.has_refused else "once"
            if self._is_alike and self.rows_left > 1:
                return "once" if await self._for_all(question, values) else "no"
            with self.pause():
                return await self.user.approve(question)

    async def confirms(self, change: Question) -> bool:
        """A write that needs no yes by itself is still shown once, before it is made for many rows."""
        async with self.turn:
            is_due = self._is_alike and self.user.present and not (self.user.agrees or self._has_seen_write)
            return not self.has_refused and (not (is_due and self.rows_left > 1) or await self._for_all(change, ()))


class RowUser(User):
    """The shared user, as one row meets them."""

    def __init__(self, shared: SharedUser, values: Collection[str]) -> None:
        super().__init__(shared.user.agrees)
        self.present, self._shared, self._values = shared.user.present, shared, values
        self._has_agreed = False  # to a write of this row

    async def approve(self, question: Question) -> Choice:
        choice = await self._shared.approve(question, self._values)
        self._has_agreed |= choice != "no" and consent.is_write(question.topic)
        return choice

    async def confirms(self, change: Question) -> bool:
        return self._has_agreed or await self._shared.confirms(change)

    async def take_over(self, reason: str) -> bool:
        async with self._shared.turn:
            with self._shared.pause():
                return await self._shared.user.take_over(reason)
