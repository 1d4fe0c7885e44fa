"""An answer is done only when its quote stands on a page."""

import pytest

from kitfox.conversation.events import Draft
from support.guided import claim, labels, pick, prompt, question, refuse, step

TRAVEL = "<title>Travel</title><p>The hotel allowance is 135 euros.</p>"


async def test_a_question_is_searched_read_and_cited(agent, turn, model, site, results, mode):
    url = site.add("/fox", "<title>Fennec</title><p>A fennec weighs about 1.5 kg.</p>")
    results(("Fennec", url))
    model.goal, model.replies = question("fennec", "weight"), [claim("A fennec weighs 1.5 kg.")]
    events = await turn(await agent(mode), "What does a fennec weigh?")
    assert labels(events)[:2] == ['search "What does a fennec weigh?"', f"read {url}"]
    assert (events[-1].text, events[-1].sources) == ("A fennec weighs 1.5 kg. [1]", [{"title": "Fennec", "url": url}])
    assert events[-1].proof == {"kind": "answer", "quotes": [{"quote": "A fennec weighs about 1.5 kg.", "url": url}]}


@pytest.mark.parametrize(
    ("thing", "guess"), [("hotel", "It is 90 euros."), ("hotel", "It is the hotel allowance."), ("meal", "135 euros.")]
)
async def test_what_the_page_does_not_support_is_not_given(agent, turn, model, site, thing, guess, paper):
    model.goal, model.fallback = question(f"{thing} allowance", "amount"), claim(guess)
    answer = (await turn(await agent("guided"), f"How much is the {thing} allowance?", site.add("/", TRAVEL)))[-1]
    assert answer.outcome == "gave_up" and guess not in answer.text


async def test_prose_streams_and_a_rejected_claim_is_withdrawn(agent, turn, model, site, paper):
    model.replies = ["It is 90 euros.", "It is 135 euros."]
    events = await turn(await agent("native"), "How much is the hotel allowance?", site.add("/", TRAVEL))
    drafts = [event.text for event in events if isinstance(event, Draft)]
    assert drafts[:5] == ["It is", "It is 90 e", "It is 90 euros.", "", "It is"] and events[-1].outcome == "done"
    assert "135" in events[-1].text and "90" not in events[-1].text


async def test_a_long_page_is_shown_at_the_question(agent, turn, model, site, paper):
    filler = "".join(f"<p>Note {number} is about the weather.</p>" for number in range(400))
    model.goal, model.replies = question("vault", "code"), [claim("It is 7741.")]
    url = site.add("/", f"<h1>Notes</h1>{filler}<p>The vault code is 7741.</p>{filler}")
    assert (await turn(await agent("guided"), "What is the vault code?", url))[-1].outcome == "done"
    assert "7741" in prompt(model.chats[0]) and len(prompt(model.chats[0])) < 6000


async def test_a_failed_search_is_not_reported_as_nothing_found(agent, turn, model, searxng):
    searxng.pages.clear()
    model.goal, model.fallback = question("fennec", "weight"), refuse
    answer = (await turn(await agent("guided"), "What does a fennec weigh?"))[-1]
    assert answer.outcome == "gave_up" and searxng.url in answer.text


async def test_a_summary_is_passed_on_whole(agent, turn, model, reader_model, site):
    model.goal, reader_model.replies = step("summarize", "this page"), ["Foxes bark at night."]
    model.replies = [pick("summarize")]
    answer = (await turn(await agent("guided"), "Summarize this page.", site.add("/", "<p>Foxes bark.</p>")))[-1]
    assert (answer.text, answer.outcome) == ("Foxes bark at night.", "done")
