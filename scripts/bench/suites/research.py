"""Questions that need searches: 65 on the Python documentation and a wiki, behind a search engine on loopback.

They need Debian's python3-doc, dokuwiki and php-cli. With --simpleqa, the questions come from that benchmark's CSV file
(OpenAI, MIT), and are answered from the open web with your own search settings.
"""

import csv
import random
import re
import tomllib
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bench import apps
from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from bench.runner.suite import Suite
from bench.suites.everyday import SEARCHED_DOCS, documents
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings
from kitfox_core.terms import plain

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_DOCS = f"{SEARCHED_DOCS} smtplib poplib zoneinfo dataclasses tomllib logging decimal sqlite3 http.server pprint timeit"


def _simpleqa(path: Path, count: int) -> dict[str, list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(enumerate(csv.DictReader(file), 1))
    if not rows or not {"problem", "answer"} <= rows[0][1].keys():
        raise UsageError(f"{path} has no columns named problem and answer. Give SimpleQA's CSV file.")
    sample = random.Random(1).sample(rows, min(count, len(rows)))
    return {f"simpleqa-{number}": [row["problem"], row["answer"]] for number, row in sample}


class Research(Suite):
    resets_player = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--aside", action="store_true", help="the 20 questions that kitfox is not tuned on")
        parser.add_argument("--simpleqa", type=Path, metavar="FILE", help="simple_qa_test_set.csv")
        parser.add_argument("--count", type=int, default=50, help="how many of SimpleQA's questions to draw")

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        self.uses_open_web = bool(args.simpleqa)
        if args.simpleqa:
            self._questions = _simpleqa(args.simpleqa, args.count)
            return list(self._questions)
        docs, wiki = stack.enter_context(apps.python_docs()), stack.enter_context(apps.dokuwiki(_DATA["wiki"]))
        docs = docs.replace("127.0.0.1", "localhost")  # cookies go by host, and the wiki sets one
        dates = {f"{wiki.url}/doku.php?id={name}": date for name, date in _DATA["dates"].items()}
        found = list(documents(docs, wiki, _DOCS, _DATA["wiki"]))
        settings.searxng.url = stack.enter_context(apps.search_engine(found, dates))
        self._questions = _DATA["aside" if args.aside else "tuned"]
        return list(self._questions)

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        return Goal(self._questions[task][:1])

    def judge(self, task: str, episode: Episode) -> bool:
        wanted, answer = self._questions[task][1:], re.sub(r"\[\d+\]", "", episode.answer)
        if not wanted or episode.outcome != "done":
            return not wanted and episode.outcome == "gave_up"
        if self.uses_open_web:  # stricter than SimpleQA's own grader, which is a large model
            return f" {plain(wanted[0])} " in f" {plain(answer)} "
        return all(re.search(pattern, answer, re.I) for pattern in wanted)


SUITE = Research()
