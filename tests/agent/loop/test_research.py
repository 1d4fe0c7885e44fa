"""Questions in parts: each claim has its own source, and code does the arithmetic."""

import random
import re
from decimal import Decimal

import pytest

from kitfox.loop import arithmetic
from support.guided import claim, prompt, question
from support.model import as_json

LAKES = {"Orta": "143 m", "Iseo": "0.251 km", "Garda": "346 m"}


@pytest.fixture
def ask(agent, turn, model, site, searxng):
    """Every search finds all the pages. The model copies what a pattern finds in the passages that it is shown."""

    async def run(
        task,
        pages,
        plan,
        then="",
        pattern=r"is ([\d.]+ k?m) deep",
        mode="guided",
        spell=str,
        sees_question=False,
        goal=None,
    ):
        def note(body):
            found = re.search(pattern, prompt(body) if sees_question else prompt(body).partition("</page>")[0])
            return {"answer": spell(found[found.lastindex]) if found else "", "stated": "yes" if found else "no"}

        hits = [
            {"title": title, "url": site.add(f"/{at}", f"<title>{title}</title><p>{text}</p>"), "content": text}
            | {"publishedDate": f"202{at}-01-02"}
            for at, (title, text) in enumerate(pages.items())
        ]
        searxng.add("/search", as_json({"results": hits, "answers": [], "unresponsive_engines": []}))
        model.goal, model.plan, model.note = goal or question("lakes", "depth"), plan | {"then": then}, note
        return (await turn(await agent(mode), task))[-1]

    return run


def lakes(*names):
    pages = {f"Lake {name}": f"Lake {name} is {depth} deep." for name, depth in LAKES.items()}
    return pages, {"items": names, "attribute": "depth", "question": "How deep is Lake X?"}


async def test_a_comparison_is_made_by_code_and_each_number_is_its_source(ask, model, mode):
    model.sentence = "Orta is deeper than Garda."
    answer = await ask("Which is deepest?", *lakes("Garda", "Orta", "Iseo"), "most or latest", mode=mode)
    assert answer.outcome == "done" and answer.text.startswith("Garda. [1][2][3]")
    cited = {name: answer.sources[int(n) - 1]["title"] for name, n in re.findall(r"(\w+): [^\[]+\[(\d)\]", answer.text)}
    assert cited == {name: f"Lake {name}" for name in LAKES}


@pytest.mark.parametrize("meant", ["Orta", "Garda"])
async def test_where_the_plan_and_the_named_end_differ_a_third_reading_decides(ask, model, meant):
    pages, plan = lakes("Garda", "Orta")
    model.sentence = f"{meant} is the one."
    answer = await ask("Which is shallower?", pages, plan | {"item": "Garda"}, "least or earliest")
    assert answer.text.startswith(meant)


@pytest.mark.parametrize(("sentence", "is_kept"), [("They add up to 394 m.", True), ("They add up to 404 m.", False)])
async def test_a_sum_is_computed_in_one_unit(ask, model, sentence, is_kept):
    model.sentence = sentence
    answer = await ask("How deep are they together?", *lakes("Orta", "Iseo"), "sum")
    assert answer.proof["computed"] == "143 + 251 = 394 m" and (sentence in answer.text) == is_kept


@pytest.mark.parametrize("value", ["", "depth"])
async def test_one_thing_to_collect_from_nowhere_is_looked_up(ask, model, value):
    goal = {"steps": [{"kind": "collect", "thing": "depth of Orta", "count": "one", "action": "find", "value": value}]}
    answer = await ask("How deep is Lake Orta?", *lakes("Orta"), goal=goal)
    assert (answer.outcome, answer.proof["kind"]) == ("done", "answer") and "143 m" in answer.text


async def test_one_fact_leads_to_the_next(ask):
    pages = {"Pella": "The village Pella lies on Lake Orta.", **lakes()[0]}
    plan = {"first": "On which lake lies Pella?", "question": "How deep is X?"}
    pattern = r"(?s)on (Lake \w+)(?=.*On which lake)|Orta is (\d+ m)(?=.*How deep is Lake Orta)"
    answer = await ask("How deep is the lake of Pella?", pages, plan, pattern=pattern, sees_question=True)
    assert answer.text == "143 m. [1] The village Pella lies on Lake Orta. [2]"


async def test_sources_that_disagree_are_given_with_their_dates(ask):
    pages = {"Guide": "Lake Orta is 143 m deep.", "Survey": "Lake Orta is 151 m deep."}
    answer = await ask("Wie tief ist der Orta?", pages, {"items": ["Orta"], "question": "How deep is Lake X?"})
    assert (
        answer.text == "Die Quellen widersprechen sich. 151 m (Survey, 2021-01-02). [1] 143 m (Guide, 2020-01-02). [2]"
    )


