"""How time and memory grow with a page's size: a list of records, and one ten times as long."""

import asyncio
import itertools
import os
import re
import statistics
import tempfile
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path

import psutil

from bench import apps
from kitfox_core.settings import load
from kitfox_servers.browser.tools import open_tools

ROWS = 2000


def _page(rows: int) -> str:
    row = '<li>Record {0} was filed under <a href="#{0}">shelf {0}</a>. <button onclick="this.after(1)">Mark</button>'
    return "<!doctype html><title>Records</title><ul>" + "".join(row.format(f"{at:05}") for at in range(rows))


def _memory() -> float:
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return float(sum(process.memory_full_info().uss for process in processes)) / 1e6


async def measure(base: str, name: str) -> dict[str, float]:
    figures: dict[str, float] = {}
    async with open_tools(load().settings) as tools:

        async def timed(row: str, tool: str, **arguments: object) -> str:
            started = time.perf_counter()
            reply = await tools.call(tool, {"tab_id": "t1", **arguments})
            assert not reply.error, reply.text
            figures[row] = figures.get(row, 0) + 1000 * (time.perf_counter() - started)
            return reply.text

        await tools.call("open_tab", {"url": f"{base}/empty.html"})
        await asyncio.sleep(2)  # the browser is still starting helpers
        before = _memory()
        view = await timed("Open and look, ms", "navigate", url=f"{base}/{name}")
        for figures["Views"] in itertools.count(1):
            if not (more := re.search(r"offset=(\d+)\)$", view)):
                break
            view = await timed("Page through all of it, ms", "read_tab", offset=int(more[1]))
        await timed("Query, ms", "read_tab", query="shelf 01234")
        await timed("Click and see the result, ms", "click", ref="e2")
        figures["Memory added, MB"] = _memory() - before
    return figures


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--rounds", type=int, default=3, help="a figure is the median of this many")
    parser.add_argument(
        "--secret", action="store_true", help="with a password stored, which every reply is searched for"
    )


def run(args: Namespace) -> None:
    if args.secret:
        os.environ.update(KITFOX_SECRET_BENCH="quince-lantern-47", KITFOX_SECRET_BENCH_ORIGIN="https://example.com")
    with tempfile.TemporaryDirectory() as folder:
        for name, rows in (("empty", 0), ("small", ROWS), ("large", 10 * ROWS)):
            (Path(folder) / f"{name}.html").write_text(_page(rows))
        with apps.folder(Path(folder)) as base:
            runs = [[asyncio.run(measure(base, f"{it}.html")) for _ in range(args.rounds)] for it in ("small", "large")]
    print(f"| | {ROWS:,} records | {10 * ROWS:,} records | Growth |\n|---|---|---|---|")
    for row in runs[0][0]:
        small, large = (statistics.median(figures[row] for figures in rounds) for rounds in runs)
        print(f"| {row} | {small:,.0f} | {large:,.0f} | {large / small:.1f}× |")
