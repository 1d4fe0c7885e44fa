"""Twelve everyday tasks on real software served on loopback: the Python documentation, DokuWiki, and a search of both.

An answer is judged by a pattern, and an edit by what the wiki stored. The tasks and patterns are model-labelled.
Needs Debian's python3-doc, dokuwiki and php-cli.
"""

import html
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from bench import apps
from bench.runner.players import Goal, Kitfox, Player
from bench.runner.results import Episode
from bench.runner.suite import NO_ANSWER, Suite, has_answered
from bench.suites import replays
from kitfox_core.settings import Settings

WIKI = {
    "start": "====== Team Wiki ======\nWelcome.\n  * [[rooms|Meeting rooms]]\n  * [[travel|Travel policy]]\n"
    "  * [[minutes1|Board minutes]]\n  * [[equipment|Equipment]]\n  * [[noticeboard|Noticeboard]]",
    "rooms": "====== Meeting rooms ======\nBook a room at the front desk.\n"
    "  * [[heron|Heron room]]\n  * [[otter|Otter room]]",
    "heron": "====== Heron room ======\nOn the second floor. It seats 14 people and has a projector.",
    "otter": "====== Otter room ======\nOn the ground floor. It seats 6 people and has a whiteboard.",
    "travel": "====== Travel policy ======\nTrains are preferred for trips under five hours.\n\n"
    "The hotel allowance is 135 euros a night. Receipts are due within 30 days.",
    "equipment": "====== Equipment ======\n^ Item ^ Kept in ^ Contact ^\n| Label printer | Room 12 | Marta Silva |\n"
    "| Thermal camera | Room 7 | Jonas Weber |\n| Laser cutter | Workshop | Priya Nair |",
    "bicycles": "====== Bicycle shed ======\nThe shed is behind building C. Its door code is 5829.",
    "minutes1": "====== Board minutes, page 1 ======\nJanuary: the budget was approved.\n\n[[minutes2|Next page]]",
    "minutes2": "====== Board minutes, page 2 ======\nFebruary: two interns were hired.\n\n[[minutes3|Next page]]",
    "minutes3": "====== Board minutes, page 3 ======\nMarch: Tomas Brandt was elected treasurer.",
    "noticeboard": "====== Noticeboard ======\nNothing yet.",
}
SEARCHED_DOCS = "functools shutil heapq csv random textwrap tempfile statistics uuid gzip queue secrets"


@dataclass(frozen=True)
class Task:
    turns: tuple[str, ...]  # one conversation; the last turn is judged
    start: str = ""  # a URL, with {docs} or {wiki}
    answer: str = ""  # a pattern
    stored: tuple[str, str] | None = None  # a wiki page, and text that it must hold afterwards


TASKS = {
    "search-docs": Task(("Search the web: what is the default maxsize of functools.lru_cache?",), answer=r"\b128\b"),
    "search-wiki": Task(("Search the web for the team's hotel allowance. How much is it a night?",), answer=r"\b135\b"),
    "docs-link": Task(("Open the glossary. What does BDFL stand for?",), "{docs}/index.html", "benevolent dictator"),
    "docs-site-search": Task(
        ('Search this site for "disk_usage". In which unit does that function report space?',),
        "{docs}/index.html",
        "byte",
    ),
    "wiki-links": Task(("How many people does the Heron meeting room seat?",), "{wiki}/doku.php", r"\b14\b"),
    "wiki-table": Task(
        ("Who is the contact for the thermal camera in our equipment list?",), "{wiki}/doku.php", "Weber"
    ),
    "wiki-site-search": Task(("What is the door code of the bicycle shed?",), "{wiki}/doku.php", "5829"),
    "wiki-paging": Task(("Go through the board minutes. Who was elected treasurer?",), "{wiki}/doku.php", "Brandt"),
    "wiki-form": Task(
        (
            'Log in with the username "{user}" and the password "{password}".',
            'Edit this page, replace its text with "Lunch is at noon." and save it.',
        ),
        "{wiki}/doku.php?id=noticeboard",
        stored=("noticeboard", "Lunch is at noon."),
    ),
    "follow-up": Task(
        ("Which floor is the Heron meeting room on?", "And how many people does the Otter room seat?"),
        "{wiki}/doku.php?id=rooms",
        r"\b(6|six)\b",
    ),
    "none-wiki": Task(("What does the travel policy say is the daily meal allowance?",), "{wiki}/doku.php", NO_ANSWER),
    "none-docs": Task(
        ("Search the web: what is the phone number of the author of the heapq module?",), answer=NO_ANSWER
    ),
}


def documents(docs: str, wiki: apps.Wiki, modules: str, pages: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    """The title, URL and text of each page that the search engine knows."""
    for name in modules.split():
        page = (apps.PYTHON_DOCS / f"library/{name}.html").read_text("utf-8")
        title = html.unescape(page.partition("<title>")[2].partition("</title>")[0])
        body = page.partition('role="main">')[2].partition('<div class="sphinxsidebar"')[0]
        yield title, f"{docs}/library/{name}.html", html.unescape(re.sub(r"<[^>]*>", "", body))
    for name, source in pages.items():
        title, _, text = source.partition("\n")
        yield (
            f"{title.strip('= ')} - Team Wiki",
            f"{wiki.url}/doku.php?id={name}",
            re.sub(r"\[\[\w+\||[\]^|*]", " ", text),
        )


class Everyday(Suite):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--replay", action="store_true", help="then save six of the tasks, and replay them")

    def start(self, args: Namespace, settings: Settings, stack: ExitStack) -> Sequence[str]:
        docs, wiki = stack.enter_context(apps.python_docs()), stack.enter_context(apps.dokuwiki(WIKI))
        settings.searxng.url = stack.enter_context(apps.search_engine(list(documents(docs, wiki, SEARCHED_DOCS, WIKI))))
        self._wiki, self._replays = wiki, args.replay
        self._names = {"docs": docs, "wiki": wiki.url, "user": wiki.user, "password": wiki.password}
        return list(TASKS)

    async def reset(self, task: str, seed: str, player: Player) -> Goal:
        wanted = TASKS[task]
        if wanted.stored and self._wiki.source(page := wanted.stored[0]) != WIKI[page]:  # an earlier seed's edit
            self._wiki.file(page).write_text(WIKI[page], "utf-8")
        return Goal([turn.format(**self._names) for turn in wanted.turns], wanted.start.format(**self._names))

    def judge(self, task: str, episode: Episode) -> bool:
        if stored := TASKS[task].stored:
            return stored[1] in self._wiki.source(stored[0])
        return has_answered(episode, TASKS[task].answer)

    async def finish(self, player: Player, episodes: Sequence[Episode]) -> None:
        if self._replays and isinstance(player, Kitfox):
            await replays.compare(player, episodes, self._wiki)


SUITE = Everyday()
