"""kitfox through each of its interfaces, with the methods that the peers have."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path
from unittest.mock import patch

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel, TypeAdapter

from bench.speed.catalogue import LABEL
from bench.speed.peers import Tool
from kitfox import AsyncClient, AsyncTab

KITFOX = (sys.executable, "-m", "kitfox")
_TOKEN = "bench"


class Product(BaseModel):
    name: str
    price: str


SCHEMA = {"type": "array", "items": Product.model_json_schema()}


class Kitfox(Tool):
    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        own = {"HOME": self.folder, "BROWSER__EXECUTABLE": self.chromium, "SERVER__TOKEN": _TOKEN}
        own |= {"READING__PACE_SECONDS": "0"}  # the pause between a list's pages is politeness, which no peer has
        own |= {"MODEL__HOST": self.model, "MODEL__NAME": "instant"} if self.model else {}
        self.environment |= {f"KITFOX_{name}": value for name, value in own.items()}

    async def ref(self, first: str, label: str) -> str:
        found = re.search(rf"\[(e\d+)\] {label}", first)
        assert found, f"kitfox's first view does not show {label}"
        return found[1]

    def saved_replay(self, url: str) -> str:
        path = Path(self.folder, "add.toml")
        path.write_text(f'steps = [{{do="open", value="{url}"}}, {{do="click", role="button", label="{LABEL}"}}]')
        return str(path)


class CommandLine(Kitfox):
    name, is_cold = "Command line", True

    async def table(self, url: str) -> str:
        Path(self.folder, "schema.json").write_text(json.dumps(SCHEMA))
        return await self.run(*KITFOX, "extract", url, "--schema", "schema.json")

    whole_list = table

    async def replay(self, url: str) -> str:
        return await self.run(*KITFOX, "replay", self.saved_replay(url), "--yes")

    async def task(self, url: str, text: str) -> str:
        return await self.run(*KITFOX, "run", text, "--url", url)


class Shell(Kitfox):
    name = "`kitfox tab`"

    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        stack.push_async_callback(self._tab, "stop")

    async def _tab(self, *arguments: str) -> str:
        return await self.run(*KITFOX, "tab", "--tab", "one", *arguments)

    async def open(self, url: str) -> str:
        return await self._tab("open", url)

    async def look(self) -> str:
        return await self._tab("read")

    async def click(self, ref: str) -> str:
        return await self._tab("click", ref)

    async def query(self, words: str) -> str:
        return await self._tab("read", "--query", words)

    async def table(self, url: str) -> str:
        await self.open(url)
        return await self._tab("extract", json.dumps(SCHEMA), "--json")


class Stdio(Kitfox):
    name = "MCP on stdio"

    async def serve(self, stack: AsyncExitStack, server: str) -> Client:
        return await self.connect(stack, *KITFOX, "serve", server)

    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        await self.use(await self.serve(stack, "browser"))
        self._agent, self._is_open = await self.serve(stack, "agent") if self.model else None, False

    async def open(self, url: str) -> str:
        was_open, self._is_open = self._is_open, True
        return await (self.call("navigate", tab_id="t1", url=url) if was_open else self.call("open_tab", url=url))

    async def rest(self, first: str) -> list[str]:
        views = [first]
        while more := re.search(r"offset=(\d+)\)$", views[-1]):
            views.append(await self.call("read_tab", tab_id="t1", offset=int(more[1])))
        return views[1:]

    async def look(self) -> str:
        return await self.call("read_tab", tab_id="t1")

    async def click(self, ref: str) -> str:
        return await self.call("click", tab_id="t1", ref=ref)

    async def query(self, words: str) -> str:
        return await self.call("read_tab", tab_id="t1", query=words)

    async def table(self, url: str) -> str:
        await self.open(url)
        return str((await self.client.call_tool("extract_tab", {"tab_id": "t1", "schema": SCHEMA})).meta)

    async def task(self, url: str, text: str) -> str:
        return await self.call("browse", self._agent, task=text, url=url)


class Http(Stdio):
    name = "MCP over HTTP"

    async def serve(self, stack: AsyncExitStack, server: str) -> Client:
        command = [*KITFOX, "serve", server, "--http", "0"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=self.environment, cwd=self.folder)
        stack.callback(stack.enter_context(process).terminate)
        assert process.stderr
        url = (await asyncio.to_thread(process.stderr.readline)).split()[-1]
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {_TOKEN}"}, timeout=300, trust_env=False)
        transport = streamable_http_client(url, http_client=await stack.enter_async_context(http))
        return await stack.enter_async_context(Client(transport))


class Python(Kitfox):
    name = "Python"

    async def start(self, stack: AsyncExitStack) -> None:
        await super().start(stack)
        stack.enter_context(patch.dict(os.environ, self.environment))
        self._client = await stack.enter_async_context(AsyncClient(approve=True))
        self._tab: AsyncTab | None = None

    @property
    def tab(self) -> AsyncTab:
        assert self._tab
        return self._tab

    async def open(self, url: str) -> str:
        self._tab = self._tab or await self._client.open(url)
        return await self.tab.goto(url)

    async def look(self) -> str:
        """Unlike the other interfaces, it gives the whole page."""
        return await self.tab.read()

    async def click(self, ref: str) -> str:
        return await self.tab.click(ref)

    async def query(self, words: str) -> str:
        return await self.tab.read(words)

    async def table(self, url: str) -> str:
        return TypeAdapter(list[Product]).dump_json(await self._client.extract(url, list[Product])).decode()

    whole_list = table

    async def replay(self, url: str) -> str:
        return (await self._client.replay(self.saved_replay(url))).answer

    async def task(self, url: str, text: str) -> str:
        result = await self._client.run(text, url)
        assert result.outcome == "done", result
        return result.answer
