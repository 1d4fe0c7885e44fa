"""What may be typed into a field. A small model garbles what it copies, so where it can it chooses among texts."""

import re

from kitfox import wording
from kitfox.situation import REF, Control
from kitfox.steps import dates
from kitfox.steps.kinds import is_blank, is_search_box
from kitfox.steps.mentions import Mentions
from kitfox.steps.plan import Plan

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_LONGEST_SPAN = 6  # words
_EDGE_WORDS = re.compile(r"^(the|a|an|and|for|from|by|to|in|into|of|with|on|as|is|what|that|which|then|about)$", re.I)


def _looked_up(plan: Plan, field: Control) -> list[str]:
    """Values that the page gives under a name that the field has, or else one that the task uses."""
    lines = [line for line in REF.sub("", plan.seen).splitlines() if "(textbox" not in line]
    pairs = [(parts[0], parts[1].strip("[]")) for line in lines if len(parts := re.split(r" \| |: ", line)) == 2]
    own = [value for name, value in pairs if Mentions(field.label).find(name)]
    return own or [value for name, value in pairs if plan.mentions.find(name) and not plan.mentions.find(value)]


def _words(task: str) -> list[str]:
    return [word.strip(",.?!;:\"'()") for word in task.split()]


def _spans(task: str, taken: set[str]) -> list[str]:
    """Runs of the task's words that could be a value and have not been typed."""
    words, used = _words(task), {word for text in taken for word in text.split()}
    runs = (words[at : at + size] for at in range(len(words)) for size in range(1, _LONGEST_SPAN + 1))
    return [
        " ".join(run)
        for run in runs
        if all(run) and not used & set(run) and not _EDGE_WORDS.match(run[0]) and not _EDGE_WORDS.match(run[-1])
    ]


def candidates(plan: Plan, field: Control) -> list[str]:
    """The texts to choose from; none when the model must write its own."""
    mentions, task = plan.mentions, plan.task
    if secrets := plan.secrets_for(field):
        return secrets
    if field.type == "date" and (days := dates.dates_in(task)):
        return [f"{day:%Y-%m-%d}" for readings in days for day in readings]
    if field.type == "time" and (times := dates.times_in(task)):
        return [f"{time:%H:%M}" for time in times]
    if plan.record.is_elsewhere and is_search_box(field):
        return [plan.edit.subject]
    quotes = [own] if (own := plan.own_text(field)) else plan.unclaimed(field)
    if quotes and mentions.says("upper ?-?case|capitals"):
        return [quote.upper() for quote in quotes]
    if quotes and mentions.says("lower ?-?case"):
        return [quote.lower() for quote in quotes]
    if quotes:
        return quotes
    if mentions.says("copy") and (sources := [c for c in plan.shown.values() if c.role == "textbox" and c.value]):
        return [c.value for c in sources if c.ref in plan.named] or [c.value for c in sources]
    is_numeric = field.type in ("number", "range") or _NUMBER.fullmatch(field.value)
    if is_numeric and (numbers := [word for word in _words(task) if _NUMBER.fullmatch(word)]):
        return numbers
    if not plan.is_question and (values := _looked_up(plan, field)):
        return values
    peers = [other for other in plan.fields if other.form == field.form and not is_search_box(other)]
    blanks = sum(map(is_blank, peers))
    if not plan.is_question and (len(peers) > 1 or plan.typed) and len(plan.loose_values) >= blanks > 0:
        return [part for run in plan.loose_values for part in _spans(run, set())]
    if field.type != "multiline" and not mentions.says(
        "below|above|shown|displayed|answer|solve|calculate|word|write|make up"
    ):
        return _spans(wording.without_errand(task) if plan.is_question else task, plan.typed)
    return []
