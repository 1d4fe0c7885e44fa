"""Finds a control by what a person sees of it, and never guesses between two."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from kitfox_core.errors import KitfoxError
from kitfox_core.terms import plain
from kitfox_core.text import shorten
from kitfox_servers.browser.page.snapshot import Control, Snapshot
from kitfox_servers.browser.tabs.refs import Refs

REF = re.compile(r"\[?@?e?\d+\]?")  # as it may be typed; anything else is a label
_LISTED = 10
_PRESSED = {"button", "link", "clickable"}  # a restyled page may swap these


def _key(text: str) -> str:
    return plain(text) or text.strip()


def _purpose(control: Control) -> object:
    """Links to one address are one target, and so is a search box that a page repeats."""
    is_search = (
        control.role == "textbox" and control.method == "get" and "search" in f"{control.type} {control.label}".lower()
    )
    return control.href or (("search", control.action) if is_search else control.key)


def _distinct(controls: list[Control]) -> list[Control]:
    return controls[:1] if len(set(map(_purpose, controls))) == 1 else controls


def by_label(page: Snapshot, label: str, roles: Collection[str]) -> list[Control]:
    """Whole labels before parts of them, and the roles that suit the action before others."""
    suited = [control for control in page.controls if control.role in roles]
    for pool in (suited, [] if "textbox" in roles else page.controls):
        if found := [control for control in pool if _key(control.label) == _key(label)]:
            return _distinct([control for control in found if control.label == label] or found)
    pool = suited if "textbox" in roles else page.controls
    return _distinct([control for control in pool if f" {_key(label)} " in f" {_key(control.label)} "])


def _namesakes(page: Snapshot, role: str, label: str) -> list[Control]:
    kinds = _PRESSED if role in _PRESSED else {role}
    return [control for control in page.controls if control.role in kinds and _key(control.label) == _key(label)]


def _neighbours(page: Snapshot, controls: list[Control]) -> list[list[str]]:
    """The text beside each control: its row's, else its line's, else that of the line above."""
    lines = {control.key: at for at, line in enumerate(page.lines) for control in line.controls}

    def beside(control: Control) -> list[str]:
        at = lines.get(control.key, 0)
        for line in page.lines[max(at - 1, 0) : at + 1][::-1]:
            cells = re.split("\x01\\d+\x02|\x03", line.raw) + [it.label for it in line.controls if it.href]
            if texts := [text.strip()[:80] for text in cells if plain(text) and text != control.label]:
                return texts
        return []

    return [list(control.context) or beside(control) for control in controls]


def _links_under(page: Snapshot) -> dict[str, list[Control]]:
    """The first link of each line of content, by the heading above it: in a list of results, their titles."""
    groups: dict[str, list[Control]] = {}
    heading = ""
    for line in page.lines:
        links = [control for control in line.controls if control.href]
        if line.heading and not links:
            heading = line.plain.lstrip("# ")
        elif links and line.region != "navigation":
            groups.setdefault(heading, []).append(links[0])
    return groups


def describe(page: Snapshot, control: Control) -> dict[str, Any]:
    """What `as_recorded` and `by_place` need to find a control again."""
    facts: dict[str, Any] = {"role": control.role, "label": control.label}
    others = [it for it in _namesakes(page, control.role, control.label) if _purpose(it) != _purpose(control)]
    if others or (control.context and control.role in _PRESSED):
        own, *theirs = _neighbours(page, [control, *others])
        shared = {text for texts in theirs for text in texts}
        facts["near"] = sorted(own, key=lambda text: (text in shared, not re.search(r"[^\W\d]", text)))[:3]
    for heading, links in _links_under(page).items() if control.href else []:
        if control.key in (keys := [link.key for link in links]):
            facts |= {"under": heading, "position": keys.index(control.key) + 1}
    return facts


def as_recorded(page: Snapshot, role: str, label: str, near: Sequence[str]) -> list[Control]:
    """The same role and label, in a row that still has the first of `near`. The rest of it breaks a tie."""
    namesakes = _namesakes(page, role, label)
    found = list(zip(namesakes, _neighbours(page, namesakes) if near else [[] for _ in namesakes], strict=True))
    for at, text in enumerate(near):
        closer = [(control, texts) for control, texts in found if _key(text) in map(_key, texts)]
        found = closer if closer or not at else found
    return _distinct([it for it, _ in found if it.role == role] or [it for it, _ in found])


def by_place(page: Snapshot, under: str, position: int) -> list[Control]:
    """A heading may differ in its figures and quotations, as in `12 results for "fox"`."""
    alike = [links for heading, links in _links_under(page).items() if _form(heading) == _form(under)]
    return [links[position - 1] for links in alike if len(links) >= position]


def _form(heading: str) -> str:
    return _key(re.sub(r"\d+|[\"“].*[\"”]|s\b", "", heading))


def only(found: list[Control], wanted: str, refs: Refs) -> str:
    """The ref of the one control that was found."""
    if not found:
        raise KitfoxError(f"Nothing on the page fits {wanted}. Read the page to see what is there.")
    if len(found) > 1:
        lines = [
            f"[{refs.of(it)}] {shorten(it.label, 60)} ({shorten(', '.join(it.context) or it.href or it.role, 80)})"
            for it in found[:_LISTED]
        ]
        more = [f"and {len(found) - _LISTED} more"] if len(found) > _LISTED else []
        raise KitfoxError(
            "\n".join([f"{wanted} fits {len(found)} controls. Nothing was done. Use a ref:", *lines, *more])
        )
    return refs.of(found[0])
