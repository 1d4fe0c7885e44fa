"""Makes a tool call only with the user's yes, where the server or the tool's annotations say that it needs one."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from kitfox.tools import saved_approvals
from kitfox.tools.toolbox import Consents, OnProgress, Output, Toolbox
from kitfox.tools.user import User
from kitfox_core import consent, paths, sites
from kitfox_core.consent import Question, Standing
from kitfox_core.text import shorten

_MOST_QUESTIONS = 20  # for one call
BeforeWrite = Callable[[Question], Awaitable[bool]]  # returns whether the write may leave


class Approvals:
    """Those of one conversation."""

    def __init__(self, toolbox: Toolbox, user: User) -> None:
        self._toolbox, self.user = toolbox, user
        self._asking = asyncio.Lock()
        self.written = ""  # all that the user wrote
        self.recorded: list[str] = []  # what a replay's user agreed to when it was saved
        self.agreed: dict[str, None] = {}  # the keys of all that has had a yes in this turn
        self._given: set[str] = set()  # those that are asked about the first time, and not each time
        self.before_write: BeforeWrite | None = None  # is awaited before the first one leaves
        self.has_written = False  # since then

    def heard(self, text: str) -> None:
        self.written += f" {text}"

    @property
    def said(self) -> str:
        return self.written.lower()

    def _is_named(self, origin: str) -> bool:
        target = sites.target_of(origin)
        if not target:
            return False
        host = re.escape(str(target).rpartition(":")[0])
        port = f"(:{target.port})?" if target.port in (80, 443) else f":{target.port}"
        return bool(re.search(rf"(?<![\w.-]){host}{port}(?![\w-]|[.:]\w)", self.said))

    def _standing(self, is_guess: bool = False) -> Standing:
        always = [Question(topic, site, "").key for topic, site in saved_approvals.read()]
        return Standing(self.user.agrees and not is_guess, [*always, *self._given], self.recorded)

    async def allows(self, question: Question) -> bool:
        async with self._asking:  # calls that run side by side ask one after another
            return await self._decide(question)

    async def _announce(self, question: Question) -> bool:
        if self.before_write and not self.has_written:
            self.has_written = await self.before_write(question)
            return self.has_written
        return True

    async def _decide(self, question: Question) -> bool:
        if question.topic == consent.ANNOUNCEMENT:
            return await self._announce(question)
        if question.topic == consent.PRIVATE and (self._is_named(question.site) or question.key in self._given):
            return True
        if not self._standing().allows(question):
            choice = await self.user.approve(question) if self.user.present else "no"
            if choice == "no":
                return False
            if choice == "always":
                with suppress(paths.WriteError):  # the yes still counts for this time
                    saved_approvals.add(question.topic, question.site)
            if question.topic == consent.PRIVATE or question.topic.startswith("secret"):
                self._given.add(question.key)
        self.agreed[question.key] = None
        return True

    def declined(self, question: Question) -> Output:
        why = "You said no" if self.user.present else "There is no terminal to ask in; --yes agrees"
        return Output(f"Not approved: {question.summary}, on {question.site}. {why}.", True, {"declined": True})

    async def call(
        self, tool: str, arguments: dict[str, Any], progress: OnProgress | None = None, is_guess: bool = False
    ) -> Output:
        """`is_guess`: code has picked the control as a list's pager, so only a POST for more rows can be agreed to."""
        if server := self._toolbox.asks_first.get(tool):
            action = f"call {tool} with {shorten(json.dumps(arguments, ensure_ascii=False), 600)}"
            if self._toolbox.rules.read_only:
                return Output(f"Not done: {action}. kitfox is read-only (--read-only).", True, {"declined": True})
            if not (
                await self.allows(question := Question(f"tool {tool}", server, action))
                and await self._announce(question)
            ):
                return self.declined(question)
        url, approved = str(arguments.get("url") or "").lower(), list[Question]()
        is_users = bool(url and re.search(rf"(?<![\w/]){re.escape(url)}(?!\S*\w)", self.said))
        while True:
            announces = bool(self.before_write) and not (self.has_written or is_guess)
            consents = Consents(self._standing(is_guess), is_users, approved, announces)
            if "approval" not in (output := await self._toolbox.call(tool, arguments, progress, consents)).meta:
                break
            question, is_held = Question(**output.meta["approval"]), output.meta.get("held")
            may_ask = not is_guess or (is_held and question.topic.startswith("POST "))
            try:
                is_allowed = len(approved) < _MOST_QUESTIONS and bool(may_ask) and await self.allows(question)
            except paths.WriteError:  # an announcement could not be written down
                await self._toolbox.call("drop_held", {"tab_id": arguments.get("tab_id")})
                raise
            if not is_allowed:
                if is_held:
                    await self._toolbox.call("drop_held", {"tab_id": arguments.get("tab_id")})
                return self.declined(question)
            approved.append(question)
        self.agreed |= dict.fromkeys(output.meta.get("agreed", []))
        if origin := sites.origin_of(output.meta.get("url", "")) if "tab_id" in output.meta else "":
            self._given.add(Question(consent.PRIVATE, origin, "").key)  # a tab is there already
        return output
