"""Real applications and a small search engine, served on loopback for tests and benchmarks."""

import json
import math
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from kitfox_core.errors import KitfoxError

PYTHON_DOCS = Path("/usr/share/doc/python3/html")
DOKUWIKI = Path("/usr/share/dokuwiki")
_DATA_FOLDERS = (
    "attic",
    "cache",
    "index",
    "locks",
    "log",
    "media",
    "media_attic",
    "media_meta",
    "meta",
    "pages",
    "tmp",
)
_WORD = re.compile(r"\w+")
_SNIPPET_WORDS = 30
_RESULTS = 10


class MissingPackage(KitfoxError):
    def __init__(self, package: str) -> None:
        super().__init__(f"Debian's {package} package is not installed. Run: apt-get install {package}")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128  # the documentation's search asks for every result at once

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves a page drops its connections, which is no news."""


class FileHandler(SimpleHTTPRequestHandler):
    def send_html(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep requests out of the output."""


@contextmanager
def serve(handler: Callable[..., BaseHTTPRequestHandler]) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def folder(path: Path) -> AbstractContextManager[str]:
    return serve(partial(FileHandler, directory=str(path)))


@contextmanager
def python_docs() -> Iterator[str]:
    """The base URL of the Python documentation, with no slash at the end."""
    if not (PYTHON_DOCS / "index.html").is_file():
        raise MissingPackage("python3-doc")
    # Resolved, because its scripts are relative links into /usr/share/javascript.
    with folder(PYTHON_DOCS.resolve()) as url:
        yield url


@dataclass(frozen=True)
class Wiki:
    url: str  # with no slash at the end; a page is at /doku.php?id=ID
    user: str
    password: str
    data: Path

    def file(self, page_id: str) -> Path:
        return self.data / "pages" / f"{page_id.lower().replace(':', '/')}.txt"

    def source(self, page_id: str) -> str:
        """The stored text of a page: empty if there is no such page."""
        file = self.file(page_id)
        return file.read_text(encoding="utf-8") if file.exists() else ""


def _php(*arguments: str) -> str:
    done = subprocess.run(["php", *arguments], capture_output=True, text=True, timeout=300)
    if done.returncode:
        raise RuntimeError(f"php failed: {done.stderr or done.stdout}")
    return done.stdout


