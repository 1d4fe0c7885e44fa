"""The job in the README's picture works in the real UI and browser. KITFOX_TEST_SNAPSHOTS=update takes it anew."""

import asyncio
import os
import re
from pathlib import Path

from playwright.async_api import async_playwright

from kitfox.conversation.history import Conversation
from kitfox.sample_tasks.site import serve
from kitfox.tui.app import KitfoxApp
from kitfox_core import settings
from support.guided import change_all, claim, move, pick

PICTURE = Path(__file__).parents[2] / "docs/screenshot.png"
TASK = "Mark all pending orders of Halden as shipped."


async def shown(app, text):
    async with asyncio.timeout(60):
        while text not in "\n".join(strip.text for strip in app.screen._compositor.render_strips()):
            await asyncio.sleep(0.05)


QUESTIONS = {
    "Sends POST /orders/2": "POST /orders/2",
    "do the same for 2 more rows": "repeating any allowed change on more rows",
}


async def draw(svg, chromium):
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S).replace("Fira Code", "DejaVu Sans Mono")  # no web font
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=chromium) as browser:
        page = await browser.new_page(viewport={"width": 1400, "height": 1200})
        await page.set_content(f"<body style='margin: 0'>{svg}")
        await page.locator("svg").screenshot(path=PICTURE, omit_background=True)


async def test_the_pictured_job_is_done(model, home, chromium, monkeypatch):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    model.goal, model.fallback = change_all("pending orders of Halden", "mark", "Shipped"), claim()
    model.replies = [pick("Desk lamp"), move("Status", "Shipped"), pick("Save"), pick("for_each")]
    app = KitfoxApp(settings.load().settings, Conversation.new(home / "history"))
    with serve() as site:
        async with app.run_test(size=(146, 40)) as pilot:
            app.prompt.put(f"/open {site.url}/orders")
            await pilot.press("enter")
            await shown(app, "It is open.")
            app.prompt.put(TASK)
            await pilot.press("enter")
            for question, scope in QUESTIONS.items():
                await shown(app, question)
                await shown(app, f"Always covers: {scope}")
                app.screen.query_one("#once").press()
            await shown(app, "3 of 3 rows done.")
            await pilot.pause(0.5)
            svg = app.export_screenshot()
    assert [site.records[f"/orders/{number}"]["Status"] for number in (2, 6, 8)] == ["Shipped"] * 3
    if os.environ.get("KITFOX_TEST_SNAPSHOTS") == "update":
        await draw(svg, chromium)
