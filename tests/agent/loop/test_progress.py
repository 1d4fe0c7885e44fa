"""A task that goes round in circles is stopped, though its page keeps changing."""

import pytest

from kitfox.loop import progress
from kitfox.loop.page import Page
from kitfox.loop.trace import Edit, Effect, Move, Step, Trace


@pytest.mark.parametrize(
    ("values", "writes", "is_stopped"),
    [("aaa", (), True), ("aa", (), False), ("abc", (), False), ("aaa", ("POST /add (200)",), False)],
)
def test_a_round_of_three_moves(values, writes, is_stopped):
    trace, field = Trace("Add them."), Move("type", "Name")

    def add(move, value=None, **effect):
        page = Page("", "", {"lines": [(f"{len(trace.steps)} seconds ago",)]})
        trace.steps.append(Step(move, value, Effect("", page, page, has_acted=True, **effect)))

    for value in values:
        add(field, value, edits=(Edit(field, value),))
        add(Move("enter", "Press Enter"))
        add(Move("click", "Add"), writes=writes)
    assert progress.has_ended(trace) == is_stopped
