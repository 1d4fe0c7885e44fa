import json
from pathlib import Path

import ddgs
import pytest

from kitfox_core.settings import Settings
from kitfox_servers.search.tools import open_tools
from support.site import Page

REPLIES = Path(__file__).with_name("replies")  # recorded from a real SearXNG whose engines were local stubs


@pytest.fixture
def searxng(site):
    """`searxng("results.json", answers=[...])` serves a recorded reply, with some of its fields replaced."""

    def serve(name, status=200, **fields):
        body = (REPLIES / name).read_text("utf-8")
        body = json.dumps(json.loads(body) | fields) if fields else body
        site.add("/search", Page(body, status, "application/json" if name.endswith(".json") else "text/html"))

    return serve


@pytest.fixture(autouse=True)
def engines(monkeypatch):
    """Stands in for ddgs in every test, so that no query leaves the machine."""

    class Engines:
        def __init__(self):
            self.queries = []
            self.reply = [{"title": "Kit fox", "href": "https://example.org/fox", "body": "A small fox."}]

        def text(self, query, max_results):
            self.queries.append(query)
            if isinstance(self.reply, Exception):
                raise self.reply
            return self.reply() if callable(self.reply) else self.reply

    fake = Engines()
    monkeypatch.setattr(ddgs, "DDGS", lambda: fake)
    return fake


@pytest.fixture
def search(site):
    async def run(query="python json", url=site.url, fallback=True, provider="searxng", **arguments):
        settings = Settings(searxng={"url": url}, search={"fallback": fallback, "provider": provider})
        async with open_tools(settings) as tools:
            return await tools.call("search", {"query": query, **arguments})

    return run
