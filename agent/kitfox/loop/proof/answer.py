"""Proves an answer: each of its sentences must stand in a passage that is about the question."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from urllib.parse import unquote, urldefrag

from kitfox.conversation.records import Answer
from kitfox.loop import arithmetic, lexical
from kitfox.loop.passages import Passage
from kitfox.loop.proof import coverage, places
from kitfox.loop.trace import Trace
from kitfox_core.terms import language_of
from kitfox_core.text import shorten
from kitfox_core.unsupported_claims import unsupported

_SENTENCES = re.compile(r"(?<=[.!?。])\s+(?=[^a-z\d])|\n+")
_CITATION = re.compile(r"\s*\[\d+(?:,\s*\d+)*\]")
_YES_OR_NO = re.compile(r"[^\W\d]{2,4}[,:]")


@dataclass
class Claim:
    text: str
    passages: list[Passage] = field(default_factory=list)  # none, for kitfox's own words
    value: str = ""  # the words that it rests on, if they are known


def _invented(sentence: str, text: str, task: str) -> list[str]:
    """Across languages only figures and identifiers carry over, since names are told by their capitals."""
    found = unsupported(f"x, {sentence}" if len(sentence.split()) < 4 else sentence, f"{text} {task}")
    is_foreign = language_of(task.split()) != language_of(text.split()) and language_of(task.split()) != "english"
    return [part for part in found if not (is_foreign and part.isalpha())]


def _news(sentence: str, task: str, passage: Passage) -> float:
    """The share of the sentence's own words, those not from the question, that the passage has."""
    own = lexical.terms(sentence).keys() - lexical.shared_terms(sentence, task).keys()
    return len(own & lexical.shared_terms(sentence, passage.whole).keys()) / len(own) if own else 0


def support(task: str, sentence: str, passages: Sequence[Passage]) -> Passage | None:
    """The passage that has every figure and name of a sentence or, if it has none, half of its own words."""
    whole = [
        it for it in passages if lexical.shared_terms(sentence, it.whole) and not _invented(sentence, it.whole, task)
    ]
    whole.sort(key=lambda it: -(_news(sentence, task, it) + lexical.overlap(f"{task} {sentence}", it.whole)))
    is_specific = bool(_invented(sentence, "", task))
    is_yes_or_no = _YES_OR_NO.match(sentence) and "?" in task  # the one kind of answer that needs no word of its own
    return next((it for it in whole if is_specific or is_yes_or_no or 2 * _news(sentence, task, it) >= 1), None)


def quote_of(sentence: str, passage: Passage) -> str:
    parts = [part for part in _SENTENCES.split(passage.text) if part.strip()]
    whole = [part for part in parts if not unsupported(sentence, f"{part} {passage.heading} {passage.title}")]
    best = max(whole or parts, key=lambda part: lexical.overlap(sentence, part))
    return best.strip()


def cite(claims: Sequence[Claim], warnings: Sequence[str] = ()) -> Answer:
    """Number the sources in the order in which the claims use them."""
    used = [(claim, passage) for claim in claims for passage in claim.passages]
    sources = {(it.url, it.seen_from): it.title for _, it in used if it.url}
    numbers = {source: number for number, source in enumerate(sources, 1)}

    def marked(claim: Claim) -> str:
        marks = sorted({numbers[passage.url, passage.seen_from] for passage in claim.passages if passage.url})
        return f"{_CITATION.sub('', claim.text)} {''.join(f'[{mark}]' for mark in marks)}".strip()

    own = [(claim, passage) for claim, passage in used if len(claim.passages) == 1] or used  # the others are computed
    quotes = [{"quote": quote_of(claim.value or claim.text, passage), "url": passage.url} for claim, passage in own]
    quotes = list({(it["quote"], it["url"]): it for it in quotes}.values())
    listed = [
        {"title": f"{title}, seen from {place}".removeprefix(", ") if place else title, "url": url}
        for (url, place), title in sources.items()
    ]
    proof = {"kind": "answer", "quotes": quotes}
    return Answer(" ".join(map(marked, claims)), "done", listed, list(warnings), quote=quotes[0]["quote"], proof=proof)


