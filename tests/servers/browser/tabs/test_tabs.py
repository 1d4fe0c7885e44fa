"""Tabs, history, addresses, and the server as a process."""

import asyncio
import re
import sys

import psutil
import pytest
from mcp import Client
from mcp.client.stdio import StdioServerParameters
from playwright.async_api import Error
from playwright.async_api import Page as BrowserPage

from kitfox_core import tokens
from kitfox_core.settings import Settings, child_environment
from kitfox_servers.browser.tabs import registry as tabs_module
from kitfox_servers.browser.tabs import tab as tab_module
from support.driver import find_ref, html, until
from support.site import Page, closed_port_url


async def test_history_moves_and_reload(web):
    await web.open("<p>Page one</p><a href=/hop>Next</a>")
    web.add("/hop", Page(status=302, headers={"Location": web.add("/two", "<p>Page two</p>")}))
    assert "no page to go back" in (await web.do("navigate", True, url="back")).text
    moved = await web.click("Next")
    assert moved.meta["navigated"] and moved.meta["url"].endswith("/two") and "Page two" in moved.text
    assert "Page one" in (await web.do("navigate", url="back")).text
    assert "Page two" in (await web.do("navigate", url="forward")).text
    assert "no page to go forward" in (await web.do("navigate", True, url="forward")).text
    web.add("/two", "<p>Page two, revised</p>")
    assert "revised" in (await web.do("navigate", url="reload")).text


@pytest.mark.every_engine
async def test_going_back_from_the_first_page_keeps_what_was_typed(web):
    await web.open("<label>Note <textarea autocomplete=off></textarea></label>")
    await web.type("Note", "my draft")
    assert "no page to go back" in (await web.do("navigate", True, url="back")).text
    assert "my draft" in await web.read() and len(web.site.requests("/")) == 1


async def test_tabs_are_listed_and_closed(web):
    url = web.add("/", "<p>Hello</p>")
    replies = await asyncio.gather(web.visit(url), web.visit(url.removeprefix("http://")))
    first, second = sorted(reply.meta["tab_id"] for reply in replies)
    assert f"{first}: Test | {url}" in (await web.call("list_tabs")).text
    assert (await web.call("close_tab", tab_id=first)).text == f"Closed {first}."
    assert "open_tab" in (await web.call("read_tab", True, tab_id=first)).text
    assert second in (await web.call("read_tab", True, tab_id="t99999")).text
    assert (await web.call("close_all_tabs")).text == f"Closed {second}."


async def test_an_address_that_does_not_open_leaves_no_tab(web, tmp_path):
    (tmp_path / "note.html").write_text("private")
    assert "Only http and https" in (await web.call("open_tab", True, url=(tmp_path / "note.html").as_uri())).text
    assert "nothing answers" in (await web.call("open_tab", True, url=closed_port_url())).text
    assert (await web.call("list_tabs")).meta == {"tabs": []}


async def test_a_tab_survives_a_dead_link_and_an_empty_error_page(web):
    web.add("/empty", Page(status=503))
    await web.open(f"<a href={closed_port_url()}>Dead</a>")
    assert "nothing answers" in (await web.click("Dead", error=True)).text
    assert "HTTP 503" in (await web.do("navigate", url=f"{web.site.url}/empty")).text
    assert "Dead" in (await web.do("navigate", url=web.site.url)).text


async def test_refs_work_in_every_spelling_and_calls_take_turns(web):
    await web.open("<button onclick='did(++out.textContent)'>Add</button><p id=out>0</p>")
    replies = await asyncio.gather(*(web.do("click", ref=ref) for ref in ("e1", "[e1]", "@e1", 1)))
    assert sorted(reply.text.splitlines()[-1] for reply in replies) == list("1234")
    assert "not a ref" in (await web.do("click", True, ref="Add")).text
    assert "e77" in (await web.do("click", True, ref="e77")).text
    assert "not a text field" in (await web.type("Add", "x", error=True)).text


