"""The browser server's tools. Every word here is sent to the model with each request, so they are few."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Literal, get_args

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.browser.actions import downloading, forms, gestures, selecting, text_input, uploads
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.handover import Handover
from kitfox_servers.browser.page.views import Mode
from kitfox_servers.browser.tabs import locating
from kitfox_servers.browser.toolsets import TOOLSETS, pointer
from kitfox_servers.reading.reader import Reader
from kitfox_servers.reading.schema import parse_schema
from kitfox_servers.toolkit import Reply, Toolset

Direction = Literal["down", "up", "top", "bottom", "left", "right"]
SchemaArgument = dict[str, Any] | list[Any] | str


def _readers(tools: Toolset, browser: Browsing, reader: Reader) -> None:
    @tools.tool(read_only=True)
    async def fetch_snippet(url: str, offset: int = 0) -> Reply:
        """Read a URL's text, keeping no tab."""
        return await browser.fetch(url, "snippet", offset)

    @tools.tool(read_only=True)
    async def fetch_urls(url: str, offset: int = 0) -> Reply:
        """List a URL's links."""
        return await browser.fetch(url, "urls", offset)

    @tools.tool(read_only=True)
    async def fetch_structure(url: str, offset: int = 0) -> Reply:
        """Outline a URL."""
        return await browser.fetch(url, "structure", offset)

    @tools.tool(read_only=True)
    async def extract(url: str, schema: SchemaArgument) -> Reply:
        """Fill a JSON Schema or a list of field names from a whole page."""
        wanted = parse_schema(schema)
        return await reader.extract(await browser.fetch_document(url), wanted)

    @tools.tool(read_only=True)
    async def summarize(url: str, question: str = "") -> Reply:
        """Summarize a whole page, or answer a question from it."""
        return await reader.summarize(await browser.fetch_document(url), question)

    @tools.tool(read_only=True)
    async def extract_tab(tab_id: str, schema: SchemaArgument) -> Reply:
        """extract, on a tab."""
        wanted = parse_schema(schema)
        return await reader.extract((await browser.whole(tab_id)).document, wanted)

    @tools.tool(read_only=True, listed=False)
    async def collect(tab_id: str, schema: SchemaArgument, job: str, fields: list[str] | None = None) -> Reply:
        wanted, page = parse_schema(schema), await browser.whole(tab_id, with_tree=True)
        reply = await reader.collect(page.document, page.tree, wanted, job, fields or [])
        reply.meta |= {"next": page.onward, "scrolls": page.may_grow}
        return reply

    @tools.tool(read_only=True)
    async def summarize_tab(tab_id: str, question: str = "") -> Reply:
        """summarize, on a tab."""
        return await reader.summarize((await browser.whole(tab_id)).document, question)


def _opening(tools: Toolset, browsing: Browsing, offers_current_tab: bool) -> None:
    @tools.tool(read_only=False)
    async def open_tab(url: str, browser: str = "") -> Reply:
        """Open a URL and show it. Controls have refs like [e12]."""
        return await browsing.open_tab(url, browser)

    @tools.tool(read_only=True, listed=offers_current_tab and not browsing.tabs.settings.is_guest)
    async def current_tab() -> Reply:
        """Show the tab that the user is looking at, to work in it."""
        return await browsing.current_tab()

    tool, named = tools.tools["open_tab"], browsing.tabs.places.named
    tool.offer("browser", {name: hosts[0].label for name, hosts in named.items()})
    if named:
        tool.description += " browser is the place to see it from."


def _tabs(tools: Toolset, browser: Browsing) -> None:
    @tools.tool(read_only=False)
    async def navigate(tab_id: str, url: str) -> Reply:
        """Go to a URL, or back, forward or reload."""
        return await browser.navigate(tab_id, url)

    @tools.tool(read_only=True)
    async def read_tab(tab_id: str, mode: Mode = "snippet", query: str = "", offset: int = 0) -> Reply:
        """Show a tab. query finds passages and controls anywhere on the page; offset reads on."""
        return await browser.read(tab_id, mode, query, offset)

    @tools.tool(read_only=True)
    async def wait_for(tab_id: str, text: str, gone: bool = False) -> Reply:
        """Wait until a text shows, or is gone."""
        return await browser.wait_for(tab_id, text, gone)

    @tools.tool(read_only=False)
    async def download(tab_id: str, ref: str = "") -> Reply:
        """Save a link's file, a picture, or the open file."""
        return await browser.act(tab_id, lambda actor: downloading.download(actor, ref.strip()))

    @tools.tool(read_only=True)
    async def list_tabs() -> Reply:
        """List open tabs."""
        return browser.list_tabs()

    @tools.tool(read_only=False, destructive=True)
    async def close_tab(tab_id: str) -> Reply:
        """Close a tab."""
        return await browser.close([browser.tabs.get(tab_id)])

    @tools.tool(read_only=False, destructive=True)
    async def close_all_tabs() -> Reply:
        """Close all tabs."""
        return await browser.close(list(browser.tabs.open.values()))


