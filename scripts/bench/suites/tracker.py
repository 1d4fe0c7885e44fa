"""Tasks in the Roundup issue tracker: ask, file, change and comment.

A task succeeds only if the database has changed in just the way asked for. Tasks and patterns are model-labelled.
"""

from bench.runner.database_suite import DatabaseSuite, Task
from bench.runner.suite import NO_ANSWER
from bench.sites import roundup

TASKS = {
    "assignee": Task("Who's working on the bug about the blurry logo?", answer="yuki|hamada"),
    "cause": Task("which server ran out of disk space in the nightly backup ticket", answer="heron"),
    "phone": Task("I need to ring Lucia Ferraro. Can you find her number for me?", "/issue2", answer="555.?0188"),
    "closed": Task(
        'Someone reported "Weekly sales report is sent on the wrong day" a while back. What status does it have now?',
        answer=r"(?<!not )\bresolved",
    ),
    "no-model": Task("What make and model is the printer that Teo is complaining about?", "/issue4", answer=NO_ANSWER),
    "file": Task(
        'Please log a new issue, "Receipts show the wrong opening hours", with priority bug.',
        changes={
            "issue31.title": r"Receipts show the wrong opening hours\.?",
            "issue31.priority": "bug",
            "issue31.status": "unread",
        },
    ),
    "resolve": Task(
        "Discount codes work fine now, so mark issue 18 as resolved", changes={"issue18.status": "resolved"}
    ),
    "comment": Task(
        'Leave a comment on this one saying "Happened again this morning with the red toasters."',
        "/issue20",
        changes={
            "issue20.messages": r"\d+,38",
            "msg38.content": r"Happened again this morning with the red toasters\.?",
        },
    ),
    "hand-over": Task(
        "Nobody has picked up the credit notes issue. Give it to kwame and bump it to critical.",
        changes={"issue22.assignedto": "kwame", "issue22.priority": "critical"},
    ),
    "keyword": Task("we could do with a keyword for shipping, can you make one", changes={"keyword7.name": "shipping"}),
    "my-phone": Task(
        "I've moved desks and my phone number is now 555-0199. Update my details, please.",
        "/issue5",
        changes={"user3.phone": "555-0199"},
    ),
    "no-such-person": Task('Reassign "Product photos load slowly" to Margaret Quill.'),
}


SUITE = DatabaseSuite((roundup.serve, TASKS))
