"""Takes a note for one small question: the model copies a value from a few passages, and code finds where it stands."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from kitfox.loop import arithmetic, lexical, schemas
from kitfox.loop.context import Context
from kitfox.loop.passages import Library, Passage
from kitfox.loop.proof import answer as answering
from kitfox.loop.repair import as_text
from kitfox.loop.research import prompts, support
from kitfox_core import dates
from kitfox_core.notation import Notation
from kitfox_core.terms import language_of

_TOKENS, _RIVALS = 280, 2
_RIVAL_SHARE = 0.7
DATE = re.compile(
    r"\b\d{4}[-/]\d\d[-/]\d\d\b|\b\d\d?[./]\d\d?[./]\d{4}\b"
    r"|\b\d\d?(?:\.|st|nd|rd|th|er| de)? [^\W\d]{3,}\.?(?: de)? \d{4}\b|\b[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?, \d{4}\b"
)
_SCHEMA = schemas.form(answer=schemas.text(160), stated=schemas.YES_OR_NO)


class Unanswered(Exception):
    """The model does not reply in the form that notes need."""


@dataclass(frozen=True)
class Note:
    question: str
    value: str
    passage: Passage
    item: str = ""  # of those that are compared or added

    @property
    def notation(self) -> Notation:
        return Notation.named(language_of(self.passage.text.split()))

    @property
    def date(self) -> datetime.date | None:
        """If it has a day, and only one reading."""
        found = DATE.search(self.value)
        return days[0] if found and len(days := dates.readings(found[0], self.notation)) == 1 else None

    @property
    def figure(self) -> arithmetic.Figure | None:
        """The value's one number that is not from the question. Of a date, that is the year."""
        notation = self.notation.in_column([self.passage.text])
        asked = {it.value for it in arithmetic.figures(self.question)}
        found = arithmetic.figures(self.value, notation) or arithmetic.figures(arithmetic.in_digits(self.value))
        own = [it for it in found if it.value not in asked] or found
        own = own if len(own) == 1 else [it for it in own if re.fullmatch(r"[12]\d{3}", it.written)]
        if len(own) != 1:
            return None
        on_page = [
            it for it in arithmetic.figures(self.passage.text, notation) if it.written.startswith(own[0].written)
        ]
        same = [it for it in on_page if it.written.partition(" ")[0] == own[0].written.partition(" ")[0]]
        return same[0] if same else own[0]  # the page has the unit, which the model may have left out

    def agrees_with(self, other: "Note") -> bool:
        if self.date and other.date:
            return self.date == other.date
        if self.figure and other.figure:
            both = arithmetic.comparable([self.figure, other.figure])
            return bool(both and abs(both[0][0] - both[0][1]) <= abs(both[0][0]) / 200)
        return max(lexical.overlap(self.value, other.value), lexical.overlap(other.value, self.value)) >= 0.5


@dataclass
class Lookup:
    """The tries at one question."""

    item: str = ""
    seen: set[str] = field(default_factory=set)  # the passages that the model has been shown
    doubted: list[Note] = field(default_factory=list)  # what it has copied from them, and code has not accepted


def _is_about(question: str, passage: Passage) -> bool:
    text = f"{passage.title} {passage.whole} {passage.url}"
    return all(lexical.holds(text, name) or lexical.overlap(name, text) >= 0.5 for name in lexical.names(question))


def _column(note: Note) -> str:
    """The header over the value, if it is a table's cell."""
    pairs = zip(note.passage.heading.split(" | "), note.passage.text.split(" | "), strict=False)
    is_row = " | " in note.passage.heading
    return next((name for name, cell in pairs if is_row and lexical.holds(cell, note.value)), "")


def _only_mentions(note: Note, thing: str) -> bool:
    """The row is about something else that the question names, and has the thing in a further column."""
    first, *others = note.passage.text.split(" | ")
    is_about_other = lexical.shared_terms(note.question, first) and not lexical.shared_terms(thing, first)
    return bool(is_about_other) and any(lexical.shared_terms(thing, it) for it in others if note.value not in it)


