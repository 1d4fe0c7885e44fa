"""The record of one turn's work on pages: what was done, what came of it, and what is left to try."""

from collections import Counter
from dataclasses import dataclass, field

from kitfox.loop.options import Option
from kitfox.loop.page import Control, Page, Record
from kitfox.loop.site_map import Place, fingerprint

EDITS = ("toggle", "choose", "type", "upload", "form")


@dataclass
class Action:
    """A move that was made on a page."""

    told: str  # in a sentence
    option: Option
    value: str
    before: Page | None
    after: Page | None
    writes: list[str] = field(default_factory=list)  # those that succeeded, and "storage"
    problem: str = ""  # why it failed
    messages: list[str] = field(default_factory=list)
    is_travel: bool = False  # it only led to another place, or opened a record
    is_idle: bool = False  # the page did not change
    is_submitted: bool = False  # an edit that was followed by Enter or its form's button

    @property
    def is_edit(self) -> bool:
        control = self.option.control
        is_filter = bool(
            control
            and (
                control.type == "search"
                or (
                    control.region == "navigation"
                    and not self.writes
                    and self.option.kind == "type"
                    and self.is_submitted
                )
            )
        )
        return self.option.kind in EDITS and bool(control and control.is_field) and not is_filter


@dataclass
class Work:
    page: Page | None = None
    place: Place | None = None  # the last one that was gone to
    actions: list[Action] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what the model is told of it all
    focus: Record | None = None  # the row that the model has picked as the task's
    has_had_focus: bool = False
    focus_name: str = ""
    site_menu: set[str] = field(default_factory=set)  # the navigation's labels on the page of that row
    is_inside: bool = False  # that row has been opened
    left_page: int = 0  # the fingerprint of the own page of a record that turned out not to be the task's
    fresh: set[str] = field(default_factory=set)  # the refs of controls that the last moves brought out
    tried: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    rejected: set[tuple[str, str, str]] = field(default_factory=set)
    spared: set[tuple[str, str, str]] = field(default_factory=set)  # offered once more after a refusal
    subject: Control | None = None  # the task's thing, where it is no row but something that a click has selected
    best_score: float = 0  # of any control on offer outside a record. What is far below it is a guess.
    claimed_at: int = -1  # the number of actions at the last attempt at a proof
    agreed_at: int = -1  # and the number with which the model has said that the task is met
    last_reply: str = ""  # of a tool that the model called to read something

    @property
    def changes(self) -> list[Action]:
        return [action for action in self.actions if not action.is_travel]

    @property
    def written(self) -> list[Action]:
        return [action for action in self.changes if action.writes]

    @property
    def unsent(self) -> list[Action]:
        """The edits since the last write, that are on the page in use."""
        edits: list[Action] = []
        for action in self.actions:
            if action.writes or action.is_travel:
                edits = []
            elif action.is_edit and not action.problem:
                edits.append(action)
        return edits

    def reject_record(self) -> None:
        self.left_page = fingerprint(self.page) if self.page and self.is_inside else 0
        self.notes = self.notes if self.changes else []
        self.leave_record()

    def leave_record(self) -> None:
        self.focus, self.is_inside, self.fresh = None, False, set()
