"""Tries a browser for real: it must type, select, click and read a frame on a page served on loopback."""

import asyncio
import re
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_core.text import shorten
from kitfox_servers.browser.launch.discover import Found
from kitfox_servers.browser.tools import open_tools

_SECONDS = 90
_FORM = """<title>kitfox check</title><label>Word <input id=word></label>
<label>Size <select id=size><option>Small<option>Large</select></label>
<button onclick="out.textContent = `Got ${word.value} ${size.value}`">Try</button><p id=out></p>
<iframe src=/frame></iframe>"""
_FRAME = "<p>Inside the frame</p>"


class Pages(BaseHTTPRequestHandler):
    def page(self) -> str:
        return _FRAME if self.path == "/frame" else _FORM

    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.page().encode())

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing."""


@contextmanager
def served(pages: type[Pages]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), pages) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


async def _try(settings: Settings, url: str) -> None:
    async with open_tools(settings) as tools:

        async def call(ability: str, tool: str, expected: str = "", **arguments: Any) -> str:
            reply = await tools.call(tool, arguments)
            if reply.error or expected not in reply.text:
                if "tab_id" not in arguments and settings.running_browser():  # it ends with the step to take
                    raise KitfoxError(reply.text)
                seen = re.split(r"(?<=\))\. ", reply.text)[0].rstrip(".")
                raise KitfoxError(f"it could not {ability}: {shorten(seen, 240)}")
            return reply.text

        view = await call("open a page", "open_tab", "] Try", url=url)
        refs, word = {label: ref for ref, label in re.findall(r"\[(e\d+)\] (\w+)", view)}, secrets.token_hex(3)
        await call("type", "type_into", word, tab_id="t1", ref=refs.get("Word", ""), text=word)
        await call("select", "select_option", tab_id="t1", ref=refs.get("Size", ""), value="Large")
        await call("click", "click", f"Got {word} Large", tab_id="t1", ref=refs.get("Try", ""))
        await call("read a frame", "read_tab", "Inside the frame", tab_id="t1")


def problem_with(found: Found) -> str:
    """Why a browser does not work, or nothing."""
    return problem_under(Settings(browser=BrowserSettings(engine=found.engine, executable=found.executable)))


def problem_under(settings: Settings) -> str:
    try:
        with served(Pages) as url:
            asyncio.run(asyncio.wait_for(_try(settings, url), _SECONDS))
    except TimeoutError:
        return f"it did not answer within {_SECONDS} seconds"
    except KitfoxError as error:
        return str(error)
    return ""
