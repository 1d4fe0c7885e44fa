"""Scripts a model's goals and choices in either spelling, and reads what a turn offered and did."""

import re

from kitfox.conversation.events import Notice, StepFinished
from support.model import call

NONE = "none of these"


def change(thing, action, value=""):
    return {"kind": "change", "thing": thing, "action": action, "value": value, "expected": "It is so"}


def question(thing, action):
    return {"kind": "answer", "thing": thing, "action": action}


def prompt(body):
    return body["messages"][-1]["content"]


def offered(body):
    """The names of the options in a request."""
    lines = prompt(body).rpartition("Options:\n")[2].splitlines()
    return [re.sub(r"^- (\[e\d+\] )?| \(.*", "", line) for line in lines if line.startswith("- ")]


def pick(words, value=None):
    """Takes the first option whose name has the words, or else none."""

    def reply(body):
        move = {"choice": next((name for name in offered(body) if words in name), NONE)}
        move |= {} if value is None else {"value": value}
        return call("choose", **move) if body.get("tools") else move

    return reply


def refuse(body):
    """Under a schema, "none of these" is the best option and a no."""
    return call("choose", choice=NONE) if body.get("tools") else {"choice": offered(body)[0], "helps": "no"}


def claim(text="Done."):
    """Says that the task is done, or gives its answer."""

    def reply(body):
        if body.get("tools"):
            return text
        return pick("Answer", text)(body) if "Answer" in offered(body) else pick("Finished")(body)

    return reply


def labels(events):
    return [event.label for event in events if isinstance(event, StepFinished)]


def notices(events):
    return " ".join(event.text for event in events if isinstance(event, Notice))
