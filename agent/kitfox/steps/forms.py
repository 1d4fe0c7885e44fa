"""Keeps a small model from filling and sending forms that the task has nothing to do with."""

import re
from urllib.parse import urlsplit

from kitfox import wording
from kitfox.situation import Control
from kitfox.steps.brief import Brief
from kitfox.steps.kinds import FIELDS, TICKS, holds_name, is_search_box, is_submit, leaves, reveals, writes

_SMALL_PAGE, _LARGE_PAGE = 12, 25  # controls
_LEADS_ON = ("link", "menuitem", "treeitem", "tab")
_MAKES = re.compile(r"\W*(new|create)( \w+){1,2}$", re.I)
_MAKING = (
    r"add|creat\w*|new|make|file|log|raise|report|register|start|set up|(open|need|want|like|with) an?|another"
    "|write|compose|draft|post|send|submit|book"
)
_WRITING = r"enter|type|fill|put|say\w*|tell|ask|thank|answer|reply|respond|comment|note|message|review|describe"
_HEADLINE = re.compile(r"(title|subject)\W*", re.I)
_DESTROYS = re.compile(r"\W*(delete|remove|erase|destroy|trash)\b", re.I)
_WANTS_GONE = r"delet\w*|remov\w*|erase|destroy|trash|bin|drop|clear|discard|rid|throw|cancel|empty|take \w+ (off|out)"


def _form(brief: Brief, control: Control) -> list[Control]:
    return [other for other in brief.shown.values() if control.form and other.form == control.form]


def stored(brief: Brief, control: Control) -> list[Control]:
    """The text fields of its form that came filled, and would be saved with it. A form with any is an editor."""
    texts = [c for c in _form(brief, control) if c.role == "textbox" and c.method == "post" and not is_search_box(c)]
    return [field for field in texts if field.value and field.value not in brief.typed and not brief.used(field)]


def _has_strayed(brief: Brief, signs: list[str]) -> bool:
    """Whether a link has led here, and neither it nor these texts of the page share a word with the task."""
    way = next((deed for deed in reversed(brief.acts) if deed.navigated), None)
    if not (way and way.control and way.control.href) or brief.record.is_open:
        return False
    return not wording.shared_terms(brief.task, " ".join([way.control.label, *way.control.context, *signs]))


def is_strange(brief: Brief, control: Control) -> bool:
    """Whether it edits a record that the model has wandered to, and that the task does not speak of."""
    if not (fields := stored(brief, control)):
        return False
    if brief.edit.verb == "add" and any(map(holds_name, fields)):
        return True
    return _has_strayed(brief, [field.value for field in fields])


def _is_astray(brief: Brief, button: Control) -> bool:
    """Whether it would delete something on a page that the model has wandered to."""
    headings = re.findall(r"^#.*", brief.seen, re.M)
    return _has_strayed(brief, [brief.situation.title, *headings, *button.context, _DESTROYS.sub("", button.label)])


def _changes_for_a_question(brief: Brief, control: Control) -> bool:
    if control.href:
        return bool(control.method) and writes(control)
    buttons, fields = [c for c in _form(brief, control) if c.submits], stored(brief, control)
    is_editor = len(fields) > 1 or any(map(holds_name, fields))
    only_writes = (
        all(map(writes, buttons)) if buttons else control.method == "post" and _HEADLINE.fullmatch(control.label)
    )
    return (
        writes(control) or is_editor or bool(only_writes) or (control.role in TICKS and control.ref not in brief.named)
    )


def _has_ground(brief: Brief, control: Control) -> bool:
    words = [word for word in control.label.split() if wording.is_telling(word)]
    return any(brief.mentions.find(word.strip(".…")) for word in words)


def _is_idle_field(brief: Brief, field: Control) -> bool:
    """Whether the task has nothing to put in it."""
    if field.type in ("date", "time"):
        return not re.search(r"\d|today|tomorrow", brief.task)
    is_for_writing = bool(brief.quotes) or brief.mentions.says(f"{_MAKING}|{_WRITING}")
    return field.type == "multiline" and not (is_for_writing or _has_ground(brief, field))


def is_a_gamble(brief: Brief, control: Control) -> bool:
    """Whether, on a large page, it could change something or leave the site, and the task gives no ground for it."""
    if len(brief.situation.controls) <= _LARGE_PAGE or reveals(control) or control.role == "select":
        return False
    if any(map(brief.used, _form(brief, control))) or control.method == "get" or is_search_box(control):
        return False
    if control.role == "textbox":
        return _is_idle_field(brief, control)
    if _MAKES.match(control.label) and not brief.is_question and not brief.mentions.says(_MAKING):
        return True
    if control.href:
        stays = brief.is_question or urlsplit(control.href).hostname == urlsplit(brief.situation.url).hostname
        return not (stays or _has_ground(brief, control))
    return not (control.role in _LEADS_ON or _has_ground(brief, control))


def is_off_limits(brief: Brief, control: Control, left: list[Control]) -> bool:
    """`left` is what the task asks to have set."""
    if leaves(control):
        return not brief.mentions.says(r"(log|sign)\w* ?(\w+ )?(out|off)") and control.ref not in brief.named
    if is_search_box(control):
        return False
    if _DESTROYS.match(control.label) and control.role not in FIELDS and (control.method or not control.href):
        is_wanted = control.ref in brief.named or brief.mentions.says(_WANTS_GONE)
        return brief.only_looks or not is_wanted or _is_astray(brief, control)
    if brief.only_looks:
        return _changes_for_a_question(brief, control)
    if control.href or control in left:
        return False
    if control.method != "post":  # beside a record's business, such a field is for going somewhere
        is_aside = control.method == "get" and control.role == "textbox" and len(brief.shown) > _SMALL_PAGE
        return bool(brief.edit.verb) and is_aside and not wording.shared_terms(control.label, brief.task)
    if is_strange(brief, control):
        return True
    if wording.overlap(control.label, brief.task) > (0.5 if control.role == "textbox" else 0):
        return False
    form = _form(brief, control)
    if is_submit(control):  # nothing was entered, so there is nothing to send
        has_fields = any(c.role in ("textbox", "select") for c in form) and not any(map(brief.used, form))
        return has_fields and not brief.mentions.says("send|submit|save|confirm|continue|order|buy|pay|book")
    return control.role in FIELDS and bool(stored(brief, control)) and "required" not in control.state
