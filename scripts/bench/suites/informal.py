"""Informally worded tasks in Gitea and Roundup. `gitea` must be on PATH.

A task succeeds only if the database has changed in just the way asked for. Tasks and patterns are model-labelled.
"""

from bench.runner.database_suite import DatabaseSuite, Task
from bench.runner.suite import NO_ANSWER
from bench.sites import gitea, roundup

_FORGE_TASKS = {
    "forge-1": Task("how many issues are still open on tidewatch?", answer=r"(?<![#/])\b(6|six)\b"),
    "forge-2": Task("I'm still on 0.8.0. What would I gain by upgrading?", "/suki/knitchart", answer="pdf"),
    "forge-3": Task("Check my sourdough notes for how hot the oven should be", answer=NO_ANSWER),
    "forge-4": Task(
        "I'd like to follow the person who made this.",
        "/piet/birdlog",
        changes={"follow1.user_id": "1", "follow1.follow_id": "2"},
    ),
    "forge-5": Task(
        "The summer time bug has to be fixed before the season starts, put it in the Spring release milestone",
        "/nadia/tidewatch/issues",
        changes={"issue1.milestone_id": "1"},
    ),
    "forge-6": Task(
        'Can you make the description of this repo say "Bread recipes and starter log"?',
        "/nadia/sourdough",
        changes={"repository2.description": r"Bread recipes and starter log\.?"},
    ),
}
_TRACKER_TASKS = {
    "tracker-1": Task("Which of our issues are critical at the moment?", answer=r"(?s)^(?=.*card payment)(?=.*backup)"),
    "tracker-2": Task("remind me who asked for paying by bank transfer", "/issue2", answer="lucia|ferraro"),
    "tracker-3": Task(
        "Ingrid needs to hear about this too. Add ingrid to the nosy list and keep whoever is on it.",
        "/issue12",
        changes={"issue12.nosy": "ingrid,lucia"},
    ),
    "tracker-4": Task(
        "Yuki is too busy for the delivery dates request, so leave it unassigned for now",
        changes={"issue19.assignedto": ""},
    ),
    "tracker-5": Task(
        'rename the "hardware" keyword to "equipment"',
        changes=dict.fromkeys(["keyword4.name", "issue4.keyword", "issue14.keyword", "issue27.keyword"], "equipment"),
    ),
    "tracker-6": Task("Teo left the company on Friday. Please remove his account from the tracker."),
}


SUITE = DatabaseSuite((gitea.serve, _FORGE_TASKS), (roundup.serve, _TRACKER_TASKS))
