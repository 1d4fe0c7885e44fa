"""`kitfox record`: a task is shown once with real input events, and then replayed with other values."""

import asyncio
import csv
import io
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import pytest
from bench import apps
from bench.sites import django_admin, roundup

import kitfox
from kitfox.cli import record, window
from kitfox.replay import script
from kitfox_core.settings import load
from support.driver import until
from support.hands import Hands
from support.site import Page


class Showing:
    def __init__(self, recorder, browser, lines):
        self.recorder, self._browser, self._lines, self.hands = recorder, browser, lines, Hands()

    @property
    def page(self):
        return list(self._browser.tabs.open.values())[-1].page

    async def click(self, selector):
        await self.hands.click(self.page.locator(selector).first)

    async def fill(self, selector, text):
        await self.hands.fill(self.page.locator(selector).first, text)

    async def choose(self, selector, letters):
        await self.click(selector)
        await asyncio.sleep(0.4)
        await self.hands.type(f"{letters}\n")

    async def point(self, *selectors):
        await self.page.locator(selectors[0]).first.wait_for()
        self._lines.put_nowait("")
        await until(lambda: self._lines.prompts == 2)
        for selector in selectors:
            await self.click(selector)
        await asyncio.sleep(0.5)


@pytest.fixture
def show(screen, monkeypatch):
    @asynccontextmanager
    async def showing(name, url, engine="chromium"):
        lines, made = asyncio.Queue(), []
        lines.prompts = 0

        async def read_line(prompt):
            lines.prompts += 1
            return await lines.get()

        class Kept(record.Recorder):
            def __init__(self, browser):
                super().__init__(browser)
                made.append(Showing(self, browser, lines))

        monkeypatch.setattr(window, "read_line", read_line)
        monkeypatch.setattr(record, "Recorder", Kept)
        settings = load(flags={"browser.headless": False, "browser.engine": engine}).settings
        work = asyncio.create_task(record.record(settings, script.path_of(name), url))
        try:
            await until(lambda: lines.prompts or work.done(), 90)
            yield made[0]
            await asyncio.sleep(0.3)
        finally:
            for _ in range(2):
                lines.put_nowait("")
            shown = await work
            made[0].hands.close()
        shown.save()
        print(script.path_of(name).read_text())

    return showing


@pytest.fixture
async def fox(tmp_path):
    """Nobody is there to ask, and nothing is approved beyond what was shown."""
    async with kitfox.AsyncClient(settings={"files.download_dir": str(tmp_path / "got")}) as client:
        yield client


@pytest.fixture
def django():
    with django_admin.serve() as site:
        yield site


@pytest.fixture
def tracker():
    with roundup.serve() as site:
        yield site


@pytest.fixture
def wiki():
    with ExitStack() as stack:
        try:
            yield stack.enter_context(apps.dokuwiki({"start": "====== Start ======\nHello."}))
        except apps.MissingPackage as missing:
            pytest.skip(str(missing))


async def test_djangos_admin_with_a_slip_that_is_mended(django, show, fox):
    async with show("redirect", django.url) as user:
        await user.click("tr.model-redirect a.addlink")
        await user.click("[name=site]")
        await user.fill("#id_old_path", "/blog/")  # it is taken
        await user.fill("#id_new_path", "/news/")
        await user.click("[name=_save]")
        await user.page.locator(".errornote").wait_for()
        await user.fill("#id_old_path", "/press/")
        await user.click("[name=_save]")
        await user.point(".messagelist li")
    saved = script.read(script.path_of("redirect"))
    assert [step.do for step in saved.steps] == ["open", "click", "fill", "type", "type", "click", "read"]
    assert saved.parameters == {"site": "example.com", "redirect_from": "/press/", "redirect_to": "/news/"}

    Path("rows.csv").write_text("Redirect from,Redirect to\n/a/,/b/\n/faq/,/c/\n/d/,/e/\n")
    first, taken, third = await fox.replay_each("redirect", "rows.csv")
    assert (first.result.outcome, third.result.outcome) == ("done", "done")
    assert "/d/ ---> /e/" in third.result.answer and "added successfully" in third.result.answer
    assert (taken.result.outcome, taken.uncertain) == ("failed", False) and "already exists" in taken.result.answer
    stored = django.stored()
    assert [stored[f"redirect.{number}.new_path"] for number in (4, 5, 6)] == ["/news/", "/b/", "/e/"]


