"""What a look and a click cost in kitfox, Playwright MCP and agent-browser, in one run on the same pages.

Needs Chromium, npm and Debian's python3-doc. Each page gets one button, and one line that the button changes.
"""

import argparse
import asyncio
import functools
import re
import statistics
import threading
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from counting import TOKENIZER, count
from peers import AgentBrowser, Kitfox, PlaywrightMcp, Tool, TunedPlaywrightMcp, install

from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.discover import find_browser

DOCS = Path("/usr/share/doc/python3/html")
PAGES = [
    "index.html",
    "library/pprint.html",
    "tutorial/controlflow.html",
    "library/json.html",
    "faq/programming.html",
    "library/sqlite3.html",
    "library/datetime.html",
    "library/stdtypes.html",
]
THINKING = 0.3  # seconds between calls: a model would think here, while the page finishes painting
LABEL = "Add one"
WIDGET = f"""<p><button onclick="tally.textContent = 'Tally is ' + ++tally.dataset.n">{LABEL}</button></p>
<p id="tally" data-n="0">Tally is 0</p>"""
Figures = dict[str, dict[str, list[float]]]  # measure -> page -> one value for each round


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path[1:] not in PAGES:
            return super().do_GET()
        html = (DOCS / self.path[1:]).read_text("utf-8")
        body = re.sub(r'role="main">', lambda main: main[0] + WIDGET, html, count=1).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, format: str, *args: object) -> None:
        """Requests stay out of the report."""


async def measure(tool: Tool, base: str, rounds: int) -> Figures:
    figures: Figures = defaultdict(lambda: defaultdict(list))
    async with AsyncExitStack() as stack:
        await tool.start(stack)
        await tool.look(f"{base}/about.html")  # starts the browser
        for number in range(rounds):
            for page in PAGES:
                await asyncio.sleep(THINKING)
                started = time.perf_counter()
                first = await tool.look(f"{base}/{page}")
                figures["open"][page].append(time.perf_counter() - started)
                ref = await tool.ref(first, LABEL)
                if not number:
                    views = [count(view) for view in [first, *await tool.rest(first)]]
                    figures["first"][page], figures["whole"][page] = [views[0]], [sum(views)]
                await asyncio.sleep(THINKING)
                started = time.perf_counter()
                seen = await tool.click(ref)
                figures["click"][page].append(time.perf_counter() - started)
                assert "Tally is 1" in seen, f"{tool.name} did not show the change on {page}: {seen[:300]}"
                figures["change"][page] = figures["change"][page] or [count(seen)]
    return figures


def summary(tool: Tool, figures: Figures) -> dict[str, float]:
    pages = {name: [statistics.median(values) for values in by_page.values()] for name, by_page in figures.items()}
    return {
        "Tokens in the first look, median": statistics.median(pages["first"]),
        "Tokens in the first look, largest": max(pages["first"]),
        "Tokens for the whole pages": sum(pages["whole"]),
        "Tokens to click and see one changed line, median": statistics.median(pages["change"]),
        "Milliseconds to open and look, median": 1000 * statistics.median(pages["open"]),
        "Milliseconds to open and look, all pages": 1000 * sum(pages["open"]),
        "Milliseconds to click and see the result, median": 1000 * statistics.median(pages["click"]),
        "Milliseconds to click and see the result, all pages": 1000 * sum(pages["click"]),
        "Tokens in the tool list": count(tool.tool_list),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path("bench-results/peers"), help="where npm puts the peers")
    parser.add_argument("--rounds", type=int, default=3, help="a page's time is the median of this many")
    parser.add_argument("--alone", action="store_true", help="measure only kitfox")
    args = parser.parse_args()
    if not DOCS.is_dir():
        parser.error("install Debian's python3-doc first")
    versions = {} if args.alone else install(args.peers)
    chromium = find_browser(BrowserSettings(engine="chromium")).executable
    kinds = [Kitfox] if args.alone else [Kitfox, PlaywrightMcp, TunedPlaywrightMcp, AgentBrowser]
    tools = [kind(args.peers.resolve(), chromium) for kind in kinds]
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=str(DOCS))) as server:
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        columns = [summary(tool, await measure(tool, base, args.rounds)) for tool in tools]
        server.shutdown()
    print(f"{len(PAGES)} pages, {args.rounds} rounds, {TOKENIZER}'s tokenizer, peers {versions}\n")
    print(f"| | {' | '.join(tool.name for tool in tools)} | Against the best |\n|{'---|' * (len(tools) + 2)}")
    for row, ours in columns[0].items():
        best = min((column[row] for column in columns[1:] if column[row]), default=0)
        cells = " | ".join(f"{column[row]:,.0f}" if column[row] else "" for column in columns)
        print(f"| {row} | {cells} | {f'{ours / best:.2f}×' if best else ''} |")


if __name__ == "__main__":
    asyncio.run(main())
