"""What may be typed into a field. A small model garbles what it copies, so where it can it chooses among texts."""

import re
from contextlib import suppress
from datetime import datetime

from kitfox import wording
from kitfox.situation import REF, Control
from kitfox.steps.mentions import Mentions
from kitfox.steps.plan import Plan, is_search_box

_DATE = re.compile(r"\d{1,4}[/.-]\d{1,2}[/.-]\d{2,4}|\d{1,2} [A-Z][a-z]+ \d{4}|[A-Z][a-z]+ \d{1,2}, \d{4}")
_DATE_FORMS = ("%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
_TIME = re.compile(r"\d{1,2}:\d\d(?: ?[AP]M)?", re.I)
_TIME_FORMS = ("%I:%M %p", "%I:%M%p", "%H:%M")
_LONGEST_SPAN = 6  # words
_EDGE_WORDS = re.compile(r"^(the|a|an|and|for|from|by|to|in|into|of|with|on|as|is|what|that|which|then)$", re.I)


def _moments(task: str, pattern: re.Pattern[str], forms: tuple[str, ...], wanted: str) -> list[str]:
    """Each reading of the task's dates or times, as the field takes them."""
    readings = []
    for text in pattern.findall(task):
        for form in forms:
            with suppress(ValueError):
                readings.append(datetime.strptime(text, form).strftime(wanted))
    return readings


def _looked_up(plan: Plan, field: Control) -> list[str]:
    """Values that the page gives under a name that the field has, or else one that the task uses."""
    reading = plan.situation.readings.get(plan.situation.url)
    lines = REF.sub("", reading.text if reading else "").splitlines()
    pairs = [parts for line in lines if len(parts := re.split(r" \| |: ", line)) == 2 and "(textbox" not in line]
    own = [value for name, value in pairs if Mentions(field.label).find(name)]
    return own or [value for name, value in pairs if plan.mentions.find(name) and not plan.mentions.find(value)]


def _spans(task: str, taken: set[str]) -> list[str]:
    """Runs of the task's words that could be a value and have not been typed."""
    words = [word.strip(",.?!;:\"'()") for word in task.split()]
    used = {word for text in taken for word in text.split()}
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
    if field.type == "date" and (dates := _moments(task, _DATE, _DATE_FORMS, "%Y-%m-%d")):
        return dates
    if field.type == "time" and (times := _moments(task, _TIME, _TIME_FORMS, "%H:%M")):
        return times
    named = plan.named.get(field.ref)
    quotes = [quote] if named and (quote := mentions.quote_after(named)) else plan.unclaimed(field)
    if quotes and mentions.says("upper ?-?case|capitals"):
        return [quote.upper() for quote in quotes]
    if quotes and mentions.says("lower ?-?case"):
        return [quote.lower() for quote in quotes]
    if quotes:
        return quotes
    if mentions.says("copy") and (values := [c.value for c in plan.shown.values() if c.role == "textbox" and c.value]):
        return values
    if not plan.is_question and (values := _looked_up(plan, field)):
        return values
    peers = [other for other in plan.fields if other.form == field.form and not is_search_box(other)]
    if not plan.is_question and (len(peers) > 1 or plan.typed) and len(plan.loose_values) >= len(peers) > 0:
        return [part for run in plan.loose_values for part in _spans(run, set())]
    if field.type != "multiline" and not mentions.says(
        "below|above|shown|displayed|answer|solve|calculate|word|write|make up"
    ):
        return _spans(wording.without_errand(task) if plan.is_question else task, plan.typed)
    return []
