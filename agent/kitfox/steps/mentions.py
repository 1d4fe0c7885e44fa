"""Where a task names a label, and in what sense."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kitfox import wording
from kitfox.steps import dates
from kitfox_core.terms import UNSPACED, fold

_CLAUSE_END = re.compile(
    r"[.;!?](?=\s|$)|,?\s+(?:and\s+)?then\b|,?\s+and\s+(?=(?:click|press|hit|submit|save|send|tap)\b)", re.I
)
_REFUSAL = re.compile(r"\b(not|don't|never|except|without|but|other than|instead of|avoid|leave)\b[^.;]*$", re.I)
_UNDO = re.compile(r"\b(uncheck|untick|deselect|unselect|turn off|switch off|disable|clear)\b", re.I)
_DO = re.compile(r"\b(check|tick|select|turn on|switch on|enable|choose|click|press|enter|type)\b", re.I)
_SMALL_WORDS = {
    "a",
    "an",
    "the",
    "and",
    "or",
    "of",
    "to",
    "in",
    "on",
    "at",
    "for",
    "with",
    "it",
    "is",
    "as",
    "by",
    "from",
}
_PLACES = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINAL = re.compile(
    rf"\b(\d+(?:st|nd|rd|th)|{'|'.join(_PLACES)}) "
    r"(?:input )?(text ?(?:box|area|field)|field|check ?box|radio|tab|button)\b",
    re.I,
)
_STATED = re.compile(
    r"(?: [a-z]+)? (?:is now|is|should be) ((?:[A-Z\d+]|[\w.]+@)[^,;_]*?)(?=[,;]|[.!](?: |$)| (?:and|then|so|but) |$)"
)
_ROLES = {"textarea": "textbox", "textfield": "textbox", "field": "textbox"}
# People call an icon by its look, and pages label it by its job.
_LOOKS = {
    "close": ("x", "×", "cross"),
    "dismiss": ("x", "×"),
    "menu": ("hamburger",),
    "search": ("magnifying glass",),
    "delete": ("trash icon", "bin icon"),
    "edit": ("pencil icon",),
    "settings": ("gear icon", "cog icon"),
    "trash": ("delete",),
}


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    strength: int  # 1 for the words, plus 1 for their case and 2 for quotation marks
    clause: int
    refused: bool  # "do not press Send"
    undone: bool  # "untick News"


class Mentions:
    def __init__(self, task: str) -> None:
        self.task = task
        self.quotes = wording.quotes(task)
        self._quoted = [
            m.span() for quote in self.quotes for m in re.finditer(f"(?<=\\W){re.escape(quote)}(?=\\W)", task)
        ]
        masked = list(task)
        for start, end in self._quoted:
            masked[start:end] = "_" * (end - start)
        self._masked = "".join(masked)
        self._ends = [match.end() for match in _CLAUSE_END.finditer(self._masked.rstrip(".!? "))]

    @cached_property
    def clauses(self) -> list[str]:
        edges = [0, *self._ends, len(self.task)]
        return [self._masked[start:end] for start, end in itertools.pairwise(edges)]

    def clause_at(self, position: int) -> int:
        return sum(edge <= position for edge in self._ends)

    def find(self, label: str) -> Mention | None:
        """Where the task names a label, by its words or by the look of its usual icon."""
        return next(filter(None, map(self._find, [label, *_LOOKS.get(label.lower(), ())])), None)

    def _find(self, label: str) -> Mention | None:
        """The strongest place where the label stands as whole words. Of equals it is the last, as verbs come first."""
        label = label.strip(" :*")
        if not label:
            return None
        edge = f"[^\\W{UNSPACED}]"
        pattern = f"(?<!{edge})" + r"\s*".join(map(re.escape, label.split())) + f"(?!{edge})"
        found = []
        for match in re.finditer(pattern, dates.blanked(self.task) if label.isdecimal() else self.task, re.I):
            start, end = match.span()
            quoted = (start, end) in self._quoted
            inside = any(left <= start and end <= right for left, right in self._quoted)
            if not quoted and (inside or fold(label) in _SMALL_WORDS or not re.search(r"\w", label)):
                continue
            clause = self.clause_at(start)
            before = self._masked[([0, *self._ends])[clause] : start]
            refusal, undo = _REFUSAL.search(before), list(_UNDO.finditer(before))
            refused = bool(refusal) and not re.search(
                r",|\bbut (click|press|select|tick|check)\b", before[refusal.start() if refusal else 0 :]
            )
            undone = bool(undo) and not _DO.search(before, undo[-1].end())
            found.append(Mention(start, end, 1 + (match[0] == label) + 2 * quoted, clause, refused, undone))
        return max(reversed(found), key=lambda mention: mention.strength, default=None)

    def ordinals(self) -> Iterator[tuple[str, int, Mention]]:
        """Controls named by their place, as in "the second checkbox": each one's role and number."""
        for match in _ORDINAL.finditer(self._masked):
            place, kind = match[1].lower(), match[2].lower().replace(" ", "")
            number = _PLACES.index(place) + 1 if place in _PLACES else int(place[:-2])
            clause = self.clause_at(match.start())
            yield _ROLES.get(kind, kind), number, Mention(*match.span(), 2, clause, refused=False, undone=False)

    def quote_after(self, mention: Mention) -> str:
        """The quotation that belongs to a field's name: `city "Oslo"`, or `"Oslo" as the city`."""
        for start, end in self._quoted:
            if start >= mention.end and re.fullmatch(
                r"\W*(?:(?:is|to|of|with|as|field|box)\W+){0,2}", self.task[mention.end : start]
            ):
                return self.task[start:end]
        for start, end in self._quoted:
            if end <= mention.start and re.fullmatch(
                r"\W*(?:in|into|as|for)\W+(?:(?:the|a|my|your)\W+)?", self.task[end : mention.start]
            ):
                return self.task[start:end]
        return ""

    def added_before(self, mention: Mention) -> str:
        """The item in "add Ana to the watchers", where what the field holds is to stay."""
        found = re.search(r"(?i)\badd (\W_+\W|[\w@.-]+) to (?:the |my |our )?$", self._masked[: mention.start])
        return self.task[slice(*found.span(1))].strip("\"'“”‘’`") if found else ""

    def stated_after(self, mention: Mention) -> str:
        """The value in "my city is now Oslo". A capital, a digit or an @ tells it from a description."""
        found = _STATED.match(self._masked, mention.end)
        return found[1] if found else ""

    @cached_property
    def names(self) -> list[str]:
        """Handles, and words with a capital inside a sentence whose others mostly have none."""
        inner = re.findall(r"(?<=[\w,] )(?:@\w+|[A-Z][a-z]{2,})\b", dates.blanked(self._masked))
        return inner if 2 * len(inner) < len(self._masked.split()) else []

    @cached_property
    def how_many(self) -> float:
        """How many controls with one label the task may mean, as in "archive two messages"."""
        if self.says("all|each|every"):
            return math.inf
        count = re.search(rf"\b(\d{{1,2}}|{'|'.join(_COUNTS)}) [a-z]+s\b", self._masked)
        return 1 if not count else _COUNTS.index(count[1]) + 2 if count[1] in _COUNTS else max(int(count[1]), 1)

    def says(self, pattern: str) -> bool:
        """Whether the task, outside its quotations, holds one of these words."""
        return bool(re.search(rf"\b(?:{pattern})\b", self._masked, re.I))
