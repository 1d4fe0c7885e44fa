"""Makes a tool call only with the user's yes, where the server or the tool's annotations say that it needs one."""

import asyncio
import json
import re
from contextlib import suppress
from typing import Any

from mcp.shared.dispatcher import ProgressFnT

from kitfox.tools import saved_approvals
from kitfox.tools.toolbox import Output, Toolbox
from kitfox.tools.user import User
from kitfox_core import consent, paths, sites
from kitfox_core.consent import Question
from kitfox_core.text import shorten


class Approvals:
    """Those of one conversation."""

    def __init__(self, toolbox: Toolbox, user: User) -> None:
        self._toolbox, self.user = toolbox, user
        self._asking = asyncio.Lock()
        self.said = ""  # all that the user wrote
        self._given: set[tuple[str, str]] = set()

    def heard(self, text: str) -> None:
        self.said += f" {text.lower()}"

    def _is_named(self, origin: str) -> bool:
        target = sites.target_of(origin)
        if not target:
            return False
        host = re.escape(str(target).rpartition(":")[0])
        port = f"(:{target.port})" + "?" * (target.port in (80, 443))
        return bool(re.search(rf"(?<![\w.-]){host}{port}(?![\w-]|[.:]\w)", self.said))

    async def allows(self, question: Question) -> bool:
        async with self._asking:  # calls that run side by side ask one after another
            return await self._decide(question)

    async def _decide(self, question: Question) -> bool:
        key = question.topic, question.site
        if self.user.agrees or key in self._given or key in saved_approvals.read():
            return True
        if question.topic == consent.PRIVATE and self._is_named(question.site):
            return True
        choice = await self.user.approve(question) if self.user.present else "no"
        if choice == "always":
            with suppress(paths.WriteError):  # the yes still counts for this time
                saved_approvals.add(*key)
        if choice != "no" and (question.topic == consent.PRIVATE or question.topic.startswith("secret")):
            self._given.add(key)  # these are asked about the first time, and not each time
        return choice != "no"

    def declined(self, question: Question) -> Output:
        why = "You said no" if self.user.present else "There is no terminal to ask in; --yes agrees"
        return Output(f"Not approved: {question.action}, on {question.site}. {why}.", True, {"declined": True})

    async def call(self, tool: str, arguments: dict[str, Any], progress: ProgressFnT | None = None) -> Output:
        if server := self._toolbox.asks_first.get(tool):
            action = f"call {tool} with {shorten(json.dumps(arguments, ensure_ascii=False), 600)}"
            if self._toolbox.rules.read_only:
                return Output(f"Not done: {action}. kitfox is read-only (--read-only).", True, {"declined": True})
            if not await self.allows(question := Question(f"tool {tool}", server, action)):
                return self.declined(question)
        approved: list[Question] = []
        while "approval" in (output := await self._toolbox.call(tool, arguments, progress, approved)).meta:
            question = Question(**output.meta["approval"])
            if len(approved) > 4 or not await self.allows(question):
                if output.meta.get("held"):
                    await self._toolbox.call("drop_held", {"tab_id": arguments.get("tab_id")})
                return self.declined(question)
            approved.append(question)
        if origin := sites.origin_of(output.meta.get("url", "")) if "tab_id" in output.meta else "":
            self._given.add((consent.PRIVATE, origin))  # a tab is there already
        return output
