"""Typing into a field, secrets included."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import Error, Frame

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import PLACEHOLDER, key_of
from kitfox_core.text import shorten
from kitfox_servers.browser.actions import keyboard, sliders
from kitfox_servers.browser.actions.actor import Actor
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.waiting import Effect, EffectWaiter
from kitfox_servers.browser.page.snapshot import Control, Snapshot
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.browser.tabs.tab import Tab
from kitfox_servers.toolkit import Reply


async def _secret(actor: Actor, control: Control, text: str, origin: str) -> str:
    """The text with its secrets filled in, or nothing if it names none."""
    if not (named := PLACEHOLDER.findall(text)):
        return ""
    filled = actor.tab.vault.fill(text, origin)
    for kind, name in named:
        is_usual = control.type == "password" or kind.lower() == "totp"
        # Others may read an ordinary field, as in a comment, so a yes for the login does not cover it.
        topic = f"secret {key_of(name)}" if is_usual else f"unmasked secret {key_of(name)}"
        field = "field" if is_usual else "ordinary field"
        deed = f'type {{{{{kind}:{name}}}}} into the {field} "{shorten(control.label, 60)}"'
        if is_usual:
            await actor.guard.ask_for_secret(topic, deed, kind.lower() == "totp", has_begun=bool(actor.done))
        else:
            await actor.ask(deed, topic)
    return filled


async def type_into(actor: Actor, target: str, text: str, submit: bool) -> Reply:
    if target.strip().lower() in ("", "focus"):
        return await _type_at_focus(actor, text, submit)
    tab = actor.tab
    ref, control = await actor.target(target)
    if control.role in ("slider", "spinbutton") and not control.type:
        return await sliders.set_slider(actor, ref, control, text)
    if control.role != "textbox" and control.type != "range":
        await actor.on(ref, control, "aim")  # a stale ref is the more useful news
        tool = "select_option" if control.role in ("select", "combobox") else "click"
        raise KitfoxError(f'{ref} "{control.label}" is not a text field. Use {tool}, or a ref marked (textbox).')
    if control.type != "multiline":
        text = re.sub(r"\r?\n", " ", text.rstrip("\r\n"))
    frame, origin = actor.frame(control), sites.origin_of(actor.frame(control).url)
    secret = await _secret(actor, control, text, origin)
    if secret or control.type == "password":
        tab.browser.logins.signed_in(origin)
    if not secret:
        await actor.ask_to_edit(control, text)
    if submit and actor.guard.is_on:
        await actor.ask_to_press(await capture(tab), control, "Enter")
    waiter = EffectWaiter(tab, actor.acting)
    field = await actor.on(ref, control, "focusField", text="" if secret else text)
    if field.get("terminal") and "\n" in text:
        raise KitfoxError(f"{ref} is a terminal, where a line break runs the line. Type one line, with submit.")
    if secret and not (await actor.on(ref, control, "typeSecret", text=secret, origin=origin))["whole"]:
        raise KitfoxError(
            f"Typed into {ref}, but the field did not take the secret whole. Check that it is the right one."
        )
    actor.done = f"Typed into {ref}."
    tab.effects.edited(control)
    if not (secret or field.get("done")):
        await _replace_text(tab, frame, field, text)
    if not submit or field.get("picks") or (await _held(actor, frame, "")).get("pending"):
        effect = await waiter.wait(frame, patient=bool(submit or field.get("picks")))  # for a picker's options
    held = {} if secret or field.get("terminal") else await _held(actor, frame, text)
    is_whole = held.get("same", True)
    if not (is_whole or held["length"] or submit):
        actor.done = f"Typed into {ref}, but the field is empty now."
    elif not is_whole:
        kept = f"{held['length']} characters" if held["value"] is None else f'"{shorten(held["value"], 200)}"'
        actor.done = f"Typed into {ref}, but the field holds {kept}."
    elif field.get("boxes") and len(text) > 1 and not secret:
        actor.done = f"Typed into {ref} and the boxes after it, which hold all {len(text)} characters."
    if submit:
        effect = await _press_enter(actor, frame, waiter)
    page = await arrive(tab, waiter, effect)
    if is_whole and not submit and _skip_echo(actor, control, page):
        reply = actor.report(page, actor.done, "The field holds the new text.")
        reply.meta["changed"] = True
    else:
        reply = actor.report(page, actor.done)
    reply.meta["private"] = control.type == "password"
    if not is_whole and held["value"] and text.strip().startswith(held["value"]):
        reply.meta["cut_short"] = held["length"]
    return reply


async def _press_enter(actor: Actor, frame: Frame, waiter: EffectWaiter) -> Effect:
    await actor.tab.call(frame, "begin")
    actor.done += " Pressed Enter."
    await actor.tab.guard(actor.tab.page.keyboard.press("Enter"))
    return await waiter.wait(frame)


async def _replace_text(tab: Tab, frame: Frame, field: dict[str, Any], text: str) -> None:
    if field.get("boxes") and len(text) > 1:
        for at, character in enumerate(re.sub(r"[\s-]", "", text)[: field["boxes"]]):
            await tab.call(frame, "focusBox", at=at)
            await keyboard.type_text(tab, frame, character, rich=False)
        return
    needs_keys = field["rich"] or field["unsure"]  # an editor with its own model must see them
    if field["filled"] and needs_keys:
        await keyboard.press(tab, "ControlOrMeta+a")
    if field["filled"] and (needs_keys or not text):
        await keyboard.press(tab, "Backspace")
    await keyboard.type_text(tab, frame, text, rich=field["rich"], pastes=field.get("pastes", False))
    with suppress(Error):  # typing may have taken the page away
        if (await tab.call(frame, "selectRedrawn", text=text)).get("found"):
            await tab.guard(keyboard.insert(tab, frame, text))


async def _type_at_focus(actor: Actor, text: str, submit: bool) -> Reply:
    """Add text wherever the keyboard is, as in a grid's cell. Nothing is cleared first."""
    tab = actor.tab
    if PLACEHOLDER.search(text) or "\n" in text:
        raise KitfoxError("A secret, or text of several lines, needs the ref of its field. Nothing was done.")
    page, frame, control = await actor.focus()
    if control and control.role != "textbox" and " " in text:  # Space would press it
        await actor.ask_to_press(page, control, "Space")
    actor.guard.action.control, actor.guard.action.deed = control, f'type "{shorten(text, 60)}"'
    if control and control.role == "textbox":
        await actor.ask_to_edit(control, control.value + text)
    if submit:
        await actor.ask_to_press(page, control, "Enter")
    waiter, actor.done = EffectWaiter(tab, actor.acting), "Typed at the focus."
    await tab.call(frame, "begin")
    await tab.guard(tab.page.keyboard.type(text[:1]))
    await tab.call(frame, "edited", wait=not control or control.role != "textbox")  # the first key may open an editor
    await keyboard.type_text(tab, frame, text[1:], rich=False)
    effect = await _press_enter(actor, frame, waiter) if submit else await waiter.wait(frame)
    return actor.report(await arrive(tab, waiter, effect), actor.done)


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


async def _held(actor: Actor, frame: Frame, text: str) -> dict[str, Any]:
    """What the field holds, and whether that is the text. Nothing, if typing took the page away."""
    try:
        return await actor.tab.call(frame, "holds", text=text)
    except Error:
        return {}
