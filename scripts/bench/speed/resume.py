"""How long `kitfox run --resume` and `kitfox --resume` take to show that they have a long conversation's last answer.

`run` is timed from its start until that answer reaches the model, which is a stand-in; the UI until it is drawn.
The target is 2 s for 2,000 turns. Needs a browser and a POSIX terminal.
"""

import json
import os
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from bench import apps
from kitfox.conversation import history
from kitfox.conversation.records import Answer, Call, Record, Result, Task
from kitfox_core.errors import KitfoxError

_MARK = b"Daybreak"
_PATIENCE = 60
_REPLIES = {
    "/api/version": {"version": "0.24.0"},
    "/api/tags": {"models": [{"name": "stand-in:latest", "model": "stand-in:latest"}]},
    "/api/show": {"capabilities": ["completion"], "model_info": {"llama.context_length": 8192}},
}
_asked = threading.Event()


class _Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        if _MARK in self.rfile.read(int(self.headers.get("content-length", 0))):
            _asked.set()
        reply = _REPLIES.get(self.path, {"message": {"role": "assistant", "content": ""}, "done": True})
        with suppress(ConnectionError):  # kitfox is ended as soon as it has asked
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--turns", type=int, nargs="+", default=[1, 500, 2000], help="the lengths to try")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is shown")


def _records(turns: int) -> Iterator[Record]:
    for turn in range(1, turns + 1):
        yield Task(f"Question {turn} about the harbour?")
        for step in range(3):
            url = f"http://site.example/{turn}/{step}"
            yield Call("open_tab", {"url": url}, "open")
            yield Result("harbour tide mast " * 200, "Page", url=url)
        yield Answer(_MARK.decode() if turn == turns else f"Answer {turn} is dawn. " * 5)


def _drawn(terminal: int) -> bool:
    screen = b""
    while _MARK not in screen and select.select([terminal], [], [], _PATIENCE)[0]:
        screen += os.read(terminal, 65536)
    return _MARK in screen


def _seconds(text: str, host: str, *arguments: str) -> float:
    with tempfile.TemporaryDirectory() as home:
        Path(home, "history").mkdir()
        Path(home, "history", "20260101-000000-aaaa.jsonl").write_text(text, "utf-8")
        model = {"KITFOX_MODEL__NAME": "stand-in", "KITFOX_MODEL__HOST": host}
        environment = os.environ | model | {"KITFOX_HOME": home}
        terminal, inside = pty.openpty()
        _asked.clear()
        command, started = [sys.executable, "-m", "kitfox", *arguments, "--resume"], time.perf_counter()
        process = subprocess.Popen(command, cwd=home, env=environment, stdin=inside, stdout=inside, stderr=inside)
        try:
            if not (_asked.wait(_PATIENCE) if arguments else _drawn(terminal)):
                raise KitfoxError(f"Nothing was resumed within {_PATIENCE} s. `kitfox doctor` may say why.")
            return time.perf_counter() - started
        finally:
            process.terminate()
            while process.poll() is None:  # it cannot end while its output is unread
                if select.select([terminal], [], [], 0.05)[0]:
                    os.read(terminal, 65536)
            os.close(terminal)
            os.close(inside)


def run(args: Namespace) -> None:
    with apps.serve(_Model) as host:
        for turns in args.turns:
            text = "".join(json.dumps(history.as_data(record)) + "\n" for record in _records(turns))
            command, ui = (
                statistics.median(_seconds(text, host, *arguments) for _ in range(args.rounds))
                for arguments in (("run", "When?"), ())
            )
            print(f"{turns} turns ({len(text) / 1e6:.0f} MB): run {command:.2f} s, UI {ui:.2f} s", flush=True)
