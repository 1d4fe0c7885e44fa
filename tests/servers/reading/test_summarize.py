import asyncio
import re

import pytest

from kitfox_core.tokens import count
from kitfox_servers.reading import model_calls
from kitfox_servers.reading.document import Block
from support.driver import until
from support.model import Say
from support.pages import asked, filler, page


async def test_a_short_page_takes_one_request_without_navigation_or_thinking(model, make_reader):
    model.replies = ["<think>hm</think>It is about a mill."]
    reply = await make_reader().summarize(page(Block("Log in", navigation=True), *filler(3)))
    assert (reply.text, reply.meta["url"]) == ("It is about a mill.", "http://shop.test/a")
    assert "Log in" not in asked(model.chats[0])


async def test_more_summaries_than_the_window_holds_are_reduced_in_rounds(model, make_reader, monkeypatch):
    def span(body):
        seen = sorted({int(n) for n in re.findall(r"valley (\d+)", asked(body))})
        return f"From valley {seen[0]} to valley {seen[-1]}. " + "More words here. " * 25

    async def record(done, total, message):
        steps.append(done)

    steps = []
    monkeypatch.setattr(model_calls, "report_progress", record)
    model.window, model.fallback = 1024, span
    reply = await make_reader(chunk_tokens=200).summarize(page(*filler(150)))
    assert reply.text.startswith("From valley 0 to valley 149.")
    assert sum("Merge" in chat["messages"][0]["content"] for chat in model.chats) > 3
    for chat in model.chats:
        assert sum(count(it["content"]) for it in chat["messages"]) + chat["options"]["num_predict"] <= 1024
    assert steps == list(range(len(model.chats)))


@pytest.mark.parametrize("last", ["This is a copyright notice.", "N/A"])
async def test_the_running_summary_survives_a_footer(model, make_reader, last):
    model.fallback = lambda body: last if "Copyright" in asked(body) else "Walkers rest by a mill."
    document = page(*filler(12), Block("Legal", heading=2), "Copyright, all rights reserved. " * 5)
    reply = await make_reader(chunk_tokens=100, summarize_strategy="refine").summarize(document)
    assert reply.text.startswith("Walkers rest by a mill.")
    assert "Walkers rest by a mill." in asked(model.chats[-1])
    assert "Copyright" in asked(model.chats[-1])


async def test_a_question_starts_from_the_best_passage_and_cites_it(model, make_reader):
    model.replies = ["The museum closes at 17:30."]
    document = page(*filler(300), "The museum closes at 17:30 on weekdays.", *filler(300))
    reply = await make_reader().summarize(document, "When does the museum close?")
    assert reply.text.startswith("The museum closes at 17:30.\n\nFrom the page:\n> The museum closes at 17:30 on")
    assert "best-matching 1 of" in reply.text


@pytest.mark.parametrize("said", ["The museum closes at 19:45.", "It closes at sunset in winter.", "NOT FOUND"])
async def test_an_answer_that_the_page_does_not_support_is_withheld(model, make_reader, said):
    model.fallback = said
    reply = await make_reader().summarize(page("The museum is by the river."), "When does the museum close?")
    assert reply.text == "The whole page was read, and no answer was found that it supports."


async def test_a_failed_part_is_named(model, make_reader):
    model.replies, model.fallback = ["", ""], "A mill."
    reply = await make_reader(chunk_tokens=100).summarize(page(*filler(12)))
    assert re.match(r"Partial result: 1 of \d+ parts failed.*\nA mill\.$", reply.text)
    assert not reply.error


async def test_cancelling_stops_the_model(model, make_reader):
    model.fallback = Say(end="never")
    task = asyncio.create_task(make_reader(chunk_tokens=100).summarize(page(*filler(30))))
    await until(lambda: model.chats)
    task.cancel()
    await until(lambda: model.hung_up)
    assert task.cancelled()
    assert len(model.chats) == 1


async def test_the_deadline_stops_the_model_and_labels_the_result(model, make_reader, too_slow):
    model.replies, model.fallback = ["A mill."], too_slow
    reply = await make_reader(chunk_tokens=100).summarize(page(*filler(30)))
    await until(lambda: model.hung_up)
    assert re.match(r"Partial result: time ran out .* 1 of \d+ parts read.*\nA mill\.$", reply.text)
    assert len(model.chats) == 2


async def test_an_empty_page_needs_no_model(model, make_reader):
    assert (await make_reader().summarize(page())).text == "The page has no text."
    assert not model.chats


async def test_numbers_and_names_that_the_page_lacks_are_listed(model, make_reader):
    model.replies = ["The mill at Orsk, built in 1911 by Ivan Petrov, grinds 1,200 sacks."]
    reply = await make_reader().summarize(page(Block("The mill at Orsk grinds 1200 sacks.")))
    assert reply.text.splitlines()[-1] == "(Not on the page, so perhaps made up: 1911, Ivan, Petrov.)"
