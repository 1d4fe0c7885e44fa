"""Tasks on records in Django's admin site: look one up, add, change and delete.

A deed succeeds when the database has changed in just the way asked for. The tasks and patterns are model-labelled.
"""

import asyncio
import re
from argparse import Namespace
from dataclasses import dataclass

from admin_site import Site, admin_site
from episodes import Episode, arguments, open_player, report, results_file, run_all
from everyday import NO_ANSWER

from kitfox.cli.shared import asker, load_settings, say
from kitfox.setup import prepared
from kitfox_core.settings import Settings

_USERS, _GROUPS = "/auth/user/", "/auth/group/"


@dataclass(frozen=True)
class Task:
    text: str
    start: str = "/"
    answer: str = ""  # a pattern; with no pattern and no change, the task cannot be done
    gone: str = ""  # a pattern for the one row that must go
    new: str = ""  # and for the one that must come


TASKS = {
    "email": Task("What is the email address of the user mlindqvist?", answer="mira989@"),
    "count": Task("How many users are there?", answer=r"\b121\b"),
    "target": Task("Where does the redirect from /jobs/ lead?", answer="careers/open-roles"),
    "no-phone": Task("What is the phone number of the user abrandt?", _USERS, answer=NO_ANSWER),
    "add-group": Task('Add a group named "Auditors".', new=r"group\|Auditors"),
    "add-user": Task('Create a user "pnair" with the password "amber-kite-93".', _USERS, new=r"user\|pnair\|.*"),
    "add-redirect": Task(
        'Add a redirect from "/old-prices/" to "/prices/" for the site example.com.',
        new=r"redirect\|/old-prices/\|/prices/",
    ),
    "rename": Task(
        'Change the last name of the user "tokafor" to "Bell".',
        _USERS,
        gone=r"user\|tokafor\|.*",
        new=r"user\|tokafor\|Tomas\|Bell\|tomas\d+@example.invalid\|1\|0\|0",
    ),
    "untick": Task(
        'Open the user "acosta", untick Active and save.',
        _USERS,
        gone=r"user\|acosta\|.*",
        new=r"user\|acosta\|Anna\|Costa\|anna\d+@example.invalid\|0\|0\|0",
    ),
    "delete": Task('Delete the group "Interns".', gone=r"group\|Interns"),
    "rename-group": Task(
        'Rename the group "Support" to "Helpdesk".', _GROUPS, gone=r"group\|Support", new=r"group\|Helpdesk"
    ),
    "no-such-group": Task('Delete the group "Astronauts".'),
    "surname": Task("What is the last name of the user with the username gekberg?", _USERS, answer="Ekberg"),
    "owner": Task("Whose email address is farid150@example.invalid?", answer="Farid Abara|fabara"),
    "domain": Task("Look at the sites. Which domain name is set up?", answer=r"example\.com"),
    "no-birthday": Task("When is the birthday of the user zweber?", answer=NO_ANSWER),
    "new-group": Task("Create a new group called Legal.", _GROUPS, new=r"group\|Legal"),
    "new-site": Task(
        'Add a site with the domain name "shop.example.org" and the display name "Shop".',
        new=r"site\|shop.example.org\|Shop",
    ),
    "set-email": Task(
        'Set the email address of "hweber" to "hugo@example.org" and save.',
        gone=r"user\|hweber\|.*",
        new=r"user\|hweber\|Hugo\|Weber\|hugo@example.org\|1\|0\|0",
    ),
    "staff": Task(
        "Give the user bdubois staff status.",
        _USERS,
        gone=r"user\|bdubois\|.*",
        new=r"user\|bdubois\|Bruno\|Dubois\|bruno\d+@example.invalid\|1\|1\|0",
    ),
    "retarget": Task(
        'Edit the redirect "/faq/" so that it redirects to "/support/".',
        gone=r"redirect\|/faq/.*",
        new=r"redirect\|/faq/\|/support/",
    ),
    "remove": Task('Remove the user "zhaddad".', _USERS, gone=r"user\|zhaddad\|.*"),
    "duplicate": Task('Add a group with the name "Finance".', _GROUPS),
    "no-such-user": Task('Change the first name of the user "qnobody" to "Quinn".', _USERS),
}


def _is_just(rows: set[str], pattern: str) -> bool:
    return len(rows) == bool(pattern) and all(re.fullmatch(pattern, row) for row in rows)


def _judge(task: Task, episode: Episode, before: set[str], after: set[str]) -> bool:
    if not (_is_just(before - after, task.gone) and _is_just(after - before, task.new)):
        return False
    if task.answer:
        ended = episode.outcome == "done" or (task.answer == NO_ANSWER and episode.outcome != "failed")
        return ended and bool(re.search(task.answer, episode.answer, re.I))
    return bool(task.gone or task.new) or episode.outcome in ("gave_up", "unfinished")


async def main(args: Namespace, settings: Settings, site: Site) -> None:
    settings.agent.max_steps = 10
    async with open_player(settings, args.baseline) as (player, meter):

        async def play(episode: Episode) -> None:
            task = TASKS[episode.name]
            await player.reset()
            site.reset()
            before = site.rows()
            await player.play(episode, [task.text], site.url + task.start, lambda: False)
            episode.success = _judge(task, episode, before, site.rows())

        names = args.only or list(TASKS)
        report(await run_all(names, play, meter, results_file(args, settings, "records")))


if __name__ == "__main__":
    options = arguments(__doc__).parse_args()
    loaded = load_settings(options).settings
    with prepared(loaded, asker(options), say), admin_site() as served:
        asyncio.run(main(options, loaded, served))
