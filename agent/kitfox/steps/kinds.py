"""What a control is for, as far as its role and label tell."""

import re
from collections.abc import Iterable

from kitfox.situation import Control, Deed

TICKS = ("checkbox", "radio", "switch")
FIELDS = ("textbox", "select", *TICKS)
_SUBMIT_WORDS = re.compile(
    r"^(submit|send|save|ok|go|search|apply|continue|confirm|done|log ?in|sign ?(in|up))\b", re.I
)
_WRITES = re.compile(
    r"^\W*(save|update|delete|remove|add|create|post|publish|buy|pay|place order)\b|\bchanges?$",
    re.I,
)
_LEAVES = re.compile(r"^\W*(log|sign) ?(out|off)\b", re.I)
_NAMES = re.compile(r"^(\w+ )?(user)?(name|title|subject)\W*$", re.I)
_SEARCHES = re.compile(r"search|^filter\b", re.I)
_ONWARD = re.compile(r"^\W*(next|more|older|show more|load more|see more)\b|^[>›»→]+$", re.I)


def is_submit(control: Control) -> bool:
    return control.submits or (control.role in ("button", "clickable") and bool(_SUBMIT_WORDS.match(control.label)))


def writes(control: Control) -> bool:
    """Whether a button's label says that it changes something."""
    return control.role in ("button", "clickable", "link", "menuitem") and bool(_WRITES.search(control.label))


def leaves(control: Control) -> bool:
    return bool(_LEAVES.search(control.label))


def holds_name(field: Control) -> bool:
    """Whether it is for the name or title of a record."""
    return bool(_NAMES.search(field.label))


def is_search_box(control: Control) -> bool:
    return control.role == "textbox" and (control.type == "search" or bool(_SEARCHES.search(control.label)))


def is_picker(control: Control, shown: Iterable[Control]) -> bool:
    """Whether it is a search box inside a form for entering data, and so only narrows one of that form's lists."""
    kin = (other for other in shown if other.form == control.form and other.role == "textbox")
    return is_search_box(control) and control.method == "post" and not all(map(is_search_box, kin))


def is_onward(control: Control) -> bool:
    """Whether it leads to the next page of a list."""
    return control.role != "textbox" and bool(_ONWARD.search(control.label))


def reveals(control: Control) -> bool:
    """Whether it shows more of the same page or list."""
    closed_tab = control.role == "tab" and not {"selected", "expanded"} & set(control.state)
    return closed_tab or "collapsed" in control.state or is_onward(control)


def enters(deed: Deed) -> bool:
    return bool(deed.control and deed.control.role in FIELDS)


def is_blank(control: Control) -> bool:
    return not control.value and "filled" not in control.state
