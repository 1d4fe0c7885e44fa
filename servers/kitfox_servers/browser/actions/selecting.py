"""Choosing from a list, native or scripted."""

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor, Refused
from kitfox_servers.browser.actions.navigating import arrive
from kitfox_servers.browser.actions.option_matching import Choice, pick
from kitfox_servers.browser.actions.text_input import type_into
from kitfox_servers.browser.actions.waiting import EffectWaiter
from kitfox_servers.browser.guard import risky_actions
from kitfox_servers.browser.page.changes import compare
from kitfox_servers.browser.page.snapshot import Control
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.toolkit import Reply


async def select_option(actor: Actor, target: str, value: str) -> Reply:
    tab = actor.tab
    ref, control = await actor.target(target)
    if control.role != "select":
        return await _select_scripted(actor, ref, control, value)
    options = [Choice(**option) for option in (await actor.on(ref, control, "choices"))["options"]]
    index, frame, waiter = pick(options, value), actor.frame(control), EffectWaiter(tab, actor.acting)
    await actor.ask_to_edit(control, options[index].label)
    if risky_actions.is_risky(options[index].label) and not control.form:  # such a list acts at once
        await actor.ask(f'choose "{options[index].label}" in "{shorten(control.label, 60)}"')
    tab.effects.edited(control)
    actor.done = f'Chose "{options[index].label}" in {ref}.'
    if not (await actor.on(ref, control, "choose", index=index))["stuck"]:
        actor.done += " The page set it back."
    return actor.report(await arrive(tab, waiter, await waiter.wait(frame)), actor.done)


async def _select_scripted(actor: Actor, ref: str, control: Control, value: str) -> Reply:
    """Open a list made of scripts, and click the option in it."""
    tab = actor.tab
    opens = control.role == "combobox" or not {"collapsed", "expanded"}.isdisjoint(control.state)
    if not opens and (control.href or control.submits or control.role in ("checkbox", "switch", "file")):
        raise KitfoxError(f'{ref} "{control.label}" is not a list. Use click.')
    before = page = await capture(tab)
    if control.key not in page.live:
        raise await actor.refusal(ref, control, {"problem": "stale"})

    def options() -> list[Control]:
        if control.role in ("option", "radio"):  # one of the choices stands for its list
            return control.alternatives(page.controls)
        new = [other for other in page.controls if other.key not in before.live and other.role != "textbox"]
        listed = [other for other in new or page.controls if other.role in ("option", "menuitem")]
        return listed or new

    is_open = control.role in ("option", "radio") or "expanded" in page.live[control.key].state
    if not (is_open and options()):
        page = await actor.press_on(ref, control)
        gone = [other for other in before.controls if other.key not in page.live]
        if len(gone) > 1 and control.key in page.live and not compare(before, page).new:  # it was open already
            before, page = page, await actor.press_on(ref, control)
    if control.role == "textbox" and not any(value.casefold() in other.label.casefold() for other in options()):
        was_part, actor.is_part = actor.is_part, True
        await type_into(actor, ref, value, submit=False)
        page, actor.is_part = actor.page or page, was_part
    if not (found := options()):
        raise Refused(actor.replies.effect(tab, page, f"Clicked {ref}, but no options appeared. Nothing was chosen."))
    try:
        option = found[pick([Choice(other.label, disabled="disabled" in other.state) for other in found], value)]
    except KitfoxError as miss:
        raise Refused(actor.replies.effect(tab, page, str(miss))) from None
    if control.role != "radio":
        actor.guard.edits(control, option.label)
    page = await actor.press_on(tab.refs.of(option), option)
    tab.effects.edited(control)
    return actor.report(page, f'Chose "{option.label}" in {ref}.')
