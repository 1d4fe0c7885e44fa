"""What code can tell from the words of a task, and how far two texts agree."""

import re
from functools import lru_cache

from kitfox_core.terms import Query, language_of
from kitfox_core.vault import key_of

_QUOTE = re.compile(r'"([^"]+)"|“([^”]+)”|«\s*([^»]+?)\s*»|「([^」]+)」|`([^`]+)`|(?<!\w)[\'‘]([^\'’]+)[\'’](?!\w)')
_URL = re.compile(r"https?://[^\s<>\"“”`]+")
_HOST = re.compile(
    r"(?<![\w@./-])(?:localhost:\d+|(?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|gov|edu|info|de|fr|uk|jp))\b(?:/\S*)?", re.I
)
_ASKS = re.compile(
    r"[?？](\s|$)|\b(tell me|find out|give me|let me know|report|summari[sz]e|explain|describe)\b"
    r"|\b(check|see|know|wonder(ing)?|remind me|(check|look|read) [^.]* for)"
    r" (what|which|who|when|where|why|how|whether)\b"
    r"|(^|[.!:,]\s+|\band\s+)(what|which|who|when|where|why|how|list|extract|say)\b",
    re.I,
)

_SEEKS = re.compile(r"(please )?(find|look up|show me|search (the web|online))\b", re.I)
_ACTS = re.compile(
    r"\b(click|press|tap|submit|fill|type|enter|select|choose|tick|delete|remove|reply|forward|send|book|buy|order"
    r"|log ?in|log ?out|sign|add|save|mark|edit|open|go|scroll|close|set|change|respond|upload|post|pay)\b",
    re.I,
)
_CHANGES = (
    "create|make (?:a new|one)|update|rename|(?:re)?assign|reopen|move|archive|approve|cancel|comment|tag|label|enable"
    "|disable|turn (?:on|off)|(?:un)?subscribe|invite|register|restore|untick|uncheck|put|attach"
)
# An order in the form of a question.
_REQUEST = re.compile(
    r"\b(?:can|could|will|would) you (?:please |kindly )?"
    rf"(?={_ACTS.pattern}|(?:{_CHANGES}|make(?! out|( any)? sense))\b)"
    r"((?:(?!\b(?:what|which|who|when|where|why|how|whether|if)\b)[^?])*)\?",
    re.I,
)
# Words about how to find the answer, which say nothing about where it stands.
_ERRAND = re.compile(
    r"\b(please|tell me|remind me|find out|let me know|look up|(search|on|from|use|using) the (web|internet)( for)?"
    r"|search( for)?|according to|(on|in|from|of) (this|that|the) (page|site|wiki|docs|documentation)"
    r"|this site for|go (to|through)|open(?= +(and|,|the )))\b",
    re.I,
)


def quotes(task: str) -> list[str]:
    return list(dict.fromkeys(next(filter(None, groups)) for groups in _QUOTE.findall(task)))


def urls(text: str, bare: bool = False) -> list[str]:
    """The URLs in a text, without the punctuation after them. With `bare`, also names like example.com."""
    found = _URL.findall(text) + (_HOST.findall(_URL.sub(" ", text)) if bare else [])
    trimmed = (url.rstrip(".,;:!?'*]") for url in found)
    return list(dict.fromkeys(url.rstrip(").") if url.count(")") > url.count("(") else url for url in trimmed))


def as_written(text: str, task: str) -> str:
    """Text that a model copied from the task, without the stray marks that it picked up on the way."""
    core = text.strip(" ?!.,:;'\"[]")
    return core if text not in task and core and core in task else text


def without_urls(text: str) -> str:
    return " ".join(_URL.sub(" ", text).split())


def with_secrets_quoted(task: str) -> str:
    """Each secret that a task names, as `the secret shop` or by its placeholder, becomes a quoted value."""
    named = r"""\b(?:the|my) (?:stored )?secret (?:named |called )?["'“]?(?!in\b|for\b|to\b|of\b)([\w-]+)["'”]?"""
    if re.search(r"(?i)\b(log|sign) ?in|password", task):
        task = re.sub(named, lambda found: f"{{{{secret:{key_of(found[1])}}}}}", task)
    return re.sub(r"""["'“]?(\{\{(?:secret|totp):[\w-]+\}\})["'”]?""", r'"\1"', task)