def _computed(task: str, sentence: str, claims: Sequence[Claim]) -> list[Passage]:
    """The passages behind a sentence whose only news is arithmetic on the figures of proven claims."""
    said = " ".join(claim.text for claim in claims)
    new, given = _invented(sentence, said, task), arithmetic.figures(said)
    new = [part for part in new if part != sentence.split()[0] or not part.isalpha()]
    is_right = new and all(arithmetic.follows(part, given) for part in new)
    return list(dict.fromkeys(passage for claim in claims for passage in claim.passages)) if is_right else []


def _address(url: str) -> str:
    return unquote(urldefrag(url).url).partition("://")[2].removeprefix("www.").rstrip("/")


def _other_kind(thing: str, task: str, text: str) -> str:
    """Where the text has another word in the place of one of the thing: "hotel allowance" for "meal allowance"."""
    for lacking, head in pairwise(thing.split()):
        if lexical.held(lacking, task) and not lexical.shared_terms(lacking, text):
            found = [word for word, then in pairwise(text.split()) if lexical.held(head, then)]
            if found and all(word.isalpha() and lexical.terms(word) for word in found):
                return f"{found[0]} {head}"
    return ""


def prove(trace: Trace, text: str, passages: Sequence[Passage], urls: Collection[str]) -> list[Claim] | str:
    """The answer's claims, or what is wrong with it. `urls` are those that a tool or the user has given."""
    task, known = trace.task, set(map(_address, urls))
    if strange := [url for url in lexical.urls(text) if _address(url) not in known]:
        return f"No tool returned {strange[0]}."
    sentences = [it.strip() for it in _SENTENCES.split(_CITATION.sub("", text)) if it.strip()]
    found = {it: support(task, lexical.without_urls(it), passages) for it in sentences}
    backing: dict[str, list[Passage]] = {}
    for sentence, passage in found.items():
        if isinstance(compared := places.support(task, lexical.without_urls(sentence), passages), str):
            return compared
        backing[sentence] = compared or ([passage] if passage else [])
    proven, claims = [Claim(sentence, behind) for sentence, behind in backing.items() if behind], []
    for sentence, backed in backing.items():
        behind = backed or _computed(task, sentence, proven)
        if not behind and (invented := _invented(sentence, " ".join(it.whole for it in passages), task)):
            return f"No page says {', '.join(invented[:3])}."
        if not behind and (_invented(sentence, "", task) or len(lexical.terms(sentence)) > 8):
            return f'No page says "{shorten(sentence, 60)}".'
        if behind:  # a short sentence that no page bears out is left out
            claims.append(Claim(sentence, behind))
        elif proven and re.fullmatch(r"\w{2,4}[.!]", sentence) and sentence == sentences[0]:  # a yes or a no
            claims.append(Claim(sentence, proven[0].passages))
    if not (used := list(dict.fromkeys(passage for claim in claims for passage in claim.passages))):
        return "No page that was read says that."
    if any(passage.is_earlier_answer for passage in used):
        return claims
    done = [f"{step.move.name} {step.value or ''} {[it.value for it in step.effect.edits]}" for step in trace.made]
    about = " ".join([*done, *(f"{it.title} {it.whole} {it.url}" for it in used)])
    if trace.plan and (names := coverage.missing_names(trace, about)):
        return f"That passage is not about {', '.join(names)}."
    things = [step.thing for step in trace.plan if step.kind == "answer" and lexical.terms(step.thing)]
    for thing in things if not any(it.seen_from for it in used) else ():
        terms = lexical.held(thing, about)
        if any(lexical.held(thing, it.whole) > terms for it in passages):
            return f"Another passage says more about {thing}."
        if other := _other_kind(thing, task, about):
            return f'That passage is about "{other}".'
    return claims


def invents(task: str, text: str, passages: Sequence[Passage]) -> bool:
    """Whether a text has a figure or a name that is on no page and not in the task."""
    return bool(
        _invented(text.rstrip(".!") if len(text.split()) > 1 else "", " ".join(it.whole for it in passages), task)
    )
