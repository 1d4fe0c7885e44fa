"""`kitfox serve --http`, and the agent's use of servers that were started separately."""

import asyncio
import os
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import httpx2
import pytest

from kitfox.tools.approvals import Approvals
from kitfox.tools.toolbox import open_toolbox
from kitfox.tools.user import User
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from support.site import Page


@contextmanager
def served(name, **environment):
    command = [sys.executable, "-m", "kitfox", "serve", name, "--http", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            yield process.stderr.readline().split()[-1], process.stderr
        finally:
            process.terminate()
    assert process.returncode == 0


@asynccontextmanager
async def client(url, token):
    async with open_toolbox(Settings(mcp_servers={"browser": {"url": url, "token": token}})) as toolbox:
        yield toolbox


def test_the_door():
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    with served("search") as (url, said), httpx2.Client(trust_env=False) as http:
        own = {
            "Authorization": f"Bearer {said.readline().split()[-1]}",
            "Accept": "application/json, text/event-stream",
        }
        wrong = [
            {},
            own | {"Authorization": "Bearer x"},
            own | {"Origin": "http://localhost"},
            own | {"Host": "a.test"},
        ]
        assert [http.post(url, json=ping, headers=headers).status_code for headers in wrong] == [401, 401, 403, 403]
        assert http.post(url, json=ping | {"params": {"x": "x" * 1_100_000}}, headers=own).status_code == 413
        assert http.get(url.replace("/mcp", "/health")).json() == {"status": "ok"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        assert (
            "kitfox-search" in http.post(url, json=ping | {"method": "initialize", "params": hello}, headers=own).text
        )


async def test_tokens_share_no_tabs_cookies_or_secrets(site):
    site.add("/in", Page("In", headers={"Set-Cookie": "who=ida"}))
    me = site.add("/me", lambda seen: f"Cookie: {seen.headers.get('Cookie')} <input type=password>")
    secret = {"KITFOX_SECRET_A": "hunter22", "KITFOX_SECRET_A_ORIGIN": site.url}
    with served("browser", KITFOX_SERVER__TOKEN="owner,guest", **secret) as (url, _):
        with pytest.raises(KitfoxError, match=r"mcp_servers\.browser"):
            async with client(url, "stranger"):
                pass
        async with client(url, "owner") as owner, client(url, "guest") as guest:
            await owner.call("open_tab", {"url": site.url + "/in"})
            assert (await guest.call("read_tab", {"tab_id": "t1"})).error
            assert "No tabs" in (await guest.call("close_all_tabs", {})).text
            own, other = await asyncio.gather(*(each.call("open_tab", {"url": me}) for each in (owner, guest)))
            assert "who=ida" in own.text and "secret:a" in own.text and "Cookie: None" in other.text
            typed = await guest.call("type_into", {"tab_id": "t1", "ref": "e1", "text": "{{secret:a}}"})
            assert typed.error and "secret:a" not in other.text
            assert (await Approvals(guest, User()).call("open_tab", {"url": me})).meta == {"declined": True}


async def test_more_servers_clash_with_nothing_ask_first_and_may_fail():
    notes = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("notes_server.py"))],
        "env": {"WHO": "Ida"},
    }
    async with open_toolbox(
        Settings(mcp_servers={"broken": {"command": "no-such-program"}, "notes": notes})
    ) as toolbox:
        assert list(toolbox.others) == ["notes_search", "erase"] and "mcp_servers.broken" in toolbox.notices[0]
        nobody, agreeing = Approvals(toolbox, User()), Approvals(toolbox, User(agrees=True))
        assert (await nobody.call("notes_search", {"query": "a"})).text == "Ida has no note on a"
        assert "Not approved: call erase" in (await nobody.call("erase", {})).text
        assert (await agreeing.call("erase", {})).text == "Erased"
