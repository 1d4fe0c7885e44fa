"""Checks an answer against what was really read, and names its sources."""

from dataclasses import replace
from urllib.parse import unquote, urldefrag

from kitfox import wording
from kitfox.records import Answer
from kitfox.situation import Situation
from kitfox_core.specifics import unsupported

_MOST_SOURCES = 4


def _address(url: str) -> str:
    return unquote(urldefrag(url).url).partition("://")[2].removeprefix("www.").rstrip("/")


def _sources(answer: str, situation: Situation) -> list[dict[str, str]]:
    """The pages that the answer cites or draws on; failing that, the last one read."""
    readings = {url: reading for url, reading in situation.readings.items() if url.startswith("http")}
    current = [url for url, reading in readings.items() if reading.turn == situation.turn]
    cited = {_address(url) for url in wording.urls(answer)}
    asked = wording.shared_terms(answer, situation.task)
    terms = {url: wording.shared_terms(answer, readings[url].text).keys() - asked for url in reversed(readings)}
    chosen = [url for url in readings if _address(url) in cited]
    covered = {term for url in chosen for term in terms[url]}
    while terms and len(chosen) < _MOST_SOURCES:
        best = max(terms, key=lambda url: len(terms[url] - covered))
        if len(terms[best] - covered) < (2 if chosen or best not in current else 1):
            break
        chosen.append(best)
        covered |= terms.pop(best)
    return [{"title": readings[url].title, "url": url} for url in chosen or current[-1:]]


def checked(answer: Answer, situation: Situation) -> Answer:
    """The answer with its sources, and a warning for each thing in it that no tool returned."""
    known = {_address(url) for url in situation.known_urls}
    warnings = [f"No tool returned {url}." for url in wording.urls(answer.text) if _address(url) not in known]
    read = " ".join([situation.task, *(f"{page.title} {page.text}" for page in situation.readings.values())])
    if situation.deeds and answer.outcome == "done" and (missing := unsupported(answer.text, read)):
        warnings.append(f"Not found in what was read: {', '.join(missing[:5])}.")
    last = situation.deeds[-1] if situation.deeds and answer.outcome == "done" else None
    if last and situation.last_error:
        warnings.append(f"The last step went wrong: {situation.last_error}")
    elif last and last.control and not last.changed:
        warnings.append("The last step changed nothing on the page.")
    return replace(answer, sources=_sources(answer.text, situation), warnings=[*answer.warnings, *warnings])
