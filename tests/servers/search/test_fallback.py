import time

import pytest
from ddgs.exceptions import DDGSException, RatelimitException, TimeoutException

from kitfox_servers.search import embedded
from support.site import closed_port_url


async def test_ddgs_serves_when_no_searxng_answers(search, engines):
    reply = await search("fox", url=closed_port_url())
    assert engines.queries == ["fox"] and not reply.error
    assert reply.meta["results"] == [{"title": "Kit fox", "url": "https://example.org/fox", "snippet": "A small fox."}]
    assert "public search engines" in reply.text.splitlines()[-1]
    assert "ddgs" in reply.meta["notice"] and "search.fallback false" in reply.meta["notice"]


async def test_no_query_leaves_with_the_fallback_off(search, engines):
    reply = await search(url=closed_port_url(), fallback=False)
    assert reply.error and engines.queries == [] and "notice" not in reply.meta


async def test_ddgs_as_the_provider_skips_searxng(search, site):
    reply = await search(provider="ddgs", fallback=False)
    assert reply.text.startswith("1. Kit fox") and site.seen == []
    assert reply.meta["notice"].startswith("Search queries go to public")


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (DDGSException("No results found."), "may be blocking"),
        ([], "may be blocking"),
        (DDGSException("ConnectError: dns error"), "dns error"),
        (RatelimitException("202"), "rate limiting"),
        (TimeoutException("timed out"), "too long"),
    ],
)
async def test_failures_are_errors_that_still_say_where_the_query_went(search, engines, outcome, words):
    engines.reply = outcome
    reply = await search(url=closed_port_url())
    assert reply.error and words in reply.text and "no results" not in reply.text.lower()
    assert "ddgs" in reply.meta["notice"]


async def test_a_hung_library_does_not_hang_the_call(search, engines, monkeypatch):
    monkeypatch.setattr(embedded, "DEADLINE_SECONDS", 0.05)
    engines.reply = lambda: time.sleep(0.5) or []
    reply = await search(provider="ddgs")
    assert reply.error and "too long" in reply.text
