"""A copy of a browser's logins and storage, in which pages can be looked at and nothing can be changed."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Route

from kitfox_core.errors import KitfoxError
from kitfox_servers.browser.injected import script

READING_METHODS = ("GET", "HEAD", "OPTIONS")


async def _only_read(route: Route) -> None:
    is_wanted = route.request.method in READING_METHODS and route.request.resource_type not in ("media", "eventsource")
    await (route.continue_() if is_wanted else route.abort("blockedbyclient"))


@asynccontextmanager
async def offline(page: Page) -> AsyncIterator[None]:
    """No request at all leaves the page, since a button can act by a GET too."""
    await page.route("**/*", lambda route: route.abort("blockedbyclient"))
    try:
        yield
    finally:
        with suppress(Error):
            await page.unroute("**/*")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise KitfoxError(f"This browser cannot open a scout tab ({error.message.splitlines()[0]}).") from None


async def open_copy(original: Page, options: dict[str, Any], hooked: bool) -> BrowserContext:
    """Requests that write are stopped, and a WebSocket reaches no server."""
    if not (browser := original.context.browser):
        raise KitfoxError("This browser cannot open a scout tab.")
    with _explained():
        # Only this page's storage: Playwright's own copy would visit every origin that the browser has been to.
        origin, items = await original.evaluate("[location.origin, Object.entries(localStorage)]")
        stored = [{"origin": origin, "localStorage": [{"name": name, "value": value} for name, value in items]}]
        state: Any = {"cookies": await original.context.cookies(), "origins": stored if items else []}
        context = await browser.new_context(
            **options, storage_state=state, service_workers="block", accept_downloads=False
        )
    try:
        with _explained():
            await context.route("**/*", _only_read)
            await context.route_web_socket("**/*", lambda _: None)
            if hooked:
                await context.add_init_script(script.source(preloaded=True))
    except BaseException:
        await context.close()
        raise
    return context
