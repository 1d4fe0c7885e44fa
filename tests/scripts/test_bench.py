import json
import subprocess
import sys
from argparse import Namespace
from contextlib import ExitStack, nullcontext
from pathlib import Path

import pytest
from bench.__main__ import BENCHMARKS, main
from bench.runner.database_suite import DatabaseSuite, Task
from bench.runner.episodes import run_episodes

from kitfox_core.settings import Settings

BENCH = Path(__file__).parents[2] / "scripts/bench"


def test_the_entry_point_lists_and_loads_every_benchmark(capsys):
    listing = subprocess.run([sys.executable, BENCH, "--help"], capture_output=True, text=True, check=True).stdout
    for name in BENCHMARKS:
        assert name in [line.split()[0] for line in listing.splitlines() if line.startswith("    ")]
        with pytest.raises(SystemExit, match="0"):
            main([name, "--help"])
        assert f"usage: python scripts/bench {name}" in capsys.readouterr().out
    suites = {f"suites.{path.stem}" for path in BENCH.glob("suites/*.py") if "\nSUITE = " in path.read_text("utf-8")}
    assert suites <= {module for module, _ in BENCHMARKS.values()}


def test_a_suite_gets_as_far_as_its_own_complaint(tmp_path, capsys):
    assert main(["webarena", str(tmp_path)]) == 2
    assert "has no application" in capsys.readouterr().err


class Tracker:
    url = "http://tracker.invalid"

    def reset(self):
        self.fields = {"issue1.status": "open", "issue2.status": "open"}

    def stored(self):
        return dict(self.fields)


class ScriptedPlayer:
    """Closes the issues that its script names for a task, and always says that it is done."""

    def __init__(self, site, script):
        self.site, self.script, self.computed = site, script, 0

    async def reset(self):
        pass

    async def play(self, episode, goal, over):
        for issue in self.script[goal.turns[0]]:
            self.site.fields[f"{issue}.status"] = "closed"
            episode.steps.append(f"close {issue}")
        self.computed += 100
        episode.answer, episode.outcome = "Two are open.", "done"


async def test_the_runner_judges_reports_and_resumes(tmp_path, capsys):
    site, results = Tracker(), tmp_path / "results.jsonl"
    tasks = {
        "right": Task("Close 1", changes={"issue1.status": "closed"}),
        "too-much": Task("Close 2", changes={"issue2.status": "closed"}),
        "leeway": Task("Close both", changes={"issue1.status": "closed"}, may_change="issue2.*"),
        "impossible": Task("Close 3"),
    }
    script = {"Close 1": ["issue1"], "Close 2": ["issue1", "issue2"], "Close both": ["issue1", "issue2"], "Close 3": []}
    player, suite = ScriptedPlayer(site, script), DatabaseSuite((lambda: nullcontext(site), tasks))
    with ExitStack() as stack:
        names = suite.start(Namespace(only=None, aside=False), Settings(), stack)
        await run_episodes(suite, names, ["1"], player, player, results)
        capsys.readouterr()
        await run_episodes(suite, names, ["1", "2"], player, player, results)

    saved = [json.loads(line) for line in results.read_text().splitlines()]
    assert len(saved) == 8  # the first seed was not played again
    assert [record["name"] for record in saved if record["success"]] == [
        "right 1",
        "leeway 1",
        "right 2",
        "leeway 2",
    ]
    assert saved[1]["left_behind"] == ["issue1.status"]
    report = capsys.readouterr().out
    assert "FAIL too-much 2: 2 steps, 100 tokens" in report
    assert "Solved: 4 of 8 (50%)" in report
    assert "Said done, and had failed: 4" in report