def _actions(tools: Toolset, browser: Browsing) -> None:
    @tools.tool(read_only=False, destructive=True)
    async def click(tab_id: str, ref: str, gesture: gestures.Gesture = "click", to: str = "") -> Reply:
        """Click a ref and show what changed. A drag ends on the ref in to."""
        return await browser.act(tab_id, lambda actor: gestures.perform(actor, ref, gesture, to))

    @tools.tool(read_only=False, destructive=True)
    async def type_into(tab_id: str, ref: str, text: str, submit: bool = False) -> Reply:
        """Replace a field's text or set a slider. ref "focus" types at the cursor. submit presses Enter."""
        return await browser.act(tab_id, lambda actor: text_input.type_into(actor, ref, text, submit))

    @tools.tool(read_only=False, destructive=True)
    async def fill_form(tab_id: str, fields: dict[str, forms.Value]) -> Reply:
        """Fill several fields: {"e3": "Ada", "e5": true}."""
        return await browser.act(tab_id, lambda actor: forms.fill_form(actor, fields))

    @tools.tool(read_only=False, destructive=True)
    async def press_key(tab_id: str, key: str) -> Reply:
        """Press a key, like Enter or Escape."""
        return await browser.act(tab_id, lambda actor: actor.press_key(key))

    @tools.tool(read_only=False, destructive=True)
    async def select_option(tab_id: str, ref: str, value: str) -> Reply:
        """Choose from a dropdown by label."""
        return await browser.act(tab_id, lambda actor: selecting.select_option(actor, ref, value))

    @tools.tool(read_only=False)
    async def scroll(tab_id: str, direction: Direction = "down") -> Reply:
        """Scroll, to load more."""
        return await browser.act(tab_id, lambda actor: actor.scroll(direction))

    @tools.tool(read_only=False, destructive=True)
    async def answer_dialog(tab_id: str, accept: bool, text: str = "") -> Reply:
        """Answer a confirm or prompt box."""
        return await browser.act(tab_id, lambda actor: actor.answer_dialog(accept, text), answers=True)


def _interact(tools: Toolset, browser: Browsing) -> None:
    actions = Toolset("actions")
    _actions(actions, browser)
    short = {"type": "type_into", "press": "press_key", "select": "select_option", "dialog": "answer_dialog"}
    short |= {"fill": "fill_form"} | dict.fromkeys(get_args(gestures.Gesture), "click")

    @tools.tool(read_only=False, destructive=True)
    async def interact(
        tab_id: str,
        action: str,
        ref: str = "",
        text: str = "",
        submit: bool = False,
        key: str = "",
        value: str = "",
        direction: Direction = "down",
        accept: bool | None = None,
        to: str = "",
        fields: dict[str, forms.Value] | None = None,
    ) -> Reply:
        """Act and show what changed. action is click, double, right or hover (ref), drag (ref, to),
        type (ref, text, submit), fill (fields: ref to value), press (key), select (ref, value),
        scroll (direction) or dialog (accept, text)."""
        tool = actions.tools.get(short.get(action, action))
        if not tool:
            raise KitfoxError(
                "action must be click, double, right, hover, drag, type, fill, press, select, scroll or dialog."
            )
        given: dict[str, Any] = {"tab_id": tab_id, "ref": ref or None, "text": text or value}
        given |= {"submit": submit, "accept": accept}
        given |= {"key": key or text or None, "value": value or text or None, "direction": direction}
        given |= {"gesture": action if action in get_args(gestures.Gesture) else None, "to": to, "fields": fields}
        return await tool.call({name: given[name] for name in tool.input_schema["properties"]})


def _uploading(tools: Toolset, browser: Browsing, settings: Settings) -> None:
    @tools.tool(read_only=False, destructive=True)
    async def upload_file(tab_id: str, ref: str, path: str) -> Reply:
        """Give a file from the user's upload folder to a file field or its button."""
        file = uploads.permitted(path, settings.files)
        return await browser.act(tab_id, lambda actor: uploads.upload(actor, ref, file))


