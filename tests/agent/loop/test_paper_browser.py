"""The stand-in describes a page as the browser server does."""

from dataclasses import replace

import pytest

from kitfox.loop.page import Page
from kitfox.tools.approvals import Approvals
from kitfox.tools.user import User
from support.helpdesk import Helpdesk
from support.paper_browser import PaperBrowser

ROWS = [("Printer jams", "Acme", "Open"), ("Lost badge", "Birch", "Closed"), ("No sound", "Birch", "Open")]


async def described(call, url):
    tab = {"tab_id": (await call("open_tab", {"url": url})).meta["tab_id"]}
    page = Page.from_meta((await call("outline", tab)).meta)
    await call("close_tab", tab)
    forms = [it.form for it in page.controls]  # their numbers only tell them apart
    controls = [replace(it, form=it.form and forms.index(it.form) + 1) for it in page.controls]
    return page.title, controls, page.outline["records"], page.lines


@pytest.mark.parametrize(("path", "buttons"), [("", False), ("", True), ("tickets/1", False)])
async def test_it_gives_the_outline_of_a_real_browser(toolbox, site, path, buttons):
    url = Helpdesk(site, ROWS, page_size=2, buttons=buttons).url + path
    assert await described(PaperBrowser().call, url) == await described(Approvals(toolbox, User(agrees=True)).call, url)
