"""Finds the passages behind an answer that compares one page as seen from several named browsers."""

import re
from collections.abc import Sequence

from kitfox.loop import lexical
from kitfox.loop.passages import Passage
from kitfox_core.terms import language_of
from kitfox_core.unsupported_claims import unsupported


def _mentioned(sentence: str, passages: Sequence[Passage]) -> list[str]:
    """The places that a sentence of an answer names, in its order."""
    starts = {}
    for place in {it.seen_from for it in passages if it.seen_from}:
        words = "|".join(re.escape(part.strip()) for part in re.split(r"[(),]", place) if part.strip())
        if found := re.search(rf"(?i)(?<!\w)({words})(?!\w)", sentence):
            starts[place] = found.start()
    # Elsewhere a lone "de" or "es" is more likely a word than a name.
    return (
        sorted(starts, key=starts.__getitem__) if len(starts) > 1 or language_of(sentence.split()) == "english" else []
    )


def support(task: str, sentence: str, passages: Sequence[Passage]) -> list[Passage] | str:
    """The passages of the places whose figures a sentence gives, or which figure it puts in the wrong place."""
    if not any(it.seen_from for it in passages):
        return []
    figures = sorted((it for it in unsupported(sentence, task) if re.search(r"\d", it)), key=sentence.find)
    named, behind = _mentioned(sentence, passages), list[Passage]()
    for at, figure in enumerate(figures):
        holding = [it for it in passages if not unsupported(f"x {figure}", it.text)]
        holding.sort(key=lambda it: lexical.overlap(f"{task} {sentence}", it.whole))
        best = {it.seen_from: it for it in holding}
        wanted = [named[at]] if len(named) == len(figures) else named
        if best and len(named) == len(figures) and named[at] not in best:
            return f"Seen from {named[at]}, the page does not say {figure}."
        behind += [best[place] for place in wanted if place in best] or holding[-1:]
    is_whole = not unsupported(sentence, " ".join([task, *(it.whole for it in behind)]))
    return list(dict.fromkeys(behind)) if is_whole and any(it.seen_from for it in behind) else []
