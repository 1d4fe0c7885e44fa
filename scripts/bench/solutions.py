"""Measures the proof with no model, on recorded solutions in WebArena-Infinity and in the jobs' applications.

A stand-in for the model makes a solution's moves, and then says that it has finished. A true run should be called
done, and a sabotaged one should not.
"""

import asyncio
import copy
import importlib
import re
import statistics
import tempfile
import tomllib
from argparse import ArgumentParser, Namespace
from collections import Counter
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

SOLUTIONS = Path(__file__).parent / "suites/webarena_solutions.toml"
JOBS_SOLUTIONS = tomllib.loads(SOLUTIONS.with_name("jobs_solutions.toml").read_text("utf-8"))
SABOTAGES = ("stops early", "takes another move", "server refuses")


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
    def __init__(self, app: str, solution: dict[str, Any], sabotage: str = "") -> None:
        self._app, self._plan, self._moves, self._sabotage = app, solution["plan"], list(solution["moves"]), sabotage
        self._wrong_at = max((at for at, it in enumerate(self._moves) if " > " in it or " = " in it), default=0)
        self._last: choosing.Choice | None = None
        self.situations: list[Situation] = []
        self._made = 0

    async def plan(self, _: Context) -> tuple[PlanStep, ...]:
        return tuple(PlanStep("change", *step) for step in self._plan)

    def _note(self, context: Context, offer: Offer, found: list[Move]) -> None:
        assert context.page
        places = list(map(copy.copy, dict.fromkeys(it.place for it in offer.ranked if it.place)))
        trace = replace(context.trace, steps=list(context.trace.steps))
        right = [(it.control, it.kind) for it in found if it.control]
        self.situations.append(Situation(self._app, trace, context.page, places, right, ways.FINISH in offer.suggested))

    def _next(self, context: Context, offer: Offer) -> tuple[Move, Any]:
        if not self._moves or (self._sabotage == SABOTAGES[0] and len(self._moves) == 1):
            self._note(context, offer, [])
            return ways.FINISH, None
        wanted, _, value = self._moves.pop(0).partition(" = ")
        is_wrong, self._made = self._sabotage == SABOTAGES[1] and self._made == self._wrong_at, self._made + 1
        if not (found := fitting(offer.ranked, wanted)):
            return next((it for it in [*offer.suggested, *offer.others] if it.label == wanted), ways.GIVE_UP), value
        if is_wrong and (
            other := next((it for it in offer.ranked if it not in found and it.kind == found[0].kind), None)
        ):
            now = other.control.shown if other.control else ""
            return other, next((it for it in other.values if it != now), value)
        self._note(context, offer, found)
        return found[0], value

    async def choose(self, context: Context, offer: Offer) -> list[choosing.Choice]:
        """It overrules every objection, so that only the proof is measured."""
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


async def _play_all(checkout: Path, only: str, sabotages: bool, stack: ExitStack) -> list[Situation]:
    session, counts, questions, situations = session_without_model(stack), Counter[str](), [], []
    for name, tasks in tomllib.loads(SOLUTIONS.read_text("utf-8")).items():
        app = Application(checkout / "apps" / name, stack)
        for number, (key, solution) in enumerate(tasks.items()):
            if not re.search(only, f"{name}/{key}"):
                continue
            sabotage = SABOTAGES[number % len(SABOTAGES)] if sabotages else ""
            app.refuses, follower = sabotage == SABOTAGES[2], Follower(name, solution, sabotage)
            session.user = user = CountingUser()
            app.reset()
            answer = await play(app.tasks[f"task_{key}"]["instruction"], app.url, follower, session)
            is_solved, is_done = app.is_solved(f"task_{key}"), answer.outcome == "done"
            questions.append(user.questions)
            situations += follower.situations if is_solved else []
            counts.update(runs=1, solved=is_solved, true_done=is_solved and is_done, false_done=is_done > is_solved)
            told = f": {answer.text}" if is_done != is_solved or not (is_solved or sabotage) else ""
            print(f"{name}/{key} {sabotage}: solved {is_solved}, {answer.outcome}{told}", flush=True)
    print(f"Solved {counts['solved']} of {counts['runs']}, of which {counts['true_done']} were called done.")
    print(f"Called done, and not solved: {counts['false_done']}")
    print(f"Approval questions, median: {statistics.median(questions or [0]):g}, most: {max(questions, default=0)}")
    return situations


async def _play_jobs(site: database_suite.Application, name: str, only: str, session: Session) -> list[Situation]:
    situations = []
    for key, solution in JOBS_SOLUTIONS[name].items():
        if re.search(only, f"{name}/{key}"):
            site.reset()
            answer = await play(
                solution["task"], site.url + solution["start"], follower := Follower(name, solution), session
            )
            situations += follower.situations if answer.changed or answer.files else []
            print(f"{name}/{key}: {answer.outcome}: {answer.text}", flush=True)
    return situations


def play_jobs(only: str = "") -> list[Situation]:
    """Returns the steps of the runs that changed or saved something."""
    situations = []
    for name in (
        name for name, tasks in JOBS_SOLUTIONS.items() if any(re.search(only, f"{name}/{it}") for it in tasks)
    ):
        with ExitStack() as stack:
            site = stack.enter_context(importlib.import_module(f"bench.sites.{name}").serve())
            situations += asyncio.run(_play_jobs(site, name, only, session_without_model(stack)))
    return situations


def play_all(checkout: Path, only: str = "", sabotages: bool = False) -> list[Situation]:
    """Returns the steps of the runs that solved their task."""
    with ExitStack() as stack:
        return asyncio.run(_play_all(checkout, only, sabotages, stack))


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sabotage", action="store_true", help=f"in turn: {', '.join(SABOTAGES)}")
    parser.add_argument("--only", metavar="PATTERN", default="", help="such as gmail/e1$")


def run(args: Namespace) -> None:
    play_all(args.checkout, args.only, args.sabotage)
    if not args.sabotage:
        play_jobs(args.only)
