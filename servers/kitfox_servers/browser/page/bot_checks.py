"""Recognises what only the user can get past: a bot check in place of the page, or a prompt for a code."""

import re

from kitfox_servers.browser.page.snapshot import Control, Snapshot

_CHALLENGE = re.compile(
    r"checking (your browser|if the site)|unusual traffic|are you (a )?(robot|human)"
    r"|(verify|verifying|confirm|prove) (that )?you('re| are) (a |not a )?(human|robot)"
    r"|i'?m not a robot|i am (human|not a robot)"
    r"|(complete|solve|enter) the (security check|captcha|challenge)|press (&|and) hold|not a bot\b|bot detected"
    r"|(type|enter) the characters you see|automated (requests|queries|traffic|access)|human verification",
    re.I,
)
_WAIT = re.compile("just a moment|attention required", re.I)
_CODE = re.compile(
    r"(verification|authentication|authenticator|one.time|two.factor|sms|login|\d.digit) (pass)?code|\b(t?otp|2fa)\b",
    re.I,
)
_SHORT_PAGE = 900  # characters; a longer one merely talks about such checks


def asks_for_code(control: Control) -> bool:
    is_blank = control.role == "textbox" and not control.value and "filled" not in control.state
    return is_blank and (control.type == "code" or bool(_CODE.search(control.label)))


def is_blocked(page: Snapshot, status: int) -> bool:
    refused = status in (403, 429, 503)
    room = 3 if refused else 1  # a refusal may come with the site's menus around it
    if len(page.lines) > 30 * room:
        return False
    if not refused and sum(control.role == "textbox" for control in page.controls) > 1:
        return False  # a form with a check in it is still the page
    text = " ".join([page.title, *(line.plain for line in page.lines)]).replace("’", "'")
    if len(text) > _SHORT_PAGE * room:
        return False
    has_widget = bool(page.memo.get("challenge"))
    if refused and (has_widget or "captcha" in text.lower()):
        return True
    # A page's own "Just a moment" while it saves is no check, unless it is the title.
    return bool(_CHALLENGE.search(text) or _WAIT.search(text if refused or has_widget else page.title))
