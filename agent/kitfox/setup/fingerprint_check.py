"""Opens a page on loopback in kitfox's own tab, and returns what that page could learn about the browser."""

import asyncio
import json
import select
import socket
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from kitfox.setup.browser_check import Pages, served
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.browser.tools import open_tools


async def observe(settings: Settings) -> dict[str, Any]:
    """The page's report, with the `headers` that it was asked for with."""
    report: Future[dict[str, Any]] = Future()
    headers: dict[str, str] = {}

    class Probe(Pages):
        def page(self) -> str:
            if not headers:
                headers.update((name.lower(), value) for name, value in self.headers.items())
            return Path(__file__).with_name("fingerprint.html").read_text("utf-8")

        def do_POST(self) -> None:
            seen = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()
            report.set_result(seen)

    # The check is the user's own request, so the lists of sites do not apply to its page.
    settings = settings.model_copy(update={"sites": type(settings.sites)()})
    with served(Probe) as url, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(("127.0.0.1", 0))
        async with open_tools(settings) as tools:
            reply = await tools.call("open_tab", {"url": f"{url}?{stun.getsockname()[1]}"})
            if reply.error:
                raise KitfoxError(f"The browser could not open the check's page on this machine. {reply.text}")
            seen = await asyncio.wrap_future(report)
        if "error" in seen:
            raise KitfoxError(f"The check's page failed ({seen['error']}). Try another browser.engine.")
        return seen | {"headers": headers, "udp": seen["udp"] or bool(select.select([stun], [], [], 0)[0])}
