"""Saves what a link or a picture points to, or the file that a tab shows, with the tab's cookies."""

from contextlib import aclosing, suppress
from urllib.request import urlopen

from playwright.async_api import TimeoutError as PlaywrightTimeout

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.page.snapshot import Control
from kitfox_servers.browser.static_page import NeedsBrowser
from kitfox_servers.browser.tabs import downloads, file_responses, locating
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply

_CLICK_WAIT_MS = 5000


async def _fetch(tab: Tab, url: str) -> tuple[bytes, str]:
    """A file's bytes and name. The browser's own requests cannot be stopped at a size."""
    from kitfox_servers.browser.static_page.http import Visit

    if url.startswith("data:"):
        with urlopen(url) as reply:
            return reply.read(), downloads.name_of("picture", reply.headers["Content-Type"])
    here, told = tab.page.url, shorten(tab.mask(url), 100)
    agent = str(await tab.guard(tab.page.evaluate("navigator.userAgent")))

    async def headers(to: str) -> dict[str, str]:
        cookies = "; ".join(f"{it['name']}={it['value']}" for it in await tab.page.context.cookies(to))
        referrer = here.partition("#")[0] if sites.origin_of(to) == sites.origin_of(here) else ""
        return {name: it for name, it in {"User-Agent": agent, "Cookie": cookies, "Referer": referrer}.items() if it}

    def check(_url: str, _type: str, _start: bytes, size: int) -> None:
        if size > tab.files.max_download_mb * 1e6:
            raise downloads.too_large(downloads.name_of(url, ""), tab.files)

    try:
        async with aclosing(Visit(tab.gate, await tab.gate.url(), check, headers)) as visit:
            body = await visit.get(url, here)
    except NeedsBrowser:
        raise KitfoxError(f"The download of {told} broke off or took too long, and nothing was saved.") from None
    disposition = body.headers.get("content-disposition", "")
    if body.status != 200:
        raise KitfoxError(f"Nothing was saved: {told} answered HTTP {body.status}. Try a click on its link.")
    if "html" in body.type and "attachment" not in disposition:
        raise KitfoxError(f"Nothing was saved: {told} is a page, perhaps one that asks for a login. Open it to see.")
    return body.data, downloads.name_of(body.url, body.type, disposition)


async def _picture(tab: Tab, words: str) -> str:
    found = [
        url for it in tab.places.values() for url in (await tab.call(it.frame, "picturesNamed", words=words))["urls"]
    ]
    if len(set(found)) != 1:
        count = "Several pictures have" if found else "No picture has"
        raise KitfoxError(f'{count} the text "{shorten(words, 60)}". Pass a ref like e12, or one picture\'s text.')
    return str(found[0])


async def _by_click(actor: Actor, ref: str, control: Control) -> Reply:
    tab, page = actor.tab, await actor.press_on(ref, control)
    if not (tab.saved or tab.download or tab.file):
        with suppress(PlaywrightTimeout):
            await tab.guard(tab.page.wait_for_event("download", timeout=_CLICK_WAIT_MS))
    await file_responses.receive(tab, navigated=False, steered=False)
    if tab.file and not tab.saved:
        return await download(actor, "")
    if not (tab.saved or tab.problem):
        tab.problem = f"{ref} was clicked, and has given no file."
        tab.note(tab.problem)
    return actor.report(page, actor.done)


async def download(actor: Actor, target: str) -> Reply:
    """`target` is a ref, the text of a picture, or empty for what the tab shows."""
    tab = actor.tab
    if not target and tab.file:
        is_pdf = b"%PDF-" in (data := tab.file.memo["data"])[:1024]
        found = data, tab.file.memo.get("name") or downloads.name_of(tab.file.url, "application/pdf" if is_pdf else "")
    elif not target:
        if (
            not str((await capture(tab)).memo.get("type")).startswith(("image/", "text/plain", "application/json"))
            or tab.resent
        ):
            raise KitfoxError("The tab shows a page, and no file. Pass the ref of a link or a picture.")
        found = await _fetch(tab, tab.page.url)
    elif not locating.REF.fullmatch(target):
        found = await _fetch(tab, await _picture(tab, target))
    else:
        ref, control = await actor.target(target)
        url = (await actor.on(ref, control, "sourceOf"))["url"]
        if control.method or not url.startswith(("http", "data:")):  # only the page knows how to make the file
            return await _by_click(actor, ref, control)
        await actor.ask_to_press(await capture(tab, True), control)
        found = await _fetch(tab, url)
    await file_responses.save(tab, *found)
    return actor.report(await capture(tab), "", "")
