"""Fills in several fields as one action, and says what each holds afterwards."""

from collections.abc import Mapping
from contextlib import suppress

from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import PLACEHOLDER
from kitfox_core.text import shorten
from kitfox_servers.browser.actions.actor import Actor, Refused
from kitfox_servers.browser.actions.selecting import select_option
from kitfox_servers.browser.actions.text_input import type_into
from kitfox_servers.browser.page.snapshot import TOGGLES, Control, Snapshot
from kitfox_servers.browser.tabs import locating
from kitfox_servers.browser.tabs.capturing import capture
from kitfox_servers.toolkit import Reply

Value = str | bool | int | float

_TYPED = ("textbox", "slider", "spinbutton")
_STATES = dict.fromkeys(("true", "on", "yes", "checked", "1"), True)
_STATES |= dict.fromkeys(("false", "off", "no", "unchecked", "0", ""), False)
_MAX_FIELDS = 100


def _ref(actor: Actor, page: Snapshot, name: str) -> str:
    if locating.REF.fullmatch(name.strip()):
        return name
    found = locating.by_label(page, name, (*_TYPED, *TOGGLES, "select", "combobox"))
    return locating.only(found, f'"{shorten(name, 40)}"', actor.tab.refs)


async def _fill(actor: Actor, page: Snapshot, ref: str, control: Control, value: Value) -> None:
    word = str(value).strip().lower()
    state, is_radio = _STATES.get(word), control.role == "radio"
    if is_radio and any(word == it.label.lower() for it in control.alternatives(page.controls)):
        state = None  # "No" or "1" is one of the choices
    if control.role in _TYPED:
        await type_into(actor, ref, str(value), submit=False)
    elif control.role not in TOGGLES or (is_radio and state is None):
        await select_option(actor, ref, str(value))
    elif state is None:
        raise KitfoxError("It takes true or false.")
    elif state != ("checked" in page.live.get(control.key, control).state):
        if is_radio and not state:
            raise KitfoxError("A radio button cannot be turned off. Give the label of another choice.")
        await actor.click(ref)


def _holds(control: Control) -> str:
    if control.role in TOGGLES:
        return "on" if "checked" in control.state else "off"
    if control.type == "password":
        return "filled" if "filled" in control.state else "empty"
    return f'"{shorten(control.value if control.role in (*_TYPED, "select") else control.value or control.label, 80)}"'


def _announce(actor: Actor, page: Snapshot, fields: Mapping[str, Value]) -> None:
    """One yes covers the whole action, so the question about its first write must show all of its edits."""
    for name, value in fields.items():
        with suppress(KitfoxError):
            if (control := actor.tab.refs.find(_ref(actor, page, name))[1]) and not PLACEHOLDER.search(str(value)):
                state = _STATES.get(str(value).strip().lower()) if control.role in TOGGLES else None
                shown = control.label if control.role == "radio" else "on" if state else "off"
                actor.guard.edits(control, str(value) if state is None else shown)


async def fill_form(actor: Actor, fields: Mapping[str, Value]) -> Reply:
    """A field that fails does not stop the others, unless the page has gone."""
    if not 0 < len(fields) <= _MAX_FIELDS:
        raise KitfoxError(f'fields takes 1 to {_MAX_FIELDS} refs with their values, like {{"e3": "Ada", "e5": true}}.')
    tab, first = actor.tab, await capture(actor.tab)
    page, results, actor.is_part = first, dict[str, Control | str](), True
    _announce(actor, first, fields)
    for name, value in fields.items():
        try:
            if page.id != first.id:
                raise KitfoxError("An earlier field took the page away.")
            ref, control = await actor.target(_ref(actor, page, name))
            await _fill(actor, page, ref, control, value)
            results[name], page = control, actor.page or page
            if control.role == "radio":
                chosen = [it for it in control.alternatives(page.controls) if "checked" in it.state]
                results[name] = chosen[0] if len(chosen) == 1 else control
        except (KitfoxError, Refused) as error:
            results[name] = error.reply.text.partition("\n")[0] if isinstance(error, Refused) else str(error)
    actor.is_part, lines, values = False, [], {}
    for name, result in results.items():
        if isinstance(result, str):
            lines.append(f"{name}: NOT filled. {result}")
        elif now := page.live.get(result.key):
            values[name] = _holds(now).strip('"')
            lines.append(f"[{tab.refs.of(now)}] {shorten(now.label, 40)}: {_holds(now)}")
        else:
            lines.append(f"{name}: filled, and since replaced on the page.")
    reply = actor.report(page, "\n".join(lines), "")
    reply.meta |= {"fields": values, "private": True}
    reply.error = any(isinstance(result, str) for result in results.values())
    return reply
