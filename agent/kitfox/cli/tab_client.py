"""Reaches the background server of `kitfox tab`, and starts it when a tab is to be opened."""

import json
import socket
import sys
import time
from argparse import Namespace
from contextlib import ExitStack, suppress
from typing import Any

from kitfox_core import paths
from kitfox_core.errors import KitfoxError

_START_SECONDS = 60
_NOT_RUNNING: dict[str, dict[str, Any]] = {
    "stop": {"ok": True, "text": "Nothing was running."},
    "list": {"ok": True, "text": "No tabs are open.", "tabs": []},
}


def _connect() -> tuple[socket.socket, str] | None:
    with suppress(OSError, ValueError, KeyError), ExitStack() as stack:
        known = json.loads((paths.data_dir() / "tab/address.json").read_bytes())
        address = known["address"]
        connection = stack.enter_context(socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET))
        connection.connect(address if isinstance(address, str) else tuple(address))
        stack.pop_all()
        return connection, known["token"]
    return None


def _start(args: Namespace, flags: str) -> tuple[socket.socket, str]:
    import subprocess

    from kitfox.cli.shared import asker, load_settings, say
    from kitfox.setup import prepared
    from kitfox_core import logs
    from kitfox_core.settings import child_environment

    settings = load_settings(args).settings
    with prepared(settings, asker(args), say, model=False), logs.open_log("tab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "kitfox_servers.shell", flags],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=child_environment(settings),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    deadline = time.monotonic() + _START_SECONDS
    while not (connected := _connect()):
        if process.poll() or time.monotonic() > deadline:
            raise KitfoxError(f"The background server did not start. See {log.name}, or run `kitfox doctor`.")
        time.sleep(0.03)
    return connected


def _exchange(request: dict[str, Any], args: Namespace) -> dict[str, Any]:
    given = {"model": args.model, "config": args.config and str(args.config.absolute()), "headed": args.headed}
    given |= {"browser": args.browser, "read-only": "read_only" in args}
    flags, command = {name: value for name, value in given.items() if value}, request["command"]
    starts = command == "open" or args.current_tab
    if not (connected := _connect() or (_start(args, json.dumps(flags)) if starts else None)):
        gone = "No tab is open: the background server is not running. Open one with: kitfox tab open URL"
        return dict(_NOT_RUNNING.get(command, {"ok": False, "text": gone}))
    connection, token = connected
    with connection, connection.makefile("rb") as replies, suppress(OSError, ValueError):
        connection.sendall(json.dumps(request | {"flags": flags, "token": token}).encode() + b"\n")
        return dict(json.loads(replies.readline()))
    if command == "stop":
        return {"ok": True, "text": "Stopped."}
    return {"ok": False, "text": "The background server ended in mid-call, which may or may not have taken effect."}


def send(request: dict[str, Any], args: Namespace) -> dict[str, Any]:
    """Checking on the model takes longer than most commands, so it is got ready only once the server has missed it."""
    if "needs_model" not in (reply := _exchange(request, args)):
        return reply
    from kitfox.cli.shared import asker, load_settings, say
    from kitfox.setup import prepared

    with prepared(load_settings(args).settings, asker(args), say, browser=False):
        reply = _exchange(request, args)
    reply.pop("needs_model", None)
    return reply