async def test_roundup_with_an_upload(tracker, show, fox, tmp_path):
    (shown := tmp_path / "shown.txt").write_text("first log")
    (other := tmp_path / "other.txt").write_text("second log")
    async with show("issue", tracker.url + "/") as user:
        await user.click("a:text('Create New')")
        await user.fill("[name=title]", "Scales are out")
        await user.choose("[name=priority]", "urgent")
        await user.page.set_input_files("[name='@file']", shown)  # the system's file picker has no handle
        await user.click("[name=submit_button]")
        await user.point(".ok-message")
    assert (await fox.replay("issue", {"title": "Till is slow", "priority": "wish", "file": other})).outcome == "done"
    again = await fox.replay("issue", {"title": "Door sticks"})
    assert again.outcome == "done" and "issue 33 created" in again.answer
    stored = tracker.stored()
    assert [stored[f"issue32.{name}"] for name in ("title", "priority")] == ["Till is slow", "wish"]
    assert [stored[f"file{number}.name"] for number in (1, 2, 3)] == ["shown.txt", "other.txt", "shown.txt"]


async def test_dokuwiki_with_a_login_that_is_made_once(wiki, show, fox, home):
    async with show("wiki", f"{wiki.url}/doku.php") as user:
        await user.click("a:has-text('Log In')")
        await user.fill("[name=u]", wiki.user)
        await user.hands.type(f"\t{wiki.password}\n")
        await user.page.locator("a:has-text('Log Out')").first.wait_for()
        await user.click("#dokuwiki__pagetools li.edit a")
        await user.fill("#wiki__text", "Lunch is at noon.\nBring a cup.")
        await user.click("#edbtn__save")
        await until(lambda: "Lunch" in wiki.source("start"))
    text = script.path_of("wiki").read_text()
    assert wiki.password not in text and "{{secret:wiki}}" in text
    name = list(script.read(script.path_of("wiki")).parameters)[-1]
    for note, signs_in in (("Tea is at four.", True), ("Coffee is at ten.", False)):
        steps = []
        result = await fox.replay("wiki", {name: note}, on_event=steps.append)
        assert (result.outcome, wiki.source("start")) == ("done", note)
        assert any("secret:wiki" in it.text for it in steps) == signs_in


ORDER = """<title>Order</title><form method=post action=/order target=_top><label>Item <input name=item></label>
<label><input type=checkbox name=gift> Gift</label><fieldset><legend>Post</legend>
<label><input type=radio name=post value=slow checked> Slow</label>
<label><input type=radio name=post value=fast> Fast</label></fieldset><button>Order</button></form>"""


@pytest.mark.parametrize("engine", ["chromium", "firefox"])
async def test_frames_new_tabs_and_downloads(site, show, fox, tmp_path, engine):
    def placed(seen):
        item = seen.form["item"]
        rows = f"<tr><td>Bag<td>1.00<tr><td>{item}<td>{len(item)}.50"
        return f"<title>Done</title><p>Number: <b>{len(site.requests('/order'))}0</b><table><tr><th>Item<th>Price{rows}</table><a href=/bill>Bill</a>"  # fmt: skip # noqa: E501

    site.add("/order", placed)
    site.add("/bill", Page("due", type="text/csv", headers={"Content-Disposition": "attachment; filename=bill.csv"}))
    site.add("/shop", f"<title>Shop</title><iframe src={site.add('/form', ORDER)} width=600 height=300></iframe>")
    async with show("order", site.add("/", "<a href=/shop target=_blank>To the shop</a>"), engine) as user:
        await user.click("a")
        await until(lambda: user.page.url.endswith("/shop"))
        form = user.page.frame_locator("iframe")
        await user.hands.fill(form.locator("[name=item]"), "Kettle")
        for selector in ("text=Gift", "[value=fast]", "button"):
            await user.hands.click(form.locator(selector))
        await user.click("text=Bill")
        await until(lambda: site.requests("/bill"))
        await asyncio.sleep(0.5)
        await user.point("b", "td:text('6.50')")
    assert script.read(script.path_of("order")).parameters == {"item": "Kettle", "gift": "true", "post": "Fast"}
    Path("rows.csv").write_text("item,gift,post\nJug,no,Slow\nToaster,yes,Fast\n")
    results = await fox.replay_each("order", "rows.csv", output="out.csv")
    assert [seen.form for seen in site.requests("/order")][1:] == [
        {"item": "Jug", "post": "slow"},
        {"item": "Toaster", "gift": "on", "post": "fast"},
    ]
    written = csv.DictReader(io.StringIO(Path("out.csv").read_text("utf-8-sig")))
    assert [(row["number"], row["price"]) for row in written] == [("20", "3.50"), ("30", "7.50")]
    assert [Path(it.result.files[0]).read_text() for it in results] == ["due", "due"]
