"""Serves a WSGI application on loopback, with every request signed in as one user."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True
    request_queue_size = 64


@contextmanager
def wsgi_server(user: str) -> Iterator[tuple[WSGIServer, str]]:
    """The server and its URL. An application may need the URL first, so give it afterwards with `set_app`."""

    class Handler(WSGIRequestHandler):
        def get_environ(self) -> dict[str, Any]:
            return super().get_environ() | {"REMOTE_USER": user}

        def log_message(self, format: str, *args: Any) -> None:
            """Keep requests out of the output."""

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server, f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
