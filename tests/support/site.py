"""A web server on loopback whose pages a test sets."""

import base64
import hashlib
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

    def __init__(self, host="127.0.0.1", keeps_alive=False, port=0):
        self.pages, self.seen = {}, []
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1" if keeps_alive else "HTTP/1.0"

            def do_GET(self):
                path, _, query = self.path.partition("?")
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                seen = Seen(self.command, path, dict(parse_qsl(query)), dict(self.headers), body)
                if "Sec-WebSocket-Key" in self.headers:
                    return self.talk(path)
                site.seen.append(seen)
                page = site.pages.get(path, Page("No such page", 404))
                page = page(seen) if callable(page) else page
                with suppress(OSError):
                    self.send(page if isinstance(page, Page) else Page(page))
                return None

            do_POST = do_HEAD = do_DELETE = do_PUT = do_PATCH = do_GET

            def talk(self, path):
                """A WebSocket for short messages. Each is seen as a request with the method MESSAGE."""
                key = f"{self.headers['Sec-WebSocket-Key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()
                accept = base64.b64encode(hashlib.sha1(key).digest())
                head = (
                    b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %b\r\n\r\n"
                )
                self.wfile.write(head % accept)
                self.close_connection = True
                with suppress(OSError):
                    while len(start := self.rfile.read(6)) == 6 and start[0] & 15 != 8:
                        text = bytes(it ^ start[2 + at % 4] for at, it in enumerate(self.rfile.read(start[1] & 127)))
                        site.seen.append(Seen("MESSAGE", path, {}, {}, text))

            def send(self, page):
                time.sleep(page.delay)
                self.send_response(page.status)
                for header in {"Content-Type": page.type, "Cache-Control": "no-store", **page.headers}.items():
                    self.send_header(*header)
                body = page.body.encode() if isinstance(page.body, str) else page.body
                if keeps_alive:
                    self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                for part in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(part)

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self.server.socket.listen(128)
        self.url = f"http://{host}:{self.server.server_port}"

    def add(self, path, page):
        self.pages[path] = page
        return self.url + path

    def requests(self, path):
        return [seen for seen in self.seen if seen.path == path]

    def _serve(self):
        while self._is_open:
            self.server.handle_request()

    def __enter__(self):
        self._is_open, self._thread = True, threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exc):
        """A connection wakes the thread at once, where `serve_forever` would have to poll."""
        self._is_open = False
        with socket.socket() as waker:
            waker.connect_ex(self.server.server_address)
        self._thread.join()
        self.server.server_close()


def closed_port_url():
    """An address on loopback where nothing listens."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"
