import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from mcp import Client

from kitfox.tools.approvals import Approvals
from kitfox.tools.toolbox import Toolbox
from kitfox.tools.user import User
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import ApprovalsSettings
from kitfox_servers.browser.tools import open_tools
from kitfox_servers.protocol import mcp_server
from support.site import Site


@asynccontextmanager
async def _approvals(tools, user, rules):
    async with Client(mcp_server(tools), validate_tool_results=False) as client:
        server = SimpleNamespace(name="browser", tools=tools.listed, client=client)
        yield Approvals(Toolbox([server], rules=ApprovalsSettings(**rules)), user)


async def _play(tools, url, steps, user, rules):
    """A step is a tool with its arguments, a number of seconds to let pass, or a condition to look until."""
    async with _approvals(tools, user, rules) as approvals:
        approvals.heard(url)
        tab, outputs = {"tab_id": (await approvals.call("open_tab", {"url": url})).meta["tab_id"]}, []
        for step in steps:
            if isinstance(step, tuple):
                outputs.append(await approvals.call(step[0], tab | step[1]))
            elif callable(step):
                async with asyncio.timeout(20):
                    while not step():
                        outputs.append(await approvals.call("read_tab", tab))
                        await asyncio.sleep(0.1)
            else:
                await asyncio.sleep(step)
        await approvals.call("close_all_tabs", {})
    return outputs


@pytest.fixture
def play(tools, site):
    """Takes steps on a page at a private address, as a client that asks its user."""

    async def play(page, steps, user, **rules):
        site.pages.setdefault("/do", "<p>The answer to the form. <a href=/help>Help</a>")
        site.add("/help", "Help")
        return await _play(tools, site.add("/", page), steps, user, rules)

    return play


@pytest.fixture
def play_and_quit(engine, site):
    """Clicks in a browser of its own, and stops the server with the tab open once a write waits there."""

    async def play(page):
        async with open_tools(Settings(browser={"engine": engine})) as tools, _approvals(tools, User(), {}) as client:
            client.heard(url := site.add("/", page))
            tab = {"tab_id": (await client.call("open_tab", {"url": url})).meta["tab_id"]}
            await client.call("click", tab | {"ref": "e1"})
            await asyncio.sleep(2)

    return play


@pytest.fixture(scope="module")
async def outside(engine):
    with Site() as proxy:
        async with open_tools(Settings(browser={"engine": engine, "proxy": proxy.url})) as tools:
            yield tools, proxy


@pytest.fixture
def play_in_public(outside, request):
    """The same on a public site, which is a name that a proxy on loopback answers for. Also gives the writes."""
    tools, proxy = outside
    origin = f"http://site{abs(hash(request.node.name))}.test"

    async def play(page, steps, user):
        proxy.add(f"{origin}/do", "Done")
        proxy.add(f"{origin}/", page)
        await _play(tools, f"{origin}/", steps, user, {})
        return [seen for seen in proxy.requests(f"{origin}/do") if seen.method != "GET"]

    return play
