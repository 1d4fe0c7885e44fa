"""One short task on real Ollama, with the real model."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.live

FORM = """<title>Parcel desk</title><h1>Parcel desk</h1>
<form method=post action=/result><label>Surname <input name=surname></label> <button>Look up</button></form>"""


def test_fills_a_form_and_answers_from_its_result(site, tmp_path):
    site.add("/result", lambda seen: f"<title>Result</title><p>The parcel for {seen.form['surname']} is in locker 31.")
    task = 'Look up the surname "Okafor". Which locker is the parcel in?'
    done = subprocess.run(
        [sys.executable, "-m", "kitfox", "run", task, "--url", site.add("/", FORM), "--json", "--yes"],
        cwd=tmp_path,
        env={**os.environ, "KITFOX_AGENT__HISTORY_DIR": str(tmp_path), "KITFOX_AGENT__MAX_STEPS": "6"},
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert site.requests("/result")[0].form == {"surname": "Okafor"}
    assert "31" in report["answer"]
    assert report["sources"][0]["url"] == f"{site.url}/result"
