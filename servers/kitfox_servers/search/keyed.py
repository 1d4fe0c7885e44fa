"""Brave, Tavily and Exa: search services that take a key."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx2

from kitfox_core.errors import KitfoxError
from kitfox_core.net import client_for
from kitfox_core.settings import Settings
from kitfox_servers.search.provider import Found, Result

_SECONDS = 30


@dataclass
class Service:
    url: str
    request: Callable[[str, str, int], dict[str, Any]]  # from the key, the query and the count
    hits: Callable[[Any], list[dict[str, Any]]]
    snippet: str
    date: str


SERVICES = {
    "brave": Service(
        "https://api.search.brave.com/res/v1/web/search",
        lambda key, query, count: {
            "method": "GET",
            "headers": {"X-Subscription-Token": key, "Accept": "application/json"},
            "params": {"q": " ".join(query.split()[:50])[:400], "count": count},  # Brave refuses a longer one
        },
        lambda reply: reply.get("web", {}).get("results", []),
        "description",
        "page_age",
    ),
    "tavily": Service(
        "https://api.tavily.com/search",
        lambda key, query, count: {
            "method": "POST",
            "headers": {"Authorization": f"Bearer {key}"},
            "json": {"query": query[:400], "max_results": count},
        },
        lambda reply: reply["results"],
        "content",
        "published_date",
    ),
    "exa": Service(
        "https://api.exa.ai/search",
        lambda key, query, count: {
            "method": "POST",
            "headers": {"x-api-key": key},
            "json": {"query": query, "numResults": count, "contents": {"text": {"maxCharacters": 400}}},
        },
        lambda reply: reply["results"],
        "text",
        "publishedDate",
    ),
}


class Keyed:
    outside = ""  # the user named it

    def __init__(self, settings: Settings) -> None:
        self._name, self._key = settings.search.provider.title(), settings.search.api_key.strip()
        self._service = SERVICES[settings.search.provider]

    def _result(self, hit: dict[str, Any]) -> Result:
        title, snippet = (html.unescape(hit.get(name) or "") for name in ("title", self._service.snippet))
        date = re.match(r"\d{4}-\d\d-\d\d", hit.get(self._service.date) or "")
        return Result(title, hit["url"], snippet, date[0] if date else "")

    async def search(self, query: str, limit: int) -> Found:
        name, service = self._name, self._service
        if not (self._key and self._key.isascii() and self._key.isprintable()):
            raise KitfoxError(f"{name} needs a key. Run: kitfox config set search.api_key KEY")
        try:
            async with client_for(service.url, timeout=_SECONDS) as client:
                response = await client.request(url=service.url, **service.request(self._key, query, limit))
        except httpx2.HTTPError as error:
            raise KitfoxError(f"{name} did not answer ({type(error).__name__}). Check the network.") from None
        status = response.status_code
        if status in (401, 403) or (status == 422 and "TOKEN" in response.text):
            raise KitfoxError(f"{name} refused the key. Check search.api_key.")
        if status in (402, 429, 432, 433):
            raise KitfoxError(f"{name} says that the key's quota or rate is used up. Wait, or check your plan.")
        try:
            return Found([self._result(hit) for hit in service.hits(response.raise_for_status().json())])
        except (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError):
            raise KitfoxError(f"{name} sent no results that can be read (HTTP {status}). Try again later.") from None
