"""A conversation has one writer, outlasts a full disk, and exports page text as text."""

import pytest
from markdown_it import MarkdownIt

from kitfox.conversation import exports, history
from kitfox.conversation.events import Notice
from kitfox.conversation.records import Answer, Call, Result, Task
from kitfox_core.errors import KitfoxError
from support.disk import room_for


async def answering(agent, task, text):
    async def lead():
        return Answer(text)

    return [event async for event in agent.turn(task, lead=lead)]


async def test_a_second_run_is_refused_and_later_follows_the_first(agent):
    first = await agent("guided")
    await answering(first, "Hello", "Hi.")
    second = await agent("guided", history.read(first.conversation.path))

    async def lead():
        with pytest.raises(KitfoxError, match="Another kitfox"):
            await answering(second, "Bananas?", "Yellow.")
        return Answer("Red.")

    assert [event async for event in first.turn("Apples?", lead=lead)][-1].text == "Red."
    await answering(second, "Bananas?", "Yellow.")
    records = history.read(first.conversation.path).records
    assert [record.text for record in records] == ["Hello", "Hi.", "Apples?", "Red.", "Bananas?", "Yellow."]
    assert second.conversation.records == records


async def test_a_full_disk_costs_neither_the_answer_nor_the_history(agent, tmp_path):
    working = await agent("guided")
    conversation, text = working.conversation, "Dawn. " * 600
    with room_for(1000):
        *_, notice, answer = await answering(working, "When?", text)
        with pytest.raises(KitfoxError, match=r"out\.md"):
            exports.write(tmp_path / "out.md", conversation)
    assert isinstance(notice, Notice) and str(conversation.path) in notice.text and answer.text == text
    assert not (tmp_path / "out.md").exists() and not history.read(conversation.path).damaged
    await answering(working, "And now?", "There is room.")
    assert history.read(conversation.path).records == conversation.records and not conversation.unsaved


@pytest.mark.parametrize(
    "text",
    [
        "<img src=http://x.example/a.png>",
        "![x](http://x.example/b.png)",
        "[x]\x1b(http://x.example/)",
        "\\\\<b>x</b>",
        "[1]\n\n[1]: http://x.example/",
        "```\nleft open",
    ],
)
def test_page_text_is_not_live_in_markdown(text, tmp_path):
    sources = [{"title": text, "url": f"http://site.example/>{text}"}]
    records = [Task(text), Call("click", {}, text), Result("", text), Answer(text, "done", sources, [text], quote=text)]
    records += [Task("Next"), Answer("**Bold**\n\n```\n<script>\n```")]
    html = MarkdownIt().render(history.Conversation(tmp_path / "c.jsonl", records).markdown())
    assert not any(live in html for live in ("<img", "<b>", "<script", 'href="http://x.example'))
    assert "<strong>Bold</strong>" in html and "<code>&lt;script&gt;" in html
