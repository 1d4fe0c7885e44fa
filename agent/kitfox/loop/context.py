"""What the parts of the loop share during one turn."""

from dataclasses import dataclass, field

from kitfox.loop.asking import Asker
from kitfox.loop.browser.stepper import Stepper
from kitfox.loop.page import Page
from kitfox.loop.passages import Library
from kitfox.loop.ranking import Ranker
from kitfox.loop.skills import Skill
from kitfox.loop.trace import PlanStep, Trace
from kitfox_core.settings import Settings


@dataclass
class Context:
    trace: Trace
    settings: Settings
    stepper: Stepper
    asker: Asker
    ranker: Ranker
    library: Library
    skills: list[Skill] = field(default_factory=list)
    earlier: str = ""  # the turns before this one
    schema: object = None  # of the data that the user wants
    is_on_given_page: bool = False
    can_see: bool = False  # the model takes pictures
    page: Page | None = None  # the one in use, as it was last read

    @property
    def task(self) -> str:
        return self.trace.task

    @property
    def aim(self) -> PlanStep:
        """The plan's first step."""
        return self.trace.plan[0] if self.trace.plan else PlanStep()

    async def look(self) -> Page | None:
        """A page that waits on a confirm box cannot be read, and stays as it was."""
        self.page = await self.stepper.look() or (self.page if self.stepper.state.dialog else None)
        return self.page
