"""Short tasks on real Ollama: in guided steps, by native calls, and with a server that ignores schemas."""

import json
import os
import subprocess
import sys

import httpx2
import pytest

from kitfox.setup.server import serving
from kitfox_core.settings.schema import ModelSettings
from support.site import Page, Site

pytestmark = pytest.mark.live

FORM = """<title>Parcel desk</title><h1>Parcel desk</h1>
<form method=post action=/result><label>Surname <input name=surname></label> <button>Look up</button></form>"""


@pytest.fixture(scope="module", autouse=True)
def ollama():
    """kitfox starts none behind a proxy. One for all tests also keeps the standing prompt in its cache."""
    with serving(ModelSettings(host=os.environ["KITFOX_MODEL__HOST"]), lambda question: False, print):
        yield


@pytest.fixture
def site():
    """The model is shown the address, and even another port can change a small model's reply."""
    with Site(port=18431) as served:
        yield served


@pytest.fixture
def schemaless():
    """The model's settings behind a proxy that drops `format`, as Ollama before 0.31.2 does for qwen3.5."""

    def forward(seen):
        body = {key: it for key, it in json.loads(seen.body).items() if key != "format"} if seen.body else None
        reply = httpx2.request(seen.method, os.environ["KITFOX_MODEL__HOST"] + seen.path, json=body, timeout=1200)
        return Page(reply.content, reply.status_code, reply.headers["Content-Type"])

    with Site() as proxy:
        for path in ("/", "/api/version", "/api/tags", "/api/show", "/api/ps", "/api/chat"):
            proxy.add(path, forward)
        yield {"name": os.environ["KITFOX_TEST_NATIVE_MODEL"], "tool_mode": "guided", "host": proxy.url}
        assert any(b'"format"' in seen.body for seen in proxy.requests("/api/chat"))


def attempt(task, url, tmp_path, steps=6, **model):
    return subprocess.run(
        [sys.executable, "-m", "kitfox", "run", task, "--url", url, "--json", "--yes"],
        cwd=tmp_path,
        env=os.environ
        | {"KITFOX_AGENT__HISTORY_DIR": str(tmp_path), "KITFOX_AGENT__MAX_STEPS": str(steps)}
        | {f"KITFOX_MODEL__{key.upper()}": str(value) for key, value in model.items()},
        capture_output=True,
        text=True,
        timeout=1200,
    )


def run(task, url, tmp_path, **model):
    """Returns the report of a task that is done, and what kitfox said of its steps."""
    done = attempt(task, url, tmp_path, **model)
    assert done.returncode == 0, done.stderr + done.stdout
    return json.loads(done.stdout), done.stderr


def look_up_a_parcel(site, tmp_path, **model):
    site.add(
        "/result", lambda seen: f"<title>Result</title><p>The parcel for {seen.form.get('surname')} is in locker 31."
    )
    task = 'Look up the surname "Okafor". Which locker is the parcel in?'
    report, said = run(task, site.add("/", FORM), tmp_path, **model)
    assert site.requests("/result")[-1].form == {"surname": "Okafor"}
    assert "31" in report["answer"]
    assert report["sources"][0]["url"] == f"{site.url}/result"
    return said


def alerts(site):
    site.add("/save", "<p role=status>Your choice is saved.</p>")
    form = "<form method=post action=/save><label><input type=checkbox name=d> Weekly digest</label><button>Save"
    return site.add("/", form)


def test_answers_without_a_schema(site, tmp_path, schemaless):
    assert 'type "Okafor"' in look_up_a_parcel(site, tmp_path, **schemaless)


def test_reaches_a_page_without_a_schema(site, tmp_path, schemaless):
    site.add("/hours", "<title>Opening hours</title><h1>Opening hours</h1><p>Nine to five.</p>")
    url = site.add("/", "<title>Desk</title><a href=/prices>Prices</a> <a href=/hours>Opening hours</a>")
    report, _ = run("Go to the opening hours.", url, tmp_path, **schemaless)
    assert report["proof"]["url"] == f"{site.url}/hours"


def test_changes_a_setting_without_a_schema(site, tmp_path, schemaless):
    run("Turn on the weekly digest.", alerts(site), tmp_path, **schemaless)
    assert [seen.form for seen in site.requests("/save")] == [{"d": "on"}]


def test_fills_a_form_and_answers_from_its_result_in_guided_steps(site, tmp_path):
    assert 'type "Okafor"' in look_up_a_parcel(site, tmp_path, tool_mode="guided")


def test_a_native_call_is_made_and_run(site, tmp_path):
    """A 3B model seldom keeps up native calls for a whole task, so this takes one step, with up to three tries."""
    model = {"name": os.environ["KITFOX_TEST_NATIVE_MODEL"], "tool_mode": "native"}
    for seed in range(3):
        done = attempt(
            "Turn on the weekly digest.", alerts(site), tmp_path, 1, **model, temperature=seed / 5, seed=seed
        )
        assert json.loads(done.stdout)["outcome"] == "unfinished", done.stderr
        if "Weekly digest (checkbox, checked)" in done.stderr and "guided" not in done.stderr:
            return
    pytest.fail(done.stderr + done.stdout)
