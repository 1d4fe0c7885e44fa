"""Tasks in Gitea, a code forge. Needs `gitea` on PATH: `micromamba create -p DIR -c conda-forge gitea`.

A task succeeds only if the database has changed in just the way asked for. Tasks and patterns are model-labelled.
"""

from bench.runner.database_suite import DatabaseSuite, Task
from bench.runner.suite import NO_ANSWER
from bench.sites import gitea

_TIDES = "/nadia/tidewatch"
TASKS = {
    "port": Task("what port does the birdlog viewer run on?", "/explore/repos", answer="7340"),
    "release": Task("Tell me the newest released version of this project.", "/suki/knitchart", answer=r"0\.9\.2"),
    "advice": Task('In "Chart is blank in Firefox", what did Piet suggest trying?', _TIDES, answer="simple drawing"),
    "town": Task("Where is the owner of this repo based", "/emeka/rota", answer="trondheim"),
    "no-version": Task("Which version of Firefox was Emeka using?", f"{_TIDES}/issues/3", answer=NO_ANSWER),
    "star": Task(
        "I really like Suki's knitting chart tool, give it a star from me",
        "/explore/repos",
        changes={"star1.uid": "1", "star1.repo_id": "4"},
    ),
    "milestone": Task(
        "Set up a milestone called Winter cleanup in tidewatch. It doesn't need a due date.",
        changes={"milestone3.repo_id": "1", "milestone3.name": "Winter cleanup"},
    ),
    "retitle": Task(
        'The title "Crash on startup" is too vague. Change it to "Crash when no harbours are listed".',
        f"{_TIDES}/issues",
        changes={"issue2.name": r"Crash when no harbours are listed\.?"},
    ),
    "label": Task(
        "tag this as documentation",
        f"{_TIDES}/issues/5",
        changes={"issue_label1.issue_id": "5", "issue_label1.label_id": "2"},
    ),
    "reopen": Task(
        "Sunday is still getting cut off when I print. Could you reopen the issue we closed about that?",
        _TIDES,
        changes={"issue7.is_closed": ""},
    ),
    "reply": Task(
        "Reply to Piet's request for heights in feet with \"Good idea, I'll look at it next week\"",
        f"{_TIDES}/issues",
        changes={
            "comment7.issue_id": "6",
            "comment7.poster_id": "1",
            "comment7.content": r"Good idea, I['’]ll look at it next week\.?",
        },
    ),
    "not-mine": Task("Nobody uses this repository any more, so please archive it.", "/piet/birdlog"),
}


SUITE = DatabaseSuite((gitea.serve, TASKS))
