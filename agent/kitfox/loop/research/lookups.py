"""Answers a question in parts: a search and a note for each, then arithmetic by code, then a checked sentence."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from kitfox.conversation.events import Plan
from kitfox.conversation.records import Answer, Call
from kitfox.loop import arithmetic, lexical, schemas
from kitfox.loop.context import Context
from kitfox.loop.page import Page
from kitfox.loop.passages import Passage
from kitfox.loop.proof import answer as answering
from kitfox.loop.proof.answer import Claim
from kitfox.loop.repair import as_text
from kitfox.loop.research import notes, planning, prompts
from kitfox.loop.research.notes import Lookup, Note
from kitfox.loop.research.planning import Lookups
from kitfox_core import dates
from kitfox_core.notation import Notation
from kitfox_core.terms import language_of
from kitfox_core.unsupported_claims import unsupported

_PAGES_A_SEARCH = 3
_DISAGREE = {
    "english": "The sources disagree.",
    "german": "Die Quellen widersprechen sich.",
    "french": "Les sources se contredisent.",
    "spanish": "Las fuentes se contradicen.",
    "portuguese": "As fontes divergem.",
    "italian": "Le fonti si contraddicono.",
    "dutch": "De bronnen spreken elkaar tegen.",
}
_SENTENCE = schemas.form(sentence=schemas.text(300))


async def search(context: Context, query: str) -> str:
    """Search, and for a question read the best results side by side. Returns the search's reply."""
    stepper, library = context.stepper, context.library
    output = await stepper.step(Call("search", {"query": query}))
    results = output.meta.get("results", [])
    library.dates.update({it["url"]: it["date"] for it in results if "date" in it})
    if context.trace.kinds <= {"answer"}:
        scores = await context.ranker.scores([query], [f"{it['title']} {it['snippet']}" for it in results])
        own = sorted(range(len(results)), key=lambda at: -scores[at])
        best = sorted(own, key=lambda at: at + own.index(at))[:_PAGES_A_SEARCH]  # by the engine's rank and by ours
        unread = [url for url in dict.fromkeys(results[at]["url"] for at in best) if not library.has(url)]
        for url, page in zip(unread, await stepper.read_all(unread), strict=True):
            if page:
                library.add(Page(url, page.title, page.outline))
    return output.text


async def show_source(context: Context, passage: Passage) -> None:
    """Take the tab to the page that an answer rests on, so that a follow-up or a replay can start there."""
    stepper = context.stepper
    is_elsewhere = passage.url and passage.url != stepper.state.url and not passage.is_earlier_answer
    if is_elsewhere and (passage.place or not stepper.state.tab_id):
        await stepper.open(passage.url)


async def _language_of_pages(context: Context, question: str) -> str:
    """That of the page which is most about the question."""
    ranked = await context.library.ranked(context.ranker, [question, context.task])
    passages = context.library.passages([ranked[0].url]) if ranked else []
    return language_of(" ".join(it.whole for it in passages[:20]).split())


async def _look_up(context: Context, lookup: Lookup, question: str, other_words: str = "") -> list[Note]:
    """Two tries, each with passages that the model has not seen for this question, and one in the pages' language."""

    async def attempt(query: str, question: str) -> list[Note]:
        if query and not context.is_on_given_page:
            await search(context, query)
        return await notes.take(context, lookup, question)

    for query in (question, "" if other_words == question else other_words):
        if found := await attempt(query, question):
            return found
    language = await _language_of_pages(context, question)
    if not context.library.passages() or language == language_of(question.split()):
        return []
    lookup.seen.clear()
    translated = await planning.translate(context, question, language)
    return await attempt(translated, translated) if translated else []


def _date(context: Context, note: Note) -> str:
    """As the search gave it, or else the date that the page has beside the note or in a short line."""
    url = note.passage.url
    lines = [line for it in context.library.passages([url]) for line in it.text.splitlines() if len(line) < 100]
    found = (notes.DATE.search(text) for text in [*lines[:3], note.passage.text, *lines[-3:]])
    return context.library.dates.get(url) or next((it[0] for it in found if it), "undated")


