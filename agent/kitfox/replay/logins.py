"""Finds the steps of a replay that sign in, and knows a page that asks for a login."""

import re
from collections.abc import Sequence

from kitfox.loop.page import TOGGLES, Page
from kitfox.replay.script import Step, fill
from kitfox_core import acting_words
from kitfox_core.secret_store import PLACEHOLDER

_FIELDS = ("type", "fill", "select")
_PASSWORD = re.compile(r"(?i)pass(word|wort|phrase|code|wd)|kennwort|mot de passe|contraseña|senha|wachtwoord|пароль")
_SHORT_PAGE, _BARE_PAGE = 15, 2  # lines of plain text


def _says_sign_in(text: str) -> bool:
    """As in "Log in | Site" or "Sign in to your account"."""
    words = acting_words.words_of(text)
    return any(acting_words.offers_sign_in(" ".join(words[:count])) for count in (1, 2)) and "session" not in words[0]


def secret_kind(step: Step, values: dict[str, str]) -> str:
    """What a step types: "secret" for a password, "totp" for a one-time code, or else nothing."""
    if step.do not in ("type", "fill"):
        return ""
    if found := PLACEHOLDER.search(fill(step.value, values)):
        return found[1].lower()
    return "secret" if _PASSWORD.search(f"{step.label} {step.value}") else ""


def _after_sending(steps: Sequence[Step], start: int) -> int:
    def sends(step: Step) -> bool:
        return step.submit or step.do == "press" or (step.do == "click" and step.role not in (*TOGGLES, "textbox"))

    return next((at + 1 for at in range(start, len(steps)) if sends(steps[at])), 0)


def steps_of(steps: Sequence[Step], values: dict[str, str]) -> range:
    """From the link to the login, over the name and the password, to the last button, with a one-time code."""
    kinds = [secret_kind(step, values) for step in steps]
    if "secret" not in kinds or not (end := _after_sending(steps, start := kinds.index("secret"))):
        return range(0)
    if start > 1 and steps[start - 1].do == "click" and steps[start - 2].do in _FIELDS:  # the name has its own page
        start -= 1
    while start and steps[start - 1].do in _FIELDS:
        start -= 1
    if start and steps[start - 1].do == "click" and _says_sign_in(steps[start - 1].label):
        start -= 1
    is_first_form = bool(start) and steps[start - 1].do in ("open", "go")
    is_small = sum(it.do == "type" for it in steps[start:end]) <= 2 and not acting_words.label_writes(
        steps[end - 1].label
    )
    is_named = any(it.do == "click" and _says_sign_in(it.label) for it in steps[start:end])
    if kinds[start:end].count("secret") > 1 or not (is_named or (is_first_form and is_small)):
        return range(0)
    return range(start, (kinds[end : end + 1] == ["totp"] and _after_sending(steps, end)) or end)


def first_sign(steps: Sequence[Step], values: dict[str, str]) -> Step:
    """Of a login's steps, the one whose control shows that it is needed: the password's, if it is on that page."""
    for step in steps:
        if secret_kind(step, values):
            return step
        if step.do not in _FIELDS or step.submit:
            break
    return steps[0]


def asks_for_login(page: Page | None, was_led: bool = False) -> bool:
    """A login box beside other content is no such page. `was_led`: another address was asked for."""
    if not page:
        return False
    fields = [it for it in page.controls if it.role == "textbox" and it.type != "search"]
    passwords = [it for it in fields if it.type == "password"]
    is_named = any(map(_says_sign_in, filter(None, [page.heading, *re.split(r" [-–|·:] ", page.title)])))
    texts = [it for it in page.lines if not (it.view or it.heading or it.region == "navigation")]
    is_short = len(texts) <= _SHORT_PAGE and not any(it.is_header for it in texts)
    if len(passwords) != 1:  # the name comes first, or another site signs in
        return not passwords and is_named and is_short and len(fields) < 2
    is_bare = is_short and passwords[0].region != "navigation" and (was_led or len(texts) <= _BARE_PAGE)
    return sum(it.form == passwords[0].form for it in fields) <= 3 and bool(is_named or is_bare or passwords[0].dialog)
