"""Writes docs/tools.md from the servers' live tool lists. A test fails when the two differ."""

import asyncio
import json
from pathlib import Path
from typing import Any

from mcp import Client
from mcp_types import Tool

from kitfox_core.settings import Settings
from kitfox_servers.browser import tools as browser
from kitfox_servers.browser.toolsets import TOOLSETS
from kitfox_servers.lifetime import OpenTools
from kitfox_servers.protocol import mcp_server
from kitfox_servers.search import tools as search

PATH = Path(__file__).parents[1] / "docs/tools.md"
_HEAD = """# Tool reference

Made from the live tool lists by `python scripts/make_tool_reference.py`. An argument in brackets is optional.
"Effect" is the tool's MCP annotation. [The browser](browser.md) explains the replies.
"""
_OPTIONAL: dict[str, dict[str, Any]] = {
    'With `acting.action_tool_style = "interact"`, in place of the acting tools': {
        "acting": {"action_tool_style": "interact"}
    },
    "With `files.upload_dir`": {"files": {"upload_dir": "."}},
    **{f"With `{name}` in `browser.toolsets`": {"browser": {"toolsets": [name]}} for name in TOOLSETS},
}


async def _listed(open_tools: OpenTools, **settings: Any) -> list[Tool]:
    async with open_tools(Settings(**settings)) as tools, Client(mcp_server(tools)) as client:
        return (await client.list_tools()).tools


def _row(tool: Tool) -> str:
    arguments = []
    for name, spec in tool.input_schema["properties"].items():
        default = f" = {json.dumps(spec['default'])}" if "default" in spec else ""
        text = f"{name}: {'/'.join(spec.get('enum', [spec.get('type', 'any')]))}{default}"
        arguments.append(text if name in tool.input_schema.get("required", []) else f"[{text}]")
    hints = tool.annotations
    effect = (
        "reads" if hints and hints.read_only_hint else "destructive" if hints and hints.destructive_hint else "acts"
    )
    return (
        f"| `{tool.name}` | {f'`{text}`' if (text := ', '.join(arguments)) else ''} | {tool.description} | {effect} |"
    )


async def reference() -> str:
    usual = await _listed(browser.open_tools)
    sections = {"Search server": await _listed(search.open_tools), "Browser server": usual}
    for title, settings in _OPTIONAL.items():
        sections[title] = [tool for tool in await _listed(browser.open_tools, **settings) if tool not in usual]
    columns = ["| Tool | Arguments | Description | Effect |", "|---|---|---|---|"]
    return _HEAD + "".join(
        "\n".join([f"\n## {title}\n", *columns, *map(_row, tools), ""]) for title, tools in sections.items()
    )


if __name__ == "__main__":
    PATH.write_text(asyncio.run(reference()), "utf-8")
