"""`kitfox tab`, as real commands."""

import json
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.model import as_json
from support.site import Page

SHOP = """<title>Shop</title><form action=/found><label>Item <input name=q></label>
<select name=size aria-label=Size><option>S<option>M</select><button>Find item</button></form>
<ul><li>Kettle <button>Add</button><li>Jug <button onclick="this.after(' Added')">Add</button></ul>"""


@pytest.fixture
def tab():
    def run(*words, status=0):
        done = subprocess.run(
            [sys.executable, "-m", "kitfox", "tab", *words], capture_output=True, text=True, timeout=90
        )
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in words else done.stdout + done.stderr

    yield run
    run("stop")


def test_a_form_by_labels_and_refs(tab, site, home, tmp_path):
    site.add("/found", lambda seen: f"Found {seen.query['q']} in {seen.query['size']}")
    assert "kitfox tab open" in tab("read", status=1)
    assert tab("open", site.add("/", SHOP), "--json")["title"] == "Shop"
    refusal = tab("click", "add", status=1)
    assert "[e4] Add (Kettle)" in refusal and "[e5] Add (Jug)" in refusal
    assert "Added" in tab("click", "e5")
    tab("select", "Size", "M")
    assert "Found jug in M" in tab("type", "item", "jug", "--submit")
    assert "Kettle" in tab("back") and "Nothing on the page" in tab("click", "Checkout", status=1)
    assert Path(tab("screenshot").strip()).read_bytes().startswith(b"\x89PNG")
    site.add("/a.csv", Page("1,2", type="text/csv"))
    tab("open", site.add("/files", "<a href=/a.csv>Sheet</a>"))
    assert Path(tab("download", "sheet", "--json")["files"][0]).read_text() == "1,2"
    socket = Path(json.loads((home / "tab/address.json").read_text())["address"])
    assert {stat.S_IMODE(path.stat().st_mode) for path in (socket.parent, home / "tab")} == {0o700}


def test_callers_stay_apart_and_a_gone_tab_is_never_another(tab, site):
    with ThreadPoolExecutor() as pool:  # both find no server, and one is started
        list(pool.map(lambda name: tab("open", site.add(f"/{name}", f"Page {name}"), "--tab", name), "ab"))
    old = tab("open", site.add("/c", "Page c"), "--json")["tab_id"]
    assert ["Page a" in tab("read", "--tab", "a"), "Page c" in tab("read"), "(b)" in tab("list")] == [True] * 3
    tab("close")
    assert "is gone" in tab("read", status=1) and "Page b" in tab("--tab", "b", "read")
    tab("stop")
    assert tab("open", site.url + "/a", "--json")["tab_id"] == "t4"
    assert "is no tab" in tab("read", "--tab", old, status=1) and "as b" in tab("read", "--tab", "b", status=1)


def test_the_server_reads_with_the_model_and_exits_when_idle(tab, site, model, home, monkeypatch):
    for name, value in (model.environment | {"KITFOX_SERVER__IDLE_MINUTES": "0.1"}).items():
        monkeypatch.setenv(name, value)
    model.replies.append({"price": "18"})
    tab("open", site.add("/", "Price: 18"))
    assert tab("extract", "price", "--json")["data"] == {"price": "18"}
    assert not model.requests("/api/version")
    deadline = time.monotonic() + 30
    while (home / "tab/address.json").exists() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert "not running" in tab("read", status=1)


def test_a_missing_model_is_fetched_and_the_page_then_read(tab, site, model, monkeypatch):
    for name, value in (model.environment | {"KITFOX_AGENT__RANKING_MODEL": ""}).items():
        monkeypatch.setenv(name, value)
    model.names.clear()
    model.add("/api/pull", lambda _: model.names.append("scripted") or as_json({"status": "success"}))
    model.fallback = {"price": "18"}
    tab("open", site.add("/", "Price: 18"))
    assert "--yes" in tab("extract", "price", status=1)
    reply = tab("extract", "price", "--json", "--yes")
    assert reply["data"] == {"price": "18"} and "needs_model" not in reply


DESK = """<title>Desk</title><p id=said></p><script>const say = text => (said.textContent = text)</script>
<button onmouseenter="say('Hovered')">Tip</button><button ondblclick="say('Opened')">Folder</button>
<button onclick="setTimeout(say, 3500, 'Baked')">Bake</button>
<label>Town <input></label><label><input type=checkbox> Gift</label>
<label>Photo <input type=file onchange="say('Got ' + files[0].name)"></label>
<button onmousedown="window.held = true">Card</button><button onmouseup="say(window.held && 'Dropped')">Tray</button>"""


def test_gestures_forms_uploads_and_waits(tab, site, tmp_path):
    tab("open", site.add("/", DESK))
    assert "\nHovered" in tab("hover", "Tip")
    assert "Opened" in tab("click", "Folder", "--double")
    assert "Dropped" in tab("drag", "Card", "Tray")
    assert tab("fill", "Town=a=b", "Gift=true", "--json")["fields"] == {"Town": "a=b", "Gift": "on"}
    assert "TARGET=VALUE" in tab("fill", "Town", status=2)
    assert "is not a file" in tab("upload", "Photo", str(tmp_path / "fox.png"), status=1)
    (tmp_path / "fox.png").write_text("fox")
    assert "Got fox.png" in tab("upload", "Photo", str(tmp_path / "fox.png"))
    tab("click", "Bake")
    assert "is gone" in tab("wait", "Got fox.png", "--gone") and "is there" in tab("wait", "Baked")
