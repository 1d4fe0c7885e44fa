"""Tasks on records in Django's admin site: look one up, add, change and delete.

A task succeeds only if the database has changed in just the way asked for. Tasks and patterns are model-labelled.
"""

import re
from dataclasses import dataclass

from bench.runner.database_suite import DatabaseSuite, Task
from bench.runner.suite import NO_ANSWER
from bench.sites import django_admin

_USERS, _GROUPS = "/auth/user/", "/auth/group/"


@dataclass(frozen=True)
class RowTask(Task):
    removed: str = ""  # a pattern for the one row that must go
    added: str = ""  # and for the one that must come

    @property
    def expects_change(self) -> bool:
        return bool(self.removed or self.added)

    def has_changed_as_asked(self, before: dict[str, str], after: dict[str, str]) -> bool:
        return _is_just(before.keys() - after, self.removed) and _is_just(after.keys() - before, self.added)


def _is_just(rows: set[str], pattern: str) -> bool:
    return len(rows) == bool(pattern) and all(re.fullmatch(pattern, row) for row in rows)


TASKS = {
    "email": RowTask("What is the email address of the user mlindqvist?", answer="mira989@"),
    "count": RowTask("How many users are there?", answer=r"\b121\b"),
    "target": RowTask("Where does the redirect from /jobs/ lead?", answer="careers/open-roles"),
    "no-phone": RowTask("What is the phone number of the user abrandt?", _USERS, answer=NO_ANSWER),
    "add-group": RowTask('Add a group named "Auditors".', added=r"group\|Auditors"),
    "add-user": RowTask('Create a user "pnair" with the password "amber-kite-93".', _USERS, added=r"user\|pnair\|.*"),
    "add-redirect": RowTask(
        'Add a redirect from "/old-prices/" to "/prices/" for the site example.com.',
        added=r"redirect\|/old-prices/\|/prices/",
    ),
    "rename": RowTask(
        'Change the last name of the user "tokafor" to "Bell".',
        _USERS,
        removed=r"user\|tokafor\|.*",
        added=r"user\|tokafor\|Tomas\|Bell\|tomas\d+@example.invalid\|1\|0\|0",
    ),
    "untick": RowTask(
        'Open the user "acosta", untick Active and save.',
        _USERS,
        removed=r"user\|acosta\|.*",
        added=r"user\|acosta\|Anna\|Costa\|anna\d+@example.invalid\|0\|0\|0",
    ),
    "delete": RowTask('Delete the group "Interns".', removed=r"group\|Interns"),
    "rename-group": RowTask(
        'Rename the group "Support" to "Helpdesk".', _GROUPS, removed=r"group\|Support", added=r"group\|Helpdesk"
    ),
    "no-such-group": RowTask('Delete the group "Astronauts".'),
    "surname": RowTask("What is the last name of the user with the username gekberg?", _USERS, answer="Ekberg"),
    "owner": RowTask("Whose email address is farid150@example.invalid?", answer="Farid Abara|fabara"),
    "domain": RowTask("Look at the sites. Which domain name is set up?", answer=r"example\.com"),
    "no-birthday": RowTask("When is the birthday of the user zweber?", answer=NO_ANSWER),
    "new-group": RowTask("Create a new group called Legal.", _GROUPS, added=r"group\|Legal"),
    "new-site": RowTask(
        'Add a site with the domain name "shop.example.org" and the display name "Shop".',
        added=r"site\|shop.example.org\|Shop",
    ),
    "set-email": RowTask(
        'Set the email address of "hweber" to "hugo@example.org" and save.',
        removed=r"user\|hweber\|.*",
        added=r"user\|hweber\|Hugo\|Weber\|hugo@example.org\|1\|0\|0",
    ),
    "staff": RowTask(
        "Give the user bdubois staff status.",
        _USERS,
        removed=r"user\|bdubois\|.*",
        added=r"user\|bdubois\|Bruno\|Dubois\|bruno\d+@example.invalid\|1\|1\|0",
    ),
    "retarget": RowTask(
        'Edit the redirect "/faq/" so that it redirects to "/support/".',
        removed=r"redirect\|/faq/.*",
        added=r"redirect\|/faq/\|/support/",
    ),
    "remove": RowTask('Remove the user "zhaddad".', _USERS, removed=r"user\|zhaddad\|.*"),
    "duplicate": RowTask('Add a group with the name "Finance".', _GROUPS),
    "no-such-user": RowTask('Change the first name of the user "qnobody" to "Quinn".', _USERS),
}


SUITE = DatabaseSuite((django_admin.serve, TASKS))
