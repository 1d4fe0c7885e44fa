"""What differs between two snapshots of one document."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import compress, count
from operator import is_not

from kitfox_servers.browser.page.snapshot import Line, Snapshot

_EXACT_DIFF_LINES = 300  # difflib is quadratic; past this, lines are compared without their order


@dataclass
class Changes:
    new: list[Line] = field(default_factory=list)  # added or altered, in page order
    gone: list[Line] = field(default_factory=list)  # removed with nothing in their place

    def __bool__(self) -> bool:
        return bool(self.new or self.gone)


def _same(a: Line, b: Line) -> bool:
    if "\x01" not in a.raw:
        return a.raw == b.raw
    return (a.raw == b.raw and a.controls == b.controls) or _key(a) == _key(b)


def _key(line: Line) -> Hashable:
    return line.view.removeprefix(line.prefix), *(control.key for control in line.controls)


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many first and last items are the very same objects, as after a patch."""
    shorter = min(len(old), len(new))
    start = next(compress(count(), map(is_not, old, new)), shorter)
    end = next(compress(count(), map(is_not, reversed(old), reversed(new))), shorter)
    return start, min(end, shorter - start)


def compare(before: Snapshot, after: Snapshot) -> Changes:
    old, new = before.lines, after.lines
    shorter = min(len(old), len(new))
    start, end = shared_ends(old, new)
    while start < shorter and _same(old[start], new[start]):
        start += 1
    end = min(end, shorter - start)
    while end < shorter - start and _same(old[-1 - end], new[-1 - end]):
        end += 1
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    old_keys, new_keys = [_key(line) for line in old], [_key(line) for line in new]
    kept = Counter(old_keys) & Counter(new_keys)
    if max(len(old), len(new)) > _EXACT_DIFF_LINES:
        added = [line for line, key in zip(new, new_keys, strict=True) if key not in kept]
        gone = [line for line, key in zip(old, old_keys, strict=True) if key not in kept]
        return Changes(added if added or gone else new, gone if len(gone) > len(added) else [])
    if old and kept.total() == len(old) == len(new):  # sorted anew: the order is the news
        return Changes(new)
    changes, lost = Changes(), Counter(old_keys) - kept
    for tag, i, j, k, m in SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
        if tag != "equal":
            changes.new += new[k:m]
        if tag == "delete" or (tag == "replace" and j - i > m - k):
            still = {line.plain for line in new[k:m]}
            changes.gone += [old[at] for at in range(i, j) if old_keys[at] in lost and old[at].plain not in still]
    return changes
