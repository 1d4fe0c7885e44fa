"""Puts kitfox's script into a page and calls it."""

import json
import re
import secrets
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import Frame

_FILES = "base activity hooks sight controls identity regions lines walk actions api".split()  # noqa: SIM905
_KEY = f"_{secrets.token_hex(6)}"
ADOPT_ROOT = f"function () {{ window.{_KEY}('adoptRoot', this) }}"
_HALF_PAIR = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")  # JSON.stringify escapes only unpaired surrogates


@cache
def source(hooked: bool) -> str:
    """The whole script. Only one that runs before the page's own scripts, in their world, can be `hooked`."""
    body = "\n".join((Path(__file__).parent / "js" / f"{name}.js").read_text("utf-8") for name in _FILES)
    return (
        f"void ((KEY, HOOKED) => {{ 'use strict'; if (window[KEY]) return;\n{body}\n}})('{_KEY}', {json.dumps(hooked)})"
    )


def expression(method: str, /, **arguments: Any) -> str:
    return f"window.{_KEY} && window.{_KEY}('{method}', {json.dumps(arguments)})"


async def call(frame: Frame, method: str, /, **arguments: Any) -> dict[str, Any]:
    code = expression(method, **arguments)
    reply = await frame.evaluate(code) or await frame.evaluate(f"{source(hooked=False)}, {code}")
    if "\\ud" in reply:
        reply = _HALF_PAIR.sub(lambda match: match[1] or "\ufffd", reply)
    result: dict[str, Any] = json.loads(reply)
    return result


async def child_frame(frame: Frame, serial: int) -> Frame | None:
    """The frame inside the element that the last snapshot numbered `serial`, once it has a document to ask."""
    handle = await frame.evaluate_handle(expression("frameElement", frame=serial))
    try:
        element = handle.as_element()
        inner = await element.content_frame() if element else None
        for child in frame.child_frames if element and not inner else []:  # Playwright does not look inside <object>
            if await handle.evaluate("(a, b) => a === b", await child.frame_element()):
                return child
        if element and inner and not inner.url and await element.get_attribute("srcdoc") is None:
            return None
        return inner
    finally:
        await handle.dispose()
