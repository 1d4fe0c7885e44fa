"""Reads what a guided step offered and did."""

from kitfox.events import StepFinished


def offered(chat):
    """Each verb on offer, with its targets where they are a list."""
    verbs = {}
    for option in chat["format"]["anyOf"]:
        verb, target = next(iter(option["properties"].items()))
        verbs.setdefault(verb, []).extend(target.get("enum", []))
    return verbs


def first_choice(body):
    option = body["format"]["anyOf"][0]
    return {key: schema.get("enum", ["x"])[0] for key, schema in option["properties"].items()}


def labels(events):
    return [event.label for event in events if isinstance(event, StepFinished)][1:]
