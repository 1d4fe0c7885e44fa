"""Finds the controls that lead on through a list: by markup, numbers, addresses and meaning, in that order."""

import re
from collections import Counter
from urllib.parse import urldefrag

from kitfox.loop.page import Control, Page
from kitfox.loop.ranking import Ranker

# What a control does is told from its own words, by their meaning. These are not words of the task.
_ONWARD = ("next", "next page", "older", "older posts", "load more", "show more", "more results", "load more products")
_ARROW, _DOUBLE_ARROW = re.compile(r"[›>→❯▶]"), re.compile(r"»|>>")
_ONWARD_CLASS = re.compile(r"(?i)(?<![a-z])(next|(load|show).?more)")
_SLIDES = re.compile(r"(?i)carousel|slide|slick|swiper|gallery")
_PAGE_NUMBER = re.compile(r"(?i)(?<![a-z])(?:paged?|pg|p(?==)|offset|start|skip)[=/_-]?(\d{1,7})(?!\d)")


def is_link(control: Control, page: Page) -> bool:
    """Loading its address does what a click would."""
    return control.href.startswith("http") and urldefrag(control.href).url != urldefrag(page.url).url


def sends(control: Control, page: Page) -> bool:
    """Pressing it would send a form that may change something."""
    has_fields = any(it.is_field and it.form == control.form for it in page.controls)
    return control.method not in ("", "get") if not control.submits else control.method == "post" or has_fields


def numbered(page: Page) -> dict[int, Control]:
    """The controls of a numbered pager. A row's own number is none."""
    found = []
    for control in page.controls:
        number = re.fullmatch(r"\D{0,12}?(\d{1,4})\D?" if control.leads else r"\W?(\d{1,4})\W?", control.label)
        if number and not (control.is_field or control.dialog):
            found.append((int(number[1]), control))
    together = Counter(control.record for _, control in found)
    home = 0 if together[0] else next((record for record, count in together.items() if count > 1), 0)
    is_in_rows = home and sum(count > 1 for count in together.values()) > 2
    return {number: control for number, control in found if control.record == home and not is_in_rows}


def current(page: Page, otherwise: int = 1) -> int:
    """The number that the pager marks as this page's, or the only one that it leaves out."""
    pager = numbered(page)
    for number, control in pager.items():
        if {"selected", "current", "disabled"} & set(control.state) or re.search("active|current", control.look):
            return number
    if own := [number for number, control in pager.items() if control.href == page.url]:
        return own[0] if len(own) == 1 else otherwise
    named = _PAGE_NUMBER.search(page.url)
    for number in (otherwise, *([int(named[1])] if named else []), *(it + 1 for it in pager if it + 2 in pager)):
        if number not in pager and (number - 1 in pager or number == 1):
            return number
    return otherwise


def by_number(page: Page, number: int) -> list[Control]:
    pager = numbered(page)
    is_series = number in pager or number - 1 in pager or number + 2 in pager
    is_written = re.search(rf"(?<!\d){number}\W{{0,5}}{number + 1}", " ".join(it.text for it in page.lines))
    return [pager[number + 1]] if number + 1 in pager and (is_series or is_written) else []


def by_address(page: Page, controls: list[Control]) -> list[Control]:
    """The link to this page's address with the next higher page number or offset."""

    def split(url: str) -> tuple[list[str], int]:
        found = _PAGE_NUMBER.search(url := urldefrag(url).url)
        words = re.findall(r"\w+", _PAGE_NUMBER.sub("", url, 1))
        rest = sorted(word for word in words if word not in ("index", "html"))
        return rest, int(found[1]) if found else 1

    here, number = split(page.url)
    later = [(to[1], it) for it in controls if it.href and (to := split(it.href))[0] == here and to[1] > number]
    return [min(later, key=lambda pair: pair[0])[1]] if later else []


async def onward(ranker: Ranker, page: Page, number: int = 1) -> list[Control]:
    """The likeliest first. `number` is this page's, for a pager that does not show it."""
    free = [it for it in page.controls if not (it.is_field or it.dialog or "disabled" in (*it.state, *it.look.split()))]
    pager = {0, *(it.record for it in numbered(page).values())}
    usable = [it for it in free if it.record in pager and len(it.label) < 40 and not _SLIDES.search(it.look)]
    labels = Counter(it.label for it in usable)
    usable = [it for it in usable if labels[it.label] <= 2]  # above and below the list; more are the rows' own
    nearness = await ranker.label_similarity(_ONWARD, (it.words for it in usable))
    near = sorted(zip(nearness, usable, strict=True), key=lambda pair: -pair[0])
    found = [
        *(it for it in free if it.is_next),
        *by_number(page, current(page, number)),
        *(it for it in usable if _ARROW.fullmatch(it.label) or _ONWARD_CLASS.search(it.look)),
        *(it for score, it in near if score > 0.8),
        *by_address(page, usable),
        *(it for it in usable if _DOUBLE_ARROW.fullmatch(it.label)),
    ]
    return list(dict.fromkeys(found))
