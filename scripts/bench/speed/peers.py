"""kitfox and two other browser tools behind one small interface."""

import asyncio
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

PACKAGES = ["@playwright/mcp@latest", "agent-browser@latest"]
ROOT_FLAGS = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []


def install(folder: Path) -> dict[str, str]:
    """Get the peers from npm unless they are there, and return their versions."""
    names = [package.rpartition("@")[0] for package in PACKAGES]
    manifests = {name: folder / "node_modules" / name / "package.json" for name in names}
    if not all(path.exists() for path in manifests.values()):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", str(folder), *PACKAGES], check=True)
    return {name: json.loads(path.read_text())["version"] for name, path in manifests.items()}


class Tool:
    name = ""
    tool_list = ""

    def __init__(self, peers: Path, chromium: str) -> None:
        self.peers, self.chromium = peers, chromium

    async def start(self, stack: AsyncExitStack) -> None:
        raise NotImplementedError

    async def look(self, url: str) -> str:
        """Load a page and return the first thing that a model would read of it."""
        raise NotImplementedError

    async def rest(self, first: str) -> list[str]:
        """Whatever else must be read to have the whole page."""
        return []

    async def ref(self, first: str, label: str) -> str:
        found = re.search(rf'"{label}".*?ref=(\w+)', first)
        assert found, f"{self.name} does not show {label}"
        return found[1]

    async def click(self, ref: str) -> str:
        """Click, and return all that must be read to see the result."""
        raise NotImplementedError


class McpTool(Tool):
    async def connect(self, stack: AsyncExitStack, command: list[str], **environment: str) -> None:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        env = {**os.environ, "KITFOX_HOME": folder, **environment}
        server = StdioServerParameters(command=command[0], args=command[1:], env=env, cwd=folder)
        self.client = await stack.enter_async_context(Client(server, mode="legacy"))
        listed = (await self.client.list_tools()).tools
        self.tool_list = json.dumps(
            [{"name": t.name, "description": t.description, "parameters": t.input_schema} for t in listed]
        )

    async def call(self, tool: str, **arguments: Any) -> str:
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(getattr(part, "text", "") for part in result.content)
        assert not result.is_error, text
        return text


class Kitfox(McpTool):
    name = "kitfox"

    async def start(self, stack: AsyncExitStack) -> None:
        command = [sys.executable, "-m", "kitfox", "serve", "browser"]
        await self.connect(stack, command, KITFOX_BROWSER__EXECUTABLE=self.chromium)
        self._opened = False

    async def look(self, url: str) -> str:
        opened, self._opened = self._opened, True
        return await (self.call("navigate", tab_id="t1", url=url) if opened else self.call("open_tab", url=url))

    async def rest(self, first: str) -> list[str]:
        views = [first]
        while more := re.search(r"offset=(\d+)\)$", views[-1]):
            views.append(await self.call("read_tab", tab_id="t1", offset=int(more[1])))
        return views[1:]

    async def ref(self, first: str, label: str) -> str:
        found = re.search(rf"\[(e\d+)\] {label}", first)
        assert found, f"kitfox's first view does not show {label}"
        return found[1]

    async def click(self, ref: str) -> str:
        return await self.call("click", tab_id="t1", ref=ref)


class PlaywrightMcp(McpTool):
    """As it comes: its automatic snapshots go to files, so a model asks for one after each call."""

    name = "Playwright MCP"
    options: tuple[str, ...] = ()

    async def start(self, stack: AsyncExitStack) -> None:
        program = str(self.peers / "node_modules/.bin/playwright-mcp")
        flags = ["--headless", "--isolated", *self.options, "--executable-path", self.chromium]
        await self.connect(stack, [program, *flags, *ROOT_FLAGS])

    async def look(self, url: str) -> str:
        return await self.call("browser_navigate", url=url) + await self.call("browser_snapshot")

    async def click(self, ref: str) -> str:
        return await self.call("browser_click", target=ref) + await self.call("browser_snapshot")


class TunedPlaywrightMcp(PlaywrightMcp):
    """With those automatic snapshots off, each is made only once."""

    name = "Playwright MCP, tuned"
    options = ("--snapshot-mode", "none")


class AgentBrowser(Tool):
    """Its native program is run directly, which spares each command Node's start-up."""

    name = "agent-browser"

    async def start(self, stack: AsyncExitStack) -> None:
        chip = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        native = self.peers / f"node_modules/agent-browser/bin/agent-browser-{sys.platform}-{chip}"
        self._program = native if os.access(native, os.X_OK) else self.peers / "node_modules/.bin/agent-browser"
        self._environment = os.environ | {
            "AGENT_BROWSER_SOCKET_DIR": stack.enter_context(tempfile.TemporaryDirectory()),
            "AGENT_BROWSER_EXECUTABLE_PATH": self.chromium,
            "AGENT_BROWSER_ARGS": ",".join([*ROOT_FLAGS, "--disable-background-networking"]),
        }
        stack.push_async_callback(self._run, "close")

    async def _run(self, *arguments: str) -> str:
        command = [str(self._program), *arguments]
        done = await asyncio.to_thread(subprocess.run, command, env=self._environment, capture_output=True, timeout=120)
        assert not done.returncode, done.stderr
        return done.stdout.decode()

    async def look(self, url: str) -> str:
        return await self._run("open", url) + await self._run("snapshot", "-c")

    async def ref(self, first: str, label: str) -> str:
        return await super().ref(await self._run("snapshot", "-c", "--delta", "--full"), label)  # the delta's baseline

    async def click(self, ref: str) -> str:
        return await self._run("click", f"@{ref}") + await self._run("snapshot", "-c", "--delta")
