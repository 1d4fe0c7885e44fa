import json

import pytest

from kitfox_core.settings import Settings
from kitfox_servers.search.keyed import SERVICES
from kitfox_servers.search.tools import open_tools
from support.model import as_json
from support.site import Page

HIT = {"title": "Fox &amp; co", "url": "https://fox.test/"}
REPLIES = {
    "brave": {"web": {"results": [HIT | {"description": "<strong>Small</strong>", "page_age": "2026-03-04T01:00:00"}]}},
    "tavily": {"results": [HIT | {"content": "Small", "published_date": "2026-03-04"}]},
    "exa": {"results": [HIT | {"text": "Small", "publishedDate": "2026-03-04T00:00:00.000Z"}]},
}


@pytest.mark.parametrize(
    ("name", "header"), [("brave", "X-Subscription-Token"), ("tavily", "Authorization"), ("exa", "x-api-key")]
)
async def test_a_keyed_service(site, monkeypatch, name, header):
    monkeypatch.setattr(SERVICES[name], "url", site.add("/", as_json(REPLIES[name])))
    async with open_tools(Settings(search={"provider": name, "api_key": "k-1"})) as tools:
        assert (
            await tools.call("search", {"query": "fox"})
        ).text == "1. Fox & co (2026-03-04)\nhttps://fox.test/\nSmall"
        [seen] = site.seen
        assert seen.headers[header].endswith("k-1") and "fox" in (seen.query or json.loads(seen.body)).values()
        for status, mend in {401: "search.api_key", 429: "quota", 200: "no results that can be read"}.items():
            site.add("/", Page("<html>", status))
            assert mend in (reply := await tools.call("search", {"query": "fox"})).text and reply.error


@pytest.mark.parametrize(
    ("word", "sent"),
    [("fox", " ".join(["fox"] * 50)), ("kitfoxes", ("kitfoxes " * 50)[:400])],
    ids=["words", "characters"],
)
async def test_brave_gets_at_most_50_words_and_400_characters(site, monkeypatch, word, sent):
    monkeypatch.setattr(SERVICES["brave"], "url", site.add("/", as_json(REPLIES["brave"])))
    async with open_tools(Settings(search={"provider": "brave", "api_key": "k-1"})) as tools:
        assert not (await tools.call("search", {"query": f"{word} " * 55})).error
    assert site.seen[0].query["q"] == sent
