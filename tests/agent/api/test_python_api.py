import asyncio
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from pydantic import BaseModel

import kitfox
from kitfox.api.shapes import Shape
from kitfox.replay import script
from kitfox.replay.script import Script, Step
from support.guided import change, claim, pick, question, refuse, until_done
from support.model import Say
from support.site import Page

MANUAL = (Path(__file__).parents[3] / "docs/clients.md").read_text("utf-8")
ORDER = "<title>Kettle</title><h1>Kettle</h1><form method=post action=/order><button>Buy now</button></form>"


@pytest.fixture
def scripted(model, monkeypatch):
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    return model


def shop(seen):
    page = int(seen.query.get("page", 1))
    rows = "".join(f"<tr><td>Pot {page}{at}<td>{page}{at}.50" for at in range(3))
    return f"<title>Shop</title><table><tr><th>Name<th>Price{rows}</table>" + "<a href=?page=2>Next</a>" * (page == 1)


@pytest.mark.slow
def test_the_manuals_examples_run(scripted, site, directory, capsys):
    site.add("/fennec", "<title>Fennec</title><p>The weight of a fennec is about 1.5 kg.</p>")
    site.add("/staff", site.pages["/"])
    site.add("/shop", shop)
    scripted.goal, scripted.replies = question("fennec", "weight"), [claim("A fennec weighs 1.5 kg.")]
    scripted.fallback = {"items": []}
    printed = []
    steps = [
        Step(do="open", value=directory),
        Step(do="type", role="textbox", label="Surname", value="{{surname}}", submit=True),
    ]
    script.write(script.path_of("extension"), Script(steps=steps, agreed=[f"POST /lookup on {site.url}"]))
    Path("people.csv").write_text("surname\nAl\nBo\n")
    for example in re.findall(r"```python\n(.*?)```", MANUAL, re.S):
        exec(example.replace("https://example.com", site.url), {"__name__": "example"})
        printed.append(capsys.readouterr().out)
    task, products, replays, tab, with_asyncio = printed
    assert "step open " in task and "\nplan " in task and "A fennec weighs 1.5 kg. [1] [{'title': 'Fennec'" in task
    assert products == "6 name='Pot 10' price=10.5\n"
    assert "Wu has extension" in replays and replays.endswith("{'surname': 'Al'} done\n{'surname': 'Bo'} done\n")
    assert tab.startswith("Found ") and "Okafor has extension 4471." in tab
    assert "about 1.5 kg" in with_asyncio


@pytest.mark.slow
def test_a_program_has_the_commands_files_schemas_and_batches(scripted, site, tmp_path):
    site.add("/shop", shop)
    site.add("/bill", Page("due", type="text/csv"))
    site.add("/up", "Filed.")
    form = "<form method=post action=/up enctype=multipart/form-data><label>Scan <input type=file name=f></label>"
    Path("pages.txt").write_text("2\n")
    scripted.fallback, schema = {"items": []}, [{"name": "string", "price": "number"}]
    with kitfox.Client(approve=True, settings={"files.download_dir": str(tmp_path / "got")}) as fox:
        tab = fox.open(site.add("/", f"<a href=/bill>Bill</a>{form}<button>File"))
        tab.upload("Scan", tab.download("Bill"))
        tab.click("File")
        assert len(fox.run("List the pots", f"{site.url}/shop", schema=schema).data) == 6
        [row] = fox.run_each("List the pots", "pages.txt", site.url + "/shop?page={page}", schema=schema)
        with pytest.raises(kitfox.KitfoxError, match="Cannot attach"):
            tab.upload("Scan", "missing.pdf")
    assert b"due" in site.requests("/up")[0].body
    assert (row.input, row.uncertain, row.result.data[0]["name"]) == ({"page": "2"}, False, "Pot 20")


