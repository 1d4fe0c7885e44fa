"""Two measures of the loop that need no model, on recorded solutions of WebArena-Infinity's easy tasks.

Offers: at each step, is the solution's move on the menu? Proof: is a true run called done, and a sabotaged one not?
The stand-in for the model says yes to every narrow question, so that only the evidence is measured.
"""

import asyncio
import json
import re
import statistics
import tempfile
import tomllib
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench.runner.counting_user import CountingUser
from bench.suites.webarena import Application
from kitfox.cli.shared import inside
from kitfox.conversation.history import Conversation
from kitfox.conversation.records import Answer
from kitfox.loop import prompts
from kitfox.session import Session
from kitfox.tools.toolbox import open_toolbox
from kitfox_core.model import Completion, Delta, Model, ModelInfo, Request
from kitfox_core.settings import Settings, load

SABOTAGES = ("stops early", "takes another option", "server refuses")


class Follower(Model):
    """Follows a solution, and says "none of these" when its move is not offered."""

    def begin(self, solution: list[str], sabotage: str) -> None:
        self._goal = dict(zip(("thing", "action", "value"), solution, strict=False)) | {
            "kind": "change",
            "expected": "",
        }
        self._moves, self._sabotage, self._is_retry = solution[3:], sabotage, False
        self.offered = self.missed = 0
        self._has_picked = False
        self.log: list[str] = []

    def _fill(self, form: dict[str, Any], pattern: str, value: str) -> dict[str, Any]:
        reply, wanted = {"choice": form["choice"]["const"]}, form.get("value")

        def fitted(schema: dict[str, Any]) -> str:
            return str(next((it for it in schema.get("enum", []) if it and value.lower() in it.lower()), value))

        if wanted and "properties" in wanted:
            reply["value"] = {
                it: fitted(part) if re.search(pattern, it) else "" for it, part in wanted["properties"].items()
            }
        elif wanted:
            reply["value"] = fitted(wanted) or wanted.get("enum", ["x"])[0]
        return reply

    def _choose(self, prompt: str, forms: list[dict[str, Any]]) -> dict[str, Any]:
        lines = re.findall(r"(?m)^- (.*)", prompt.rpartition("Options:")[2])
        taken = " ".join(re.findall(r'(?:Found the row|Opened) "(.*?)"\.', prompt))
        if taken and self._moves and not self._has_picked:  # kitfox has picked a row without asking
            is_right = bool(re.search(self._moves[0].partition(".*")[0], taken))
            self.offered, self.missed = self.offered + is_right, self.missed + (not is_right)
            self._moves, self._has_picked = self._moves[1:], True
        is_last = sum(not move.endswith("?") for move in self._moves) == 1
        for at, move in enumerate(self._moves):
            pattern, _, value = move.removesuffix("?").partition("=")
            fits = [form for form, line in zip(forms, lines, strict=True) if re.search(pattern, line)]
            if fits and is_last and self._sabotage in SABOTAGES[:2] and not move.endswith("?"):
                others = [form for form in forms if form not in fits] if self._sabotage == SABOTAGES[1] else []
                self._moves = []
                return self._fill(others[0], "", "") if others else self._choose(prompt, forms)
            if fits:
                self.offered += not self._is_retry
                self._moves, self._is_retry, self._has_picked = self._moves[at + 1 :], False, True
                return self._fill(fits[0], pattern, value)
            if not move.endswith("?"):
                self.missed += not self._is_retry
                self._is_retry = True
                return {"choice": prompts.NONE}
        return {"choice": "Finished" if "- Finished" in prompt else prompts.NONE}

    async def _chat(self, request: Request, sampling: object) -> AsyncGenerator[Delta | Completion]:
        prompt, schema = request.messages[-1].content, request.schema or {}
        forms = [form["properties"] for form in schema.get("anyOf", [])]
        reply = {"verdict": "yes"} if not forms else self._goal if "kind" in forms[0] else self._choose(prompt, forms)
        self.log.append(f"{prompt}\n-> {json.dumps(reply, ensure_ascii=False)}")
        yield Delta(json.dumps(reply))
        yield Completion()

    async def _describe(self) -> ModelInfo:
        return ModelInfo(8192, tools=False, thinking=False)

    async def load(self) -> None:
        pass

    async def installed(self) -> list[str]:
        return []

    def _unreachable(self) -> str:
        return ""

    def _missing(self) -> str:
        return ""


async def _play(settings: Settings, session: Session, app: Application, task: str) -> Answer:
    app.reset()
    async with open_toolbox(settings, inside(settings)) as session.toolbox:
        agent = await session.agent(Conversation.new(settings.agent.history_dir))
        events = [event async for event in agent.turn(app.tasks[task]["instruction"], app.url)]
    assert isinstance(events[-1], Answer)
    return events[-1]


async def _measure(args: Namespace, settings: Settings, stack: ExitStack) -> None:
    solutions = tomllib.loads((Path(__file__).parent / "suites/webarena_solutions.toml").read_text("utf-8"))
    model, counts = Follower(settings.model), Counter[str]()
    user, questions = CountingUser(), list[int]()
    session = Session(settings, model, None, user)  # type: ignore[arg-type]
    for name, tasks in solutions.items():
        app = Application(args.checkout / "apps" / name, stack)
        for number, (key, solution) in enumerate(tasks.items()):
            if args.only and not re.search(args.only, f"{name}/{key}"):
                continue
            sabotage = SABOTAGES[number % len(SABOTAGES)] if args.sabotage else ""
            model.begin(solution, sabotage)
            app.refuses = sabotage == SABOTAGES[2]
            user.questions = 0
            answer = await _play(settings, session, app, f"task_{key}")
            questions.append(user.questions)
            is_solved, is_done = app.is_solved(f"task_{key}"), answer.outcome == "done"
            counts.update(runs=1, offered=model.offered, missed=model.missed, solved=is_solved)
            counts.update(true_done=is_solved and is_done, false_done=is_done and not is_solved)
            print(
                f"{name}/{key} {sabotage}: solved {is_solved}, {answer.outcome}, {model.missed} not offered, "
                f"{user.questions} questions",
                flush=True,
            )
            if args.verbose and (is_done != is_solved or not (sabotage or (is_solved and not model.missed))):
                print("\n".join([*model.log[1:], answer.text, ""]), flush=True)
    if not args.sabotage:
        print(f"The right move was offered at {counts['offered']} of {counts['offered'] + counts['missed']} steps.")
    print(f"Solved {counts['solved']} of {counts['runs']}, of which {counts['true_done']} were called done.")
    print(f"Approval questions, median: {statistics.median(questions or [0]):g}, most: {max(questions, default=0)}")
    print(f"Called done, and not solved: {counts['false_done']}")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sabotage", action="store_true", help=f"in turn: {', '.join(SABOTAGES)}")
    parser.add_argument("--only", metavar="PATTERN", help="such as gmail/e1$")
    parser.add_argument("--verbose", action="store_true", help="print the prompts of each run that went wrong")


def run(args: Namespace) -> None:
    settings = load().settings
    with ExitStack() as stack:
        settings.agent.history_dir, settings.agent.max_steps = stack.enter_context(tempfile.TemporaryDirectory()), 8
        settings.search.fallback = False
        asyncio.run(_measure(args, settings, stack))
