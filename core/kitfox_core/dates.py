"""Reads a date that has its day, month and year, in the language of its page."""

import re
from datetime import date
from functools import lru_cache

from kitfox_core.notation import Notation

_LONGEST = 60


@lru_cache(maxsize=1 << 12)
def readings(text: str, notation: Notation) -> tuple[date, ...]:
    """The likeliest first. There are two for 01/02/2024, unless a region or a language other than English tells."""
    if len(text) > _LONGEST or not re.search(r"\d", text):
        return ()
    from dateparser.date import DateDataParser

    def read(language: str, order: str) -> date | None:
        settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": order}
        try:
            found = DateDataParser([language], settings=settings).get_date_data(text).date_obj
        except (ValueError, OverflowError):  # it does not know the language
            return None
        return found.date() if found else None

    language, _, region = notation.language.partition("_")
    is_sure = language != "en" or bool(region) or bool(re.match(r"\d\d?\.\d\d?\.", text))
    is_american = language == "en" and region in ("", "US") and not re.match(r"\d\d?\.", text)
    orders = ["YMD"] if re.match(r"\d{4}\D", text) else ["MDY", "DMY"] if is_american else ["DMY", "MDY"]
    found = tuple(dict.fromkeys(filter(None, (read(language, it) or read("en", it) for it in orders))))
    return found[:1] if is_sure else found