async def test_the_tab_limit_is_refused_clearly(web, monkeypatch):
    monkeypatch.setattr(tabs_module, "MAX_TABS", 1)
    await web.open("<p>Only one</p>")
    assert "close_tab" in (await web.call("open_tab", True, url=web.site.url)).text


async def test_a_page_in_an_endless_script_costs_only_its_tab(web, monkeypatch):
    calm = (await web.visit(web.other.add("/calm", "<p>Still here</p>"))).meta["tab_id"]
    await web.open("<button onclick='for (;;);'>Spin</button>")
    ref = await web.ref("Spin")
    with monkeypatch.context() as patch:
        patch.setattr(tab_module, "HUNG_SECONDS", 1.5)
        assert "stopped answering" in (await web.click(ref, error=True)).text
    assert "Still here" in (await web.call("read_tab", tab_id=calm)).text


def server(engine, **acting):
    environment = child_environment(Settings(browser={"engine": engine}, acting=acting))
    return StdioServerParameters(command=sys.executable, args=["-P", "-m", "kitfox_servers.browser"], env=environment)


async def test_the_default_tool_list_is_complete_and_small():
    async with Client(server("auto")) as client:
        listed = (await client.list_tools()).tools
    names = """fetch_snippet fetch_urls fetch_structure extract summarize open_tab navigate list_tabs close_tab
        close_all_tabs read_tab extract_tab summarize_tab
        click type_into press_key select_option scroll answer_dialog fill_form wait_for download"""
    assert {tool.name for tool in listed} == set(names.split())
    # The estimate errs high: 1,670 by it was just under 1,500 by SmolLM2's tokenizer.
    assert tokens.count(" ".join(f"{tool.name} {tool.description} {tool.input_schema}" for tool in listed)) <= 1750


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="finds the browser by its place in the process tree")
async def test_interact_over_stdio_then_the_browser_dies_and_the_client_leaves(engine, site):
    page = """<label>Name <input id=n></label><label>Size <select id=s><option>S<option>L</select></label>
        <button onclick="out.textContent = confirm('Order?') && n.value + s.value">Order</button><p id=out></p>"""
    url, before = site.add("/", html(page)), set(psutil.Process().children())
    async with Client(server(engine, action_tool_style="interact")) as client:

        async def call(tool, error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == error, result.content[0].text
            return result.content[0].text

        names = {tool.name for tool in (await client.list_tools()).tools}
        assert "interact" in names and "click" not in names
        view = await call("open_tab", url=url)
        await call("interact", tab_id="t1", action="type", ref=find_ref(view, "Name"), text="Idaa")
        await call("interact", tab_id="t1", action="press", key="Backspace")
        await call("interact", tab_id="t1", action="select", ref=find_ref(view, "Size"), value="L")
        assert "Order?" in await call("interact", tab_id="t1", action="click", ref=find_ref(view, "Order"))
        assert "IdaL" in await call("interact", tab_id="t1", action="dialog", accept=True)
        assert "the end" in await call("interact", tab_id="t1", action="scroll")
        assert "action must be" in await call("interact", True, tab_id="t1", action="dance")

        [process] = set(psutil.Process().children()) - before
        [browser] = [child for driver in process.children() for child in driver.children()]
        browser.kill()
        await until(lambda: not alive(browser))
        assert url in await call("interact", True, tab_id="t1", action="click", ref=find_ref(view, "Order"))
        assert re.search(r"tab_id: t2\n.*started again", await call("open_tab", url=url))
        family = [process, *process.children(recursive=True)]
    await until(lambda: not any(map(alive, family)), 30)


async def test_a_history_move_that_chromium_turns_down_is_made_again(web, monkeypatch):
    async def swapping(page, **options):
        if refusals:
            raise Error(refusals.pop())
        await go_forward(page, **options)

    go_forward, refusals = BrowserPage.go_forward, ["Protocol error: Not attached to an active page"] * 2
    await web.open("<p>Page one</p>")
    await web.do("navigate", url=web.add("/two", "<p>Page two</p>"))
    await web.do("navigate", url="back")
    monkeypatch.setattr(BrowserPage, "go_forward", swapping)
    assert "Page two" in (await web.do("navigate", url="forward")).text and not refusals
