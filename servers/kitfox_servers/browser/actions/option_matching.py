"""Matches what was asked for to one of a list's choices."""

from collections.abc import Sequence
from dataclasses import dataclass

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten

_LISTED = 30


@dataclass(frozen=True)
class Choice:
    label: str
    value: str = ""
    group: str = ""
    disabled: bool = False

    @property
    def name(self) -> str:
        return f"{self.group} > {self.label}" if self.group else self.label


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())


def pick(choices: Sequence[Choice], wanted: str) -> int:
    """The index of the one choice meant. Visible labels come before values; a miss or a tie lists the choices."""
    folded = _fold(wanted)
    found: list[int] = []
    for test in (
        lambda choice: choice.label == wanted.strip(),
        lambda choice: folded in (_fold(choice.label), _fold(choice.name)),
        lambda choice: bool(choice.value) and choice.value == wanted,
        lambda choice: bool(folded) and f" {folded} " in f" {_fold(choice.label)} ",
    ):
        if found := [index for index, choice in enumerate(choices) if test(choice)]:
            break
    if found and len({(choices[index].label, choices[index].value or index) for index in found}) == 1:
        if choices[found[0]].disabled:
            raise KitfoxError(f'The option "{choices[found[0]].label}" is disabled. Choose another.')
        return found[0]
    listed = [choices[index] for index in found] or [choice for choice in choices if choice.label]
    names = [shorten(choice.name, 50) for choice in listed]
    if len(set(names)) < len(names):
        names = [f"{name} (value {choice.value})" for name, choice in zip(names, listed, strict=True)]
    more = f", and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    problem = "matches several options" if found else "is not an option"
    raise KitfoxError(f'"{shorten(wanted, 60)}" {problem}. Choose from: {", ".join(names[:_LISTED])}{more}.')
