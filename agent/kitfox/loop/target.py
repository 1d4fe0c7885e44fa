"""Compares a row or a control with the thing that the task is about, so that nothing is changed on a guess."""

from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.options import ON_OFF, Option
from kitfox.loop.page import TOGGLES, Page
from kitfox.loop.work import Work
from kitfox_core.terms import language_of

_SMALL_PAGE = 25  # lines


def missing_names(context: Context, text: str) -> list[str]:
    """The names and numbers by which the user picked out the thing, and that a text lacks."""
    goal, said = context.goal, lexical.names(context.task) + lexical.quotes(context.task)
    # A model may copy a new value into the thing, or all of it into the value.
    value = goal.value if lexical.overlap(goal.thing, goal.value) < 0.9 else ""
    wanted = [name for name in said if lexical.holds(goal.thing, name) and not lexical.holds(value, name)]
    return [name for name in wanted if lexical.terms(name) and lexical.overlap(name, text) < 0.5]


def surroundings(option: Option, work: Work) -> str:
    """All the words that say what a move would act on."""
    page: Page | None = option.page
    parts = [option.name, option.words, option.about, *option.values, *(option.place.names if option.place else [])]
    record = option.record or (work.focus if not option.place else None)
    parts += [record.text, *(work.place.names if work.place else [])] if record else []
    in_row = bool(option.record or (option.control and option.control.record))
    if page and (work.is_inside or (not in_row and (len(page.lines) < _SMALL_PAGE or len(page.records) < 2))):
        parts += [page.title, *page.content[:300]]
    elif page:
        parts += [line.text for line in page.lines if line.region == "dialog" or line.heading]
    return " ".join(parts)


def _missing_for_switch(context: Context, around: str) -> list[str]:
    """A switch takes no value, so in a task about one switch every name says which one is meant."""
    language = language_of(context.task.split())
    if context.goal.value.lower() not in ON_OFF or language == "german" or language != language_of(around.split()):
        return []  # German capitalizes every noun
    return [it for it in lexical.names(context.task) if lexical.terms(it) and lexical.overlap(it, around) < 0.5]


def passed_over(context: Context, work: Work) -> str:
    """The label of a switch that the user named, if it was left alone and one that they did not mention was set."""
    done = " ".join(f"{it.option.name} {it.value}" for it in work.changes)
    names = lexical.without(" ".join(lexical.names(context.task) + lexical.quotes(context.task)), done)
    for action in work.changes:
        option, own = action.option, action.option.control
        if option.kind != "toggle" or not (own and action.before) or lexical.shared_terms(option.name, context.task):
            continue
        for other in action.before.controls:
            is_beside = other.role in TOGGLES and (other.dialog, other.group) == (own.dialog, own.group)
            if is_beside and lexical.overlap(other.label, names) >= 0.5:
                return other.label
    return ""


def doubt(context: Context, option: Option, work: Work) -> str:
    """Why a move may be meant for something else, or nothing."""
    around = surroundings(option, work)
    names = missing_names(context, around)
    if option.kind == "toggle" and option.page and not (option.record or work.focus):
        names += _missing_for_switch(context, f"{around} {option.page.title}")
    return f"It does not mention {', '.join(names)}." if names else ""
