"""One short task on real Ollama: in guided steps, and by native calls on a model that was trained on tools."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.live

FORM = """<title>Parcel desk</title><h1>Parcel desk</h1>
<form method=post action=/result><label>Surname <input name=surname></label> <button>Look up</button></form>"""


def look_up_a_parcel(site, tmp_path, **model):
    """Returns what kitfox said of its steps."""
    site.add("/result", lambda seen: f"<title>Result</title><p>The parcel for {seen.form['surname']} is in locker 31.")
    task = 'Look up the surname "Okafor". Which locker is the parcel in?'
    done = subprocess.run(
        [sys.executable, "-m", "kitfox", "run", task, "--url", site.add("/", FORM), "--json", "--yes"],
        cwd=tmp_path,
        env=os.environ
        | {"KITFOX_AGENT__HISTORY_DIR": str(tmp_path), "KITFOX_AGENT__MAX_STEPS": "6"}
        | {f"KITFOX_MODEL__{key.upper()}": str(value) for key, value in model.items()},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert site.requests("/result")[-1].form == {"surname": "Okafor"}
    assert "31" in report["answer"]
    assert report["sources"][0]["url"] == f"{site.url}/result"
    return done.stderr


def test_fills_a_form_and_answers_from_its_result_in_guided_steps(site, tmp_path):
    assert 'type "Okafor"' in look_up_a_parcel(site, tmp_path, tool_mode="guided")


def test_fills_a_form_and_answers_from_its_result_by_native_calls(site, tmp_path):
    """A 3B model sometimes garbles its calls, and the prompt holds today's date, so a seed does not fix its replies.

    Every try must end right, and one must get there without going on in guided steps.
    """
    model = {"name": os.environ["KITFOX_TEST_NATIVE_MODEL"], "tool_mode": "native"}
    tries = (look_up_a_parcel(site, tmp_path, **model, temperature=0.2 * seed, seed=seed) for seed in range(3))
    assert any("guided" not in said for said in tries)