def _unlisted(tools: Toolset, browser: Browsing) -> None:
    handover = Handover(browser)

    @tools.tool(read_only=True, listed=False)
    async def locate(tab_id: str, role: str, label: str, near: list[str], under: str = "", position: int = 0) -> Reply:
        if position:
            wanted = f'link {position} under "{under}"'
            ref = await browser.locate(tab_id, wanted, lambda page: locating.by_place(page, under, position))
        else:
            wanted = f'the {role} "{label}"' + (f' near "{near[0]}"' if near else "")
            ref = await browser.locate(tab_id, wanted, lambda page: locating.as_recorded(page, role, label, near))
        tab = browser.tabs.get(tab_id)
        return Reply(ref, {"tab_id": tab.id, "url": tab.url, "controls": tab.refs.facts_of(ref)})

    @tools.tool(read_only=True, listed=False)
    async def describe(tab_id: str, ref: str) -> Reply:
        tab = browser.tabs.get(tab_id)
        control = tab.refs.find(ref)[1]
        if not (tab.shown and control):
            return Reply("", {"target": {}})
        target = locating.describe(tab.shown, control)
        if control.role in ("checkbox", "switch"):
            target["is_on"] = "checked" in tab.shown.live.get(control.key, control).state
        return Reply("", {"target": target})

    @tools.tool(read_only=False, listed=False)
    async def upload_attachment(tab_id: str, ref: str, name: str, content: str) -> Reply:
        return await browser.act(tab_id, lambda actor: uploads.upload(actor, ref, uploads.payload(name, content)))

    @tools.tool(read_only=True, listed=False)
    async def outline(tab_id: str = "", url: str = "") -> Reply:
        return await (browser.outline(tab_id) if tab_id else browser.fetch_outline(url))

    @tools.tool(read_only=True, listed=False)
    async def is_private(url: str) -> Reply:
        places = browser.tabs.places
        return Reply("", {"is_private": await places.is_private(url), "has_login": await places.is_signed_in(url)})

    @tools.tool(read_only=True, listed=False)
    async def open_scout(tab_id: str) -> Reply:
        return Reply("", {"scout": (await browser.tabs.new_scout(browser.tabs.get(tab_id))).id})

    @tools.tool(read_only=True, listed=False)
    async def login_of(tab_id: str) -> Reply:
        tab = browser.tabs.get(tab_id)
        has_cookies = await tab.browser.logins.has_cookies(tab.page.url)
        return Reply("", {"profile": tab.browser.profile_name, "has_cookies": has_cookies})

    @tools.tool(read_only=True, listed=False)
    async def wait_for_writes(tab_id: str) -> Reply:
        return await browser.wait_for_writes(tab_id)

    @tools.tool(read_only=True, listed=False)
    async def press_offline(tab_id: str, ref: str) -> Reply:
        if not (scout := browser.tabs.get(tab_id).scout):
            raise KitfoxError("Only a scout's tab can go offline.")
        scout.is_offline = True
        try:
            return await browser.act(tab_id, lambda actor: gestures.perform(actor, ref, "click", ""))
        finally:
            scout.is_offline = False

    @tools.tool(read_only=True, listed=False)
    async def drop_held(tab_id: str) -> Reply:
        await browser.tabs.get(tab_id).hold.drop()
        return Reply("")

    @tools.tool(read_only=True, listed=False)
    async def pause_guard(tab_id: str) -> Reply:
        if (tab := browser.tabs.get(tab_id)).is_lent:  # what it sends from now on is the user's doing
            await browser.guard_of(tab).disarm()
        return Reply("")

    @tools.tool(read_only=True, listed=False)
    async def start_browser(url: str = "") -> Reply:
        await browser.tabs.prelaunch(url)
        return Reply("")

    @tools.tool(read_only=False, listed=False)
    async def hand_over(tab_id: str) -> Reply:
        tab = browser.tabs.get(tab_id)
        if tab.host.name and not tab.browser.visible:  # a window would reach the site from another place
            raise KitfoxError(f"The browser {tab.host.name} has no window. Add --headed if it runs on this machine.")
        return await handover.give(tab_id)

    @tools.tool(read_only=False, listed=False)
    async def take_back(tab_id: str) -> Reply:
        return await handover.take_back(tab_id)


def build_tools(browser: Browsing, offers_current_tab: bool = False) -> Toolset:
    settings, tools = browser.tabs.settings, Toolset("kitfox-browser", lambda: browser.tabs.vault.masker)
    _opening(tools, browser, offers_current_tab)
    _tabs(tools, browser)
    (_actions if settings.acting.action_tool_style == "separate" else _interact)(tools, browser)
    _readers(tools, browser, Reader(settings))
    _unlisted(tools, browser)
    pointer.add_unlisted(tools, browser)
    if settings.files.upload_dir:
        _uploading(tools, browser, settings)
    for name in settings.browser.toolsets:
        TOOLSETS[name](tools, browser)
    return tools


@asynccontextmanager
async def open_tools(settings: Settings, offers_current_tab: bool = False) -> AsyncIterator[Toolset]:
    tools = build_tools(browser := Browsing(settings), offers_current_tab)
    sweeper = asyncio.create_task(browser.tabs.sweep())
    try:
        yield tools
    finally:
        sweeper.cancel()
        await browser.tabs.stop()
