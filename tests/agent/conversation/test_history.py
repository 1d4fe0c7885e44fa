import stat

import pytest

from kitfox.conversation import history
from kitfox.conversation.records import Answer, Call, Result, Task
from kitfox_core.errors import KitfoxError

RECORDS = [
    Task("Where is 東京 🦊?"),
    Call("search", {"query": "a\u2028b"}, 'search "a"'),
    Result("1. Tokyo\nin Japan", "1 result"),
    Answer("In Japan.", sources=[{"title": "Tokyo", "url": "https://example.com/"}]),
]


@pytest.fixture
def conversation(tmp_path):
    made = history.Conversation.new(tmp_path / "history")
    for record in RECORDS:
        made.add(record)
    return made


def test_reads_back_what_it_wrote_and_is_private(conversation):
    assert history.find(conversation.path.parent).records == RECORDS
    assert stat.S_IMODE(conversation.path.stat().st_mode) == 0o600


def test_a_kill_at_any_byte_loses_only_the_line_being_written(conversation):
    whole = conversation.path.read_bytes()
    for length in range(1, len(whole)):
        conversation.path.write_bytes(whole[:length])
        resumed = history.read(conversation.path)
        kept = max(whole[: length + 1].count(b"\n") - 1, 0)
        assert resumed.records == RECORDS[:kept]
        resumed.close_turn()
        resumed.add(Task("next"))
        assert history.read(conversation.path).records == resumed.records
        assert not isinstance(resumed.records[-2:][0], Call)


def test_a_newer_format_is_refused(conversation):
    conversation.path.write_text(conversation.path.read_text().replace('"version": 1', '"version": 99'))
    with pytest.raises(KitfoxError, match="newer kitfox"):
        history.read(conversation.path)


def test_finds_by_a_part_of_the_id_but_never_guesses(conversation):
    folder = conversation.path.parent
    history.Conversation(folder / f"{conversation.id[:8]}-other.jsonl").add(Task("other"))
    assert history.find(folder, "other").title == "other"
    with pytest.raises(KitfoxError, match="matches 2"):
        history.find(folder, conversation.id[:8])
