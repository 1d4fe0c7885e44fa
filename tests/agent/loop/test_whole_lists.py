import json
import re

import jsonschema
import pytest

from kitfox.conversation import tables
from kitfox.conversation.events import Progress
from kitfox.loop import page as loop_page
from kitfox.loop.lists import totals, whole_list
from kitfox.replay.playing import Player
from kitfox.replay.recording import record
from kitfox_core import tokens
from support.guided import pick, prompt, step
from support.model import call
from support.site import Page

ITEM = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
LIST = {"type": "array", "items": ITEM}
LAYOUTS = {
    "table": (
        "<table><tr><th>Ware<th>Kosten<th>Lager</tr>{}</table>",
        "<tr><td>{name}<td>${price}<td>here</tr>",
    ),
    "cards": (
        "<div class=grid>{}</div>",
        "<div class='card c{n}'>{badge}<h3><a href=/item?n={n}>{name}</a></h3><p class=cost>${price}</p></div>",
    ),
    "plain": ("<ul>{}</ul>", "<li>{name} – ${price}</li>"),
}


def product(n):
    return {"name": f"{('Oak', 'Salt – Pepper', 'Tall Tin')[n % 3]} Jug {n}", "price": n + 0.25}


def products(count):
    return [product(n) for n in range(count)]


def rows(numbers, layout="cards"):
    badge = "<p class=badge>Sale</p>"
    return "".join(LAYOUTS[layout][1].format(n=n, badge=badge * (n % 7 == 6), **product(n)) for n in numbers)


def shop(site, pages, size=4, layout="cards", pager="<a rel=next href=?page={next}>Weiter</a>", overlap=0):
    def page(seen):
        number = int(seen.query.get("page", 1))
        listed = LAYOUTS[layout][0].format(rows(range(max((number - 1) * size - overlap, 0), number * size), layout))
        numbers = " ".join(f"<a href=?page={it}>{it}</a>" if it != number else f"{it}" for it in range(1, pages + 1))
        onward = pager.format(next=number + 1, numbers=numbers) if number < pages or "numbers" in pager else ""
        return f"<title>Shop</title><h1>Page {number}</h1>{listed}<p>{onward}</p>"

    return site.add("/", page)


def plain(data):
    return [{name: row[name] for name in ("name", "price")} for row in data]


def read(body):
    """Plays a model that reads well."""
    text = prompt(body).rpartition("Text:\n")[2]
    if "items" not in body["format"]["properties"]:
        return {"maker": found[1] if (found := re.search(r"(Works \d+)", text)) else None}
    found = re.findall(r"((?:Oak|Salt – Pepper|Tall Tin) Jug \d+)\W+?(?:\$([\d.]+)|Ask us)", text)
    return {"items": [{"name": name, "price": float(price) if price else None} for name, price in found]}


@pytest.fixture
async def collector(model, reader_model, agent):
    """Makes an agent that takes each task as one to collect."""
    model.goal = step("collect", "products", "list", "name, price")
    model.fallback = pick("collect", "")
    before, reader_model.fallback = reader_model.fallback, read

    async def make(mode="guided", **reading):
        return await agent(mode, reading={"pace_seconds": 0} | reading)

    yield make
    reader_model.fallback = before


@pytest.fixture(autouse=True)
def short_wait_for_late_rows(monkeypatch):
    """These pages ask for rows at once or never, and a request that is under way is still waited for."""
    monkeypatch.setattr(whole_list, "_LATE_SECONDS", 0.05)


async def collect(agent, url, schema=LIST):
    return [event async for event in agent.turn("Get all products.", url, schema=schema)][-1]


@pytest.mark.parametrize(("layout", "many"), [("cards", 50), ("table", 5), ("plain", 5)])
async def test_many_pages_cost_at_most_twice_the_tokens_of_one(collector, reader_model, site, layout, many):
    spent = []
    for pages in (1, many):
        reader_model.chats.clear()
        schema = LIST | {"description": f"{pages:02} of {layout}"}  # so that no reply is remembered
        answer = await collect(await collector(), shop(site, pages, 20, layout), schema)
        assert (answer.outcome, plain(answer.data)) == ("done", products(20 * pages))
        spent.append(sum(tokens.count(it["content"]) for body in reader_model.chats for it in body["messages"]))
    assert 0 < spent[1] <= 2 * spent[0]


