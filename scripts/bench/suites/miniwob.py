"""MiniWoB++ through kitfox's own loop and tools: 10 steps, no time limit, success judged by the page.

The pages are the HTML in PyPI's `miniwob` (Liu et al. 2018, after Shi et al. 2017; MIT), fetched on first use.
"""

import re
import tomllib
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import apps
from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from bench.runner.suite import Suite
from bench.sites.miniwob import Handler, download_pages
from kitfox_core.settings import Settings

CORE = """click-button click-link click-option click-checkboxes click-dialog-2 click-tab click-collapsible choose-list
enter-text enter-text-dynamic enter-password login-user read-table click-button-sequence multi-orderings
search-engine"""
LANGUAGES = ("en", "de", "fr", "es")
_WORDINGS = tomllib.loads(Path(__file__).with_name("miniwob_wordings.toml").read_text("utf-8"))


class MiniWob(Suite):
    seeds = ("1", "2", "3")
    resets_player = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--reworded",
            choices=[*LANGUAGES, "mixed"],
            help="word the listed tasks as people would, in this language or in each in turn",
        )
        parser.add_argument(
            "--pages", type=Path, default=Path("bench-results/miniwob"), help="where the pages are kept"
        )

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        html, self._language = download_pages(args.pages), args.reworded
        self._url = stack.enter_context(apps.serve(partial(Handler, directory=str(html))))
        settings.searxng.url = self._url  # these tasks have no web to search
        return sorted(path.stem for path in html.glob("miniwob/*.html")) if args.only else CORE.split()

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        is_reworded = self._language and task in _WORDINGS
        url = f"{self._url}/miniwob/{task}.html?seed={seed}" + ("&untold" if is_reworded else "")
        Handler.told.clear()
        for _ in range(3):  # a visit may end before the page's load event
            if "task" not in Handler.told:
                await player.visit(url)
        return Goal([self._reworded(task, seed) if is_reworded else Handler.told["task"]], url)

    def _reworded(self, task: str, seed: str) -> str:
        turn = list(_WORDINGS).index(task) + sum(map(ord, seed))
        language = LANGUAGES[turn % len(LANGUAGES)] if self._language == "mixed" else self._language
        values = re.search(_WORDINGS[task]["pattern"], Handler.told["task"])
        assert values
        return str(_WORDINGS[task][language].format(*values.groups()))

    def is_over(self) -> bool:
        return "reward" in Handler.told

    def judge(self, task: str, episode: Episode) -> bool:
        return float(Handler.told.get("reward", 0)) >= 1  # partial credit is no success


SUITE = MiniWob()
