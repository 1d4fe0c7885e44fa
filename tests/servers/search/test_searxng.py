import base64

import httpx2
import pytest

from kitfox_core import tokens
from kitfox_servers.search import searxng as provider
from support.site import Page, closed_port_url

BOX = {
    "infobox": "Kit fox",
    "id": "https://example.org/wiki/Kit_fox",
    "content": "A fox of North America.",
    "attributes": [{"label": "Mass", "value": "2 kg"}, {"label": "Range", "image": {"src": "map.png"}}],
}


async def test_results_are_short_numbered_text(searxng, search, site):
    searxng("results.json")
    reply = await search()
    assert reply.text.splitlines()[:9] == [
        "1. json: JSON encoder and decoder",
        "https://docs.python.org/3/library/json.html",
        "Turns Python objects into JSON text and back.",
        "2. Café & résumé encoding notes",
        "https://example.org/caf%C3%A9?a=1&b=2",
        "Accents, 日本語 and an emoji 🦊 in one snippet.",
        "3. A result with no snippet",
        "https://example.org/bare",
        "4. JSON guide, part 1",
    ]
    assert tokens.count(reply.text) < 300
    assert list(reply.meta) == ["results"] and len(reply.meta["results"]) == 5
    assert reply.meta["results"][2] == {
        "title": "A result with no snippet",
        "url": "https://example.org/bare",
        "snippet": "",
    }
    assert site.seen[0].query == {"q": "python json", "format": "json"}


@pytest.mark.parametrize(("asked", "given"), [(2, 2), ("3", 3), (0, 1), (-4, 1), (1000, 12), (None, 5)])
async def test_max_results(searxng, search, asked, given):
    searxng("results.json")
    results = (await search(max_results=asked)).meta["results"]
    assert len(results) == given
    assert all(tokens.count(result["snippet"]) <= 51 for result in results)


async def test_dates_are_shown_and_odd_results_are_tidied(searxng, search):
    results = [
        {"url": "https://example.org/a b", "title": "Two\nlines\x1b \ud83e", "publishedDate": "2026-03-04T05:06:07"},
        {"url": "https://example.org/a%20b", "title": "The same again"},
        {"url": "magnet:?xt=1", "title": "Not a page"},
        {"url": "https://example.org/" + "x" * 2000, "title": "Too long to be of use"},
        {"title": "No address"},
        {"url": "https://example.org/b", "title": "<b>: the element", "content": None},
    ]
    searxng("empty.json", results=results)
    assert (await search()).text.splitlines() == [
        "1. Two lines \ufffd (2026-03-04)",
        "https://example.org/a%20b",
        "2. <b>: the element",
        "https://example.org/b",
    ]


async def test_an_instant_answer_alone_is_a_result(searxng, search):
    searxng("answer.json")
    reply = await search("md5 fox")
    assert (reply.text, reply.error) == ("Answer: md5 hash digest: 2b95d1f09b8b66c5c43622a4d9ec9a04", False)


@pytest.mark.parametrize(
    ("answer", "line"),
    [
        ("42", "Answer: 42"),
        ({"answer": "42", "url": "https://example.org/q"}, "Answer: 42 (https://example.org/q)"),
        ({"translations": [{"text": "renard"}, {"text": "goupil"}]}, "Answer: renard; goupil"),
        ({"current": {"summary": "Oslo: 3 °C, fog"}}, "Answer: Oslo: 3 °C, fog"),
    ],
)
async def test_answers_and_infoboxes_come_first(searxng, search, answer, line):
    searxng("results.json", answers=[answer], infoboxes=[BOX])
    reply = await search()
    assert reply.text.splitlines()[:5] == [
        line,
        "1. Kit fox",
        BOX["id"],
        "A fox of North America. Mass: 2 kg.",
        "2. json: JSON encoder and decoder",
    ]
    assert reply.meta["results"][0]["url"] == BOX["id"]


async def test_an_infobox_with_no_link_is_an_answer(searxng, search):
    searxng("empty.json", infoboxes=[BOX | {"id": None}])
    assert (await search()).text == "Answer: Kit fox: A fox of North America. Mass: 2 kg."


async def test_nothing_found_is_not_an_error(searxng, search):
    searxng("empty.json")
    reply = await search("zzzz")
    assert (reply.error, reply.meta) == (False, {"results": []})
    assert reply.text.startswith('No results for "zzzz"')
    searxng("empty.json", corrections=["fizz"])
    assert 'Try "fizz"' in (await search("zzzz")).text


async def test_failed_engines_are_named_beside_the_results(searxng, search):
    searxng("partial.json")
    reply = await search()
    assert not reply.error and len(reply.meta["results"]) == 5
    assert "beta (too many requests)" in reply.text.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("outage.json", 200, "alpha (too many requests), beta (access denied)"),
        ("json-off.html", 403, "search.formats"),
        ("json-off.html", 429, "server.limiter"),
        ("json-off.html", 401, "password"),
        ("json-off.html", 404, "searxng.url"),
        ("json-off.html", 502, "HTTP 502"),
        ("json-off.html", 200, "unknown shape"),
        ("no-query.json", 400, "rejected the query"),
        ("no-query.json", 200, "unknown shape"),
    ],
)
async def test_each_failure_has_its_own_error_and_no_fallback(searxng, search, engines, name, status, words):
    searxng(name, status)
    reply = await search()
    assert reply.error and words in reply.text
    assert "no results" not in reply.text.lower()
    assert engines.queries == []


@pytest.mark.parametrize(
    "body", ["", "[]", "null", '{"results": {}}', '{"results": [{"link": "x"}, 3]}', '{"results": [], "answers": [{}]}']
)
async def test_unknown_shapes(site, search, body):
    site.add("/search", Page(body, type="application/json"))
    reply = await search()
    assert reply.error and "unknown shape" in reply.text


@pytest.mark.parametrize(("query", "words"), [("!!g fox", "without it"), ("fox", "/elsewhere, which is not followed")])
async def test_redirects_are_not_followed(site, search, query, words):
    site.add("/search", Page(status=302, headers={"Location": site.add("/elsewhere", "Hello") + "?q=fox"}))
    reply = await search(query)
    assert reply.error and words in reply.text
    assert site.requests("/elsewhere") == []


async def test_no_server_and_a_slow_one(site, search, monkeypatch):
    url = closed_port_url()
    reply = await search(url=url, fallback=False)
    assert reply.error and f"No SearXNG answers at {url}" in reply.text
    monkeypatch.setattr(provider, "TIMEOUT", httpx2.Timeout(5, read=0.05))
    site.add("/search", Page("{}", delay=1))
    reply = await search(fallback=False)
    assert reply.error and "too long" in reply.text


async def test_a_password_in_the_address_is_sent_but_not_shown(searxng, search, site):
    searxng("json-off.html", 403)
    reply = await search(url=site.url.replace("//", "//me:hunter2@") + "/search")
    assert site.requests("/search")[0].headers["Authorization"] == f"Basic {base64.b64encode(b'me:hunter2').decode()}"
    assert "403" in reply.text and "hunter2" not in reply.text


@pytest.mark.parametrize(("query", "words"), [(" \n", "empty"), ("fox " * 200, "key words")])
async def test_useless_queries_are_not_sent(site, search, query, words):
    reply = await search(query)
    assert reply.error and words in reply.text and site.seen == []
