"""The `ddgs` library, which needs no server: it sends each query to several public engines."""

import asyncio

from anyio import to_thread

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.text import shorten
from kitfox_servers.search.provider import Found, Result

DEADLINE_SECONDS = 30
_TOO_SLOW = "The public search engines took too long to answer. Check the network, then try again."


def _ask(query: str, limit: int) -> list[Result]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException, RatelimitException, TimeoutException

    try:
        rows = DDGS().text(query, max_results=limit)
    except TimeoutException:
        raise KitfoxError(_TOO_SLOW) from None
    except RatelimitException:
        raise KitfoxError("The public search engines are rate limiting. Wait a minute, or start SearXNG.") from None
    except DDGSException as error:
        if not str(error).startswith("No results"):
            reason = shorten(str(error), 120)
            raise KitfoxError(f"The public search engines failed ({reason}). Check the network.") from None
        rows = []
    return [Result(row.get("title") or "", row["href"], row.get("body") or "") for row in rows if row.get("href")]


class Ddgs:
    outside = "public search engines (Brave, DuckDuckGo, Wikipedia and others) through the ddgs library"

    def __init__(self, settings: Settings) -> None:
        """ddgs has no settings of its own."""

    async def search(self, query: str, limit: int) -> Found:
        try:
            async with asyncio.timeout(DEADLINE_SECONDS):  # unlike asyncio's threads, anyio's hold up no exit
                results = await to_thread.run_sync(_ask, query, limit, abandon_on_cancel=True)
        except TimeoutError:
            raise KitfoxError(_TOO_SLOW) from None
        if not results:  # ddgs reports an engine that blocks it and one that found nothing in the same way
            raise KitfoxError(
                "The public search engines sent nothing back. They may be blocking this machine, so matching pages "
                "may still exist. Try other words, or open a known site directly."
            )
        return Found(results)
