"""The requests of research, and their worked examples. Each stands alone, and names the keys of its reply."""

from collections.abc import Sequence
from typing import Any

from kitfox.loop.asking import fence, lines


def planning(question: str, earlier: str = "", language: str = "english") -> str:
    asked = (
        f'In {language.title()}, list the "items" that it asks about. For one, give the "question" about it as X. '
        'For several, name the "attribute" to look up for each, and what to work out "then".'
    )
    return lines(earlier, f"Question: {question}", asked)


def splitting(question: str) -> str:
    return (
        f'Question: {question}\nSay what must be found out "first", and the "question" to ask then about its answer X.'
    )


def translating(question: str, language: str) -> str:
    return f'Question: {question}\nGive the "question" in {language.title()}.'


def noting(question: str, passages: Sequence[str], task: str = "") -> str:
    asked = 'Copy the "answer" in a few words, and say if it is "stated" on the page.'
    return lines(fence("\n".join(passages)), task and f"It is needed for: {task}", f"Question: {question}", asked)


def ordering(question: str, lowest: str, highest: str) -> str:
    ends = f"Lowest or earliest: {lowest}", f"Highest or latest: {highest}"
    return lines(*ends, f"Question: {question}", 'Name the "item".')


def wording(question: str, facts: Sequence[str], result: str, language: str) -> str:
    language = "the language of the question" if language == "english" and not question.isascii() else language.title()
    return lines(
        *facts, f"Question: {question}", result and f"Result: {result}", f'Give it in a "sentence", in {language}.'
    )


EXAMPLES: list[tuple[str, dict[str, Any]]] = [
    (
        planning("Which lake is deepest, Orta, Iseo or Garda?"),
        {"items": ["Orta", "Iseo", "Garda"], "attribute": "depth", "then": "most or latest"},
    ),
    (
        planning("Wie hoch ist der Wasserturm von Orsk?"),
        {"items": ["Orsk water tower"], "question": "How tall is the X?"},
    ),
    (
        planning("Total the lengths of the Vesna and Tarn trails."),
        {"items": ["Vesna", "Tarn"], "attribute": "length", "then": "sum"},
    ),
    (
        planning("Of the mill and the chapel, which is older?"),
        {"items": ["mill", "chapel"], "attribute": "year built", "then": "least or earliest"},
    ),
    (
        planning("What does a ferry ticket cost if I bring a dog?"),
        {"items": ["ferry ticket"], "question": "What does a X cost with a dog?"},
    ),
    (
        planning("How much heavier is a moose than an elk?"),
        {"items": ["moose", "elk"], "attribute": "weight", "then": "difference"},
    ),
    (
        planning("What do Vik and Lund earn a month between them?"),
        {"items": ["Vik", "Lund"], "attribute": "monthly earnings", "then": "sum"},
    ),
    (
        planning("Has Orsk or Pella fewer bridges?"),
        {"items": ["Orsk", "Pella"], "attribute": "number of bridges", "then": "least or earliest"},
    ),
    (
        splitting("Where was the author of Salt Roads born?"),
        {"first": "Who wrote Salt Roads?", "question": "Where was X born?"},
    ),
    (
        splitting("How many people live in the town where Ines Varga teaches?"),
        {"first": "In which town does Ines Varga teach?", "question": "How many people live in X?"},
    ),
    (
        noting("How deep is Lake Orta?", ["Lake Orta: It is 13 km long and up to 143 m deep."]),
        {"answer": "143 m", "stated": "yes"},
    ),
    (
        noting(
            "What is the size of Gull?",
            ["Boats: Boat: Gull; Length: 11 m; Berths: 6"],
            "Do more people sleep on the Gull or the Tern?",
        ),
        {"answer": "6", "stated": "yes"},
    ),
    (
        noting("How many islands has Lake Iseo?", ["Lake Iseo: It has 3 ferries and 16 villages."]),
        {"answer": "", "stated": "no"},
    ),
]
