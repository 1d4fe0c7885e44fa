"""Questions that need searches: 65 on the Python documentation and a wiki, behind a search engine on loopback.

They need Debian's python3-doc, dokuwiki and php-cli.
"""

import html
import re
import tomllib
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from bench import apps
from bench.runner.players import Goal, Player
from bench.runner.results import Episode
from bench.runner.suite import Suite
from kitfox_core.settings import Settings

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_MODULES = """functools shutil heapq csv random textwrap tempfile statistics uuid gzip queue secrets smtplib poplib
zoneinfo dataclasses tomllib logging decimal sqlite3 http.server pprint timeit"""


def _documents(docs: str, wiki: apps.Wiki) -> Iterator[tuple[str, str, str]]:
    """The title, URL and text of each page that the search engine knows."""
    for name in _MODULES.split():
        page = (apps.PYTHON_DOCS / f"library/{name}.html").read_text("utf-8")
        title = html.unescape(page.partition("<title>")[2].partition("</title>")[0])
        body = page.partition('role="main">')[2].partition('<div class="sphinxsidebar"')[0]
        yield title, f"{docs}/library/{name}.html", html.unescape(re.sub(r"<[^>]*>", "", body))
    for name, source in _DATA["wiki"].items():
        title, _, text = source.partition("\n")
        url = f"{wiki.url}/doku.php?id={name}"
        yield f"{title.strip('= ')} - Team Wiki", url, re.sub(r"\[\[\w+\||[\]^|*]", " ", text)


class Research(Suite):
    resets_player = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--aside", action="store_true", help="the 20 questions that kitfox is not tuned on")

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        docs, wiki = stack.enter_context(apps.python_docs()), stack.enter_context(apps.dokuwiki(_DATA["wiki"]))
        docs = docs.replace("127.0.0.1", "localhost")  # cookies go by host, and the wiki sets one
        dates = {f"{wiki.url}/doku.php?id={name}": date for name, date in _DATA["dates"].items()}
        found = list(_documents(docs, wiki))
        settings.searxng.url = stack.enter_context(apps.search_engine(found, dates))
        self._questions = _DATA["aside" if args.aside else "tuned"]
        return list(self._questions)

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        return Goal(self._questions[task][:1])

    def judge(self, task: str, episode: Episode) -> bool:
        wanted, answer = self._questions[task][1:], re.sub(r"\[\d+\]", "", episode.answer)
        if not wanted or episode.outcome != "done":
            return not wanted and episode.outcome == "gave_up"
        return all(re.search(pattern, answer, re.I) for pattern in wanted)


SUITE = Research()