def _sizes(parts: Sequence[Note]) -> list[tuple[Decimal, ...]] | None:
    """What to compare by. Version 3.10 comes after 3.9."""
    if all(days := [it.date for it in parts]):
        return [(Decimal(it.toordinal()),) for it in days if it]
    versions = [re.search(r"\d+(?:\.\d+)+", it.value) for it in parts]
    if all(
        v and re.search(rf"(?i)\bv(ersi\w+)? ?{v[0]}", it.passage.text) for v, it in zip(versions, parts, strict=True)
    ):
        return [tuple(map(Decimal, it[0].split("."))) for it in versions if it]
    known = [it.figure for it in parts if it.figure]
    same = arithmetic.comparable(known) if len(known) == len(parts) else None
    return [(it,) for it in same[0]] if same else None


async def _named_first(context: Context, parts: Sequence[Note], ends: Sequence[str]) -> str:
    """Which of two items the model leads with, when it answers in its own words."""
    facts = [f"{it.question} {it.value}" for it in parts]
    reply = await context.asker.ask(prompts.wording(context.task, facts, "", "english"), _SENTENCE, 110)
    sentence = as_text(reply.get("sentence")).casefold()
    return min(
        (it for it in ends if it.casefold() in sentence), key=lambda it: sentence.index(it.casefold()), default=""
    )


async def _conclusion(context: Context, operation: str, parts: Sequence[Note]) -> tuple[str, str] | None:
    """What the answer must say, and the working. None if the notes cannot be computed with."""
    if operation not in arithmetic.COMPARISONS:
        known = [it.figure for it in parts if it.figure]
        return arithmetic.compute(operation, known) if len(known) == len(parts) else None
    if not (sizes := _sizes(parts)):
        return None
    lowest, highest = (
        " = ".join(it.item for it, size in zip(parts, sizes, strict=True) if size == end)
        for end in (min(sizes), max(sizes))
    )
    ordered = [it for _, it in sorted(zip(sizes, parts, strict=True), key=lambda pair: pair[0])]
    # Code has put them in order. Which end the user means is a matter of words, and easier to say beside the values.
    prompt = prompts.ordering(context.task, f"{lowest} ({ordered[0].value})", f"{highest} ({ordered[-1].value})")
    schema = schemas.form(item={"enum": [lowest, highest]})
    named = (await context.asker.ask(prompt, schema, 40)).get("item")
    result = highest if operation == "largest" else lowest
    if named in (lowest, highest) and named != result:  # the plan has said the other, so a third reading decides
        result = await _named_first(context, parts, (result, str(named))) or str(named)
    return result, " ≤ ".join(f"{it.item} ({it.value})" for it in ordered)


async def _worded(context: Context, result: str, known: Sequence[Note], rivals: Sequence[str] = ()) -> str:
    """The model's sentence in the question's language, if it has the result and nothing that no note has."""
    facts = [f"{it.question} {it.value}" for it in known]
    language = language_of(context.task.split())
    reply = await context.asker.ask(prompts.wording(context.task, facts, result, language), _SENTENCE, 110)
    sentence = " ".join(as_text(reply.get("sentence")).split())
    numbers = {it.value for it in arithmetic.figures(result)}
    own = Notation.named(language)
    said = {it.value for notation in (None, own) for it in arithmetic.figures(sentence, notation)}
    needed = lexical.names(f"x {result}") if language != "english" else [result]
    has_result = numbers <= said if numbers else all(lexical.overlap(it, sentence) > 0.6 for it in needed)
    allowed = " ".join([context.task, result, *(it.value for it in known if not rivals)])
    strange = [
        it
        for it in unsupported(sentence, allowed)
        if not (language != "english" and (it.isalpha() or {f.value for f in arithmetic.figures(it, own)} & numbers))
    ]
    lead = sentence.casefold().partition(result.casefold())[0]
    is_turned = any(lexical.holds(lead, rival) for rival in rivals)
    return sentence if has_result and not (strange or is_turned) else ""


def _claim(note: Note, aside: str = "") -> Claim:
    item = f"{note.item}: " if note.item else ""
    return Claim(f"{item}{note.value}{aside}.", [note.passage], note.value)


def _disagreement(context: Context, found: Sequence[Sequence[Note]]) -> list[Claim]:
    claims = [Claim(_DISAGREE.get(language_of(context.task.split()), _DISAGREE["english"]))]
    for each in found:
        for note in sorted(each, key=lambda it: dates.readings(_date(context, it)[:30], it.notation), reverse=True):
            claims.append(_claim(note, f" ({note.passage.subject}, {_date(context, note)})" if len(each) > 1 else ""))
    return claims


