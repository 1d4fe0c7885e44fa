"""What a control is for, as far as its role and label tell."""

import re

from kitfox.situation import Control

TICKS = ("checkbox", "radio", "switch")
_SUBMIT_WORDS = re.compile(
    r"^(submit|send|save|ok|go|search|apply|continue|confirm|done|log ?in|sign ?(in|up))\b", re.I
)
_ONWARD = re.compile(r"^\W*(next|more|older|show more|load more|see more)\b|^[>›»→]+$", re.I)


def is_submit(control: Control) -> bool:
    return control.submits or (control.role in ("button", "clickable") and bool(_SUBMIT_WORDS.match(control.label)))


def is_search_box(control: Control) -> bool:
    return control.role == "textbox" and (control.type == "search" or "search" in control.label.lower())


def is_onward(control: Control) -> bool:
    """Whether it leads to the next page of a list."""
    return control.role != "textbox" and bool(_ONWARD.search(control.label))


def reveals(control: Control) -> bool:
    """Whether it shows more of the same page or list."""
    closed_tab = control.role == "tab" and not {"selected", "expanded"} & set(control.state)
    return closed_tab or "collapsed" in control.state or is_onward(control)


def is_blank(control: Control) -> bool:
    return not control.value and "filled" not in control.state
