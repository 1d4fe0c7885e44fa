"""The user of a benchmark."""

from kitfox.tools.user import Choice, User
from kitfox_core.consent import PRIVATE, Question


class CountingUser(User):
    """Agrees to everything and counts the questions, apart from those that come of the sites being on loopback."""

    present, questions = True, 0

    def __init__(self, is_verbose: bool = False) -> None:
        super().__init__()
        self._is_verbose = is_verbose

    async def approve(self, question: Question) -> Choice:
        self.questions += question.topic != PRIVATE
        if self._is_verbose:
            print(question)
        return "once"
