import pytest

from kitfox.loop.ranking import Ranker


@pytest.fixture
def ranker():
    """By words alone. No guard depends on the order of the moves, and the ranking model would take half the time."""
    return Ranker("")
