import asyncio

from textual.widgets import Markdown

from kitfox import history
from kitfox.tui.app import KitfoxApp
from kitfox.tui.widgets import Fold, Line
from kitfox_core.settings import Settings
from support.model import Say, call


async def until(pilot, done):
    async with asyncio.timeout(60):
        while not done():
            await pilot.pause(0.05)


async def test_shows_steps_and_answers_stops_and_resumes(model, site, tmp_path):
    model.capabilities.append("tools")
    url = site.add("/", "<title>[bold]Fox[/]</title><p>Foxes bark.</p>")
    model.replies = [Say("Hm", end="never"), call("open_tab", url=url), "They **bark**."]
    settings = Settings(model=model.settings)
    app = KitfoxApp(settings, history.Conversation.new(tmp_path))
    async with app.run_test() as pilot:
        await pilot.press(*"One?", "enter")
        await until(pilot, lambda: app.query(Markdown))
        await pilot.press("escape")
        await until(pilot, lambda: model.hung_up and not app.query(Markdown))
        await pilot.press(*"Two?", "enter")
        await until(pilot, lambda: any(url in answer.source for answer in app.query(Markdown)))
        assert str(app.query_one(Fold).title) == f"open {url} → [bold]Fox[/]"

    again = KitfoxApp(settings, history.find(tmp_path))
    async with again.run_test() as pilot:
        await until(pilot, lambda: again.query(Markdown))
        assert again.query_one(Markdown).source.startswith("They **bark**.")
        assert any("Foxes bark." in str(line.content) for line in again.query(Line))
