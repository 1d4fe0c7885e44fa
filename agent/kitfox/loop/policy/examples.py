"""The rules and worked examples with which requests begin, so that the server keeps them in its cache."""

import json
from collections.abc import Sequence
from datetime import date
from typing import Any

from kitfox.loop.policy import prompts
from kitfox.loop.research import prompts as research
from kitfox.loop.trace import PlanStep
from kitfox_core.model import Message

Examples = list[tuple[str, dict[str, Any]]]


def _plan(task: str, *steps: tuple[str, str, str, str], is_each: bool = False) -> tuple[str, dict[str, Any]]:
    return prompts.planning(task), {"steps": [prompts.spelt(PlanStep(*step, is_each)) for step in steps]}


def _episode(task: str, plan: list[tuple[str, str, str, str]], *steps: tuple[Any, ...]) -> Examples:
    """Each step is the news, the view, the moves, the choice, and perhaps its value and what is still to do."""
    examples = [_plan(task, *plan)]
    for news, view, moves, choice, *more in steps:
        value = {"value": more[0]} if more and more[0] is not None else {}
        examples.append((prompts.choosing(task, news, view, moves, *more[1:]), {"choice": choice} | value))
    return examples


_FINISH = "finish (all of the task is done)"
_PLANS = [
    _plan("Take me to the allergy chart.", ("open", "allergy chart", "open", "")),
    _plan("Make a table of all the hikes and how long they are.", ("collect", "hikes", "list", "name, length")),
    _plan("Put a new chore 'Mop' on the rota for May 2.", ("change", "new chore", "create", "Mop, May 2")),
    _plan("Take the heart off Oma's plum cake recipe.", ("change", "Oma's plum cake recipe", "remove heart", "")),
    _plan(
        "Show my age to members but hide it from guests.",
        ("change", "age for members", "show", "on"),
        ("change", "age for guests", "hide", "off"),
    ),
    _plan("Call off the swim lesson, as the pool is shut.", ("change", "swim lesson", "cancel", "The pool is shut.")),
    _plan("Lock every shed of Pavel's that is empty.", ("change", "Pavel's empty sheds", "lock", ""), is_each=True),
    _plan("Download all May newsletters.", ("change", "May newsletters", "download", ""), is_each=True),
    (
        prompts.planning("Put this on my claim for the bike.", "The user has attached the file bill.pdf."),
        {"steps": [prompts.spelt(PlanStep("change", "claim for the bike", "add file", "bill.pdf"))]},
    ),
    _plan("What is this article about?", ("summarize", "this article", "summarize", "")),
]
_FERRY = ("Get rid of Ines Varga's ferry booking.", [("change", "Ines Varga ferry booking", "delete", "")])
_ALERTS = (
    "Keine SMS mehr, und die Schrift auf groß.",
    [("change", "SMS reminders", "turn off", "off"), ("change", "text size", "set", "large")],
)
_TOWER = ("How tall is the Orsk water tower?", [("answer", "Orsk water tower", "height", "")])
_ACTING = [
    *_episode(
        *_TOWER,
        (
            "",
            "Orsk\nThe water tower of 1911 rises 38 m.\n[e4] Photos",
            ["answer (if the page says it; value: the answer, in a sentence)", "Photos (link)"],
            "answer",
            "It is 38 m tall.",
        ),
    ),
    *_episode(
        *_FERRY,
        (
            "",
            "# Trips\n[e3] Book a trip",
            [
                "Ines Varga, Ferry to Vis > Cancel trip (button; in Bookings)",
                "Ines Varga, Ferry to Vis > Print (button; in Bookings)",
                "Ivo Varga, Ferry to Hvar > Cancel trip (button; in Bookings)",
            ],
            "Ines Varga, Ferry to Vis > Cancel trip",
        ),
        (
            'Clicked "Ines Varga, Ferry to Vis > Cancel trip".',
            "A dialog is open:\nAre you sure?",
            ["Yes (button)", "Keep (button)"],
            "Yes",
        ),
        (
            'Clicked "Yes". The site stored a change.',
            "The dialog has closed.",
            [_FINISH, "Ivo Varga, Ferry to Hvar > Cancel trip (button; in Bookings)"],
            "finish",
        ),
    ),
    *_episode(
        *_ALERTS,
        (
            "",
            "# Home",
            ["Newsletter (switch)", "SMS reminders (switch, checked; in Alerts)"],
            "SMS reminders",
            "off",
            "turn off SMS reminders off",
        ),
        (
            'Set "SMS reminders" to "off". The site stored a change.',
            "# Alerts",
            ["Letters (list, now Small; in Display; values: Small, Big)", "Display (link)"],
            "Letters",
            "Big",
            "set text size large",
        ),
        (f'Set "Letters" to "Big". {prompts.UNSENT}', "# Display", ["Apply (button)", "Reset (button)"], "Apply"),
        ('Clicked "Apply". The site stored a change.', "Saved", [_FINISH], "finish"),
    ),
    *_episode(
        "Call the large vegetable box 'Family box' and have it come on Friday.",
        [("change", "large vegetable box", "rename, set delivery day", "Family box, Friday")],
        (
            "",
            "# Boxes",
            ["Vegetable box L > Pause (button)", "Vegetable box L > Open (row)", "Vegetable box S > Open (row)"],
            "Vegetable box L > Open",
        ),
        (
            'Opened "Vegetable box L".',
            "A dialog is open:\nEdit box",
            [
                'Fill in the form (fields: Title (field, now "Vegetable box L"), Remarks (field), '
                "Delivery (list, now Monday; values: Monday, Friday))",
                "Update (button)",
            ],
            "Fill in the form",
            {"Title": "Family box", "Delivery": "Friday"},
        ),
        (
            f'Set "Title" to "Family box". Set "Delivery" to "Friday". {prompts.UNSENT}',
            '[e8] Title (textbox: "Family box")',
            ["Update (button)", "Remarks (field)"],
            "Update",
        ),
        (
            'Clicked "Update". The site stored a change.',
            "The dialog has closed.",
            [_FINISH, "Family box > Open (row)"],
            "finish",
        ),
    ),
]


def _messages(rules: str, examples: Examples) -> list[Message]:
    messages = [Message("system", prompts.RULES.format(today=date.today().strftime("%A, %Y-%m-%d")) + rules)]
    for asked, reply in examples:
        messages += [Message("user", asked), Message("assistant", json.dumps(reply, ensure_ascii=False))]
    return messages


def for_steps(is_native: bool) -> list[Message]:
    return _messages(prompts.BY_CALLS, []) if is_native else _messages(prompts.BY_SCHEMA, [*_PLANS, *_ACTING])


def _for_plans() -> list[Message]:
    return _messages(prompts.BY_SCHEMA, [*_PLANS, *(_plan(task, *steps) for task, steps in (_TOWER, _FERRY, _ALERTS))])


def for_research(steps: Sequence[Message] = ()) -> list[Message]:
    """It begins with the task's steps, or else with the examples of plans, and so shares the cache with them."""
    trails = _plan("Total the lengths of the Vesna and Tarn trails.", ("answer", "Vesna and Tarn trails", "length", ""))
    return [*(steps or _for_plans()), *_messages("", [trails, *research.EXAMPLES])[1:]]


def before_plan(is_native: bool, has_page: bool) -> list[Message]:
    """What the requests after the plan will begin with, where that can be the same."""
    return _for_plans() if is_native else for_steps(False) if has_page else for_research()
