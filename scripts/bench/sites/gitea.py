"""Gitea on loopback, offline and signed in as an ordinary user, with people and repositories that are made up."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx2

from bench.apps import free_port, wait_for_port
from kitfox_core.errors import KitfoxError

_MISSING = "Gitea is not on PATH. Run `micromamba create -p DIR -c conda-forge gitea` and add DIR/bin to PATH."
_USERS = {"nadia": "Nadia Okafor", "piet": "Piet Verhoef", "suki": "Suki Tanabe", "emeka": "Emeka Lindqvist"}
_SETTINGS = """\
server|HTTP_ADDR=127.0.0.1|HTTP_PORT={port}|ROOT_URL={url}/|OFFLINE_MODE=true|DISABLE_SSH=true
database|DB_TYPE=sqlite3|PATH={home}/gitea.db
security|INSTALL_LOCK=true|DISABLE_WEBHOOKS=true
service|ENABLE_REVERSE_PROXY_AUTHENTICATION=true|ENABLE_REVERSE_PROXY_AUTHENTICATION_API=true
service|ENABLE_REVERSE_PROXY_AUTO_REGISTRATION=true|ENABLE_REVERSE_PROXY_FULL_NAME=true
repository|DISABLE_MIGRATIONS=true
cron.update_checker|ENABLED=false
actions|ENABLED=false
ui.notification|EVENT_SOURCE_UPDATE_TIME=-1"""
_REPOS = {  # a description and the rest of the README
    "nadia/tidewatch": ("Tide tables for small harbours", "Run `tidewatch serve` and choose a harbour."),
    "nadia/sourdough": ("Baking notes", "Feed the starter twice a day."),
    "piet/birdlog": ("Record garden birds", "The viewer listens on port 7340. Cameras upload to port 7355."),
    "suki/knitchart": ("Turn pictures into knitting charts", "Charts can be up to 200 stitches wide."),
    "emeka/rota": ("Shift planner for volunteers", "Import a list of names to begin."),
}
# author | title | first message, then replies as author:text
_ISSUES = """\
piet|Times are an hour out in summer|High water is shown too early.|nadia:The clock change is ignored.
suki|Crash on startup|It stops when the harbour list is empty.
emeka|Chart is blank in Firefox|Only the axes are drawn.|suki:Reloading did not help.|piet:Try Simple drawing mode.
nadia|Add moon phases|A small icon beside each day would do.
suki|Explain the config file|The options are not written down anywhere.
piet|Heights in feet|Our old charts do not use metres.|emeka:We would use this too.
emeka|Printing cuts off Sunday|The last column falls off the page.|nadia:This should be fixed now."""
# History, what has been read, and what Gitea works out for itself.
_SKIPPED_TABLES = r"action|notification|issue_(user|index|content_history)|sqlite_.*|app_state|system_setting|notice"
_SKIPPED_COLUMNS = r"id|(created|updated|closed|closed_date|last_login)_unix|num_.*|.*size|content_version|completeness"


class Site(ThreadingHTTPServer):
    """A proxy that signs every request in, and the Gitea behind it."""

    request_queue_size = 64

    def __init__(self, program: str, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Proxy)
        self.url, self.port = f"http://127.0.0.1:{self.server_port}", free_port()
        self._program, self._live, self._fresh = program, folder / "live", folder / "fresh"
        self._process: subprocess.Popen[bytes] | None = None
        (self._fresh / "custom" / "conf").mkdir(parents=True)
        settings = "[" + _SETTINGS.replace("\n", "\n[")
        settings = re.sub(r"(?m)^\[[\w.]+", r"\g<0>]", settings).replace("|", "\n")
        (self._fresh / "custom/conf/app.ini").write_text(settings.format(port=self.port, url=self.url, home=self._live))

    def fill(self) -> None:
        self.reset()
        with httpx2.Client(base_url=f"http://127.0.0.1:{self.port}/api/v1", trust_env=False, timeout=60) as client:
            _fill(client)
        self.stop()
        shutil.copytree(self._live, self._fresh, dirs_exist_ok=True)

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    def reset(self) -> None:
        self.stop()
        shutil.rmtree(self._live, ignore_errors=True)
        shutil.copytree(self._fresh, self._live)
        account: dict[str, Any] = {}
        if os.geteuid() == 0:  # Gitea must not run as root
            account = {"user": 65534, "group": 65534, "extra_groups": []}
            for path in [self._live.parent, self._live, *self._live.rglob("*")]:
                os.chown(path, 65534, 65534)
        command, env = (
            [self._program, "web", "-w", str(self._live)],
            {"PATH": os.environ["PATH"], "HOME": str(self._live)},
        )
        with (log := self._live / "log.txt").open("w") as file:
            self._process = subprocess.Popen(command, cwd=self._live, env=env, stdout=file, stderr=file, **account)
        if not wait_for_port(self.port, self._process, 120):
            raise RuntimeError(f"Gitea did not start:\n{log.read_text()[-2000:]}")

    def stored(self) -> dict[str, str]:
        """Every field that has a value, like `{"issue3.is_closed": "1"}`, and every Git reference."""
        fields = {str(ref.relative_to(self._live)): ref.read_text() for ref in self._live.glob("**/*.git/refs/heads/*")}
        with closing(sqlite3.connect(f"file:{self._live}/gitea.db?mode=ro", uri=True, timeout=30)) as db:
            db.row_factory = sqlite3.Row
            for (table,) in db.execute("select name from sqlite_master where type = 'table'").fetchall():
                where = "where type = 0" if table == "comment" else ""  # the other types are history
                rows = db.execute(f'select rowid as row_number, * from "{table}" {where}').fetchall()
                for row in [] if re.fullmatch(_SKIPPED_TABLES, table) else map(dict, rows):
                    item = f"{table}{row.pop('row_number')}"
                    fields |= {f"{item}.{k}": v for k, v in row.items() if v and not re.fullmatch(_SKIPPED_COLUMNS, k)}
        return {name: " ".join(str(value).split()) for name, value in fields.items()}


class _Proxy(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.server.port, timeout=60)) as gitea:
            gitea.request(self.command, self.path, body, dict(self.headers) | {"X-WEBAUTH-USER": "nadia"})
            response = gitea.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET


def _fill(client: httpx2.Client) -> None:
    def send(user: str, path: str, method: str = "POST", **body: Any) -> None:
        headers = {"X-WEBAUTH-USER": user, "X-WEBAUTH-FULLNAME": _USERS[user]}
        client.request(method, path, json=body, headers=headers).raise_for_status()

    for repo, (description, readme) in _REPOS.items():
        owner, name = repo.split("/")
        send(owner, "/user/repos", name=name, description=description)
        content = b64encode(f"# {name}\n\n{description}.\n\n{readme}\n".encode()).decode()
        send(owner, f"/repos/{repo}/contents/README.md", content=content, message="Add a README")
    for tag, notes in {"v0.8.0": "Adds a colour key.", "v0.9.2": "Charts can be saved as PDF."}.items():
        send("suki", "/repos/suki/knitchart/releases", tag_name=tag, name=tag, body=notes, target_commitish="main")
        time.sleep(1)  # releases are ordered by the second
    tides = "/repos/nadia/tidewatch"
    for name, color in {"bug": "#ee0701", "documentation": "#0075ca", "enhancement": "#84b6eb"}.items():
        send("nadia", f"{tides}/labels", name=name, color=color)
    for title, text in {"Spring release": "Fixes for the sailing season.", "Offline use": "No signal at sea."}.items():
        send("nadia", f"{tides}/milestones", title=title, description=text)
    for number, line in enumerate(_ISSUES.splitlines(), 1):
        author, title, text, *replies = line.split("|")
        send(author, f"{tides}/issues", title=title, body=text)
        for author, text in (reply.split(":") for reply in replies):
            send(author, f"{tides}/issues/{number}/comments", body=text)
    send("nadia", f"{tides}/issues/7", "PATCH", state="closed")
    send("emeka", "/user/settings", "PATCH", location="Trondheim", description="I keep the lifeboat rota.")
    send("nadia", "/user/settings", "PATCH", language="en-US")  # or the first visit would store it
    time.sleep(5)  # pushes are handled in the background


@contextmanager
def serve() -> Iterator[Site]:
    if not (program := shutil.which("gitea")):
        raise KitfoxError(_MISSING)
    with tempfile.TemporaryDirectory() as folder, Site(program, Path(folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            site.fill()
            site.reset()
            yield site
        finally:
            site.shutdown()
            site.stop()
