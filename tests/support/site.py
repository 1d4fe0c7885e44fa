"""A web server on loopback whose pages a test sets."""

import socket
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Page:
    body: str | bytes | Iterable[bytes] = ""  # an iterable is streamed
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Site:
    """`site.add("/a", page)` returns the URL. A page is HTML, a Page, or a function from the request to either."""

    def __init__(self, host="127.0.0.1"):
        self.pages, self.seen = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                path, _, query = self.path.partition("?")
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                seen = Seen(self.command, path, dict(parse_qsl(query)), dict(self.headers), body)
                site.seen.append(seen)
                page = site.pages.get(path, Page("No such page", 404))
                page = page(seen) if callable(page) else page
                with suppress(OSError):
                    self.send(page if isinstance(page, Page) else Page(page))

            do_POST = do_HEAD = do_DELETE = do_GET

            def send(self, page):
                time.sleep(page.delay)
                self.send_response(page.status)
                for header in {"Content-Type": page.type, "Cache-Control": "no-store", **page.headers}.items():
                    self.send_header(*header)
                self.end_headers()
                body = page.body.encode() if isinstance(page.body, str) else page.body
                for part in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(part)

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.socket.listen(128)
        self.url = f"http://{host}:{self.server.server_port}"

    def add(self, path, page):
        self.pages[path] = page
        return self.url + path

    def requests(self, path):
        return [seen for seen in self.seen if seen.path == path]

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.server.shutdown()
        self.server.server_close()


def closed_port_url():
    """An address on loopback where nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"
