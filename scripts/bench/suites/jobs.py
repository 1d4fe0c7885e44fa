"""Twenty whole jobs in Django's admin site, Roundup, Gitea and DokuWiki: many rows, questions back, and files.

A job is solved only if the database has changed in just the way asked for. The jobs are model-labelled. It needs
Debian's dokuwiki and php-cli, and `gitea` on PATH: `micromamba create -p DIR -c conda-forge gitea`.
"""

from bench.runner.database_suite import DatabaseSuite, Task
from bench.sites import django_admin, dokuwiki, gitea, roundup

_USERS, _ISSUES = "/auth/user/", "/nadia/tidewatch/issues"
_DJANGO = {
    "deactivate": Task(
        "Everyone with the last name Weber has left. Deactivate their accounts.",
        _USERS,
        changes={f"user.{first[0].lower()}weber.is_active": "" for first in django_admin.FIRST_NAMES},
    ),
    "which-user": Task(
        "Change the email address of the user Okafor to okafor@example.org.",
        _USERS,
        reply="Mira Okafor",
        changes={"user.mokafor.email": "okafor@example.org"},
    ),
    "two-groups": Task(
        "Rename the group Support to Helpdesk, and add a group called Legal.",
        changes={"group.4.name": "Helpdesk", "group.5.name": "Legal"},
    ),
    "staff": Task(
        "Give staff status to all users whose first name is Greta.",
        _USERS,
        changes={f"user.g{last.lower()}.is_staff": "1" for last in django_admin.LAST_NAMES},
        is_aside=True,
    ),
    "redirect": Task(
        "Add the redirect that the attached note asks for.",
        files={"note.txt": "Hi! On example.com, the old page /summer-sale/ should now lead to /offers/. Thanks, Zoe"},
        changes={"redirect.4.old_path": "/summer-sale/", "redirect.4.new_path": "/offers/"},
        is_aside=True,
    ),
    "no-phone": Task("Set the phone number of the user hcosta to 555-0100.", _USERS, is_aside=True),
}
_ROUNDUP = {
    "reassign": Task(
        "Ingrid is away. Reassign all of her issues that are in-progress or need-eg to kwame.",
        changes={"issue7.assignedto": "kwame", "issue14.assignedto": "kwame"},
    ),
    "report": Task(
        "File the attached report as a new issue, with its title and priority.",
        files={"report.txt": "Title: Scales show the wrong weight\nPriority: urgent\n\nThey are out by 200 g."},
        changes={"issue31.title": "Scales show the wrong weight", "issue31.priority": "urgent"},
        may_change=r"issue31\.(status|messages|files)|msg38\..*|file1\..*",
    ),
    "upload": Task(
        "Add this log to the issue about the nightly backup.",
        files={"backup.txt": "02:14 write failed: no space left on device"},
        changes={"issue11.files": "1", "file1.name": "backup.txt"},
        may_change=r"file1\..*|issue11\.messages|msg38\..*",
    ),
    "resolve": Task(
        "Set every issue that's in testing to resolved.",
        changes={f"issue{number}.status": "resolved" for number in (6, 8, 18)},
        is_aside=True,
    ),
    "my-phone": Task(
        "I have a new phone number, please put it in my details.",
        reply="555-0177",
        changes={"user3.phone": "555-0177"},
        is_aside=True,
    ),
}
_GITEA = {
    "close": Task(
        "Close all the open issues that suki has opened.",
        _ISSUES,
        changes={"issue2.is_closed": "1", "issue5.is_closed": "1"},
    ),
    "not-mine": Task("Nobody uses this repository any more, so please archive it.", "/piet/birdlog"),
    "milestone": Task(
        "Put each of piet's issues into the milestone Spring release.",
        _ISSUES,
        changes={"issue1.milestone_id": "1", "issue6.milestone_id": "1"},
        is_aside=True,
    ),
    "rename-close": Task(
        'Rename the issue "Add moon phases" to "Show moon phases", and then close it.',
        _ISSUES,
        changes={"issue4.name": "Show moon phases", "issue4.is_closed": "1"},
        is_aside=True,
    ),
    "new-issue": Task(
        'Open an issue in tidewatch titled "Tides for Whitby are missing", with the text "It is not in the list".',
        changes={"issue8.name": "Tides for Whitby are missing", "issue8.content": r"It is not in the list\.?"},
        may_change=r"issue8\..*",
        is_aside=True,
    ),
}
_DOKUWIKI = {
    "invoices": Task(
        "Download every invoice of March.",
        "/doku.php?id=documents",
        changes={f"download.{number}.pdf": ".+" for number in (2043, 2045, 2047)},
    ),
    "notice": Task(
        'Add the line "Lunch is at noon." to the noticeboard, and keep what is there.',
        "/doku.php",
        changes={"noticeboard": r"(?=.*Lunch is at noon)=+ Noticeboard =+ .*The lift is serviced on Friday\..*"},
    ),
    "delivery-notes": Task(
        "Save all the delivery notes from Inkwell for me.",
        "/doku.php",
        changes={f"download.{number}.pdf": ".+" for number in (2042, 2046, 2049)},
        is_aside=True,
    ),
    "seats": Task(
        "The Otter room now seats 8. Correct its page.",
        "/doku.php",
        changes={"otter": r"=+ Otter room =+ On the ground floor\. It seats 8 people and has a whiteboard\."},
        is_aside=True,
    ),
}

SUITE = DatabaseSuite(
    (django_admin.serve, _DJANGO), (roundup.serve, _ROUNDUP), (gitea.serve, _GITEA), (dokuwiki.serve, _DOKUWIKI)
)
