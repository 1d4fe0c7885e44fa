"""Checks the model's value for a field against what the user and the page said, and gives the text to type."""

from kitfox.loop import lexical
from kitfox.loop.context import Context
from kitfox.loop.options import Option
from kitfox.loop.page import Control
from kitfox_core.secret_store import PLACEHOLDER


def text_to_type(context: Context, control: Control, value: str) -> str:
    """A password that the user did not spell out is the site's stored secret."""
    task, secrets = context.task, context.stepper.state.secrets
    kind = "totp" if control.type == "code" else "secret" if control.type == "password" else ""
    stored = [name for name in secrets if kind and f"{kind}:" in name]
    if stored and not (PLACEHOLDER.search(value) or value in lexical.quotes(task)):
        return next((name for name in stored if lexical.holds(task, name.partition(":")[2])), stored[0])
    return lexical.as_written(value, task)


def is_asked_for(context: Context, part: Option, value: str) -> bool:
    """In a form the model must say something for each field, and may make it up."""
    assert part.control
    said = " ".join([context.task, context.goal.restated, context.earlier, context.notes])
    if part.kind == "toggle":
        return lexical.overlap(part.name, said) >= 0.5 or lexical.holds(said, part.name)
    is_stored = part.control.type in ("password", "code") and bool(context.stepper.state.secrets)
    is_written = part.control.type == "multiline" and lexical.overlap(part.name, said) > 0
    return is_stored or is_written or lexical.holds(said, value) or lexical.overlap(value, said) >= 0.3


def overwrites_on_a_guess(context: Context, field: Option, value: str) -> bool:
    """The field has text, and neither its name nor the new words come from the user or the page."""
    control = field.control
    assert control and field.page
    if not (control.shown and control.type != "search" and any(map(str.isalpha, value))) or PLACEHOLDER.search(value):
        return False
    said = " ".join([context.task, context.earlier, context.notes])
    is_named = lexical.shared_terms(field.name, f"{said} {context.goal.restated}")
    others = [line for line in field.page.content if not lexical.holds(line, control.shown[:30])]
    return not (is_named or lexical.holds(" ".join([said, *others]), value))
