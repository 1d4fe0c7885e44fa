"""The one user of rows that run side by side."""

import asyncio

from kitfox.tools.user import Choice, User
from kitfox_core.consent import Question


class SharedUser(User):
    """Questions take turns, so that an answer cannot go to another row's."""

    def __init__(self, user: User) -> None:
        super().__init__(user.agrees)
        self.present, self._user, self._turn = user.present, user, asyncio.Lock()

    async def approve(self, question: Question) -> Choice:
        async with self._turn:
            return await self._user.approve(question)

    async def take_over(self, reason: str) -> bool:
        async with self._turn:
            return await self._user.take_over(reason)
