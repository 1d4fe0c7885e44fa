"""Asks the model, once, for a checklist. It orders what is suggested, and forbids nothing."""

from kitfox.loop import schemas
from kitfox.loop.context import Context
from kitfox.loop.policy import examples, prompts
from kitfox.loop.repair import as_text
from kitfox.loop.trace import PlanStep
from kitfox_core.model import Message
from kitfox_core.terms import language_of

KINDS = ("answer", "change", "open", "collect", "summarize")
_MOST_STEPS = 6
_STEP = schemas.form(
    kind={"enum": KINDS},
    thing=schemas.text(100),
    count={"enum": ["one", "all"]},
    action=schemas.text(60),
    value=schemas.text(200),
)
_SCHEMA = schemas.form(steps=schemas.listing(_STEP, 1, _MOST_STEPS))


def request(context: Context, language: str) -> Message:
    return Message("user", prompts.planning(context.task, context.trace.lead, language))


def _step(given: dict[str, object], has_source: bool) -> PlanStep:
    """To collect one thing from nowhere is to look it up."""
    kind, thing, count, action, value = (as_text(given.get(name)) for name in _STEP["properties"])
    kind = "answer" if (kind, count, has_source) == ("collect", "one", False) else kind
    return PlanStep(kind, thing, action, value, is_each=(kind, count) == ("change", "all"))


async def make_plan(context: Context) -> tuple[PlanStep, ...]:
    """Empty if the model gives none."""
    asker, page = context.asker, context.page
    context.trace.language = language_of(" ".join(page.content[:80]).split() if page else [])
    standing = examples.before_plan(asker.is_native, bool(page))
    reply = await asker.json([*standing, request(context, context.trace.language)], _SCHEMA, 400)
    given = reply["steps"] if isinstance(reply.get("steps"), list) else [reply]
    has_source = bool(page) or context.schema is not None
    steps = (_step(it, has_source) for it in given[:_MOST_STEPS] if isinstance(it, dict) and it.get("kind") in KINDS)
    return tuple(dict.fromkeys(steps))
