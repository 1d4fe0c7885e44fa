"""Takes secret values out of a snapshot, before any view can cut one in two."""

import re
from functools import cache

from kitfox_core.masking import Masker
from kitfox_servers.browser.page.changes import shared_ends
from kitfox_servers.browser.page.snapshot import Snapshot
from kitfox_servers.reading.document import Link

_MARK = re.compile("(\x01\\d+\x02)")
_LEAST_CUT = 30  # the page script cuts no text shorter than this
_REACH = 100  # lines on each side of a change, over which a value may be spread letter by letter


def redact(page: Snapshot, masker: Masker, before: Snapshot | None = None) -> Snapshot:
    """What the page shares with the snapshot `before` it is not searched again."""
    if not masker or page.memo.get("redacted") is masker:
        return page
    lines, controls = page.lines, page.controls
    if before and before.memo.get("redacted") is masker:
        start, end = shared_ends(before.lines, lines)
        lines = lines[max(start - _REACH, 0) : len(lines) - end + _REACH]
        start, end = shared_ends(before.controls, controls)
        controls = controls[start : len(controls) - end]

    @cache  # many controls share a heading, a group or a row
    def cut(text: str) -> str:
        return masker.cut(text) if len(text) >= _LEAST_CUT else masker.text(text)

    split = [_MARK.split(line.raw) for line in lines]
    texts = [
        line.pool[int(part[1:-1])].label if at % 2 else part
        for line, parts in zip(lines, split, strict=True)
        for at, part in enumerate(parts)
    ]
    masked = iter(masker.pieces(texts))
    for line, parts in zip(lines, split, strict=True):
        for at, part in enumerate(parts):
            if at % 2:
                line.pool[int(part[1:-1])].label = cut(next(masked))
            else:
                parts[at] = "\x03".join(map(cut, next(masked).split("\x03"))) if line.table else next(masked)
        line.raw, line.prefix = "".join(parts), masker.text(line.prefix)
        line.pictures = line.pictures and [Link(masker.text(it.label), masker.text(it.url)) for it in line.pictures]
    for control in controls:
        control.href, control.value, control.action = masker.data([control.href, control.value, control.action])
        control.place = [cut(it) for it in control.place]
        control.options, control.context = masker.data(list(control.options)), [cut(it) for it in control.context]
    page.url, page.title, page.memo["redacted"] = masker.text(page.url), masker.text(page.title), masker
    return page
