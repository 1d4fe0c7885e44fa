"""Ten clients, each with a token of its own, work on one HTTP server at once. Every reply is checked."""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import time

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bench import apps

_PAGE = "<label>Note <input></label><button onclick='this.after(document.querySelector(`input`).value)'>Show</button>"


async def _work(server: str, token: str, page: str, until: float, seconds: list[float]) -> int:
    """Returns how many calls failed or gave another reply than they should."""
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120, trust_env=False)
    lost = number = 0
    async with http, Client(streamable_http_client(server, http_client=http)) as client:
        while time.monotonic() < until:
            number += 1
            tab, note = {"tab_id": f"t{number}"}, f"{token}-{number}"
            for tool, arguments, expected in [
                ("open_tab", {"url": page}, f"tab_id: t{number}\n"),
                ("type_into", tab | {"ref": "e1", "text": note}, "Typed"),
                ("click", tab | {"ref": "e2"}, note),
                ("close_tab", tab, "Closed"),
            ]:
                started = time.monotonic()
                result = await client.call_tool(tool, dict(arguments))
                seconds.append(time.monotonic() - started)
                if result.is_error or expected not in getattr(result.content[0], "text", ""):
                    lost += 1
                    print(f"{token} {tool}: {result.content}", file=sys.stderr)
    return lost


async def measure(clients: int, minutes: float) -> None:
    tokens, seconds = [f"client{number}" for number in range(clients)], list[float]()
    command = [sys.executable, "-m", "kitfox", "serve", "browser", "--http", "0"]
    environment = os.environ | {"KITFOX_SERVER__TOKEN": ",".join(tokens)}
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server,
        apps.one_page(_PAGE) as page,
    ):
        try:
            assert server.stderr
            url, until = server.stderr.readline().split()[-1], time.monotonic() + 60 * minutes
            lost = sum(await asyncio.gather(*(_work(url, token, page, until, seconds) for token in tokens)))
        finally:
            server.terminate()
    print(
        f"{len(seconds)} calls, {lost} lost. Median {statistics.median(seconds):.2f} s, longest {max(seconds):.1f} s."
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clients", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)


def run(args: argparse.Namespace) -> None:
    asyncio.run(measure(args.clients, args.minutes))
