"""Pauses for the user where a page asks for a person. kitfox solves no bot checks."""

import re
from typing import Any

from kitfox.tools.toolbox import Toolbox
from kitfox.tools.user import User
from kitfox_core import sites


def reason(meta: dict[str, Any], task: str) -> str:
    """What the page of a reply needs a person for, if anything."""
    site = sites.origin_of(meta.get("url", "")) if "tab_id" in meta else ""
    has_code = any("totp:" in name for name in meta.get("secrets", [])) or re.search(r"totp:|\b\d{4,8}\b", task)
    if site and meta.get("blocked"):
        return f"{site} wants a person to pass a bot check."
    return f"{site} asks for a one-time code." if site and meta.get("asks_code") and not has_code else ""


async def hand_over(toolbox: Toolbox, user: User, meta: dict[str, Any], reason: str) -> str:
    """Returns nothing if the user has done their part, and else what is needed."""
    obstacle = "There is no terminal to wait in."
    if user.present:
        shown = await toolbox.call("hand_over", {"tab_id": meta["tab_id"]})
        if not shown.error:
            return "" if await user.take_over(reason) else f"{reason} You stopped there."
        obstacle = shown.text
    seed = "" if meta.get("blocked") else " or store its seed with `kitfox secret set --totp`,"
    site = sites.origin_of(meta["url"])
    return f"{reason} {obstacle} Run `kitfox login {site}` where there is a screen,{seed} and ask again."
