"""A user who answers approvals from a script."""

import asyncio

from kitfox.tools.user import User


class Person(User):
    present = True

    def __init__(self, *choices, thinks=0):
        super().__init__()
        self.choices, self.asked, self.thinks = list(choices), [], thinks

    async def approve(self, question):
        self.asked.append(question)
        await asyncio.sleep(self.thinks)
        return self.choices.pop(0)
