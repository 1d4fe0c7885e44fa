"""Other browser tools behind one small interface. A job's method returns all that its caller must read."""

import asyncio
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from playwright.async_api import async_playwright

from bench.speed import bare
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import find_browser

PACKAGES = ["@playwright/mcp@latest", "agent-browser@latest"]
ROOT_FLAGS = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--peers", type=Path, default=Path("bench-results/peers"), help="where npm puts the peers")
    parser.add_argument("--rounds", type=int, default=3, help="a time is the median of this many")


def install(folder: Path) -> dict[str, str]:
    """Get the peers from npm unless they are there, and return their versions."""
    names = [package.rpartition("@")[0] for package in PACKAGES]
    manifests = {name: folder / "node_modules" / name / "package.json" for name in names}
    if not all(path.exists() for path in manifests.values()):
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--prefix", str(folder), *PACKAGES], check=True)
    return {name: json.loads(path.read_text())["version"] for name, path in manifests.items()}


class Tool:
    """A tool has the methods of the jobs that it can do.

    `open(url)`, `look()`, `click(ref)` and `query(words)` work in one tab. `table(url)`, `whole_list(url)`,
    `replay(url)` and `task(url, text)` begin by opening their page.
    """

    name = tool_list = ""
    is_cold = False  # each job is a process that starts its own browser

    def __init__(self, peers: Path, model: str = "") -> None:
        self.peers, self.model = peers.resolve(), model
        self.chromium = find_browser(BrowserSettings(engine="chromium")).executable

    async def start(self, stack: AsyncExitStack) -> None:
        self.folder = stack.enter_context(tempfile.TemporaryDirectory())
        self.environment = {name: it for name, it in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    async def run(self, *command: str) -> str:
        options: dict[str, Any] = {"env": self.environment, "cwd": self.folder, "input": "", "encoding": "utf-8"}
        done = await asyncio.to_thread(lambda: subprocess.run(command, capture_output=True, timeout=300, **options))
        assert not done.returncode, done.stderr
        return str(done.stdout)

    async def connect(self, stack: AsyncExitStack, *command: str) -> Client:
        server = StdioServerParameters(command=command[0], args=[*command[1:]], env=self.environment, cwd=self.folder)
        return await stack.enter_async_context(Client(server, mode="legacy"))

    async def use(self, client: Client) -> None:
        self.client, listed = client, (await client.list_tools()).tools
        self.tool_list = json.dumps(
            [{"name": t.name, "description": t.description, "parameters": t.input_schema} for t in listed]
        )

    async def call(self, tool: str, client: Client | None = None, /, **arguments: Any) -> str:
        result = await (client or self.client).call_tool(tool, arguments)
        text = "\n".join(getattr(part, "text", "") for part in result.content)
        assert not result.is_error, text
        return text

    async def rest(self, first: str) -> list[str]:
        """Whatever else must be read to have the whole page."""
        return []

    async def ref(self, first: str, label: str) -> str:
        found = re.search(rf'"{label}".*?ref=(\w+)', first)
        assert found, f"{self.name} does not show {label}"
        return found[1]


class PlaywrightMcp(Tool):
    """With its automatic snapshots off. They would go to files, so a model would have each one made twice."""

    name = "Playwright MCP"

    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        flags = ["--headless", "--isolated", "--snapshot-mode", "none", "--executable-path", self.chromium, *ROOT_FLAGS]
        await self.use(await self.connect(stack, str(self.peers / "node_modules/.bin/playwright-mcp"), *flags))

    async def look(self) -> str:
        return await self.call("browser_snapshot")

    async def open(self, url: str) -> str:
        return await self.call("browser_navigate", url=url) + await self.look()

    async def click(self, ref: str) -> str:
        return await self.call("browser_click", target=ref) + await self.look()

    async def query(self, words: str) -> str:
        return await self.call("browser_find", text=words)

    async def table(self, url: str) -> str:
        await self.call("browser_navigate", url=url)
        return await self.call("browser_evaluate", function=f"() => {bare.ROWS}")


class AgentBrowser(Tool):
    """Its native program is run directly, which spares each command Node's start-up."""

    name = "agent-browser"

    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        chip = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
        native = self.peers / f"node_modules/agent-browser/bin/agent-browser-{sys.platform}-{chip}"
        self._program = str(native if os.access(native, os.X_OK) else self.peers / "node_modules/.bin/agent-browser")
        self.environment |= {
            "AGENT_BROWSER_SOCKET_DIR": self.folder,
            "AGENT_BROWSER_EXECUTABLE_PATH": self.chromium,
            "AGENT_BROWSER_ARGS": ",".join([*ROOT_FLAGS, "--disable-background-networking"]),
        }
        stack.push_async_callback(self.run, self._program, "close")

    async def look(self, *flags: str) -> str:
        return await self.run(self._program, "snapshot", "-c", *flags)

    async def open(self, url: str) -> str:
        return await self.run(self._program, "open", url) + await self.look()

    async def ref(self, first: str, label: str) -> str:
        return await super().ref(await self.look("--delta", "--full"), label)  # the delta's baseline

    async def click(self, ref: str) -> str:
        return await self.run(self._program, "click", f"@{ref}") + await self.look("--delta")

    async def table(self, url: str) -> str:
        await self.run(self._program, "open", url)
        return await self.run(self._program, "eval", bare.ROWS)


class Playwright(Tool):
    """The bare script, in a browser that is already running."""

    name = "Playwright"

    async def start(self, stack: AsyncExitStack) -> None:
        playwright = await stack.enter_async_context(async_playwright())
        self._page = await (await playwright.chromium.launch(executable_path=self.chromium)).new_page()

    async def _do(self, job: str, url: str) -> str:
        return str(await getattr(bare, job)(self._page, url))

    async def look(self) -> str:
        return await self._page.aria_snapshot(mode="ai")

    async def open(self, url: str) -> str:
        await self._page.goto(url)
        return await self.look()

    async def click(self, ref: str) -> str:
        await self._page.locator(f"aria-ref={ref}").click()
        return await self.look()

    async def query(self, words: str) -> str:
        return await self._page.locator("tr", has_text=words).inner_text()

    async def table(self, url: str) -> str:
        return await self._do("table", url)

    async def whole_list(self, url: str) -> str:
        return await self._do("whole_list", url)

    async def replay(self, url: str) -> str:
        return await self._do("replay", url)

    async def task(self, url: str, text: str) -> str:
        return await self._do("task", url)


class PlaywrightProgram(Playwright):
    """The bare script as a program."""

    is_cold = True

    async def start(self, stack: AsyncExitStack) -> None:
        await Tool.start(self, stack)

    async def _do(self, job: str, url: str) -> str:
        return await self.run(sys.executable, "-P", bare.__file__, self.chromium, job, url)
