"""SearXNG's JSON API."""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx2

from kitfox_core.errors import KitfoxError
from kitfox_core.net import client_for
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.search.provider import Found, Result, Unreachable

TIMEOUT = httpx2.Timeout(20, connect=3)


def _text(item: Any, *names: str) -> str:
    """The first of the named fields that holds text. Engines leave any field out, or null."""
    fields = item if isinstance(item, dict) else {}
    return next((fields[name] for name in names if isinstance(fields.get(name), str) and fields[name]), "")


def _list(item: Any, name: str) -> list[Any]:
    value = item.get(name) if isinstance(item, dict) else None
    return value if isinstance(value, list) else []


def _result(item: Any) -> Result:
    date = re.match(r"\d{4}-\d\d-\d\d", _text(item, "publishedDate", "pubdate"))
    return Result(_text(item, "title"), _text(item, "url"), _text(item, "content"), date[0] if date else "")


def _answer(item: Any) -> str:
    """A plain answer, a translation or a weather report, with its source."""
    if isinstance(item, str):
        return item
    translations = "; ".join(filter(None, (_text(one, "text") for one in _list(item, "translations"))))
    weather = _text(item.get("current"), "summary") if isinstance(item, dict) else ""
    text, url = _text(item, "answer") or translations or weather, _text(item, "url")
    return f"{text} ({url})" if text and url else text


def _infobox(item: Any) -> Result:
    facts = [f"{_text(f, 'label')}: {_text(f, 'value')}." for f in _list(item, "attributes") if _text(f, "value")]
    links = [_text(item, "id"), *(_text(link, "url") for link in _list(item, "urls"))]
    url = next((link for link in links if link.startswith(("http://", "https://"))), "")
    return Result(_text(item, "infobox"), url, " ".join([_text(item, "content"), *facts]))


def _failure(item: Any) -> str:
    return f"{item[0]} ({item[1]})" if isinstance(item, list) and len(item) > 1 else str(item)


class Searxng:
    outside = ""

    def __init__(self, settings: Settings) -> None:
        self._url = settings.searxng.url.removesuffix("/search")
        self._shown = re.sub(r"//[^/]*@", "//", self._url, count=1)  # a password must not reach the model

    async def search(self, query: str, limit: int) -> Found:
        response = await self._get(query)
        if not response.is_success:
            raise KitfoxError(self._refusal(response, query))
        found = self._read(response)
        if found.failed_engines and not (found.results or found.answers or found.infoboxes):
            failed = shorten(", ".join(found.failed_engines), 200)
            raise KitfoxError(
                f"The search failed: SearXNG's engines did not answer: {failed}. "
                "Try again later, or open a known site directly."
            )
        return found

    async def _get(self, query: str) -> httpx2.Response:
        try:
            async with client_for(self._url, timeout=TIMEOUT, follow_redirects=False) as client:
                return await client.get(f"{self._url}/search", params={"q": query, "format": "json"})
        except httpx2.ReadTimeout:
            raise Unreachable(f"SearXNG at {self._shown} took too long to answer. Try again, or restart it.") from None
        except httpx2.DecodingError:
            raise self._unknown_shape() from None
        except httpx2.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise KitfoxError(
                    f"The certificate of {self._shown} is not trusted. Check searxng.url, or set SSL_CERT_FILE."
                ) from None
            raise Unreachable(
                f"No SearXNG answers at {self._shown}. Start one (`docker compose up -d` in stage1/), "
                "set searxng.url, or set search.fallback = true to ask public engines."
            ) from None

    def _refusal(self, response: httpx2.Response, query: str) -> str:
        status, who = response.status_code, f"SearXNG at {self._shown}"
        if response.is_redirect and "!!" in query:
            return "SearXNG reads !! as a jump to another site, which is not followed. Search again without it."
        if response.is_redirect:
            target = urlsplit(response.headers.get("location", ""))._replace(query="", fragment="").geturl()
            return f"{who} redirects to {shorten(target, 100)}, which is not followed. Check searxng.url."
        if status == 401:
            return f"{who} wants a password (401). Put it in searxng.url, as https://USER:PASSWORD@HOST."
        if status == 403:
            return f"{who} refuses JSON (403). Add json to search.formats in its settings.yml, and restart it."
        if status == 429:
            return f"{who} is rate limiting (429). Wait, or set server.limiter to false in its settings.yml."
        if status == 400:
            return f"{who} rejected the query (400). Search again with plain words."
        if status >= 500:
            return f"{who} failed with HTTP {status}. Try again, or look at its log."
        return f"{self._shown} has no SearXNG search (HTTP {status}). Check searxng.url."

    def _read(self, response: httpx2.Response) -> Found:
        try:
            data = response.json()
        except ValueError:
            raise self._unknown_shape() from None
        if not (isinstance(data, dict) and isinstance(data.get("results"), list)):
            raise self._unknown_shape()
        results = [result for result in map(_result, data["results"]) if result.url]
        answers = [answer for answer in map(_answer, _list(data, "answers")) if answer]
        infoboxes = [box for box in map(_infobox, _list(data, "infoboxes")) if box.title]
        if any(data.get(name) for name in ("results", "answers", "infoboxes")) and not (
            results or answers or infoboxes
        ):
            raise self._unknown_shape()
        failed = [_failure(item) for item in _list(data, "unresponsive_engines")]
        suggestions = [str(item) for name in ("corrections", "suggestions") for item in _list(data, name)]
        return Found(results, answers, infoboxes, failed, suggestions)

    def _unknown_shape(self) -> KitfoxError:
        return KitfoxError(
            f"The reply from {self._shown} has an unknown shape: it is not SearXNG's JSON. "
            "Check searxng.url, or update kitfox."
        )