def _install(root: Path, wiki: Wiki, pages: Mapping[str, str], is_signed_in: bool) -> list[str]:
    """Write a wiki's data and configuration. Returns the options that make PHP use them."""
    conf = root / "conf"
    for folder in (conf, root / "sessions", *(wiki.data / name for name in _DATA_FOLDERS)):
        folder.mkdir(parents=True)
    settings = {
        "title": "Team Wiki",
        "savedir": str(wiki.data),
        "useacl": 1,
        "superuser": "@admin",
        "license": "",
        "disableactions": "register,resendpwd",  # both send mail
        "updatecheck": 0,
        "dnslookups": 0,
        "jquerycdn": 0,
        "sitemap": 0,
        "remote": 0,
    }
    lines = [f"$conf[{key!r}] = {value!r};" for key, value in settings.items()]
    (conf / "local.php").write_text("\n".join(["<?php", *lines, ""]))
    lines = [f"$plugins[{name!r}] = 0;" for name in ("popularity", "extension", "testing")]
    (conf / "plugins.local.php").write_text("\n".join(["<?php", *lines, ""]))
    (conf / "acl.auth.php").write_text("*\t@ALL\t1\n*\t@user\t8\n")
    digest = _php("-r", "echo password_hash($argv[1], PASSWORD_BCRYPT);", wiki.password)
    (conf / "users.auth.php").write_text(f"{wiki.user}:{digest}:Robin Vale:robin@example.invalid:user\n")
    # Debian's preload.php keeps a DOKU_CONF that is already defined.
    login = f"$_SERVER['PHP_AUTH_USER'] = {wiki.user!r}; $_SERVER['PHP_AUTH_PW'] = {wiki.password!r};"
    (root / "prepend.php").write_text(f"<?php\ndefine('DOKU_CONF', {f'{conf}/'!r});\n{login if is_signed_in else ''}\n")
    for page_id, text in pages.items():
        wiki.file(page_id).parent.mkdir(parents=True, exist_ok=True)
        wiki.file(page_id).write_text(text, encoding="utf-8")
    options = ["-d", f"auto_prepend_file={root / 'prepend.php'}", "-d", f"session.save_path={root / 'sessions'}"]
    _php(*options, str(DOKUWIKI / "bin" / "indexer.php"), "--quiet")
    return options


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for_port(port: int, process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether the process began to listen in time."""
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
            return True
        time.sleep(0.02)
    return False


@contextmanager
def dokuwiki(pages: Mapping[str, str] = {}, is_signed_in: bool = False) -> Iterator[Wiki]:
    """A fresh DokuWiki that anyone may read and its one user may edit. `pages` maps ids to wiki text."""
    if not (DOKUWIKI / "doku.php").is_file():
        raise MissingPackage("dokuwiki")
    if not shutil.which("php"):
        raise MissingPackage("php-cli")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="kitfox-wiki-", ignore_cleanup_errors=True) as folder:
        root = Path(folder)
        wiki = Wiki(f"http://127.0.0.1:{port}", "robin", "quince-lantern-47", root / "data")
        process = subprocess.Popen(
            ["php", *_install(root, wiki, pages, is_signed_in), "-S", f"127.0.0.1:{port}", "-t", str(DOKUWIKI)],
            env=os.environ | {"PHP_CLI_SERVER_WORKERS": "4"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # so that its workers end with it
        )
        try:
            if not wait_for_port(port, process, 30):
                raise RuntimeError(f"php did not start serving on port {port}")
            yield wiki
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class _Index:
    """BM25 with k1 = 1.2 and b = 0.75, over each document's title and text."""

    def __init__(self, documents: Sequence[tuple[str, str, str]]) -> None:
        self._documents = documents
        self._counts = [Counter(_WORD.findall(f"{title} {text}".casefold())) for title, _, text in documents]
        self._lengths = [counts.total() for counts in self._counts]
        self._holders = Counter(word for counts in self._counts for word in counts)

    def search(self, query: str) -> list[dict[str, Any]]:
        total = len(self._documents)
        weights = {
            word: math.log(1 + (total - holders + 0.5) / (holders + 0.5))
            for word in _WORD.findall(query.casefold())
            if (holders := self._holders[word])
        }
        if not weights:
            return []
        average, scores = sum(self._lengths) / total, []
        for counts, length in zip(self._counts, self._lengths, strict=True):
            damping = 1.2 * (0.25 + 0.75 * length / average)
            scores.append(sum(idf * counts[word] * 2.2 / (counts[word] + damping) for word, idf in weights.items()))
        best = sorted((at for at in range(total) if scores[at]), key=lambda at: -scores[at])[:_RESULTS]
        return [
            {
                "url": self._documents[at][1],
                "title": self._documents[at][0],
                "content": _snippet(self._documents[at][2], weights),
                "engine": "bm25",
                "engines": ["bm25"],
                "positions": [position],
                "score": scores[at],
                "category": "general",
            }
            for position, at in enumerate(best, 1)
        ]


def _snippet(text: str, weights: Mapping[str, float]) -> str:
    """The run of words that holds the most of the query, with rare words counting for more."""
    words = text.split()
    hits = [weights.keys() & _WORD.findall(word.casefold()) for word in words]

    def worth(start: int) -> float:
        return math.fsum(weights[word] for word in set().union(*hits[start : start + _SNIPPET_WORDS]))

    start = max((max(0, at - 5) for at, hit in enumerate(hits) if hit), key=worth, default=0)
    end = start + _SNIPPET_WORDS
    return ("… " if start else "") + " ".join(words[start:end]) + (" …" if end < len(words) else "")


@contextmanager
def search_engine(documents: Sequence[tuple[str, str, str]], dates: Mapping[str, str] = {}) -> Iterator[str]:
    """The base URL of a stand-in for SearXNG's JSON interface, over documents given as (title, url, text)."""
    index = _Index(documents)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            fields = parse_qs(address.query)
            query = fields.get("q", [""])[0]
            if address.path != "/search":
                self.send_error(404)
            elif fields.get("format") != ["json"]:
                self.send_error(403)
            elif not query.strip():
                self._send(400, {"error": "No query"})
            else:
                unused = ("answers", "corrections", "infoboxes", "suggestions", "unresponsive_engines")
                results = [it | {"publishedDate": dates.get(it["url"])} for it in index.search(query)]
                self._send(200, {"query": query, "results": results} | {name: [] for name in unused})

        def _send(self, status: int, reply: Mapping[str, Any]) -> None:
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """Keep requests out of the output."""

    with serve(Handler) as url:
        yield url