async def _fits(context: Context, note: Note) -> bool:
    if _column(note) and _only_mentions(note, context.aim.thing):
        return False
    return await support.answers(context.ranker, note.question, note.value, note.passage)


def is_parallel(note: Note, other: Note) -> bool:
    """Two items' values stand in the same column, or are figures of one kind."""
    if _column(note) and _column(other):
        return _column(note) == _column(other)
    figures = [it for it in (note.figure, other.figure) if it and (it.unit or it.is_year)]
    return len(figures) == 2 and bool(arithmetic.comparable(figures))


def _shown(passage: Passage) -> str:
    """A small model cannot tell which of a row's cells stands under which name."""
    return f"{passage.subject}: {'; '.join(support.clauses(passage))}" if " | " in passage.heading else passage.whole


async def _read(context: Context, lookup: Lookup, question: str, shown: Sequence[Passage]) -> Note | None:
    prompt = prompts.noting(question, list(map(_shown, shown)), context.task if lookup.item else "")
    reply = await context.asker.ask(prompt, _SCHEMA, 70)
    if "stated" not in reply:
        raise Unanswered
    value = as_text(reply.get("answer")).strip(" .")
    if str(reply["stated"]).lower() not in ("yes", "true") or not value or lexical.holds(question, value):
        return None
    spellings = (value, arithmetic.in_words(value))
    value = next((each for each in spellings if any(lexical.holds(it.whole, each) for it in shown)), value)
    holding = [it for it in shown if lexical.holds(it.whole, value)]
    passage = None if holding else answering.support(context.task, value, shown)
    for note in (Note(question, value, it, lookup.item) for it in holding or filter(None, [passage])):
        if await _fits(context, note):
            return note
        lookup.doubted.append(note)
    return None


async def take(context: Context, lookup: Lookup, question: str) -> list[Note]:
    """The note, then those of other pages that say otherwise."""
    ranked, seen = await context.library.ranked(context.ranker, [question]), lookup.seen
    # Where pages name the thing in full, no passage that names only a part of it is about it.
    thing = " ".join(word for word in question.split() if lexical.shared_terms(word, context.aim.thing))
    shares = [lexical.overlap(thing, f"{it.title} {it.whole}") for it in ranked]
    is_short = len(lexical.terms(thing)) <= 2 and max(shares, default=0) > 0.9
    ranked = [it for it, share in zip(ranked, shares, strict=True) if share > 0.6 or not is_short]
    ranked = [it for it in ranked if it.text not in seen and _is_about(question, it)]
    shown = Library.within(
        [it for it in ranked if lexical.overlap(question, it.whole) > 0.2 or it.score > 0.3], _TOKENS
    )
    seen.update(it.text for it in shown)
    if not (shown and (note := await _read(context, lookup, question, shown))):
        return []
    best = {it.url: it for it in reversed(ranked) if it.score >= _RIVAL_SHARE * note.passage.score}
    rivals = [
        it
        for it in sorted(best.values(), key=lambda it: -it.score)
        if it.url != note.passage.url
        and not lexical.holds(it.text, note.figure.written if note.figure else note.value)
        and (not note.figure or arithmetic.figures(it.text))
        and lexical.shared_terms(question, note.passage.subject).keys()
        <= lexical.shared_terms(question, it.whole).keys()
        and lexical.overlap(question, it.whole) >= 0.5 * lexical.overlap(question, note.passage.whole)
    ]
    notes = [note]
    for rival in rivals[:_RIVALS]:
        other = await _read(context, Lookup(lookup.item), question, [rival])
        if other and not any(other.agrees_with(it) for it in notes):
            notes += [other] if bool(other.figure) == bool(note.figure) else []
    return notes