@pytest.mark.slow
async def test_the_sync_client_works_inside_a_running_loop_and_approves_nothing(scripted, site):
    class Kettle(BaseModel):
        name: str
        price: float

    url, threads = site.add("/", ORDER), set()
    notes = [f"Note {number} is about the weather." for number in range(400)]
    scripted.goal, scripted.fallback = change("kettle", "buy"), until_done("Buy now")
    with kitfox.Client() as fox:
        tab = fox.open(site.add("/long", "<p>".join(notes) + "<p><button>Edit</button><button>Edit</button>"))
        assert [line for line in tab.read().splitlines() if "Note" in line or "offset" in line] == notes
        with pytest.raises(kitfox.KitfoxError, match=r'e\d+, e\d+ are all labelled "edit"'):
            tab.click("edit")
        tab.goto(site.add("/one", "<title>Jug</title><table><tr><th>Name<td>Jug<tr><th>Price<td>4.50</table>"))
        assert not scripted.seen  # a tab needs no model
        scripted.fallback = {"name": "Jug", "price": "4.50"}
        assert tab.extract(Kettle) == Kettle(name="Jug", price=4.5)
        tab.goto(url)
        with pytest.raises(kitfox.KitfoxError, match=r"Not approved.*approve=True"):
            tab.click("Buy now")
        scripted.fallback = until_done("Buy now")
        result = fox.run("Buy the kettle", url, on_event=lambda _: threads.add(threading.current_thread()))
    assert result.outcome == "gave_up" and "approve=True" in result.answer and not site.requests("/order")
    assert threads == {threading.current_thread()}
    with pytest.raises(kitfox.KitfoxError, match="closed"):
        tab.read()


@pytest.mark.slow
async def test_approving_and_cancelling(scripted, site):
    site.add("/order", "Ordered")
    scripted.capabilities.append("tools")
    scripted.replies, drafted = [Say("First words", end="never")], asyncio.Event()
    async with kitfox.AsyncClient(approve=True) as fox:
        running = asyncio.create_task(fox.run("One?", on_event=lambda it: it.kind == "draft" and drafted.set()))
        await asyncio.wait_for(drafted.wait(), 60)
        running.cancel()
        tab = await fox.open(site.add("/", ORDER))
        assert "Ordered" in await tab.click("Buy now")
    assert running.cancelled() and scripted.hung_up == 1


@pytest.mark.slow
async def test_a_task_closes_every_tab_that_its_page_opened(scripted, site):
    site.add("/offer", "<p>An offer")
    late = "const ask = async () => (await fetch('/go')).ok ? window.open('/offer') : setTimeout(ask, 700)"
    url = site.add("/", f"""<h1>Kettle</h1><button onclick="window.open('/offer'); {late}; ask()">Buy</button>""")

    def after_a_late_popup(body):
        site.add("/go", "")
        while len(site.requests("/offer")) < 2:
            time.sleep(0.01)
        return refuse(body)

    scripted.goal, scripted.replies = change("kettle", "buy"), [pick("Buy"), after_a_late_popup]
    async with kitfox.AsyncClient(approve=True) as fox:
        await fox.run("Buy the kettle", url)
        session = await fox._runtime.session(needs_model=False)
        assert len(site.requests("/offer")) == 2
        assert (await session.toolbox.call("list_tabs", {})).meta["tabs"] == []


def test_what_the_page_does_not_say():
    class Row(BaseModel):
        name: str
        stock: int = 0
        note: str | None

    rows = Shape(list[Row])
    assert rows.filled([{"name": "Jug", "stock": None, "note": None}]) == [Row(name="Jug", note=None)]
    with pytest.raises(kitfox.ExtractionError, match=r"0\.name") as failure:
        rows.filled(data := [{"name": None, "stock": 2, "note": None}])
    assert failure.value.data == data


def test_wrong_use_is_refused_before_anything_starts():
    with pytest.raises(kitfox.KitfoxError, match=r"model\.name"):
        kitfox.Client(settings={"model.nmae": "x"})
    with pytest.raises(kitfox.KitfoxError, match="True or False"):
        kitfox.Client(approve=lambda question: False)
    with kitfox.Client() as fox:
        for wrong in (str, "name, price", {"type": "object"}, ["name"], None, threading.Thread):
            with pytest.raises(kitfox.KitfoxError, match="Pydantic model"):
                fox.extract("http://127.0.0.1", wrong)
        with pytest.raises(kitfox.KitfoxError, match="empty"):
            fox.run(" ")


def test_importing_the_package_loads_nothing_else():
    code = "import sys, kitfox; print([name for name in sys.modules if name.startswith(('kitfox', 'pydantic'))])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "['kitfox']"
