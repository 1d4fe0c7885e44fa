"""Puts a page's lines in the order in which a person would look at them."""

from itertools import chain, groupby

from kitfox_servers.browser.page.snapshot import Line

_SHORT_PAGE = 40  # lines; one this short is shown as it is
_SHORT_MENU = 5  # lines
_LINK_RUN = 12  # this many lines of links before the content are a menu, whatever their markup


def _only_links(line: Line) -> bool:
    controls = line.controls
    return bool(controls) and len(line.raw) < 12 * len(controls) and all(control.href for control in controls)


def _search_parts(line: Line) -> set[tuple[str, str]]:
    """The fields and submit buttons of a line, by what they are called."""
    return {(control.role, control.label) for control in line.controls if control.role == "textbox" or control.submits}


def _content_start(lines: list[Line]) -> int:
    """The main landmark, else the first heading or paragraph that stands outside the navigation."""
    candidates = chain(
        (at for at, line in enumerate(lines) if line.region == "main"),
        (at for at, line in enumerate(lines) if line.heading == 1 and not line.region and not _only_links(line)),
        (at for at, line in enumerate(lines) if not line.region and len(line.raw) > 120 and len(line.controls) < 6),
    )
    return next(candidates, 0)


def arrange(lines: list[Line]) -> list[Line]:
    """A dialog first. Then the content, with the search box ahead of it, fields' whole texts and long menus after."""
    first = [line for line in lines if line.region == "dialog"]
    rest = [line for line in lines if line.region != "dialog"] if first else lines
    if len(rest) <= _SHORT_PAGE and sum(line.raw.count("\x01") for line in rest) <= _SHORT_PAGE:
        return first + rest
    start = _content_start(rest)
    has_main = bool(rest) and rest[start].region == "main"
    content: list[Line] = []
    last: list[Line] = []
    menus: list[Line] = []
    values = [line for line in rest if line.region == "value"]
    rest = [line for line in rest if line.region != "value"] if values else rest

    def kind(item: tuple[int, Line]) -> str:
        index, line = item
        if line.region == "navigation" or (has_main and index < start and start > 2 * _SHORT_MENU):
            return "menu"
        return "links" if index < start and _only_links(line) else "content"

    for name, items in groupby(enumerate(rest), kind):
        run = [line for _, line in items]
        links = sum(line.raw.count("\x01") for line in run) if name != "content" else 0
        is_long = len(run) >= _LINK_RUN if name == "links" else len(run) > _SHORT_MENU or links > 2 * _SHORT_MENU
        if name == "content" or not is_long:
            content += run
        else:
            menus += run
    # Sites repeat their search box above and below the content.
    searches, shown = 0, {part for line in content[:_LINK_RUN] for part in _search_parts(line)}
    for line in menus:
        if searches < 2 and (parts := _search_parts(line) - shown) and len(line.controls) <= 12:
            first.append(line)
            shown |= parts
            searches += 1
        else:
            last.append(line)
    return first + content + values + last
