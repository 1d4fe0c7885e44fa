"""Whether the user has agreed to something in one tab: in advance, for its action, or when asked now."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from kitfox_core import consent
from kitfox_core.consent import Question, Standing
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_servers.browser.guard.action import Action
from kitfox_servers.browser.tabs.hold import Hold
from kitfox_servers.toolkit import ToolError, approved, client_wishes, require

_SENDING_TOPICS = (consent.RESEND, consent.UPLOAD, consent.SCRIPT)


def refusal(question: Question, read_only: bool) -> ToolError:
    why = "kitfox is read-only (--read-only)" if read_only else "It was not approved"
    return ToolError(f"Not done: {question.summary}, on {question.site}. {why}.", declined=True)


def is_read_only(settings: ApprovalsSettings) -> bool:
    return settings.read_only or bool(client_wishes().get("read_only"))


class Consents:
    def __init__(self, hold: Hold, settings: ApprovalsSettings, has_yes: Callable[[Action], Awaitable[bool]]) -> None:
        self._hold, self._settings, self._has_yes = hold, settings, has_yes
        self._agreed: dict[str, None] = {}
        self.standing = Standing()
        self.are_needed = self.read_only = self.is_strict = self.announces = False

    def heed_client(self) -> None:
        """Take the rules and the standing answers that the running call has brought."""
        wishes = client_wishes()
        self.read_only = is_read_only(self._settings)
        self.is_strict = self.read_only or "strict" in (self._settings.mode, wishes.get("mode"))
        self.are_needed = self.read_only or approved() is not None
        self.announces = wishes.get("announces", self.announces)
        self.standing = Standing(**wishes["standing"]) if "standing" in wishes else self.standing

    @property
    def cover_all(self) -> bool:
        return self.standing.everything and not self.read_only

    def take_agreed(self) -> list[str]:
        """The keys of all that has gone out under a yes since the last call."""
        agreed, self._agreed = self._agreed, {}
        return list(agreed)

    async def announce(self, action: Action, question: Question) -> bool:
        """Keep a write back until the client knows of it. Returns whether it may leave."""
        async with self._hold.turn:
            if self.announces and not action.refused:
                is_free = await self._hold.ask(replace(question, topic=consent.ANNOUNCEMENT))
                self.announces, action.refused = not is_free, None if is_free else question
        return not action.refused

    async def decide(self, action: Action, question: Question, is_held: bool, is_request: bool) -> bool:
        """`is_held`: the action has begun and must not be done over, so it waits for the answer."""
        sends = consent.is_write(question.topic) or question.topic in _SENDING_TOPICS
        async with self._hold.turn:
            if action.refused or (sends and await self._has_yes(action)):
                pass
            elif sends and self.read_only:
                action.refused = question
            elif self.standing.allows(question):
                # Always, said of a button, covers what it sends. An address or a replay's list covers only itself.
                action.has_yes |= sends and not is_request and self.standing.has_always(question)
            elif not is_held or (approved() is None and not is_request):
                require(question)
                action.has_yes |= sends
            elif await self._hold.ask(question):
                action.has_yes |= sends
            else:
                action.refused = question
        if not action.refused:
            self._agreed[question.key] = None
        return not action.refused
