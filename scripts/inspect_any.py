#!/usr/bin/env python3
"""List the tools of any MCP server, or call one. A required `url` that is left out is the bundled local page."""

import argparse
import asyncio
import json
import os
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import httpx2
import probe_site
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp_types import CallToolResult, TextContent, Tool

from kitfox_core.text import clean, decode_file


def text_of(result: CallToolResult) -> str:
    parts = [part.text if isinstance(part, TextContent) else f"({part.type} content)" for part in result.content]
    return clean("\n".join(parts) if parts else json.dumps(result.structured_content, ensure_ascii=False))


def root_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__


def _server(text: str | None) -> Any:
    if text and text.startswith(("http://", "https://")):
        token = os.environ.get("KITFOX_SERVER__TOKEN", "").partition(",")[0]
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return streamable_http_client(text, http_client=httpx2.AsyncClient(headers=headers, timeout=None))
    words = [sys.executable, "-P", "-m", "kitfox", "serve", "browser"]
    if text and text.strip():  # on Windows a backslash is part of a path
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    return StdioServerParameters(command=words[0], args=words[1:], env=dict(os.environ))


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not JSON ({error}). --kv needs no quoting") from None
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError("it must be a JSON object")
    return value


def _json_file(name: str) -> dict[str, Any]:
    try:
        return _json_object(decode_file(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()))
    except (OSError, UnicodeDecodeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {name}: {error}") from None


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _types(spec: Any) -> list[str]:
    """The types that a parameter's schema allows, as far as it names them."""
    if not isinstance(spec, dict):
        return []
    own = spec.get("type", [])
    return [*([own] if isinstance(own, str) else own), *(kind for one in spec.get("anyOf", []) for kind in _types(one))]


def _typed(tool: Tool, key: str, text: str) -> Any:
    """A `--kv` value stays text where the tool takes text, and is otherwise read as JSON if it can be."""
    if "string" not in _types(tool.input_schema.get("properties", {}).get(key)):
        with suppress(ValueError):
            return json.loads(text)
    return text


def _signature(tool: Tool) -> str:
    parameters = []
    for name, spec in tool.input_schema.get("properties", {}).items():
        optional = "" if name in tool.input_schema.get("required", []) else "?"
        choices = spec.get("enum") if isinstance(spec, dict) else None
        kinds = [json.dumps(choice) for choice in choices] if choices else _types(spec)
        parameters.append(f"{name}{optional}: {' | '.join(kinds) or 'any'}")
    return f"{tool.name}({', '.join(parameters)})"


async def _tools(client: Client) -> dict[str, Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return {tool.name: tool for tool in tools}


async def _inspect(args: argparse.Namespace) -> int:
    async with Client(_server(args.server), read_timeout_seconds=args.timeout) as client:
        tools = await _tools(client)
        if not args.tool:
            plain = "\n".join(f"{_signature(tool)}\n    {tool.description or ''}" for tool in tools.values())
            wire = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools.values()]
            print(json.dumps(wire, indent=2) if args.json else clean(plain))
            return 0
        if not (tool := tools.get(args.tool)):
            print(clean(f"There is no tool {args.tool}. The tools are {', '.join(tools)}."), file=sys.stderr)
            return 2
        arguments = args.args_file | args.args | {key: _typed(tool, key, text) for key, text in args.kv}
        with ExitStack() as stack:
            if "url" in tool.input_schema.get("required", []) and "url" not in arguments:
                arguments["url"] = stack.enter_context(probe_site.serve())
            result = await client.call_tool(tool.name, arguments)
        print(result.model_dump_json(indent=2, by_alias=True, exclude_none=True) if args.json else text_of(result))
        return int(result.is_error)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", nargs="?", help="the tool to call (default: list them)")
    parser.add_argument(
        "--server",
        help="a command in quotes, or an http URL with KITFOX_SERVER__TOKEN (default: kitfox's browser)",
    )
    parser.add_argument("--kv", type=_pair, nargs="+", action="extend", default=[], metavar="KEY=VALUE")
    parser.add_argument("--args", type=_json_object, default={}, metavar="JSON", help="the arguments as an object")
    parser.add_argument("--args-file", type=_json_file, default={}, metavar="FILE", help="the same, from a file or -")
    parser.add_argument("--json", action="store_true", help="print the whole listing or result, with _meta")
    parser.add_argument("--timeout", type=float, default=660, metavar="SECONDS", help="for each request")
    args = parser.parse_args()
    if not args.tool and (args.kv or args.args or args.args_file):
        parser.error("name the tool to call, before its arguments")
    try:
        return asyncio.run(_inspect(args))
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001 - any server may fail in any way, and the cause is the probe's result
        print(f"Cannot talk to {args.server or 'the browser server'}: {root_cause(error)}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
