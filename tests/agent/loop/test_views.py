"""Views keep to their budget, and are never empty."""

import random

from kitfox.loop.observe import views
from kitfox.loop.page import Page
from kitfox.loop.ranking import Ranker
from kitfox_core import tokens

WORDS = ["boat", "ferry", "harbour", "ticket", "Monday", "17.50", "日本", "cabin", "deck", "[e7]"]


def page(lines, url="http://sea.test/"):
    return Page(url, "Sea", {"lines": [(it,) if isinstance(it, str) else it for it in lines]})


async def test_any_page_fits_its_budget_and_keeps_the_line_that_the_task_names():
    draw, ranker = random.Random(1), Ranker("")
    for _ in range(60):
        lines = [
            (" ".join(draw.choices(WORDS, k=draw.randint(1, 90))), 0, draw.choice(["", "", "navigation"]))
            for _ in range(draw.randint(0, 80))
        ]
        lines.insert(draw.randint(0, len(lines)), "The lighthouse opens at nine.")
        budget = draw.randint(120, 1000)
        view = await views.view(ranker, page(lines), None, ["When does the lighthouse open?"], budget)
        assert "lighthouse opens" in view and tokens.count(view) <= budget + 10


async def test_after_an_action_only_the_change_is_shown():
    before, ranker = page(["Basket", "Kettle", "Jug"]), Ranker("")
    assert await views.view(ranker, page(["Basket", "Kettle", "Jug", "Pot"]), before, ["x"], 200) == "Pot"
    assert await views.view(ranker, page(["Basket", "Jug"]), before, ["x"], 200) == 'Gone: "Kettle"'
    assert await views.view(ranker, before, before, ["x"], 200) == "Sea: nothing has changed."
    elsewhere = page(["Till"], "http://sea.test/2")
    assert await views.view(ranker, elsewhere, before, ["x"], 200) == "Sea | http://sea.test/2\nTill"