async def _write(context: Context, lookups: Lookups, found: Sequence[Sequence[Note]]) -> Answer:
    parts, operation = [each[0] for each in found], lookups.operation
    if any(len(each) > 1 for each in found):
        claims = _disagreement(context, found)
        is_needed = operation or (len(found) > 1 and len(found[0]) > 1)  # a later part rests on the disputed value
        return _unfinished(claims, "and they disagree") if is_needed else answering.cite(claims)
    if not lookups.items:
        *before, last = parts
        sentence = await _worded(context, last.value, parts) or f"{last.value}."
        steps = [Claim(answering.quote_of(it.value, it.passage), [it.passage], it.value) for it in before]
        return answering.cite([Claim(sentence, [last.passage], last.value), *steps])
    claims = list(map(_claim, parts))
    if not operation:
        return answering.cite(claims)
    if not (conclusion := await _conclusion(context, operation, parts)):
        return _unfinished(claims, "and they are not figures of one kind")
    result, working = conclusion
    if operation in arithmetic.COMPARISONS:
        text = await _worded(context, result, parts, [it.item for it in parts if it.item not in result]) or f"{result}."
    else:
        text = f"{await _worded(context, result, parts)} {working}.".strip()
    answer = answering.cite([Claim(text, [it.passage for it in parts]), *claims])
    return replace(answer, proof={**(answer.proof or {}), "computed": working})


def _unfinished(claims: Sequence[Claim], why: str) -> Answer:
    cited = answering.cite(claims)
    return Answer(cited.text, "unfinished", cited.sources, [f"These are the parts that were found, {why}."])


def _other_words(context: Context, question: str) -> str:
    """For a second search: the user's own words, or if those were the first, the model's keywords."""
    task, goal = context.task[:300], context.aim
    return f"{goal.thing} {goal.action.replace('_', ' ')}".strip() if question[:300] == task else task


async def _of_items(context: Context, lookups: Lookups) -> tuple[list[list[Note]], str]:
    """A note that was doubted holds after all if it is like another item's."""
    tries, found = [Lookup(item) for item in lookups.items], list[list[Note]]()
    for lookup, question in zip(tries, lookups.questions, strict=True):
        found.append(await _look_up(context, lookup, question, context.task[:300]))
    sure = [each[0] for each in found if each]
    alike = ([it for it in lookup.doubted if any(notes.is_parallel(it, other) for other in sure)] for lookup in tries)
    found = [each or doubted[:1] for each, doubted in zip(found, alike, strict=True)]
    missing = (question for question, each in zip(lookups.questions, found, strict=True) if not each)
    return list(filter(None, found)), next(missing, "")


async def _gather(context: Context, lookups: Lookups) -> tuple[list[list[Note]], str]:
    """The notes of each part, and the first question that found none."""
    if lookups.items:
        return await _of_items(context, lookups)
    found, question = list[list[Note]](), lookups.question
    if lookups.first:
        if not (first := await _look_up(context, Lookup(), lookups.first)):
            return found, lookups.first
        found, question = [first], lookups.about(first[0].value)
    last = await _look_up(context, Lookup(), question, "" if found else _other_words(context, question))
    return ([*found, last], "") if last else (found, question)


async def research(context: Context) -> Answer | None:
    """None leaves the question to the loop, which can also operate the page in use."""
    lookups = await planning.plan(context, context.trace.language)
    context.stepper.emit(Plan("answer", "", lookups.questions))
    try:
        found, missing = await _gather(context, lookups)
        may_split = missing and not lookups.items and context.library.passages()
        if may_split and (steps := await planning.split(context, missing)):
            chain, is_open = await _gather(context, steps)
            found, missing = (found, missing) if is_open else (chain, "")
    except notes.Unanswered:
        return None
    if missing and context.page:
        return None
    if missing:
        known = answering.cite([_claim(each[0]) for each in found]) if found else Answer("")
        text = f"No page that I read answers this: {missing} {context.stepper.state.last_error} {known.text}"
        return Answer(" ".join(text.split()), "gave_up", known.sources)
    if len(found) == 1:
        await show_source(context, found[0][0].passage)
    return await _write(context, lookups, found)
