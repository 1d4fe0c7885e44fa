"""A prompt fits the window, however long its task or conversation is."""

import json

from kitfox.conversation.records import Answer, Task
from kitfox_core import tokens
from support.guided import prompt, whole
from support.model import as_json, call


def size(chat):
    return tokens.count("".join(message["content"] for message in chat["messages"]) + json.dumps(chat.get("tools")))


def chapter(number):
    filler = "".join(
        f"<p>Line {line} of chapter {number} is about the weather and the roads.</p>" for line in range(28)
    )
    return f"<title>Chapter {number}</title>{'<p>The vault code is 7741.</p>' * (number == 2)}{filler}"


async def test_a_long_task_fits_and_an_early_fact_keeps_its_source(agent, turn, model, site, paper):
    urls = [site.add(f"/{number}", chapter(number)) for number in range(20)]
    model.replies = [
        call("note", text="Start at the quay."),
        *(call("navigate", url=url) for url in urls),
        "It is 7741.",
    ]
    task = "Read all the chapters. What is the vault code?"
    answer = (await turn(await agent("native", max_steps=22), task))[-1]
    assert all(size(chat) + chat["options"]["num_predict"] <= 8192 and task in prompt(chat) for chat in model.chats)
    assert "Noted: Start at the quay." in whole(model.chats[-1]) and "Line 1 of chapter 0" not in whole(model.chats[-1])
    assert (answer.outcome, answer.sources[0]["url"]) == ("done", urls[2])


async def test_thirty_turns_fit(agent, turn, model, site, paper):
    made = await agent("native")
    for number in range(29):
        made.conversation.add(Task(f"What is chapter {number} about? " * 30))
        made.conversation.add(Answer(f"Chapter {number} is on roads. " * 100))
    model.replies = ["It is 7741."]
    assert (await turn(made, "What is the vault code?", site.add("/", chapter(2))))[-1].outcome == "done"
    assert size(model.chats[0]) + model.chats[0]["options"]["num_predict"] <= 8192
    assert "Chapter 28 is on roads." in prompt(model.chats[0])


async def test_a_task_larger_than_the_window_is_refused(agent, turn, model):
    answer = (await turn(await agent("native"), "fox " * 9000))[-1]
    assert answer.outcome == "failed" and "context_tokens" in answer.text and not model.chats + model.asides


async def test_a_prompt_that_the_server_finds_too_long_is_shrunk_and_sent_again(agent, turn, model, site, paper):
    model.replies = [as_json({"error": "the input length exceeds the context length"}, 400), "It is 7741."]
    assert (await turn(await agent("native"), "What is the code?", site.add("/", chapter(2))))[-1].outcome == "done"
    assert size(model.chats[1]) < size(model.chats[0])
