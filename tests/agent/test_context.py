"""The prompt fits the window, keeps the task and the facts, and changes only at its end."""

import json
import random
from itertools import pairwise

import pytest

from kitfox import context
from kitfox.records import Answer, Call, Correction, Result, Task
from kitfox.situation import Situation
from kitfox.steps.guided import Guided
from kitfox.steps.native import Native
from kitfox.toolbox import Toolbox
from kitfox_core import tokens
from kitfox_core.errors import KitfoxError
from support.model import call

WORDS = ["fox", "hen", "東京", "river", "2048", "ключ", "stone", "a", "of", "the"]


def prose(rng, most):
    return " ".join(rng.choices(WORDS, k=rng.randint(1, most)))


@pytest.mark.parametrize("kind", [Native, Guided])
@pytest.mark.parametrize("seed", range(6))
def test_any_conversation_fits_and_keeps_its_task(kind, seed):
    rng, records, cuts = random.Random(seed), [], context.Cuts()
    render, budget = kind(None, Toolbox([]), Situation()).render, rng.choice([1600, 3000, 7000])
    for turn in range(rng.randint(1, 8)):
        task = f"Task number {turn}: {prose(rng, 30)}"
        records.append(Task(task))
        for step in range(rng.randint(0, 20)):
            if rng.random() < 0.1:
                records.append(Correction("{", "Again."))
            records += [
                Call("click", {"ref": "e1"}, f"click {step}", given=step == 0 and len(records) == 1),
                Result(
                    prose(rng, 900), "ok", url=f"http://a.test/{step}", facts=prose(rng, 30), advice=f"Task: {task}"
                ),
            ]
            messages, cuts = context.fit(records, render, budget, cuts)
            assert context.size(messages) <= budget
            assert any(task in message.content for message in messages)
            assert all(a.call and a.role == "assistant" for a, b in pairwise(messages) if b.role == "tool")
        records.append(Answer(prose(rng, 200)))


def test_a_task_larger_than_the_window_is_refused():
    render = Native(None, Toolbox([]), Situation()).render
    with pytest.raises(KitfoxError, match="context_tokens"):
        context.fit([Task("fox " * 5000)], render, 2000, context.Cuts())


def check(chats, most_rewrites):
    for chat in chats:
        sent = "".join(message["content"] + json.dumps(message.get("tool_calls", "")) for message in chat["messages"])
        assert tokens.count(sent + json.dumps(chat.get("tools"))) + chat["options"]["num_predict"] <= 8192
    rewrites = sum(new["messages"][: len(old["messages"])] != old["messages"] for old, new in pairwise(chats))
    assert 0 < rewrites <= most_rewrites


def chapter(number):
    filler = "".join(
        f"<p>Line {line} of chapter {number} goes on about the weather and the roads.</p>" for line in range(28)
    )
    return f"<title>Chapter {number}</title>{'<p>The vault code is 7741.</p>' * (number == 2)}{filler}"


async def test_sixty_steps_fit_and_an_early_fact_keeps_its_source(agent, turn, model, site):
    urls = [site.add(f"/{number}", chapter(number)) for number in range(60)]
    model.replies = [*(call("navigate", url=url) for url in urls), "It is 7741."]
    task = "Read all the chapters. What is the vault code?"
    answer = (await turn(await agent("native", max_steps=61), task))[-1]
    check(model.chats, most_rewrites=14)
    assert all(task in chat["messages"][1]["content"] for chat in model.chats)
    assert any(
        "7741" in line and urls[2] in line for m in model.chats[-1]["messages"] for line in m["content"].split("\n")
    )
    assert (answer.outcome, answer.sources[0]["url"]) == ("done", urls[2])


async def test_thirty_turns_fit(agent, turn, model, site):
    made = await agent("native")
    for number in range(30):
        model.replies = [
            call("navigate", url=site.add(f"/{number}", chapter(number))),
            f"Chapter {number} is on roads.",
        ]
        task = f"What is chapter {number} about?"
        assert (await turn(made, task))[-1].outcome == "done"
        assert task in [message["content"] for message in model.chats[-1]["messages"]]
    check(model.chats, most_rewrites=8)
    assert "Chapter 25 is on roads." in json.dumps(model.chats[-1])
