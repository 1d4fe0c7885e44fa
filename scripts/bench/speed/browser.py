"""What a look and a click cost in kitfox, Playwright MCP and agent-browser, in one run on the same pages.

Needs Chromium, npm and Debian's python3-doc. Each page gets one button, and one line that the button changes.
"""

import argparse
import asyncio
import functools
import re
import statistics
import time
from collections import defaultdict
from contextlib import AsyncExitStack

from bench import apps
from bench.speed import peers
from bench.speed.catalogue import LABEL, WIDGET
from bench.speed.kitfox_tools import Stdio
from bench.speed.peers import AgentBrowser, PlaywrightMcp
from bench.tokenizer import TOKENIZER, count_tokens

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
Tool = Stdio | PlaywrightMcp | AgentBrowser
Figures = dict[str, dict[str, list[float]]]  # measure -> page -> one value for each round


class Handler(apps.FileHandler):
    def do_GET(self) -> None:
        if self.path[1:] in PAGES:
            html = (apps.PYTHON_DOCS / self.path[1:]).read_text("utf-8")
            self.send_html(re.sub(r'role="main">', lambda main: main[0] + WIDGET, html, count=1).encode())
        else:
            super().do_GET()


async def measure(tool: Tool, base: str, rounds: int) -> Figures:
    figures: Figures = defaultdict(lambda: defaultdict(list))
    async with AsyncExitStack() as stack:
        await tool.start(stack)
        await tool.open(f"{base}/about.html")  # starts the browser
        for number in range(rounds):
            for page in PAGES:
                await asyncio.sleep(THINKING)
                started = time.perf_counter()
                first = await tool.open(f"{base}/{page}")
                figures["open"][page].append(time.perf_counter() - started)
                ref = await tool.ref(first, LABEL)
                if not number:
                    views = [count_tokens(view) for view in [first, *await tool.rest(first)]]
                    figures["first"][page], figures["whole"][page] = [views[0]], [sum(views)]
                await asyncio.sleep(THINKING)
                started = time.perf_counter()
                seen = await tool.click(ref)
                figures["click"][page].append(time.perf_counter() - started)
                assert "Tally is 1" in seen, f"{tool.name} did not show the change on {page}: {seen[:300]}"
                figures["change"][page] = figures["change"][page] or [count_tokens(seen)]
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
        "Tokens in the tool list": count_tokens(tool.tool_list),
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    peers.add_arguments(parser)
    parser.add_argument("--alone", action="store_true", help="measure only kitfox")


def run(args: argparse.Namespace) -> None:
    if not apps.PYTHON_DOCS.is_dir():
        raise apps.MissingPackage("python3-doc")
    versions = {} if args.alone else peers.install(args.peers)
    tools: list[Tool] = [Stdio(args.peers)]
    tools += [] if args.alone else [PlaywrightMcp(args.peers), AgentBrowser(args.peers)]
    with apps.serve(functools.partial(Handler, directory=str(apps.PYTHON_DOCS))) as base:
        columns = [summary(tool, asyncio.run(measure(tool, base, args.rounds))) for tool in tools]
    print(f"{len(PAGES)} pages, {args.rounds} rounds, {TOKENIZER}'s tokenizer, peers {versions}\n")
    print(
        f"| | kitfox | {''.join(f'{it.name} | ' for it in tools[1:])}Against the best |\n|{'---|' * (len(tools) + 2)}"
    )
    for row, ours in columns[0].items():
        best = min((column[row] for column in columns[1:] if column[row]), default=0)
        cells = " | ".join(f"{column[row]:,.0f}" if column[row] else "" for column in columns)
        print(f"| {row} | {cells} | {f'{ours / best:.2f}×' if best else ''} |")
