"""The plain agent that kitfox is measured against: Playwright's snapshot, and tool calls with no guidance or checks."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict

import httpx2
from playwright.async_api import BrowserContext, Error, Page, async_playwright

from bench.runner.players import Goal
from bench.runner.results import Episode
from kitfox.loop.repair import recover
from kitfox_core import tokens
from kitfox_core.model import Message, Model, ModelError, Request, ToolCall, ToolSpec
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch.discover import find_browser


def _tool(name: str, description: str, *parameters: str) -> ToolSpec:
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return ToolSpec(name, description, {"type": "object", "properties": properties, "required": list(parameters)})


TOOLS = [
    _tool("click", "Click the element with this ref, such as e3.", "ref"),
    _tool("type", "Type text into the element with this ref.", "ref", "text"),
    _tool("select", "Choose an option in the list with this ref.", "ref", "option"),
    _tool("navigate", "Open a URL.", "url"),
    _tool("search", "Search the web.", "query"),
]
_SYSTEM = "You operate a web browser to do the user's task. Call one function at a time. When finished, just answer."
_AS_TEXT = """
You have access to the following tools:
<tools>{tools}</tools>
Write a call in exactly this format, and no other text:
<tool_call>[{{"name": "func_name", "arguments": {{"argument1": "value1"}}}}]</tool_call>"""
_REPLY_TOKENS = 120
_SNAPSHOT_SHARE = 4  # a snapshot is cut at a quarter of the window, so that a few steps fit


class Baseline:
    def __init__(self, settings: Settings, model: Model, context: BrowserContext) -> None:
        self._settings, self._model, self._context = settings, model, context

    async def visit(self, url: str) -> None:
        async with await self._context.new_page() as page:
            await page.goto(url)

    async def _do(self, page: Page, call: ToolCall) -> str:
        arguments = {name: str(value) for name, value in dict(call.arguments).items()}
        target = page.locator(f"aria-ref={arguments.get('ref')}")
        match call.name:
            case "search":
                async with httpx2.AsyncClient(trust_env=False) as client:
                    found = await client.get(
                        f"{self._settings.searxng.url}/search", params={"q": arguments["query"], "format": "json"}
                    )
                return "\n".join(f"{hit['title']} {hit['url']} {hit['content']}" for hit in found.json()["results"][:5])
            case "navigate":
                await page.goto(arguments["url"])
            case "click":
                await target.click()
            case "type":
                await target.fill(arguments["text"])
            case "select":
                await target.select_option(arguments["option"])
            case _:
                raise KeyError(call.name)
        await page.wait_for_timeout(500)
        window = (await self._model.info()).window
        return tokens.truncate(await page.aria_snapshot(mode="ai"), window // _SNAPSHOT_SHARE)

    async def play(self, episode: Episode, goal: Goal, over: Callable[[], bool]) -> None:
        native, url = (await self._model.info()).tools, goal.url
        listing = "" if native else _AS_TEXT.format(tools=json.dumps([asdict(tool) for tool in TOOLS]))
        messages = [Message("system", _SYSTEM + listing)]
        async with await self._context.new_page() as page:
            for task in goal.turns:
                view = f"\n\nPage:\n{await self._do(page, ToolCall('navigate', {'url': url}))}" if url else ""
                messages.append(Message("user", task + view))
                url, episode.outcome = "", "unfinished"
                for _ in range(self._settings.agent.max_steps):
                    try:
                        reply = await self._model.complete(Request(messages, _REPLY_TOKENS, TOOLS if native else []))
                    except ModelError:  # the window is full
                        break
                    if not (calls := reply.calls or recover(reply.text, "")):
                        episode.answer, episode.outcome = reply.text, "done"
                        messages.append(Message("assistant", reply.text))
                        break
                    step = f"{calls[0].name} {calls[0].arguments}"
                    if episode.steps[-2:] == [step, step]:  # stuck; the remaining steps would only cost time
                        break
                    episode.steps.append(step)
                    try:
                        seen = await self._do(page, calls[0])
                    except (Error, httpx2.HTTPError, KeyError, ValueError, TypeError) as error:
                        seen = f"Error: {str(error)[:200]}"
                    call = calls[0] if native else None
                    messages += [
                        Message("assistant", reply.text, call),
                        Message("tool" if native else "user", seen, call),
                    ]
                    if over():
                        break

    async def reset(self) -> None:
        await self._context.clear_cookies()


@asynccontextmanager
async def open_baseline(settings: Settings, model: Model) -> AsyncIterator[Baseline]:
    executable = find_browser(BrowserSettings(engine="chromium")).executable
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=executable, proxy={"server": settings.browser.proxy, "bypass": "127.0.0.1,localhost"}
        )
        context = await browser.new_context()
        context.set_default_timeout(3000)
        yield Baseline(settings, model, context)
        await browser.close()
