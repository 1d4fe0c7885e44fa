"""The question that a server sends back in place of doing something that needs the user's yes, and standing answers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from kitfox_core.terms import plain

PRIVATE, UPLOAD, RESEND, SCRIPT = "private address", "upload", "send again", "JavaScript"
ANNOUNCEMENT = "announcement"  # needs no yes: a write waits until the client has written down that it leaves
MORE_ROWS = "for each"  # repeating on a list's other rows what was done to the first
ANY_WRITE = "submit"  # as a saved approval, it covers every button and request of its site
FINAL = "kitfox cannot undo what this creates, sends or deletes."
_WRITE = re.compile(r"[A-Z]+ |press |accept ")


def is_write(topic: str) -> bool:
    """Whether a topic names a request, as in `POST /tickets`, or a control, as in `press "Send"`."""
    return bool(_WRITE.match(topic))


def pattern(key: str, values: Iterable[str]) -> str:
    """A question's key for other records: an id in its path becomes *, and so does a part made from a value."""
    words = {word for value in values for word in plain(value).split()}

    def loosened(part: re.Match[str]) -> str:
        if words & set(plain(unquote(part[0])).split()) or re.fullmatch(r"(?=.*\d)[\da-fA-F-]{8,}", part[0]):
            return "*"
        return re.sub(r"\d+", "*", part[0])

    return re.sub(r"^([A-Z]+ )(\S*?)(/\S*)", lambda it: it[1] + it[2] + re.sub(r"[^/]+", loosened, it[3]), key)


@dataclass(frozen=True)
class Question:
    topic: str  # what "always" covers on the site: an address, a control, a secret, a tool, or one of the above
    site: str
    action: str  # what would be done, in the page's terms
    record: str = ""  # the row, dialog or page that it is done to
    changes: list[str] = field(default_factory=list)  # each field with its old and its new value
    request: str = ""  # what would be sent
    is_final: bool = False  # it does more than set fields, which is all that `kitfox undo` can put back

    @property
    def key(self) -> str:
        """How a history and a replay keep the yes to it."""
        return f"{self.topic} on {self.site}"

    @property
    def scope(self) -> str:
        """What "always" covers, for the user."""
        return "repeating any allowed change on more rows" if self.topic == MORE_ROWS else self.topic

    @property
    def summary(self) -> str:
        """All of it in one line."""
        deed = f'{self.action} in "{self.record}"' if self.record else self.action
        details = "; ".join(filter(None, [*self.changes, self.request]))
        return f"{deed} ({details})" if details else deed

    def __str__(self) -> str:
        head = f'On {self.site}, in "{self.record}":' if self.record else f"On {self.site}:"
        details = [*self.changes, f"Sends {self.request}"] if self.request else self.changes
        return "\n  ".join([f"{head} {self.action}", *details, *([FINAL] if self.is_final else [])])


@dataclass(frozen=True)
class Standing:
    """What the user has agreed to in advance. A client sends it with each call."""

    everything: bool = False  # --yes
    always: list[str] = field(default_factory=list)  # questions' keys
    recorded: list[str] = field(default_factory=list)  # those of a replay, where * stands for a part of a path

    def has_always(self, question: Question) -> bool:
        is_covered = is_write(question.topic) and f"{ANY_WRITE} on {question.site}" in self.always
        return self.everything or is_covered or question.key in self.always

    def allows(self, question: Question) -> bool:
        patterns = (re.escape(key).replace(r"\*", "[^/ ]*") for key in self.recorded)
        return self.has_always(question) or any(re.fullmatch(it, question.key) for it in patterns)
