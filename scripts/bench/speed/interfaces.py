"""Times each job through each of kitfox's interfaces, beside the fastest peer that does it. Every result is checked.

The input is a catalogue drawn from --seed, and one ten times larger. The model answers at once. A command is compared
with a bare Playwright script as a program; everything else with peers whose browser is running. Needs Chromium and npm.
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from contextlib import AsyncExitStack

from bench.speed import catalogue, kitfox_tools, peers
from bench.speed.catalogue import LABEL, Catalogue
from bench.speed.peers import Tool

IN_A_TAB = {"open": "Open and look", "look": "Look again", "click": "Click and see", "query": "Query"}
JOBS = IN_A_TAB | {"table": "Open and extract a table", "whole_list": "A whole list", "replay": "A replay"}
JOBS |= {"task": "A whole task"}
OURS = [kitfox_tools.CommandLine, kitfox_tools.Shell, kitfox_tools.Stdio, kitfox_tools.Http, kitfox_tools.Python]
PEERS = [peers.PlaywrightProgram, peers.Playwright, peers.PlaywrightMcp, peers.AgentBrowser]
_PAUSE = 0.2  # seconds before each job, in which the page finishes painting
Times = dict[str, float]  # seconds, by job


async def _time(tool: Tool, shop: Catalogue, jobs: list[str], rounds: int) -> Times:
    (name, price), last, first = shop.sought, shop.rows[-1][0], ""
    cases = {
        "open": ([shop.url], LABEL),
        "look": ([], LABEL),
        "click": ([], "Tally is 1"),
        "query": ([name], price),
        "table": ([shop.url], last),
        "whole_list": ([shop.paged_url], shop.rows[shop.listed - 1][0]),
        "replay": ([shop.url], "Tally is 1"),
        "task": ([shop.url, shop.task], price),
    }
    jobs = [job for job in jobs if hasattr(tool, job) and not (tool.is_cold and job in IN_A_TAB)]
    seconds = defaultdict(list)
    async with AsyncExitStack() as stack:
        await tool.start(stack)
        for job in jobs * (rounds + 1):  # the first round starts the browser, and is not counted
            arguments, expected = cases[job]
            arguments = [await tool.ref(first, LABEL)] if job == "click" else arguments
            await asyncio.sleep(_PAUSE)
            started = time.perf_counter()
            seen = await getattr(tool, job)(*arguments)
            seconds[job].append(time.perf_counter() - started)
            assert expected in seen, f"{tool.name}, {job}: no {expected} in {seen[:300]}"
            first = seen if job == "open" else first
    return {job: statistics.median(times[1:]) for job, times in seconds.items()}


def _row(job: str, ours: dict[Tool, Times], others: dict[Tool, Times]) -> list[str]:
    best, cells = {}, []
    for is_cold in (True, False):
        timed = [(times[job], it.name) for it, times in others.items() if job in times and it.is_cold == is_cold]
        best[is_cold] = min(timed, default=(0, ""))
    for tool, times in ours.items():
        ratio = times.get(job, 0) / (best[tool.is_cold][0] or float("inf"))
        cells.append(f"{1000 * times[job]:,.0f} ({ratio:.2g}×)" if job in times else "")
    return cells + [
        f"{1000 * seconds:,.0f} {'' if cold else name}".strip() if name else ""
        for cold, (seconds, name) in best.items()
    ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    peers.add_arguments(parser)
    parser.add_argument("--rows", type=int, default=200, help="of the smaller catalogue")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, metavar="JOB", help=f"of {', '.join(JOBS)}")


def run(args: argparse.Namespace) -> None:
    print(f"Milliseconds, and against the peer. {args.rounds} rounds, peers {peers.install(args.peers)}")
    jobs = [job for job in JOBS if job in args.only or (job == "open" and IN_A_TAB.keys() & args.only)]
    for rows in (args.rows, 10 * args.rows):
        with catalogue.serve(rows, args.seed) as shop:
            tools = [kind(args.peers, shop.model) for kind in (*OURS, *PEERS)]
            timed = [(tool, asyncio.run(_time(tool, shop, jobs, args.rounds))) for tool in tools]
        ours, others = dict(timed[: len(OURS)]), dict(timed[len(OURS) :])
        head = [f"{rows:,} rows", *(tool.name for tool in ours), "Script as a program", "Fastest running peer"]
        print(f"\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
        for job in jobs:
            print(f"| {' | '.join([JOBS[job], *_row(job, ours, others)])} |", flush=True)
