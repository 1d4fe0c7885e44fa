"""Typing into a field, secrets included."""

import re
from dataclasses import replace
from typing import Any

from playwright.async_api import Error, Frame

from kitfox_core import consent, sites
from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_core.vault import PLACEHOLDER, key_of
from kitfox_servers.browser import keys, stakes
from kitfox_servers.browser.actions import Actor
from kitfox_servers.browser.navigation import arrive
from kitfox_servers.browser.settling import Settling
from kitfox_servers.browser.snapshot import Control, Snapshot
from kitfox_servers.toolkit import Reply, approved


def _secret(actor: Actor, control: Control, text: str, origin: str) -> str:
    """The text with its secrets filled in, or nothing if it names none."""
    if not (named := PLACEHOLDER.findall(text)):
        return ""
    filled = actor.tab.vault.fill(text, origin)
    for kind, name in named:
        is_usual = control.type == "password" or kind.lower() == "totp"
        # Others may read an ordinary field, as in a comment, so a yes for the login does not cover it.
        topic = f"secret {key_of(name)}" if is_usual else f"unmasked secret {key_of(name)}"
        field = "field" if is_usual else "ordinary field"
        actor.ask(topic, control, f'type {{{{{kind}:{name}}}}} into the {field} "{shorten(control.label, 60)}"')
    return filled


async def type_into(actor: Actor, target: str, text: str, submit: bool) -> Reply:
    tab = actor.tab
    ref, control = await actor.target(target)
    if control.role != "textbox" and control.type != "range":
        await actor.on(ref, control, "aim")  # a stale ref is the more useful news
        tool = "select_option" if control.role in ("select", "combobox") else "click"
        raise KitfoxError(f'{ref} "{control.label}" is not a text field. Use {tool}, or a ref marked (textbox).')
    if control.type != "multiline":
        text = re.sub(r"\r?\n", " ", text.rstrip("\r\n"))
    frame, origin = actor.frame(control), sites.origin_of(actor.frame(control).url)
    secret = _secret(actor, control, text, origin)
    if submit and approved() is not None:
        page, typed = await tab.capture(), replace(control, value="" if control.type == "password" else text)
        page = replace(page, controls=[typed if other.key == control.key else other for other in page.controls])
        actor.ask(consent.SUBMIT, control, stakes.of_enter(page, typed))
    settling = Settling(tab, actor.acting)
    field = await actor.on(ref, control, "focusField", text="" if secret else text)
    if secret and not (await actor.on(ref, control, "typeSecret", text=secret, origin=origin))["whole"]:
        raise KitfoxError(
            f"Typed into {ref}, but the field did not take the secret whole. Check that it is the right one."
        )
    actor.done = f"Typed into {ref}."
    if not (secret or field.get("done")):
        await keys.replace_text(tab, frame, text, filled=field["filled"], rich=field["rich"])
    if not submit:
        effect = await settling.wait(frame)
    stuck = None if secret else await _stuck(actor, frame, text)
    if stuck is not None and not stuck["length"] and not submit:
        actor.done = f"Typed into {ref}, but the field is empty now."
    elif stuck is not None:
        held = f"{stuck['length']} characters" if stuck["value"] is None else f'"{shorten(stuck["value"], 200)}"'
        actor.done = f"Typed into {ref}, but the field holds {held}."
    if submit:
        await tab.call(frame, "begin")
        actor.done += " Pressed Enter."
        await tab.guard(tab.page.keyboard.press("Enter"))
        effect = await settling.wait(frame)
    page = await arrive(tab, settling, effect)
    if stuck is None and not submit and _skip_echo(actor, control, page):
        reply = actor.replies.effect(tab, page, actor.done, "The field holds the new text.")
        reply.meta["changed"] = True
    else:
        reply = actor.replies.effect(tab, page, actor.done)
    reply.meta["private"] = control.type == "password"
    return reply


def _skip_echo(actor: Actor, control: Control, page: Snapshot) -> bool:
    """Count a field's whole text as seen, since the caller just wrote it. Returns whether that text changed."""
    shown, lead = actor.tab.shown, f"Whole text of {control.label}: "
    if control.type != "multiline" or not shown or shown.id != page.id:
        return False
    old, new = ([line for line in each.lines if line.raw.startswith(lead)] for each in (shown, page))
    if [line.raw for line in old] == [line.raw for line in new]:
        return False
    lines = [line for line in shown.lines if not line.raw.startswith(lead)]
    for at, line in enumerate(page.lines):
        if line.raw.startswith(lead):
            lines.insert(max(0, len(lines) - (len(page.lines) - 1 - at)), line)
    actor.tab.shown = replace(shown, lines=lines, memo={})
    return True


async def _stuck(actor: Actor, frame: Frame, text: str) -> dict[str, Any] | None:
    """What the field holds, if that is not the text."""
    try:
        held = await actor.tab.call(frame, "holds", text=text)
    except Error:  # typing took the page away
        return None
    return None if held["same"] else held
