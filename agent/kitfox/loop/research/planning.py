"""Asks the model how a question splits into facts that can each be looked up."""

import re
from dataclasses import dataclass

from kitfox.loop import lexical, schemas
from kitfox.loop.context import Context
from kitfox.loop.repair import as_text
from kitfox.loop.research import prompts
from kitfox_core.terms import language_of

_MOST_ITEMS = 6
_OPERATIONS = {"most or latest": "largest", "least or earliest": "smallest", "one fact about each": ""}
_OPERATIONS |= {name: name for name in ("sum", "difference", "average", "product", "ratio")}

# The items come first: asked first for the sort of question, a small model calls nearly every one a simple one.
_QUESTION = schemas.text(140)
_PLAN = {
    "anyOf": [
        schemas.form(items=schemas.listing(schemas.text(60), 1, 1), question=_QUESTION),
        schemas.form(
            items=schemas.listing(schemas.text(60), 2, _MOST_ITEMS),
            attribute=schemas.text(50),
            then={"enum": [*_OPERATIONS]},
        ),
    ]
}


@dataclass(frozen=True)
class Lookups:
    question: str  # X in it stands for each item, or for the answer to `first`
    items: tuple[str, ...] = ()
    first: str = ""
    operation: str = ""  # what is computed from the items' answers

    def about(self, item: str) -> str:
        question, count = re.subn(r"\bX\b", lambda _: item, self.question)
        return question if count else f"{question.rstrip('?')}, for {item}?"

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(map(self.about, self.items)) or (self.question,)


async def plan(context: Context, language: str) -> Lookups:
    prompt = prompts.planning(context.task, context.earlier, language)
    reply = await context.asker.ask(prompt, _PLAN, 160)
    question, given = str(reply.get("question") or "").strip(), reply.get("items")
    items = tuple(dict.fromkeys(str(it).strip() for it in given))[:_MOST_ITEMS] if isinstance(given, list) else ()
    attribute = re.sub(r"\s+(of|in|for|at)$", "", lexical.without(as_text(reply.get("attribute")), " ".join(items)))
    if attribute and len(items) > 1:
        return Lookups(
            f"What is the {attribute} of X?", items, operation=_OPERATIONS.get(str(reply.get("then")).lower(), "")
        )
    # The user's own words lose nothing, but a follow-up or another language needs the model's.
    is_own = not context.earlier and len(context.task) < 200 and language_of(context.task.split()) == language
    if is_own or not (question and items):
        return Lookups(context.task[:400])
    return Lookups(Lookups(question).about(items[0]) if re.search(r"\bX\b", question) else question)


async def translate(context: Context, question: str, language: str) -> str:
    """Empty if a number is lost."""
    reply = await context.asker.ask(prompts.translating(question, language), schemas.form(question=_QUESTION), 80)
    translated = as_text(reply.get("question"))
    return translated if set(re.findall(r"\d+", question)) <= set(re.findall(r"\d+", translated)) else ""


async def split(context: Context, question: str) -> Lookups | None:
    """Two steps for a question that no one passage answers. None if they leave out much of it."""
    schema = schemas.form(first=_QUESTION, question=_QUESTION)
    reply = await context.asker.ask(prompts.splitting(question), schema, 80)
    first, then = str(reply.get("first") or ""), str(reply.get("question") or "")
    is_whole = lexical.overlap(question, f"{first} {then}") > 0.6 and lexical.overlap(question, first) < 0.9
    return Lookups(then, first=first) if is_whole and then else None
