"""Runs the agent's loop with you in place of the model. It prints each request, and reads the reply from stdin.

A request extends the one before it, so only its new part is printed. Reply with one line of JSON. For a move, its
name will do, followed by " = " and its value if it takes one.
"""

import argparse
import asyncio
import json
import sys
from collections.abc import AsyncGenerator
from itertools import takewhile

from kitfox.cli import reporting
from kitfox.conversation.history import Conversation
from kitfox.session import Session
from kitfox.tools.toolbox import open_toolbox
from kitfox.tools.user import User
from kitfox_core.errors import KitfoxError
from kitfox_core.model import Completion, Delta, Message, Model, ModelError, ModelInfo, Request
from kitfox_core.settings import load
from kitfox_core.settings.schema import ModelSettings


class Person(Model):
    def __init__(self, settings: ModelSettings, is_small: bool) -> None:
        super().__init__(settings)
        self._is_small, self._seen = is_small, list[Message]()

    async def answer(self, new: list[Message]) -> str:
        print("\n".join(f"\n--- {it.role}\n{it.content}" for it in new), "\n--- you", flush=True)
        return await asyncio.to_thread(sys.stdin.readline)

    async def _chat(self, request: Request, sampling: object) -> AsyncGenerator[Delta | Completion]:
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(request.messages, self._seen, strict=False))))
        self._seen = request.messages
        if not (line := await self.answer(request.messages[min(shared, len(request.messages) - 1) :])):
            raise ModelError("The input ended before the task did.")
        choice, has_value, value = line.strip().partition(" = ")
        move = {"choice": choice} | ({"value": value} if has_value else {})
        yield Delta(line if line.startswith("{") else json.dumps(move))
        yield Completion()

    async def _describe(self) -> ModelInfo:
        return ModelInfo(self.settings.context_tokens, tools=False, thinking=False, parameters=int(self._is_small))

    async def load(self) -> None:
        pass

    async def installed(self) -> list[str]:
        return []

    def _unreachable(self) -> str:
        return ""

    def _missing(self) -> str:
        return ""


async def _play(args: argparse.Namespace) -> int:
    settings = load(flags={"model.tool_mode": "guided"}).settings
    async with open_toolbox(settings) as toolbox:
        session = Session(settings, Person(settings.model, args.small), toolbox, User(agrees=args.yes))
        agent = await session.agent(Conversation.new(settings.agent.history_dir))
        report = await reporting.follow(agent.turn(args.task, args.url), agent.conversation)
    print(f"\n--- {report.answer.outcome}\n{report.text}")
    return report.status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task")
    parser.add_argument("--url", default="", help="the page to start on")
    parser.add_argument("--small", action="store_true", help="use the budgets of a model under 7B")
    parser.add_argument("--yes", action="store_true", help="agree to every write; without it, none is made")
    try:
        return asyncio.run(_play(parser.parse_args()))
    except KitfoxError as error:
        print(f"probe_play: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
