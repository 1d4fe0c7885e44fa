"""Follows recorded solutions in WebArena-Infinity and in the jobs' applications, and keeps each step's situation."""

import asyncio
import copy
import importlib
import tempfile
import tomllib
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bench.runner import database_suite
from bench.runner.counting_user import CountingUser
from bench.suites.webarena import Application
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.moves import ways
from kitfox.loop.moves.offering import Offer
from kitfox.loop.page import Control, Page
from kitfox.loop.place import Place
from kitfox.loop.policy import choosing, planning
from kitfox.loop.trace import Move, PlanStep, Trace
from kitfox.session import Session
from kitfox.tools.toolbox import open_toolbox
from kitfox_core.model import Message, ModelInfo, connect
from kitfox_core.settings import load

SOLUTIONS = Path(__file__).parents[1] / "suites/webarena_solutions.toml"
JOBS_SOLUTIONS = tomllib.loads(SOLUTIONS.with_name("jobs_solutions.toml").read_text("utf-8"))


@dataclass
class Situation:
    """A moment of a task, and the controls of which one is right, each with its kind of move. With none, it is over."""

    app: str
    trace: Trace
    page: Page
    places: list[Place]
    right: list[tuple[Control, str]]
    may_finish: bool


def fitting(moves: list[Move], wanted: str) -> list[Move]:
    """`wanted` is a label, perhaps after " > " and words of its row or place. Those on the page in use come first."""
    words, _, label = wanted.rpartition(" > ")
    found = [it for it in moves if it.label == label and lexical.has_all(words, f"{it.owner} {it.context}")]
    return [it for it in found if not it.place] or found


class Follower:
    def __init__(self, app: str, solution: dict[str, Any]) -> None:
        self._app, self._plan, self._moves = app, solution["plan"], list(solution["moves"])
        self._last: choosing.Choice | None = None
        self.situations: list[Situation] = []

    async def plan(self, _: Context) -> tuple[PlanStep, ...]:
        return tuple(PlanStep("change", *step) for step in self._plan)

    def _note(self, context: Context, offer: Offer, found: list[Move]) -> None:
        assert context.page
        places = list(map(copy.copy, dict.fromkeys(it.place for it in offer.ranked if it.place)))
        trace = replace(context.trace, steps=list(context.trace.steps))
        right = [(it.control, it.kind) for it in found if it.control]
        self.situations.append(Situation(self._app, trace, context.page, places, right, ways.FINISH in offer.suggested))

    def _next(self, context: Context, offer: Offer) -> tuple[Move, Any]:
        if not self._moves:
            self._note(context, offer, [])
            return ways.FINISH, None
        wanted, _, value = self._moves.pop(0).partition(" = ")
        if not (found := fitting(offer.ranked, wanted)):
            return next((it for it in [*offer.suggested, *offer.others] if it.label == wanted), ways.GIVE_UP), value
        self._note(context, offer, found)
        return found[0], value

    async def choose(self, context: Context, offer: Offer) -> list[choosing.Choice]:
        """It overrules every objection."""
        last = context.trace.steps[-1] if context.trace.steps else None
        if not (self._last and last and last.effect.objection and last.move.control):
            self._last = choosing.Choice(*self._next(context, offer), Message("assistant", "."), ".")
        return [self._last]


async def play(task: str, url: str, follower: Follower, session: Session) -> Answer:
    with patch.object(planning, "make_plan", follower.plan), patch.object(choosing, "choose", follower.choose):
        async with open_toolbox(session.settings) as session.toolbox:
            agent = await session.agent(Conversation.new(session.settings.agent.history_dir))
            events = [event async for event in agent.turn(task, url)]
    assert isinstance(events[-1], Answer)
    return events[-1]


def session_without_model(stack: ExitStack) -> Session:
    settings = load().settings
    settings.agent.history_dir, settings.search.fallback = stack.enter_context(tempfile.TemporaryDirectory()), False
    settings.files.download_dir = settings.agent.history_dir
    model = connect(settings.model)
    stack.enter_context(patch.object(model, "_info", ModelInfo(1 << 16, tools=False, thinking=False)))
    return Session(settings, model, None, CountingUser())  # type: ignore[arg-type]


async def _play_all(checkout: Path, stack: ExitStack) -> list[Situation]:
    session, situations = session_without_model(stack), []
    for name, tasks in tomllib.loads(SOLUTIONS.read_text("utf-8")).items():
        app = Application(checkout / "apps" / name, stack)
        for key, solution in tasks.items():
            app.reset()
            follower = Follower(name, solution)
            answer = await play(app.tasks[f"task_{key}"]["instruction"], app.url, follower, session)
            is_solved = app.is_solved(f"task_{key}")
            situations += follower.situations if is_solved else []
            print(f"{name}/{key}: {'solved' if is_solved else 'not solved'}, {answer.outcome}", flush=True)
    return situations


async def _play_jobs(site: database_suite.Application, name: str, session: Session) -> list[Situation]:
    situations = []
    for key, solution in JOBS_SOLUTIONS[name].items():
        site.reset()
        follower = Follower(name, solution)
        answer = await play(solution["task"], site.url + solution["start"], follower, session)
        situations += follower.situations if answer.changed or answer.files else []
        print(f"{name}/{key}: {answer.outcome}: {answer.text}", flush=True)
    return situations


def play_all(checkout: Path) -> list[Situation]:
    """The steps of the runs that solved their task, or in the jobs' applications changed or saved something."""
    with ExitStack() as stack:
        situations = asyncio.run(_play_all(checkout, stack))
    for name in JOBS_SOLUTIONS:
        with ExitStack() as stack:
            site = stack.enter_context(importlib.import_module(f"bench.sites.{name}").serve())
            situations += asyncio.run(_play_jobs(site, name, session_without_model(stack)))
    return situations
