"""Makes a tool call only with the user's yes, where the server or the tool's annotations say that it needs one."""

import json
import re
from typing import Any

from mcp.shared.dispatcher import ProgressFnT

from kitfox import standing
from kitfox.toolbox import Output, Toolbox
from kitfox.user import User
from kitfox_core import consent, sites
from kitfox_core.consent import Question
from kitfox_core.text import shorten


class Approvals:
    """Those of one conversation."""

    def __init__(self, toolbox: Toolbox, user: User) -> None:
        self._toolbox, self.user = toolbox, user
        self._said = ""  # all that the user wrote
        self._given: set[tuple[str, str]] = set()
        self._just_agreed = ""  # the site of a submit that the last call was allowed

    def heard(self, text: str) -> None:
        self._said += f" {text.lower()}"

    def _is_named(self, origin: str) -> bool:
        target = sites.target_of(origin)
        if not target:
            return False
        host = re.escape(str(target).rpartition(":")[0])
        port = f"(:{target.port})" + "?" * (target.port in (80, 443))
        return bool(re.search(rf"(?<![\w.-]){host}{port}(?![\w-]|[.:]\w)", self._said))

    async def _allows(self, question: Question) -> bool:
        key = question.topic, question.site
        if self.user.agrees or key in self._given or key in standing.read():
            return True
        if question.topic == consent.PRIVATE and self._is_named(question.site):
            return True
        choice = await self.user.approve(question) if self.user.present else "no"
        if choice == "always":
            standing.write(standing.read() | {key})
        if choice != "no" and (question.topic == consent.PRIVATE or question.topic.startswith("secret")):
            self._given.add(key)  # these are asked about the first time, and not each time
        return choice != "no"

    def _declined(self, question: Question) -> Output:
        why = "You said no" if self.user.present else "There is no terminal to ask in; --yes agrees"
        return Output(f"Not approved: {question.action}, on {question.site}. {why}.", True, {"declined": True})

    async def call(self, tool: str, arguments: dict[str, Any], progress: ProgressFnT | None = None) -> Output:
        if server := self._toolbox.asks_first.get(tool):
            action = f"call {tool} with {shorten(json.dumps(arguments, ensure_ascii=False), 600)}"
            if not await self._allows(question := Question(f"tool {tool}", server, action)):
                return self._declined(question)
        approved: list[Question] = []
        confirmed, self._just_agreed = self._just_agreed, ""
        while "approval" in (output := await self._toolbox.call(tool, arguments, progress, approved)).meta:
            question = Question(**output.meta["approval"])
            is_asked_again = tool == "answer_dialog" and question.site == confirmed
            if len(approved) > 4 or not (is_asked_again or await self._allows(question)):
                return self._declined(question)
            approved.append(question)
            self._just_agreed = question.site if question.topic == consent.SUBMIT else ""
        if origin := sites.origin_of(output.meta.get("url", "")) if "tab_id" in output.meta else "":
            self._given.add((consent.PRIVATE, origin))  # a tab is there already
        return output
