"""The browser server's memory over many actions and tabs."""

import argparse
import asyncio
import gc
from collections.abc import Iterable
from contextlib import suppress

import psutil

from bench import apps
from kitfox_core.settings import Settings
from kitfox_servers.browser.tools import open_tools

# Each click makes a request and replaces a list of links, so that requests and refs pile up if they can.
PAGE = b"""<!doctype html><title>Memory</title><button onclick="turn()">Next</button><ul id=list></ul><script>
let page = 0;
async function turn() {
  await (await fetch('/rows?' + ++page)).text();
  list.innerHTML = Array.from({length: 20}, (_, row) => `<li><a href=/${page}/${row}>Row ${page}.${row}</a>`).join('');
}
</script>"""


class Handler(apps.FileHandler):
    def do_GET(self) -> None:
        self.send_html(PAGE)


def megabytes(processes: Iterable[psutil.Process]) -> float:
    """Resident memory less mapped files, whose share depends on what else runs. Only Linux tells the two apart."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            memory = process.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 1e6


def report(stage: str) -> None:
    gc.collect()
    server = psutil.Process()
    drivers = server.children()
    browser = [child for driver in drivers for child in driver.children(recursive=True)]
    sizes = " | ".join(f"{megabytes(group):.0f}" for group in ([server], drivers, browser))
    print(f"| {stage} | {sizes} | {len(gc.get_objects()):,} |", flush=True)


async def measure(url: str, engine: str, actions: int, tabs: int) -> None:
    async with open_tools(Settings.model_validate({"browser": {"engine": engine}})) as tools:

        async def call(tool: str, **arguments: str) -> str:
            reply = await tools.call(tool, dict(arguments))
            if reply.error:
                raise SystemExit(f"{tool} failed: {reply.text}")
            return str(reply.meta.get("tab_id"))

        print("| After | Server, MB | Driver, MB | Browser, MB | Python objects |\n|---|---|---|---|---|")
        first = await call("open_tab", url=url)
        report("the first tab")
        for count in range(1, actions + 1):
            await call("click", tab_id=first, ref="e1")
            if count % max(actions // 4, 1) == 0:
                report(f"{count} actions")
        for count in range(1, tabs + 1):
            await call("close_tab", tab_id=await call("open_tab", url=url))
            if count % max(tabs // 4, 1) == 0:
                report(f"{count} tabs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--engine", default="chromium")
    parser.add_argument("--actions", type=int, default=500)
    parser.add_argument("--tabs", type=int, default=200)


def run(args: argparse.Namespace) -> None:
    with apps.serve(Handler) as url:
        asyncio.run(measure(f"{url}/", args.engine, args.actions, args.tabs))
