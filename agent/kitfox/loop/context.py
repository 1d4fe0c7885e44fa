"""What the parts of the loop share during one turn."""

from dataclasses import dataclass, field

from kitfox.loop.asking import Asker
from kitfox.loop.goal import Goal
from kitfox.loop.ranking import Ranker
from kitfox.loop.skills import Skill
from kitfox.loop.stepper import Stepper
from kitfox_core.settings import Settings


@dataclass
class Context:
    task: str
    settings: Settings
    stepper: Stepper
    asker: Asker
    ranker: Ranker
    skills: list[Skill] = field(default_factory=list)
    notes: str = ""  # of the skills that the task calls for
    earlier: str = ""  # the turns before this one
    schema: object = None  # of the data that the user wants
    is_on_given_page: bool = False
    goal: Goal = field(default_factory=Goal)

    @property
    def queries(self) -> list[str]:
        """What to rank by: the user's words, and the model's, which are in the page's language."""
        return [self.task, self.goal.restated]
