"""The `search` tool: picks a provider, falls back, and says where queries go."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import clean
from kitfox_servers.search.embedded import Ddgs
from kitfox_servers.search.keyed import SERVICES, Keyed
from kitfox_servers.search.provider import Provider, Unreachable
from kitfox_servers.search.render import render
from kitfox_servers.search.searxng import Searxng
from kitfox_servers.toolkit import Reply, Toolset

log = logging.getLogger(__name__)

PROVIDERS: dict[str, Callable[[Settings], Provider]] = {
    "searxng": Searxng,
    "ddgs": Ddgs,
    **dict.fromkeys(SERVICES, Keyed),
}
MAX_RESULTS = 20
_MAX_QUERY = 500
_FALLING_BACK = "No SearXNG answers, so search queries go to {}. `kitfox config set search.fallback false` stops that."


class _Searcher:
    def __init__(self, settings: Settings) -> None:
        self._chosen = PROVIDERS[settings.search.provider](settings)
        self._fallback = Ddgs(settings) if settings.search.fallback else None
        self._told = False

    async def search(self, query: str, limit: int) -> Reply:
        """The chosen provider is tried every time, so a SearXNG that starts later takes over at once."""
        try:
            return await self._ask(self._chosen, query, limit, "Search queries go to {}.")
        except Unreachable:
            if not self._fallback:
                raise
        return await self._ask(self._fallback, query, limit, _FALLING_BACK)

    async def _ask(self, provider: Provider, query: str, limit: int, telling: str) -> Reply:
        if not provider.outside:
            return render(await provider.search(query, limit), query, limit)
        notice = telling.format(provider.outside)
        if not self._told:
            self._told = True
            log.warning(notice)
        try:
            reply = render(await provider.search(query, limit), query, limit)
            reply.text += "\n(The query went to public search engines.)"
        except KitfoxError as error:  # the query has left the machine all the same
            reply = Reply(str(error), {"results": []}, error=True)
        reply.meta["notice"] = notice
        return reply


@asynccontextmanager
async def open_tools(settings: Settings) -> AsyncIterator[Toolset]:
    tools, searcher = Toolset("kitfox-search"), _Searcher(settings)

    @tools.tool(read_only=True)
    async def search(query: str, max_results: int = 5) -> Reply:
        """Search the web. Gives titles, URLs and snippets."""
        words = clean(" ".join(query.split()))
        if not words:
            raise KitfoxError("The query is empty. Give a few words to search for.")
        if len(words) > _MAX_QUERY:
            raise KitfoxError(f"The query is over {_MAX_QUERY} characters long. Search for a few key words.")
        return await searcher.search(words, min(max(max_results, 1), MAX_RESULTS))

    yield tools
