"""Recognises a bot check that stands in place of the page."""

import re

from kitfox_servers.browser.snapshot import Snapshot

_CHALLENGE = re.compile(
    r"just a moment|attention required|checking (your browser|if the site)|unusual traffic|are you (a )?(robot|human)"
    r"|(verify|verifying|confirm|prove) (that )?you('re| are) (a |not a )?(human|robot)"
    r"|i'?m not a robot|i am (human|not a robot)"
    r"|(complete|solve|enter) the (security check|captcha|challenge)|press (&|and) hold|not a bot\b|bot detected"
    r"|(type|enter) the characters you see",
    re.I,
)
_SHORT_PAGE = 900  # characters; a longer one merely talks about such checks


def is_blocked(page: Snapshot, status: int) -> bool:
    if len(page.lines) > 30:
        return False
    text = " ".join([page.title, *(line.plain for line in page.lines)]).replace("’", "'")
    if len(text) > _SHORT_PAGE:
        return False
    return bool(_CHALLENGE.search(text)) or (status in (403, 429, 503) and "captcha" in text.lower())
