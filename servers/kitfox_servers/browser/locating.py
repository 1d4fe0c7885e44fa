"""Finds a control by what a person sees of it, and never guesses between two."""

from collections.abc import Collection, Sequence

from kitfox_core.errors import KitfoxError
from kitfox_core.terms import plain
from kitfox_core.text import shorten
from kitfox_servers.browser.refs import Refs
from kitfox_servers.browser.snapshot import Control, Snapshot

_LISTED = 10


def _key(text: str) -> str:
    return plain(text) or text.strip()


def _distinct(controls: list[Control]) -> list[Control]:
    """Links to one address are one target."""
    return controls[:1] if len({control.href or control.key for control in controls}) == 1 else controls


def by_label(page: Snapshot, label: str, roles: Collection[str]) -> list[Control]:
    """Whole labels before parts of them, and the roles that suit the action before others."""
    suited = [control for control in page.controls if control.role in roles]
    for pool in (suited, [] if "textbox" in roles else page.controls):
        if found := [control for control in pool if _key(control.label) == _key(label)]:
            return _distinct([control for control in found if control.label == label] or found)
    pool = suited if "textbox" in roles else page.controls
    return _distinct([control for control in pool if f" {_key(label)} " in f" {_key(control.label)} "])


def as_recorded(page: Snapshot, role: str, label: str, near: Sequence[str]) -> list[Control]:
    """The same role and label, in a row that still has the first of `near`. The rest of it breaks a tie."""
    kinds = {"button", "link", "clickable"} if role in ("button", "link", "clickable") else {role}
    found = [control for control in page.controls if control.role in kinds and _key(control.label) == _key(label)]
    for at, text in enumerate(near):
        closer = [control for control in found if _key(text) in map(_key, control.context)]
        found = closer if closer or not at else found
    return _distinct([control for control in found if control.role == role] or found)


def only(found: list[Control], wanted: str, refs: Refs) -> str:
    """The ref of the one control that was found."""
    if not found:
        raise KitfoxError(f"Nothing on the page is labelled {wanted}. Read the page to see what is there.")
    if len(found) > 1:
        lines = [
            f"[{refs.of(it)}] {shorten(it.label, 60)} ({shorten(', '.join(it.context) or it.href or it.role, 80)})"
            for it in found[:_LISTED]
        ]
        more = [f"and {len(found) - _LISTED} more"] * (len(found) > _LISTED)
        raise KitfoxError(
            "\n".join([f"{wanted} fits {len(found)} controls. Nothing was done. Use a ref:", *lines, *more])
        )
    return refs.of(found[0])