async def test_a_numbered_list_comes_whole_with_sources_and_again_in_a_replay(collector, site, mode):
    url, agent = shop(site, 3, pager="{numbers}", overlap=1), await collector(mode)
    events = [event async for event in agent.turn("Get all products.", f"{url}?page=2")]
    answer = events[-1]
    assert answer.outcome == "done"
    assert [row["name"] for row in answer.data] == [row["name"] for row in products(12)]
    assert answer.data[-1]["source"] == f"{url}?page=3"
    assert tables.latest(agent.conversation.records) == answer.data
    assert "page 3: 12 rows" in [event.message for event in events if isinstance(event, Progress)]

    shop(site, 4, pager="{numbers}")
    replayed = [
        event async for event in Player(await collector(), record(agent.conversation.records), {}, False).events()
    ]
    assert (replayed[-1].outcome, len(replayed[-1].data)) == ("done", 16)
    assert json.loads(replayed[-1].text)["data"] == replayed[-1].data


async def test_rows_own_pages_fill_a_closed_schema(collector, reader_model, site):
    site.add(
        "/item",
        lambda seen: f"<h1>A jug</h1><dl><dt>Size<dd>3<dt>Maker<dd>Works {seen.query['n']}</dl>",
    )
    item = {"properties": ITEM["properties"] | {"maker": {"type": "string"}}, "additionalProperties": False}
    schema = {"type": "object", "properties": {"products": {"type": "array", "items": item}}}
    reader_model.chats.clear()
    answer = await collect(await collector(), url := shop(site, 2), schema)
    jsonschema.validate(answer.data, schema)
    assert answer.data == {"products": [row | {"maker": f"Works {n}"} for n, row in enumerate(products(8))]}
    assert [(it["url"], it["rows"]) for it in answer.sources] == [(url, "1-4"), (f"{url}?page=2", "5-8")]
    assert not any("Works 5" in prompt(body) for body in reader_model.chats)


MORE = """<title>Shop</title><style>.card {{height: 300px}}</style><div class=grid>{rows}</div>{button}<script>
let next = 2, busy = false;
async function more() {{
  if (busy || next > 3) return;
  busy = true;
  const reply = await fetch('/more?page=' + next);
  if (reply.ok) {{ document.querySelector('.grid').insertAdjacentHTML('beforeend', await reply.text()); next++; }}
  if (next > 3) document.querySelector('button')?.remove();
  busy = false;
}}
if (!document.querySelector('button'))
  onscroll = () => innerHeight + scrollY > document.body.scrollHeight - 50 && more();
</script>"""


def refusing_once(page):
    refusals = [Page("Slow down", 429, headers={"Retry-After": "1"})]
    return lambda seen: refusals.pop() if refusals and seen.query.get("page") == "3" else page(seen)


@pytest.mark.parametrize("button", ["<button onclick=more()>Load more</button>", ""])
async def test_load_more_and_endless_scroll_outlast_a_429(collector, site, button, pauses):
    site.add("/more", refusing_once(lambda seen: rows(range((n := 4 * int(seen.query["page"])) - 4, n))))
    answer = await collect(await collector(), site.add("/", MORE.format(rows=rows(range(4)), button=button)))
    assert (answer.outcome, plain(answer.data)) == ("done", products(12))
    assert len(site.requests("/more")) == 3 and max(pauses) == 1


@pytest.mark.parametrize("has_script", [True, False])
async def test_only_a_page_that_has_run_no_script_is_not_scrolled(toolbox, site, has_script):
    script = "<script>addEventListener('scroll', () => {}); document.currentScript.remove()</script>"
    page = "<table><tr><th>Name<th>Price<tr><td>Jug<td>4<tr><td>Mug<td>3</table>" + (script if has_script else "")
    tab = {"tab_id": (await toolbox.call("open_tab", {"url": site.add("/", page)})).meta["tab_id"]}
    schema = {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}}
    assert (await toolbox.call("collect", tab | {"schema": schema, "job": site.url})).meta["scrolls"] == has_script
    await toolbox.call("close_tab", tab)


async def test_a_429_is_waited_out_and_odd_rows_and_layouts_go_to_the_model(collector, site, pauses):
    url = shop(site, 4)
    usual = site.pages["/"]
    odd = f"<ul>{rows(range(12, 16), 'plain')}</ul>"
    site.add(
        "/", refusing_once(lambda it: odd if it.query.get("page") == "4" else usual(it).replace("$5.25", "Ask us"))
    )
    answer, wanted = await collect(await collector(), url), products(16)
    wanted[5]["price"] = None
    assert (answer.outcome, plain(answer.data)) == ("done", wanted) and max(pauses) == 1