async def test_a_part_that_no_page_answers_is_not_taken_from_another_thing(ask):
    answer = await ask("Which is deeper?", *lakes("Orta", "Como"), "most or latest")
    assert answer.outcome == "gave_up" and "depth of Como?" in answer.text and "143 m. [1]" in answer.text


@pytest.mark.parametrize(("total", "outcome"), [(20, "done"), (21, "gave_up")])
async def test_a_models_own_arithmetic_is_checked(agent, turn, model, site, total, outcome):
    url = site.add("/", "<h2>Heron room</h2><p>It seats 14.</p><h2>Otter room</h2><p>It seats 6.</p>")
    model.goal = question("room", "seats")
    model.fallback = claim(
        f"The Heron room seats 14. The Otter room seats 6. That makes {total}. There is free coffee too."
    )
    answer = (await turn(await agent("guided"), "How many seats has each room, and both?", url))[-1]
    assert answer.outcome == outcome and "coffee" not in answer.text


def test_figures_are_read_however_they_are_written():
    draw = random.Random(1)
    for _ in range(300):
        value = Decimal(draw.randrange(-(10**9), 10**9)) / 100
        english = f"{value:,.2f}"
        for text in (english, english.replace(",", " "), english.translate({44: ".", 46: ","}), f"{value:.2f}"):
            assert [(it.value, it.unit) for it in arithmetic.figures(f"It is {text} kg.")] == [(value, "kg")], text
    assert arithmetic.figures("$2.5 million")[0].value == 2_500_000


@pytest.mark.parametrize(
    ("text", "working"),
    [
        ("2 km and 3 miles", "2 + 4.83 = 6.83 km"),
        ("1 GB and 500 MB", "1 + 0.5 = 1.5 GB"),
        ("€5k and 7 euros", "5000 + 7 = 5007 €"),
        ("5 euros and $7", None),
        ("5 crates and 7 pallets", None),
        ("5 and 7 km", None),
    ],
)
def test_units_are_converted_or_left_side_by_side(text, working):
    assert (arithmetic.compute("sum", arithmetic.figures(text)) or [None])[-1] == working


async def test_dates_are_compared_as_dates(ask):
    pages = {"Orta": "Orta opened on 9 March 2020.", "Iseo": "Iseo opened on 10 February 2020."}
    plan = {"items": ["Orta", "Iseo"], "attribute": "date opened"}
    answer = await ask("Which opened first?", pages, plan, "least or earliest", r"on (\d+ \w+ \d+)")
    assert answer.proof["computed"].startswith("Iseo")


async def test_a_number_that_the_page_spells_out_is_found_and_added(ask, model):
    pages = {"Lake Orta": "Lake Orta is nine m deep.", "Lake Iseo": "Lake Iseo is 4 m deep."}
    plan = {"items": ["Orta", "Iseo"], "attribute": "depth"}
    answer = await ask(
        "How deep are they together?", pages, plan, "sum", r"is (\w+ m) deep", spell=arithmetic.in_digits
    )
    assert answer.proof["computed"] == "9 + 4 = 13 m" and "nine m deep" in answer.quote


async def test_code_builds_each_items_question_from_the_attribute(ask, model):
    answer = await ask("Which goes down further?", *lakes("Orta", "Garda"), "most or latest")
    assert answer.outcome == "done" and answer.proof["computed"] == "Orta (143 m) ≤ Garda (346 m)"
    assert "Question: What is the depth of Orta?" in " ".join(map(prompt, model.asides))


async def test_a_question_is_asked_again_in_the_language_of_the_pages(ask):
    pages = {"Ortasee": "Der Ortasee liegt im Piemont und ist 143 m tief."}
    plan = {"items": ["Ortasee"], "question": "How deep is the X?", "translated": "Wie tief ist der Ortasee?"}
    answer = await ask(
        "How deep is the Ortasee?", pages, plan, pattern=r"(?s)ist (143 m).*Wie tief", sees_question=True
    )
    assert answer.outcome == "done" and "143 m" in answer.text


async def test_a_row_that_only_mentions_the_thing_does_not_answer_for_it(ask):
    table = """<table><tr><th>Boat<th>Moored at<th>Skipper
        <tr><td>Gull<td>North lake<td>Ines Varga<tr><td>Tern<td>Quay<td>Al Roy</table>"""
    plan = {"items": ["lake"], "question": "Who guards the X?"}
    task = "Who is the keeper of the lake at which the boat Gull is moored?"
    assert (await ask(task, {"Fleet": table}, plan, pattern=r"(Ines Varga)")).outcome == "gave_up"
