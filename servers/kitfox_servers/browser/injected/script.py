"""Puts kitfox's script into a page and calls it.

It runs where Playwright evaluates: in the page's own world, or on Camoufox in an isolated one. A page that has broken
its own world, by removing `eval` or replacing built-ins, is reached through Playwright's isolated world instead.
A selector engine is the one public way into that.
"""

import asyncio
import base64
import itertools
import json
import re
import secrets
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame, Playwright, Worker

_FILES = (  # noqa: SIM905
    "base builtins disguise activity effects hooks stylesheets sight notation ratings controls names rows folds "
    "identity regions lines tables walk snapshot actions fields forms queue sending outline pictures reading "
    "recorder api"
).split()
_KEY = f"_{secrets.token_hex(6)}"
_ENTRY = f"''.fontcolor?.('{_KEY}')"  # see DOOR in disguise.js
_IS_INSTALLED = f"typeof {_ENTRY} === 'function'"
ADOPT_ROOT = f"function () {{ {_ENTRY}('adoptRoot', this) }}"
# For Camoufox, where this prefix reaches the page's own world. Nothing there could hold a shared worker's requests.
NO_SHARED_WORKERS = (
    f"mw:{{ delete window.SharedWorker; addEventListener('{_KEY}unshared', it => it.preventDefault()) }}"
)
_HALF_PAIR = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")  # JSON.stringify escapes only unpaired surrogates
_DOCUMENT_GONE = re.compile(r"context was destroyed|detached|been closed|Protocol error|crashed|Connection closed")
_ENGINE = "kitfox"
_tickets = itertools.count(1)


def _read(name: str) -> str:
    return (Path(__file__).parent / "js" / f"{name}.js").read_text("utf-8")


@cache
def source(preloaded: bool, in_users_browser: bool = False) -> str:
    """The whole script. `preloaded` says that it will run before the page's own scripts."""
    body = "\n".join(map(_read, _FILES))
    used = " ".join(sorted(set(re.findall(r"\.([a-zA-Z]\w*)", body))))
    body = f"{_read('background')}\n{body}" if in_users_browser else body
    return (
        f"void ((KEY, PRELOADED, IN_USERS_BROWSER, USED_NAMES) => {{ 'use strict';"
        f"if ({_IS_INSTALLED}) return;\n{body}\n}})"
        f"('{_KEY}', {json.dumps(preloaded)}, {json.dumps(in_users_browser)}, '{used}')"
    )


async def register(playwright: Playwright) -> None:
    """Open the way into the isolated world. Call it once the context is there, and before its first tab."""
    engine = f"((entry, install) => {{ {_read('isolated')} }})(() => {_ENTRY}, () => {source(preloaded=False)})"
    await playwright.selectors.register(_ENGINE, engine, content_script=True)


def expression(method: str, /, **arguments: Any) -> str:
    return f"{_IS_INSTALLED} && {_ENTRY}('{method}', {json.dumps(arguments)})"


def _selector(**request: Any) -> str:
    return f"{_ENGINE}={base64.b64encode(json.dumps(request).encode()).decode()}"


async def _call_directly(frame: Frame, code: str) -> str:
    """The reply, or nothing if the page has made its world unusable. The method has then not run."""
    try:
        reply = await frame.evaluate(code) or await frame.evaluate(f"{source(preloaded=False)}, {code}")
    except Error as error:
        if _DOCUMENT_GONE.search(error.message):
            raise
        return ""
    return reply.removeprefix(_KEY) if isinstance(reply, str) and reply.startswith(_KEY) else ""


async def _call_isolated(frame: Frame, method: str, arguments: dict[str, Any]) -> str:
    """A selector cannot wait, so a method that does is asked for its result until it has one."""
    ticket = next(_tickets)
    reply = await frame.text_content(_selector(ticket=ticket, method=method, args=arguments))
    while not reply:
        await asyncio.sleep(0.01)
        reply = await frame.text_content(_selector(ticket=ticket))
    return reply.removeprefix(_KEY)


async def call(frame: Frame, method: str, /, **arguments: Any) -> dict[str, Any]:
    reply = await _call_directly(frame, expression(method, **arguments))
    reply = reply or await _call_isolated(frame, method, arguments)
    if "\\ud" in reply:
        reply = _HALF_PAIR.sub(lambda match: match[1] or "\ufffd", reply)
    result: dict[str, Any] = json.loads(reply)
    if "thrown" in result:
        raise Error(result["thrown"])
    return result


async def call_worker(worker: Worker, **arguments: Any) -> dict[str, Any]:
    code = f"args => {{ const KEY = '{_KEY}';\n{_read('queue')}\n{_read('worker')} }}"
    return dict(await worker.evaluate(code, arguments))


async def element(frame: Frame, method: str, /, **arguments: Any) -> ElementHandle | None:
    """The element that one of the script's finders returns."""
    try:
        handle = await frame.evaluate_handle(expression(method, **arguments))
        if found := handle.as_element():
            return found
        await handle.dispose()
    except Error as error:
        if _DOCUMENT_GONE.search(error.message):
            raise
    return await frame.query_selector(_selector(method=method, args=arguments))


async def child_frame(frame: Frame, serial: int) -> Frame | None:
    """The frame inside the element that the last snapshot numbered `serial`, once it has a document to ask."""
    if not (holder := await element(frame, "frameElement", frame=serial)):
        return None
    try:
        inner = await holder.content_frame()
        for child in [] if inner else frame.child_frames:  # Playwright does not look inside <object>
            if await holder.evaluate("(a, b) => a === b", await child.frame_element()):
                return child
        return None if inner and not inner.url and await holder.get_attribute("srcdoc") is None else inner
    finally:
        await holder.dispose()