def is_question(task: str) -> bool:
    """Whether the user wants to be told something, and not only to have something done."""
    words = _REQUEST.sub(r"\1.", _QUOTE.sub("it", without_urls(task)))
    return bool(_ASKS.search(words) or (_SEEKS.match(words) and not acts(words)))


def acts(task: str) -> bool:
    """Whether a task has a verb for doing something on a page."""
    return bool(_ACTS.search(task))


def change_verb(task: str) -> str:
    """The first verb for changing something, which a button may begin with."""
    found = re.search(rf"(?i)\b({_CHANGES}|close|mark|publish|share|merge|accept|reject)\b", _QUOTE.sub("it", task))
    return found[1] if found else ""


def topic(task: str) -> str:
    """What a task asks about: its last question if it has one, without the words that only send on an errand."""
    sentences = re.split(r"(?<=[.!?:])\s+", without_urls(task))
    asked = [sentence for sentence in sentences if is_question(sentence)]
    about = asked[-1] if asked else " ".join(sentences)
    if asked and sentences[0] != about and re.search(r"\b(it|its|that|this|they|their)\b", about):  # it points back
        about = f"{', '.join(quotes(task)) or sentences[sentences.index(about) - 1]} {about}"
    return without_errand(about) or task


def without_errand(task: str) -> str:
    return " ".join(_ERRAND.sub(" ", without_urls(task)).split())


@lru_cache(maxsize=64)
def _query(text: str) -> Query:
    return Query(text, language_of(text.split()))


def shared_terms(wanted: str, text: str) -> dict[str, float]:
    """The telling words of `wanted` that `text` holds too, in any inflection, each with its weight."""
    query = _query(without_urls(wanted))
    found: dict[str, float] = {}
    for token in set(text.split()):
        for term, share in query.terms_in(token).items():
            if query.weights[term] > 0.1:
                found[term] = max(found.get(term, 0), query.weights[term] * min(share, 1))
    return found


def is_telling(word: str) -> bool:
    return bool(shared_terms(word, word))


def overlap(wanted: str, text: str) -> float:
    """How much of `wanted` is in `text`, from 0 to 1."""
    total = sum(weight for weight in _query(without_urls(wanted)).weights.values() if weight > 0.1)
    return sum(shared_terms(wanted, text).values()) / total if total else 0


def best_lines(wanted: str, text: str, count: int) -> list[str]:
    """The lines of a text that have most in common with `wanted`, in their order."""
    lines = list(dict.fromkeys(text.splitlines()))
    scores = {line: overlap(wanted, line) for line in lines}
    best = set(sorted(lines, key=lambda line: -scores[line])[:count])
    return [line for line in lines if line in best and scores[line]]


def file_names(task: str) -> list[str]:
    quoted = re.findall(r"""["“]([^"”]+\.\w{2,4})["”]""", task)
    return quoted or re.findall(r"(?<![\w@./-])[\w./-]+\.[a-z]\w{1,3}(?![\w@-]|\.\w)", task)


def wanted_fields(task: str) -> list[str]:
    """What "extract all book titles and prices from ..." lists, each in the singular."""
    listed = re.search(
        r"(?is)\b(?:extract|list)\b(.*?)(?:\b(?:from|on|in|at|of|for|as|into|here)\b|[.?!]|$)", without_urls(task)
    )
    parts = re.split(r"(?i),|&|\b(?:and|with)\b", listed[1]) if listed else []
    filler = r"(?i)\b(all|every|each|the|their|its|an?|this|these|table|rows?|data|everything|list|page)\b|[\"“”]"
    names = [" ".join(re.sub(filler, "", part).split()) for part in parts]
    plural = r"(?<=ss)es$|(?<=[^su])s$"
    return list(dict.fromkeys(re.sub(plural, "", re.sub(r"(?<=[^v])ies$", "y", name)) for name in names if name))
