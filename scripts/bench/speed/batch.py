"""Seconds for each row of a batch on a form with one field, beside a bare Playwright script on the same browser.

Both run as processes, on a few rows and on many, so that the difference leaves the start out. With --busy, it counts
instead how many forms are reported right while a process keeps each core loaded.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import parse_qs

from bench import apps
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import find_browser

FEW = 5
FORM = (
    b"<title>Add</title><form method=post action=/add><label>Name <input name=name></label><button>Add</button></form>"
)
REPLAY = """steps = [
    {do = "open", value = "%s"},
    {do = "type", role = "textbox", label = "Name", value = "{{name}}"},
    {do = "click", role = "button", label = "Add"},
]"""
BARE = """import sys
from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=sys.argv[1]).new_page()
    for name in open("rows.txt").read().split():
        page.goto(sys.argv[2])
        page.get_by_label("Name").fill(name)
        with page.expect_navigation():
            page.get_by_role("button", name="Add").click()
        print(page.inner_text("body"))
"""


@contextmanager
def _site(received: Counter[str]) -> Iterator[str]:
    class Handler(apps.FileHandler):
        def do_GET(self) -> None:
            self.send_html(FORM)

        def do_POST(self) -> None:
            [name] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["name"]
            received[name] += 1
            self.send_html(f"<title>Added</title><p>The member {name} was added to the list.".encode())

    with apps.serve(Handler) as url:
        yield url


def _run(command: list[str], url: str, rows: int) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rows.txt").write_text("".join(f"Member{number:04}\n" for number in range(rows)))
        Path(folder, "add.toml").write_text(REPLAY % url)
        own, started = {"KITFOX_HOME": folder, "KITFOX_BROWSER__ENGINE": "chromium"}, time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=os.environ | own, capture_output=True, text=True, input="")
        return time.perf_counter() - started, done.stdout


def _kitfox(jobs: int) -> list[str]:
    return [sys.executable, "-m", "kitfox", *f"replay add.toml --each rows.txt --yes --json --jobs {jobs}".split()]


def _speed(url: str, rows: int, received: Counter[str]) -> None:
    bare = [sys.executable, "-c", BARE, find_browser(BrowserSettings(engine="chromium")).executable, url]
    print("| Tool | Seconds a row | Against the script |\n|---|---|---|")
    first = 0.0
    for name, command in {"Playwright script": bare, "kitfox": _kitfox(1), "kitfox --jobs 4": _kitfox(4)}.items():
        received.clear()
        each = (_run(command, url, rows + FEW)[0] - _run(command, url, FEW)[0]) / rows
        if received.total() != rows + 2 * FEW:
            raise SystemExit(f"{name} sent {received.total()} forms of {rows + 2 * FEW}.")
        print(f"| {name} | {each:.3f} | {each / (first := first or each):.2f}× |", flush=True)


def _under_load(url: str, rows: int, received: Counter[str]) -> None:
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        seconds, printed = _run(_kitfox(1), url, rows)
    results = {it["input"]["name"]: it for it in map(json.loads, printed.splitlines())}
    wrong = {
        name: it["answer"]
        for name, it in results.items()
        if not (it["outcome"] == "done" and f"{name} was added" in it["answer"] and received[name] == 1)
    }
    print(*(f"{name}: {answer}" for name, answer in wrong.items()), sep="\n")
    print(f"{len(results) - len(wrong)} of {rows} sent once and reported as done, in {seconds:.0f} s")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--rows", type=int, help="default: 60, or 1,000 with --busy")
    parser.add_argument("--busy", action="store_true", help="count the right reports with all cores loaded")


def run(args: Namespace) -> None:
    with _site(received := Counter[str]()) as url:
        (_under_load if args.busy else _speed)(url, args.rows or (1000 if args.busy else 60), received)
