"""Scripts a model's plans and choices in either spelling, and reads what a turn suggested and did."""

import re

from kitfox.conversation.events import Notice, StepFinished
from support.model import call

NONE = "give_up"


def step(kind, thing, action="", value=""):
    return {"steps": [{"kind": kind, "thing": thing, "action": action, "value": value}]}


def change(thing, action, value=""):
    return step("change", thing, action, value)


def change_all(thing, action, value=""):
    return {"steps": [change(thing, action, value)["steps"][0] | {"count": "all"}]}


def question(thing, action):
    return step("answer", thing, action)


def prompt(body):
    return body["messages"][-1]["content"]


def whole(body):
    return "\n".join(message["content"] for message in body["messages"])


def offered(body):
    """The names of the suggested moves in a request."""
    lines = prompt(body).rpartition("Moves:\n")[2].splitlines()
    return [re.sub(r"^- |\[e\d+\] | \((?!unnamed).*", "", line) for line in lines if line.startswith("- ")]


def move(name, value=None):
    chosen = {"choice": name} | ({} if value is None else {"value": value})
    return lambda body: call("choose", **chosen) if body.get("tools") else chosen


def pick(words, value=None):
    """Takes the first suggestion whose name has the words, or else gives up."""

    def reply(body):
        name = next((name for name in offered(body) if words in name), None)
        return (move(name, value) if name else refuse)(body)

    return reply


def until_done(words, value=None):
    """Finishes as soon as that is suggested."""
    return lambda body: (move("finish") if "finish" in offered(body) else pick(words, value))(body)


refuse = move(NONE)


def claim(text="Done."):
    """Says that the task is done, or gives its answer."""

    def reply(body):
        if body.get("tools"):
            return text
        return (move("answer", text) if "answer" in offered(body) else move("finish"))(body)

    return reply


def labels(events):
    return [event.label for event in events if isinstance(event, StepFinished)]


def notices(events):
    return " ".join(event.text for event in events if isinstance(event, Notice))
