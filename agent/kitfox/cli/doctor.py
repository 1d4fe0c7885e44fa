"""`kitfox doctor`: really tries each part, and downloads nothing."""

import asyncio
import logging
import secrets
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TypeVar

from kitfox.cli.shared import load_settings, say
from kitfox.setup.server import serving
from kitfox.setup.terminal import reason
from kitfox_core.errors import KitfoxError
from kitfox_core.model import Message, Request, connect
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import SitesSettings
from kitfox_core.text import clean
from kitfox_servers.browser.discover import find_browser

log = logging.getLogger(__name__)
T = TypeVar("T")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", choices=list(_CHECKS), help="try just this part")


def run(args: Namespace) -> int:
    settings, failed = load_settings(args).settings, False
    for part in [args.only] if args.only else _CHECKS:
        started = time.monotonic()
        try:
            mark, text = "ok", f"{_CHECKS[part](settings)} ({time.monotonic() - started:.1f} s)"
        except KitfoxError as error:
            mark, text = "FAIL", str(error)
        except Exception as error:
            log.debug("The %s check failed", part, exc_info=True)
            mark, text = "FAIL", f"{type(error).__name__}: {reason(error)}. KITFOX_LOGGING__LEVEL=DEBUG shows more."
        failed |= mark == "FAIL"
        print(f"{mark:<5}{part:<9}" + clean(text).replace("\n", "\n" + " " * 14), flush=True)
    return int(failed)


def _within(seconds: float, work: Awaitable[T], mend: str) -> T:
    try:
        return asyncio.run(asyncio.wait_for(work, seconds))
    except TimeoutError:
        raise KitfoxError(f"No answer within {seconds} seconds. {mend}") from None


@contextmanager
def _page(script: str) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f"<title>kitfox doctor</title><p id=out></p><script>{script}</script>".encode())

        def log_message(self, format: str, *args: object) -> None:
            log.debug(format, *args)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def _browser(settings: Settings) -> str:
    from kitfox_servers.browser.tools import open_tools

    found = None if settings.browser.endpoint else find_browser(settings.browser)
    name = f"{found.engine} ({found.executable})" if found else "the browser at browser.endpoint"
    word = secrets.token_hex(4)
    mend = "Try another browser with browser.engine or browser.executable."

    async def read(url: str) -> None:
        async with open_tools(settings) as tools:
            reply = await tools.call("open_tab", {"url": url})
        if reply.error:
            raise KitfoxError(reply.text)
        if word not in reply.text:
            raise KitfoxError(f"{name} opened a page but did not run its script. {mend}")

    settings = settings.model_copy(update={"sites": SitesSettings(), "profiles": {}})  # the page is doctor's own
    with _page(f"out.textContent = 'Check {word}'") as url:
        _within(120, read(url), mend)
    return f"{name} opened and read a page"


def _search(settings: Settings) -> str:
    from kitfox_servers.search.tools import open_tools

    async def search() -> str:
        async with open_tools(settings) as tools:
            reply = await tools.call("search", {"query": "python documentation"})
        if reply.error:
            raise KitfoxError(reply.text)
        if not reply.meta.get("results"):
            raise KitfoxError("A common query found nothing. Check which engines the search service has enabled.")
        service = "the embedded search" if "notice" in reply.meta else f"SearXNG at {settings.searxng.url}"
        service = service if settings.search.provider in ("searxng", "ddgs") else settings.search.provider.title()
        return f"{service} gave results"

    return _within(90, search(), "Check searxng.url and the network.")


def _model(settings: Settings) -> str:
    async def generate() -> str:
        model = connect(settings.model)
        reply, info = await model.complete(Request([Message("user", "Say hello.")], max_tokens=8)), await model.info()
        if not (reply.text or reply.thinking):
            raise KitfoxError(f"{settings.model.name} replied with nothing. Choose another model with --model.")
        native = {"auto": info.tools, "native": True, "guided": False}[settings.model.tool_mode]
        if native and not info.tools:
            raise KitfoxError(f'{settings.model.name} has no native tool calls. Set model.tool_mode to "auto".')
        steps = "native tool calls" if native else "guided steps"
        return f"{settings.model.name} answered; window of {info.window:,} tokens, {steps}"

    with serving(settings.model, lambda _: False, say):
        return _within(600, generate(), "Choose a smaller model with --model.")


_CHECKS: dict[str, Callable[[Settings], str]] = {"browser": _browser, "search": _search, "model": _model}
