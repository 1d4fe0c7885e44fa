"""Asks the model, once, what kind of task this is and what will be true at its end."""

from dataclasses import dataclass
from typing import Any

from kitfox.loop import lexical, prompts
from kitfox.loop.asking import Asker
from kitfox.loop.page import Page

KINDS = ("change", "answer", "reach", "collect", "summarize")
_MOST_FIELDS, _FEW_WORDS = 12, 40


@dataclass(frozen=True)
class Goal:
    kind: str = ""  # none, if the model did not say
    thing: str = ""  # the record or setting that the task is about
    action: str = ""  # what is to be done to it, or found out about it
    value: str = ""
    expected: str = ""
    fields: tuple[str, ...] = ()  # of the data to collect

    @property
    def restated(self) -> str:
        return " ".join(filter(None, [self.action, self.thing, self.value]))


def _form(kind: str, **more: Any) -> dict[str, Any]:
    return prompts.form(kind={"const": kind}, thing=prompts.text(100), **more)


_SCHEMA = {
    "anyOf": [
        _form("change", action=prompts.text(60), value=prompts.text(200), expected=prompts.text(120)),
        _form("answer", action=prompts.text(60)),
        _form("reach"),
        _form("collect", fields=prompts.texts(100, 1, _MOST_FIELDS)),
        _form("summarize"),
    ]
}
_EXPECTED = {
    "answer": "A page says the {action} of {thing}",
    "reach": "The page for {thing} is open",
    "collect": "All of {thing} are collected",
    "summarize": "All of {thing} is read and summarized",
}


def _only(*kinds: str) -> dict[str, Any]:
    return {"anyOf": [form for form in _SCHEMA["anyOf"] if form["properties"]["kind"]["const"] in kinds]}


async def understand(asker: Asker, task: str, earlier: str, language: str, page: Page | None) -> Goal:
    """A task of the wrong kind could be "done" by the wrong proof, so a doubtful kind is asked about twice."""
    prompt, has_address = prompts.understanding(task, earlier, language), bool(lexical.urls(task, bare=True))

    async def ask(question: str, schema: dict[str, Any]) -> dict[str, Any]:
        return await asker.json(question, schema, 220, tries=1, researches=not page)

    kinds: tuple[str, ...] = KINDS
    if (
        page
        and len(" ".join(page.content[:_FEW_WORDS]).split()) < _FEW_WORDS
        and any(it.is_field for it in page.controls)
    ):
        kinds = KINDS[:3]  # a bare form has nothing to collect or summarize
    elif not (page or earlier or has_address):
        kinds = KINDS[:4]
    reply = await ask(prompt, _only(*kinds))
    if page and reply.get("kind") == "summarize":
        text, thing = " ".join([page.title, page.url, *page.content]), str(reply.get("thing"))
        if any(lexical.holds(thing, it) and not lexical.holds(text, it) for it in lexical.quotes(task)):
            reply = await ask(prompt, _only(*KINDS[:3]))
    if page and reply.get("kind") == "answer":
        if (await ask(prompts.sorting(task), prompts.WISH)).get("wants") == "action":
            reply = await ask(prompt, _only("change"))
    elif not (page or earlier or has_address) and reply.get("kind") == "change":
        wish = await ask(prompts.sorting(task), prompts.WISH)
        reply = await ask(prompt, _only("answer")) if wish.get("wants") == "information" else reply
    if reply.get("kind") not in KINDS:
        return Goal()
    texts = {name: str(reply.get(name) or "").strip() for name in ("kind", "thing", "action", "value", "expected")}
    texts["expected"] = texts["expected"] or _EXPECTED.get(texts["kind"], "").format(**texts)
    fields = reply["fields"] if isinstance(reply.get("fields"), list) else []
    return Goal(**texts, fields=tuple(dict.fromkeys(filter(None, (str(it).strip() for it in fields))))[:_MOST_FIELDS])
