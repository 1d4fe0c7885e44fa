"""The steps that probe_act_flow.py and probe_browser.py share, over any way of calling the browser's tools."""

import argparse
import asyncio
import json
import re
import sys
import textwrap
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import probe_site

from kitfox_core import logs
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings, load
from kitfox_servers.toolkit import Reply

Call = Callable[[str, dict[str, Any]], Awaitable[Reply]]
Connect = Callable[[Settings], AbstractAsyncContextManager[Call]]


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise KitfoxError(problem)


def _text_field(view: Reply) -> str:
    refs = [str(c["ref"]) for c in view.meta.get("controls", []) if c["role"] in ("textbox", "searchbox", "combobox")]
    _require(refs, "The page's first view has no text field. Name one with --ref.")
    return refs[0]


async def _flow(call: Call, args: argparse.Namespace, bundled: str) -> None:
    async def step(title: str, tool: str, *, fails: bool = False, **arguments: Any) -> Reply:
        print(f"\n== {title}: {tool} {json.dumps(arguments, ensure_ascii=False)}", flush=True)
        started = time.monotonic()
        reply = await call(tool, arguments)
        print(textwrap.indent(reply.text, "   "))
        print(f"   ({'error' if reply.error else 'ok'}, {time.monotonic() - started:.2f} s)", flush=True)
        _require(reply.error == fails, f"The step '{title}' {'was not refused' if fails else 'failed'}.")
        return reply

    opened = await step("open", "open_tab", url=args.url or bundled)
    tab = opened.text.partition("tab_id: ")[2].partition("\n")[0].strip()
    _require(tab, "The reply to open_tab has no tab_id line.")
    before = await step("read", "read_tab", tab_id=tab)
    ref = args.ref or _text_field(before)
    await step("type and submit", "type_into", tab_id=tab, ref=ref, text=args.text, submit=True)
    after = await step("reread", "read_tab", tab_id=tab)
    _require(after.text != before.text, "The page did not change after the submit.")
    expected = args.expect or ("" if args.url else probe_site.STAFF.get(args.text.lower(), args.text))
    _require(expected in after.text, f"The reread does not show {expected!r}.")

    # Some sites keep their field after a submit. In a new document the ref is stale whatever the site does.
    await step("leave the page", "navigate", tab_id=tab, url=bundled)
    await step("stale ref", "type_into", fails=True, tab_id=tab, ref=ref, text="stale")
    untouched = await step("check that nothing was typed", "read_tab", tab_id=tab)
    _require("stale" not in untouched.text, "The stale ref typed into another field.")

    await step("close", "close_tab", tab_id=tab)
    tabs = await step("check that it closed", "list_tabs")
    _require(not re.search(rf"\b{tab}\b", tabs.text), f"{tab} is still listed.")


async def _run(connect: Connect, settings: Settings, args: argparse.Namespace) -> KitfoxError | None:
    with probe_site.serve() as bundled:
        async with connect(settings) as call:
            try:
                await _flow(call, args, bundled)
            except KitfoxError as error:  # raised through an MCP client, it would come out in an exception group
                return error
    return None


def main(description: str | None, connect: Connect) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("url", nargs="?", help="a page with a search field (default: the bundled local page)")
    parser.add_argument("--text", default=probe_site.SURNAME, help="what to type (default: %(default)s)")
    parser.add_argument("--ref", help="the field to type into (default: the first)")
    parser.add_argument("--expect", metavar="TEXT", help="what the page must show after the submit")
    parser.add_argument("--headed", action="store_true", help="show the browser's window")
    args = parser.parse_args()
    flags = {"acting.action_tool_style": "separate"} | ({"browser.headless": False} if args.headed else {})
    try:
        loaded = load(flags=flags)
        logs.configure(loaded.settings.logging.level)
        for notice in loaded.notices:
            print(notice, file=sys.stderr)
        if failure := asyncio.run(_run(connect, loaded.settings, args)):
            raise failure
    except KitfoxError as error:
        print(f"\nFAILED: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130
    print("\nPASSED: every step behaved.")
    return 0
