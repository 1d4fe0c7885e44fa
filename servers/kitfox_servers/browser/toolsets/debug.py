"""For someone who works on a site: its console, its requests, and running JavaScript in it."""

import json
import platform
import time
from collections import deque
from collections.abc import Iterable
from importlib.metadata import version
from weakref import WeakKeyDictionary

from playwright.async_api import Error, Frame, Request

from kitfox_core import __version__, consent, tokens
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.tabs.registry import MAX_TABS
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply, Toolset

_KEPT = 200


class TabLog:
    """The latest of what a tab has logged, asked for and visited."""

    def __init__(self) -> None:
        self.console: deque[str] = deque(maxlen=_KEPT)
        self.requests: deque[str] = deque(maxlen=_KEPT)
        self.visited: deque[str] = deque(maxlen=_KEPT)
        self.opened, self.count, self.failed = time.monotonic(), 0, 0

    def follow(self, tab: Tab) -> None:
        def note(lines: deque[str], text: str) -> None:
            lines.append(shorten(tab.mask(text), 300))

        def ended(request: Request, result: object, failed: bool) -> None:
            self.count, self.failed = self.count + 1, self.failed + failed
            note(self.requests, f"{result} {request.method} {request.url}")

        def navigated(frame: Frame) -> None:
            if not frame.parent_frame and frame.url != "about:blank":
                note(self.visited, frame.url)

        tab.page.on("console", lambda message: note(self.console, f"{message.type}: {message.text}"))
        tab.page.on("pageerror", lambda error: note(self.console, f"uncaught: {error.message}"))
        tab.page.on("response", lambda response: ended(response.request, response.status, response.status >= 400))
        tab.page.on("requestfailed", lambda request: ended(request, "failed", True))
        tab.page.on("framenavigated", navigated)


def add(tools: Toolset, browser: Browsing) -> None:
    journals: WeakKeyDictionary[Tab, TabLog] = WeakKeyDictionary()
    browser.tabs.on_open.append(lambda tab: journals.setdefault(tab, TabLog()).follow(tab))
    budget = browser.tabs.settings.reading.view_tokens

    def latest(lines: Iterable[str], query: str = "") -> str:
        matching, spent = [line for line in lines if query.lower() in line.lower()], 0
        kept = [line for line in reversed(matching) if (spent := spent + tokens.count(line) + 1) < budget - 50]
        skipped = [f"({len(matching) - len(kept)} earlier lines)"] if len(kept) < len(matching) else []
        return "\n".join([*skipped, *reversed(kept)]) or "Nothing."

    @tools.tool(read_only=True)
    async def read_console(tab_id: str, query: str = "") -> Reply:
        """Show a tab's latest console messages and errors, or those that hold query."""
        return Reply(latest(journals[browser.tabs.get(tab_id)].console, query))

    @tools.tool(read_only=True)
    async def read_network(tab_id: str, query: str = "") -> Reply:
        """Show a tab's latest requests with their statuses, or those that hold query."""
        return Reply(latest(journals[browser.tabs.get(tab_id)].requests, query))

    @tools.tool(read_only=False, destructive=True)
    async def run_javascript(tab_id: str, code: str) -> Reply:
        """Evaluate an expression or a function in a tab, and give the result as JSON."""

        async def act(actor: Actor) -> Reply:
            await actor.ask(f"run {code}", consent.SCRIPT)
            try:
                result = await actor.tab.guard(actor.tab.page.evaluate(code))
            except Error as error:
                raise KitfoxError(f"The script failed: {shorten(error.message, 300)}") from None
            text = json.dumps(result, ensure_ascii=False, default=str, check_circular=True)
            return Reply(tokens.truncate(actor.tab.vault.masker.text(text), budget))

        return await browser.act(tab_id, act)

    @tools.tool(read_only=True)
    async def tab_info(tab_id: str) -> Reply:
        """Show a tab's statistics and the URLs that it has visited."""
        tab = browser.tabs.get(tab_id)
        journal, lines, controls = journals[tab], *((tab.shown.lines, tab.shown.controls) if tab.shown else ([], []))
        return Reply(
            f"Open for {time.monotonic() - journal.opened:.0f} s. {journal.count} requests, {journal.failed} failed. "
            f"{len(lines)} lines and {len(controls)} controls at the last read.\nVisited:\n{latest(journal.visited)}"
        )

    @tools.tool(read_only=True)
    async def server_info() -> Reply:
        """Show this server's versions and capabilities."""
        settings = browser.tabs.settings
        running = [
            f"{engine.found.engine} {engine.context.browser.version if engine.context.browser else ''}".strip()
            for host in browser.tabs.places.all
            for engine in host.browsers.running
        ]
        facts = {"kitfox": __version__, "python": platform.python_version()}
        facts |= {name: version(name) for name in ("playwright", "camoufox", "mcp")}
        facts |= {"browser": ", ".join(running) or "not started", "attached": str(bool(settings.browser.endpoint))}
        facts |= {"toolsets": ", ".join(settings.browser.toolsets), "uploads": str(bool(settings.files.upload_dir))}
        facts |= {"tabs": f"{len(browser.tabs.open)} of {MAX_TABS}"}
        return Reply("\n".join(f"{name}: {value}" for name, value in facts.items()))
