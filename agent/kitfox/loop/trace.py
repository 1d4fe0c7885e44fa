"""The one state of a task: its plan, and what was shown, chosen and seen to happen. It only grows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from kitfox.loop import lexical
from kitfox.loop.page import Control, Page, Record, steady
from kitfox.loop.place import Place
from kitfox_core.model import Message

EDITS = ("toggle", "choose", "type", "upload", "form")
ON_OFF = ("on", "off")
FOR_EACH = "for each"  # a kind of move
DOWNLOAD = "download"  # among a step's writes, where it has saved a file


@dataclass(frozen=True)
class PlanStep:
    """One thing to change or to read, in the model's words and the page's language."""

    kind: str = ""  # answer, change, open, collect or summarize; none if the model did not say
    thing: str = ""  # the record or setting
    action: str = ""  # what is to be done to it, or found out about it
    value: str = ""
    is_each: bool = False  # it is about every row that fits

    @property
    def record(self) -> str:
        """What picks its row. One that has the action's words, such as "closed", has had the action already."""
        return " ".join([self.thing, *lexical.literals(self.action)])

    def __str__(self) -> str:
        return " ".join(filter(None, [self.action, self.thing, self.value]))


@dataclass(frozen=True, eq=False)
class Move:
    """Something that the model can do. `kind` is click, open, an edit, or the name of a move that needs no control."""

    kind: str
    label: str
    about: str = ""  # what sort of control it is, and its state
    owner: str = ""  # the row or caption that tells it from others with its label
    where: str = ""  # its place and section
    control: Control | None = None
    page: Page | None = None
    row: Record | None = None
    place: Place | None = None  # where to go first, if it is not on the page in use
    values: tuple[str, ...] = ()  # to choose from
    schema: dict[str, Any] | None = None  # of a value that is written
    parts: tuple["Move", ...] = ()  # a form's fields, or a group's radio buttons
    caption: str = ""  # all the words beside it
    tool: str = ""  # that the model has called
    arguments: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def call(cls, tool: str, arguments: dict[str, Any]) -> "Move":
        return cls("call", tool, tool=tool, arguments=arguments)

    @property
    def name(self) -> str:
        """What the model replies with."""
        return f"{self.owner} > {self.label}" if self.owner else self.label

    @property
    def is_setting(self) -> bool:
        return self.kind in ("toggle", "choose") and bool(self.control and self.control.is_field) and not self.row

    @property
    def is_in_header(self) -> bool:
        return bool(self.page and self.control and self.control.record in self.page.headers)

    @property
    def held(self) -> str:
        """What its field holds. Of radio buttons, that is the chosen one's label."""
        if self.parts:
            return next((it.label for it in self.parts if it.control and it.control.is_on), "")
        return self.control.held if self.control else ""

    @property
    def is_save(self) -> bool:
        return self.kind == "click" and lexical.holds(self.label, "save")

    @property
    def leaves_record(self) -> bool:
        """It leads by the site's navigation to another place."""
        return self.kind == "go" or bool(self.control and self.control.region == "navigation" and self.control.leads)

    @cached_property
    def context(self) -> str:
        """The words that say what it acts on."""
        return f"{lexical.with_months(self.row.text) if self.row else self.caption} {self.where}".strip()

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for the same move, whenever and wherever its page is read."""
        control, label = self.control, steady(self.label) if self.label.strip("0123456789") else self.label
        beside = self.row.text if self.row else f"{self.owner} {control.section} {control.href}" if control else ""
        return self.kind, label, beside, control.dialog if control else ""


@dataclass(frozen=True)
class Edit:
    field: Move
    value: str


@dataclass(frozen=True)
class Effect:
    """What came of a move."""

    told: str  # to the model
    before: Page | None = None
    after: Page | None = None
    has_acted: bool = False  # it may have changed something: it did not only read, or lead to another place
    has_moved: bool = False  # it led to another place, or opened a record
    edits: tuple[Edit, ...] = ()
    writes: tuple[str, ...] = ()  # the requests that succeeded, "storage" and "download"
    messages: tuple[str, ...] = ()
    problem: str = ""  # why it failed
    objection: str = ""  # why it was not made, or not accepted
    read: str = ""  # the reply of a tool that reads
    is_apt: bool = False  # none of the row's other buttons is nearer in meaning to an action of the plan
    files: tuple[str, ...] = ()  # that were saved
    picture: bytes = b""  # a PNG for the model
    question: str = ""  # what only the user can say, where that was the objection
    is_vain: bool = False  # the page is as it was, and nothing was sent; or it refuses a form as before


@dataclass(frozen=True)
class Step:
    move: Move
    value: Any
    effect: Effect
    shown: str = ""  # the request that the model answered
    said: Message | None = None  # its reply; none for what the page did by itself


@dataclass
class RowResult:
    """A row that code has been told to do as the first one. With no text, it stands for those that were not found."""

    name: str
    text: str
    problem: str = ""  # why it is not done
    steps: list[Step] = field(default_factory=list)


@dataclass
class Trace:
    task: str
    plan: tuple[PlanStep, ...] = ()
    language: str = "english"  # of the page, and so of the plan
    lead: str = ""  # the user's notes, and the earlier turns
    steps: list[Step] = field(default_factory=list)
    rows: list[RowResult] = field(default_factory=list)
    is_corrected: bool = False  # so some of the task's words no longer hold
    is_scripted: bool = False  # the user has chosen its steps and their tabs, and no model has
    folded: int = 0  # the steps before this one are in the prompt without their views

    @property
    def kinds(self) -> set[str]:
        return {step.kind for step in self.plan}

    @property
    def queries(self) -> list[str]:
        """What to rank by: the user's words, and the model's."""
        return [self.task, " ".join(map(str, self.plan))] if self.plan else [self.task]

    @property
    def subject(self) -> str:
        """What is to be done to which things, without the new values, which other rows may hold by chance.

        A plan may leave out what picks the record, so the task's other words count too.
        """
        planned = " ".join(f"{step.action} {step.thing}" for step in self.plan)
        return f"{planned} {lexical.without(self.task, ' '.join(map(str, self.plan)))}".strip()

    @property
    def picking(self) -> str:
        """The task without the choices that have been made, which a row may hold by chance."""
        edits = (edit for step in self.steps for edit in step.effect.edits if edit.field.kind == "choose")
        values = (edit.value for edit in edits if edit.field.control and edit.field.control.method != "get")
        return lexical.without(self.task, " ".join(it for it in values if self.task.lower().count(it.lower()) == 1))

    @property
    def made(self) -> list[Step]:
        """The steps that did something to a page."""
        return [step for step in self.steps if step.effect.has_acted or step.effect.has_moved]

    @property
    def opened(self) -> Move | None:
        """The move that opened the record in use, unless the navigation has led away since."""
        last = next((it.move for it in reversed(self.made) if it.move.kind == "open" or it.move.leaves_record), None)
        return last if last and last.kind == "open" else None

    @property
    def actions(self) -> list[Step]:
        return [step for step in self.steps if step.effect.has_acted]

    @property
    def written(self) -> list[Step]:
        return [step for step in self.actions if step.effect.writes]

    @property
    def writes(self) -> list[str]:
        return list(dict.fromkeys(write for step in self.written for write in step.effect.writes))

    @property
    def row_states(self) -> list[RowResult]:
        """The latest result of each row. One that was left is done once the model has made a write for it."""
        start = next((at for at, step in enumerate(self.steps) if step.move.kind == FOR_EACH), len(self.steps))
        row, written = "", set[str]()
        for step in self.steps[start:]:
            row = step.move.row.text if step.move.row else row
            if row and step.effect.writes and step.effect.has_acted and not step.effect.problem:
                written.add(row)
        latest = {it.text: it for it in self.rows}
        return [replace(it, problem="") if it.text in written else it for it in latest.values()]

    @property
    def rows_left(self) -> list[RowResult]:
        return [it for it in self.row_states if it.problem]

    @property
    def unsent(self) -> list[Edit]:
        """The edits since the last write, on the page in use."""
        edits: list[Edit] = []
        for step in self.made:
            edits = [] if step.effect.writes or step.effect.has_moved else [*edits, *step.effect.edits]
        return edits
