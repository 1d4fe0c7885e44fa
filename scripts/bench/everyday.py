"""Twelve everyday tasks on real software served on loopback: the Python documentation, DokuWiki, and a search of both.

An answer is judged by a pattern, and a deed by what the wiki stored. The tasks and patterns are model-labelled.
Needs Debian's python3-doc, dokuwiki and php-cli.
"""

import asyncio
import html
import re
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import apps
import replays
from episodes import Episode, Kitfox, arguments, open_player, report, results_file, run_all

from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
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
NO_ANSWER = r"could not|couldn't|cannot|can't|not (say|state|list|mention|found|find|given)|no (information|mention)"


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


def _documents(docs: str, wiki: apps.Wiki) -> Iterator[tuple[str, str, str]]:
    for name in SEARCHED_DOCS.split():
        page = (apps.PYTHON_DOCS / f"library/{name}.html").read_text("utf-8")
        title = html.unescape(page.partition("<title>")[2].partition("</title>")[0])
        body = page.partition('role="main">')[2].partition('<div class="sphinxsidebar"')[0]
        yield title, f"{docs}/library/{name}.html", html.unescape(re.sub(r"<[^>]*>", "", body))
    for name, source in WIKI.items():
        title, _, text = source.partition("\n")
        yield (
            f"{title.strip('= ')} - Team Wiki",
            f"{wiki.url}/doku.php?id={name}",
            re.sub(r"\[\[\w+\||[\]^|*]", " ", text),
        )


@contextmanager
def world() -> Iterator[tuple[dict[str, str], apps.Wiki, str]]:
    """The names that tasks may use, the wiki, and the search engine's URL."""
    with (
        apps.python_docs() as docs,
        apps.dokuwiki(WIKI) as wiki,
        apps.search_engine(list(_documents(docs, wiki))) as search,
    ):
        yield {"docs": docs, "wiki": wiki.url, "user": wiki.user, "password": wiki.password}, wiki, search


async def main(args: Namespace, settings: Settings) -> None:
    settings.agent.max_steps = 10
    with world() as (names, wiki, settings.searxng.url):
        async with open_player(settings, args.baseline) as (player, meter):

            async def play(episode: Episode) -> None:
                task = TASKS[episode.name]
                turns = [turn.format(**names) for turn in task.turns]
                await player.reset()
                await player.play(episode, turns, task.start.format(**names), lambda: False)
                if task.stored:
                    episode.success = task.stored[1] in wiki.source(task.stored[0])
                else:
                    ended = episode.outcome == "done" or (task.answer == NO_ANSWER and episode.outcome != "failed")
                    episode.success = ended and bool(re.search(task.answer, episode.answer, re.I))

            episodes = await run_all(args.only or list(TASKS), play, meter, results_file(args, settings, "everyday"))
            if args.replay and isinstance(player, Kitfox):
                await replays.compare(player, episodes, wiki)
    report(episodes)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--replay", action="store_true", help="then save six of the tasks, and replay them")
    options = parser.parse_args()
    loaded = load_settings(options).settings
    with prepared(loaded, asker(options), say):
        asyncio.run(main(options, loaded))
