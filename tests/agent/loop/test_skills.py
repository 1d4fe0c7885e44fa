import pytest

from kitfox.conversation.events import Notice


@pytest.fixture(autouse=True)
def skills(home):
    texts = {
        "trains": "---\r\ndescription: Use when booking train tickets.\r\n---\r\nTRAIN NOTE",
        "intranet": "---\nname: intranet\ndescription: Our portal\nsites: [localhost]\n---\nSITE NOTE",
        "broken": "No front matter",
    }
    for name, text in texts.items():
        (home / "skills" / name).mkdir(parents=True)
        (home / "skills" / name / "SKILL.md").write_text(text)


@pytest.mark.parametrize(
    ("task", "host", "notes"),
    [
        ("How fast is a train?", "127.0.0.1", []),
        ("Book a train ticket to Bern.", "127.0.0.1", ["TRAIN NOTE"]),
        ("/intranet Say hello.", "127.0.0.1", ["SITE NOTE"]),
        ("Say hello.", "localhost", ["SITE NOTE"]),
    ],
)
async def test_a_skill_enters_the_prompt_only_when_called_for(agent, turn, model, site, task, host, notes):
    model.replies += ["Hello."]
    events = await turn(await agent("native"), task, site.add("/", "Hi").replace("127.0.0.1", host))
    assert [note for note in ("TRAIN NOTE", "SITE NOTE") if note in str(model.chats[0])] == notes
    assert any(isinstance(event, Notice) and "broken" in event.text for event in events)
