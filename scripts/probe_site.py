#!/usr/bin/env python3
"""The probes' default target: a search form on loopback whose result page exists only as the answer to its POST."""

import html
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

STAFF = {"okafor": "Ada Okafor, room 214, extension 4471", "lindqvist": "Per Lindqvist, room 108, extension 2903"}
SURNAME = "Okafor"

_PAGE = '<!doctype html><html lang="en"><meta charset="utf-8"><title>{0}</title><h1>{0}</h1>{1}</html>'
_FORM = """<p>Find a colleague's room and extension.</p>
<form method="post" action="/lookup"><label>Surname <input name="surname"></label> <button>Look up</button></form>"""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.path == "/":
            self._send(200, "Staff directory", _FORM)
        else:
            self._send(404, "No such page", '<a href="/">Staff directory</a>')

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace"))
        surname = form.get("surname", [""])[0].strip()
        entry = STAFF.get(surname.lower(), f"Nobody is called {surname}.")
        self._send(200, "Search result", f'<p>{html.escape(entry)}</p><a href="/">New search</a>')

    def _send(self, status: int, title: str, content: str) -> None:
        body = _PAGE.format(title, content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Requests stay out of the probes' output."""


@contextmanager
def serve() -> Iterator[str]:
    """Serve the site on a free port, and give its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serve() as url, suppress(KeyboardInterrupt):
        print(f"{url} (Ctrl+C stops it)", flush=True)
        threading.Event().wait()
