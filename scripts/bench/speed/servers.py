"""Pages a second that one name opens and closes, with one Playwright server on this machine and with two."""

import asyncio
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from bench import apps
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import find_browser
from kitfox_servers.browser.tools import open_tools

SECONDS, AT_ONCE = 8, 4


@contextmanager
def _server() -> Iterator[str]:
    port = apps.free_port()
    command = [sys.executable, "-m", "playwright", "run-server", "--host", "127.0.0.1", "--port", str(port), "--unsafe"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout and process.stdout.readline(), "playwright run-server did not start"
            yield f"ws://127.0.0.1:{port}/"
        finally:
            for each in [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


async def measure(url: str, endpoints: list[str]) -> float:
    farm = {"endpoint": endpoints, "executable": find_browser(BrowserSettings(engine="chromium")).executable}
    async with open_tools(Settings.model_validate({"browsers": {"farm": farm}})) as tools:

        async def visit_until(end: float) -> int:
            pages = 0
            while not pages or time.perf_counter() < end:
                if (reply := await tools.call("open_tab", {"url": url, "browser": "farm"})).error:
                    raise KitfoxError(reply.text)
                await tools.call("close_tab", {"tab_id": reply.meta["tab_id"]})
                pages += 1
            return pages

        await asyncio.gather(*(visit_until(0) for _ in endpoints))  # starts the browsers
        started = time.perf_counter()
        pages = await asyncio.gather(*(visit_until(started + SECONDS) for _ in range(AT_ONCE)))
        return sum(pages) / (time.perf_counter() - started)


def run(args: Namespace) -> None:
    print(f"{AT_ONCE} tabs at once, {os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f} at the start\n")
    print("| Servers | Pages a second |\n|---|---|")
    rows = "".join(f'<li><a href="#{number}">Record {number}</a>' for number in range(100))
    with apps.one_page(f"<title>Records</title><ul>{rows}") as url, _server() as first, _server() as second:
        for endpoints in ([first], [first, second]):
            print(f"| {len(endpoints)} | {asyncio.run(measure(url, endpoints)):.1f} |")
