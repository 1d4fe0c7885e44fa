"""The requests of research, and their worked examples. Each stands alone, and names the keys of its reply."""

from collections.abc import Sequence
from typing import Any

from kitfox.loop.asking import fence, lines


def planning(question: str, earlier: str = "", language: str = "english") -> str:
    asked = (
        f'List the "items" that it asks about, the "question" to look up for each item X in {language.title()}, '
        'and for several items what to work out "then".'
    )
    return lines(earlier, f"Question: {question}", asked)


def splitting(question: str) -> str:
    return (
        f'Question: {question}\nSay what must be found out "first", and the "question" to ask then about its answer X.'
    )


def measuring(question: str, item: str) -> str:
    return f'Question: {question}\nName the "quantity" to look up for {item}, in a few words.'


def noting(question: str, passages: Sequence[str]) -> str:
    asked = 'Copy the "answer" in a few words, and say if it is "stated" on the page.'
    return lines(fence("\n".join(passages)), f"Question: {question}", asked)


def ordering(question: str, lowest: str, highest: str) -> str:
    ends = f"Lowest or earliest: {lowest}", f"Highest or latest: {highest}"
    return lines(*ends, f"Question: {question}", 'Name the "item".')


def wording(question: str, facts: Sequence[str], result: str, language: str) -> str:
    language = "the language of the question" if language == "english" and not question.isascii() else language.title()
    return lines(*facts, f"Question: {question}", f"Result: {result}", f'Give it in a "sentence", in {language}.')


EXAMPLES: list[tuple[str, dict[str, Any]]] = [
    (
        planning("Which lake is deepest, Orta, Iseo or Garda?"),
        {"items": ["Orta", "Iseo", "Garda"], "question": "How deep is Lake X?", "then": "most or latest"},
    ),
    (
        planning("Wie hoch ist der Wasserturm von Orsk?"),
        {"items": ["Orsk water tower"], "question": "How tall is the X?"},
    ),
    (
        planning("Total the lengths of the Vesna and Tarn trails."),
        {"items": ["Vesna", "Tarn"], "question": "How long is the X trail?", "then": "sum"},
    ),
    (
        planning("Of the mill and the chapel, which is older?"),
        {"items": ["mill", "chapel"], "question": "In which year was the X built?", "then": "least or earliest"},
    ),
    (
        planning("What does a ferry ticket cost if I bring a dog?"),
        {"items": ["ferry ticket"], "question": "What does a X cost with a dog?"},
    ),
    (
        planning("How much heavier is a moose than an elk?"),
        {"items": ["moose", "elk"], "question": "How much does a X weigh?", "then": "difference"},
    ),
    (measuring("Has Orsk or Pella fewer bridges?", "Orsk"), {"quantity": "number of bridges"}),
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
        noting("How many islands has Lake Iseo?", ["Lake Iseo: It has 3 ferries and 16 villages."]),
        {"answer": "", "stated": "no"},
    ),
]