@pytest.mark.parametrize(
    ("settings", "broken", "count", "reason"),
    [
        ({"max_pages": 2}, None, 8, "reading.max_pages"),
        ({"max_rows": 6}, None, 6, "reading.max_rows"),
        ({}, Page("Gone", 404), 8, "HTTP 404"),
        ({}, Page("Later", 429, headers={"Retry-After": "3600"}), 8, "reading.deadline_seconds"),
    ],
)
async def test_a_list_that_is_cut_short_says_so(collector, site, settings, broken, count, reason):
    url = shop(site, 3)
    usual = site.pages["/"]
    site.add("/", lambda seen: broken if broken and seen.query.get("page") == "3" else usual(seen))
    answer = await collect(await collector(**settings), url)
    assert (answer.outcome, answer.proof, plain(answer.data)) == ("unfinished", None, products(count))
    assert reason in answer.warnings[0]


async def test_a_next_button_that_posts_is_not_pressed(collector, site):
    url = shop(site, 2, pager="<form method=post action=/step><button>Next</button></form>")
    answer = await collect(await collector(), url)
    assert (answer.outcome, len(answer.data), site.requests("/step")) == ("unfinished", 4, [])


@pytest.mark.parametrize("tool", ["extract", "extract_tab"])
async def test_a_models_own_extraction_goes_on_through_all_pages(collector, model, site, tool):
    url = shop(site, 2, layout="plain")
    model.replies = [call(tool, schema=LIST, **({"url": url} if tool == "extract" else {})), "Done."]
    answer = await collect(await collector("native"), url, schema=None)
    assert (answer.outcome, plain(answer.data)) == ("done", products(8))


def kettles(page, onward=True, above=""):
    cells = "".join(f"<tr><td>Kettle {page}-{at}<td>{100 * page + at}</tr>" for at in range(3))
    link = f"<a href=?page={page + 1}>Next</a>" if onward else ""
    return f"<title>Shop</title>{above}<table><tr><th>Name<th>Price</tr>{cells}</table>{link}"


@pytest.mark.parametrize(
    ("second", "count", "why"),
    [
        ("<title>Sign in</title><h1>Your session has expired</h1>", 3, "Your session has expired"),
        (kettles(1), 3, "no new rows"),
        (Page(kettles(2).partition("2</tr>")[0], headers={"Content-Length": "9000"}), 5, "broke off"),
        (kettles(2, onward=False), 6, "there are 9"),
    ],
    ids=["login", "repeat", "cut off", "total"],
)
async def test_a_list_that_ends_early_says_so(collector, site, second, count, why):
    url = site.add("/", lambda seen: second if seen.query else kettles(1, above="<p>Showing 1–3 of 9"))
    answer = await collect(await collector(), url)
    assert (answer.outcome, len(answer.data)) == ("unfinished", count) and why in answer.warnings[0]


async def test_rows_that_share_a_link_are_all_kept(collector, site):
    cells = "".join(f"<tr><td>{n}<td><a href=/ann>Ann</a><td>20" for n in (1, 2, 2))
    answer = await collect(await collector(), site.add("/", f"<table><tr><th>No<th>Name<th>Price{cells}</table>"))
    assert (answer.outcome, answer.data) == ("done", [{"name": "Ann", "price": 20}] * 3)


async def test_each_row_gets_its_pictures_address_on_every_page(collector, site):
    def page(seen):
        numbers, onward = (range(4, 8), "") if seen.query else (range(4), "<a rel=next href=?page=2>Next</a>")
        cards = (rows([n]).replace("<h3>", f"<img loading=lazy data-src=/{n}.png><h3>") for n in numbers)
        return f"<div>{''.join(cards)}</div>{onward}"

    schema = {"type": "array", "items": {"properties": ITEM["properties"] | {"image_url": {"type": "string"}}}}
    answer = await collect(await collector(), site.add("/", page), schema)
    assert [it["image_url"] for it in answer.data] == [f"{site.url}/{n}.png" for n in range(8)]


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("Showing 1 to 10 of 1,057 entries", {1057}),
        ("10 von 134", {134}),
        ("134 results", {134}),
        ("57 kettles", {57}),
        ("Top 10 of 2024", set()),
        ("Ships in 1-10 days, from 25 euros", set()),
        ("3 items", set()),
    ],
)
def test_a_stated_total_is_told_from_other_numbers(line, total):
    assert totals.stated(loop_page.Page("", "", {"lines": [("Kettles", 1), (line,)]}), 10) == total
