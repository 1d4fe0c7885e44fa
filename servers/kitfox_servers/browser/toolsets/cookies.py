"""The cookies of the site that a tab is on."""

from typing import Any

from kitfox_core import sites, tokens
from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError
from kitfox_core.text import counted
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply, Toolset, require


def _site(tab: Tab, action: str) -> str:
    """A session cookie is as good as a password, so reading one needs approval too."""
    if not (origin := sites.origin_of(tab.page.url)):
        raise KitfoxError("The tab is on no site. Use navigate first.")
    require(Question("cookies", origin, action))
    return origin


def add(tools: Toolset, browser: Browsing) -> None:
    @tools.tool(read_only=True)
    async def list_cookies(tab_id: str) -> Reply:
        """List the cookies that a tab's page gets."""
        async with browser.tabs.use(tab_id) as tab:
            _site(tab, "read the cookies")
            lines = [
                f"{it['name']}={it['value']} ({it['domain']}{it['path']}{', HttpOnly' if it['httpOnly'] else ''})"
                for it in await tab.page.context.cookies(tab.page.url)
            ]
            text = tab.vault.masker.text("\n".join(lines)) or "No cookies."
            return Reply(tokens.truncate(text, browser.tabs.settings.reading.view_tokens))

    @tools.tool(read_only=False, destructive=True)
    async def set_cookie(tab_id: str, name: str, value: str) -> Reply:
        """Set a cookie for a tab's site."""
        async with browser.tabs.use(tab_id) as tab:
            cookie: Any = {"name": name, "value": value, "url": _site(tab, f"set the cookie {name}={value}")}
            await tab.page.context.add_cookies([cookie])
            tab.browser.logins.signed_in(tab.page.url)
            return Reply(f"Set {name}. Reload the page to send it.")

    @tools.tool(read_only=False, destructive=True)
    async def clear_cookies(tab_id: str, name: str = "") -> Reply:
        """Delete the cookies that a tab's page gets, or only the one with this name."""
        async with browser.tabs.use(tab_id) as tab:
            _site(tab, f"delete the cookie {name}" if name else "delete the cookies")
            found = [it for it in await tab.page.context.cookies(tab.page.url) if name in ("", it["name"])]
            for it in found:
                await tab.page.context.clear_cookies(name=it["name"], domain=it["domain"], path=it["path"])
            return Reply(f"Deleted {counted(len(found), 'cookie')}.")
