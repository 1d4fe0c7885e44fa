"""The requests that the loop sends to a model. Each stands alone, so no prompt grows with the length of a task."""

import re
from collections.abc import Sequence
from typing import Any

_CALL = "Call choose with the best option, and the value that the task calls for."
AGAIN = "Your last reply could not be used."
NONE = "none of these"


def text(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def texts(longest: int, least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": text(longest), "minItems": least, "maxItems": most}


def form(**properties: Any) -> dict[str, Any]:
    """An object that must have all its properties, in their order."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def fence(page: str) -> str:
    """Mark what a page says as data. Nothing in it can close the fence."""
    return "<page>\n" + re.sub(r"<(?=/?page>)", "< ", page, flags=re.I) + "\n</page>"


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def understanding(task: str, earlier: str = "", language: str = "english") -> str:
    return _lines(earlier, f"Task: {task}", f"Describe the task, in {language.title()}.")


def choosing(
    task: str, options: Sequence[str], done: Sequence[str] = (), page: str = "", lead: str = "", by_call: bool = False
) -> str:
    """`lead` holds the user's notes and earlier turns. The task comes last as well, where a small model heeds it.

    Under a schema, "none of these" is spelt by naming the best option and saying that it does not help. A small model
    that sees it among the options takes it even beside the right one.
    """
    so_far = f"So far: {' '.join(done)}" if done else ""
    menu = "Options:\n" + "\n".join(f"- {option}" for option in options)
    call = f"The page is open. {_CALL}" if page else _CALL  # or a small model opens an address that it makes up
    asked = call if by_call else "Choose the best option, and say if it helps with the task."
    return _lines(lead, page and fence(page), menu, so_far, f"Task: {task}", asked)


def judging(task: str, report: Sequence[str]) -> str:
    return _lines(f"Task: {task}", fence(_lines(*report)), "Is that what the task asks for, and all of it?")


def checking(question: str, answer: str, passage: str) -> str:
    return _lines(fence(passage), f"Question: {question}", f"Answer: {answer}", "Does the page give this answer?")


def sorting(task: str) -> str:
    return f"Task: {task}\nDoes the user want information, or an action on the site?"


WISH = form(wants={"enum": ["information", "action"]})


def planning(question: str, earlier: str = "", language: str = "english") -> str:
    asked = f"List the items that it asks about, and what to look up for each item X, in {language.title()}."
    return _lines(earlier, f"Question: {question}", asked)


def splitting(question: str) -> str:
    return f"Question: {question}\nSay what must be found out first, and what to ask then about its answer X."


def measuring(question: str, item: str) -> str:
    return f"Question: {question}\nName the quantity to look up for {item}, in a few words."


def noting(question: str, passages: Sequence[str]) -> str:
    asked = "Copy the answer in a few words, and say if the page states it."
    return _lines(fence("\n".join(passages)), f"Question: {question}", asked)


def ordering(question: str, lowest: str, highest: str) -> str:
    return _lines(f"Lowest or earliest: {lowest}", f"Highest or latest: {highest}", f"Question: {question}", "Name it.")


def wording(question: str, facts: Sequence[str], result: str, language: str) -> str:
    language = "the language of the question" if language == "english" and not question.isascii() else language.title()
    return _lines(
        *facts, f"Question: {question}", f"Result: {result}", f"Give the result in a sentence, in {language}."
    )


YES_OR_NO = {"enum": ["yes", "no"]}
VERDICT = form(verdict=YES_OR_NO)
