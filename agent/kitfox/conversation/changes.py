"""The changes that a task has made, as an answer stores them and as a person reads them."""

from collections.abc import Iterable

from typing_extensions import TypedDict  # pydantic cannot check the standard one before Python 3.12

from kitfox_core.text import shorten


class Change(TypedDict):
    """A field with its two values, or else what was pressed."""

    place: str  # the record, in the page's words
    field: str | None
    old: str | None
    new: str | None
    pressed: str | None
    url: str


def sentence(change: Change) -> str:
    place = f' in "{change["place"]}"' if change["place"] else ""
    if change["field"] is None:
        return f'Pressed "{change["pressed"]}"{place}.'
    old, new = shorten(change["old"] or "", 80), shorten(change["new"] or "", 80)
    if not old:
        return f'Set "{change["field"]}"{place} to "{new}".'
    return f'Changed "{change["field"]}"{place} from "{old}" to "{new}".'


def sentences(changed: Iterable[Change], files: Iterable[str]) -> list[str]:
    return [*map(sentence, changed), *(f"Saved {path}." for path in files)]
