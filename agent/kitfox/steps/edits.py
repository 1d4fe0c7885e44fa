"""Reads a task that adds, changes or deletes a record: which record it is about, and the new value."""

import re
from dataclasses import dataclass

from kitfox import wording

_QUOTED = r"""(?:"[^"]+"|“[^”]+”|`[^`]+`|'[^']+'(?!\w))"""
_ORDER = r"(?:^|(?<=[.,;:] )|\b(?:and|then|so|please|you|to) )"
_VERB = re.compile(
    rf"{_ORDER}(?:(?P<add>add|create|set up(?= an? )|(?:make|register|start|open|file|log|raise)(?= a new))"
    r"|(?P<delete>delete|remove)|(?P<change>change|rename|update|edit|set|correct|open(?=.*\bsave\b))"
    r"|(?P<touch>mark|(?:re)?assign|close|reopen|move|archive|approve|cancel|comment on|reply to)) ",
    re.I,
)
_ARTICLE = r"(?:(?:the|my|our|an?|new|another) )*"
_KIND = r"(?P<kind>(?:(?!(?:of|for|to|from|in|on|with|and|as|named|called|titled|this|that|it)\b)[a-z]+ ){0,2})"
_NAMED = rf"{_ARTICLE}{_KIND}(?:(?:named|called|titled) )?(?P<name>{_QUOTED})"
# Without quotation marks, only a usual kind of record tells that the next word is its name.
_RECORDS = "user account customer contact member employee group project product issue ticket order invoice task item"
_BARE = re.compile(
    rf"\b(?P<kind>(?i:{_RECORDS.replace(' ', '|')})) #?"
    r"(?P<name>[\w@.-]*[\d_@][\w@.-]*\w|\d+|[A-Z]\w+(?: [A-Z]\w+)?|(?!it\b)[a-z]+(?= to |\.?$))"
)
_TEXT = rf"(?:(?P<quoted>{_QUOTED})|(?P<bare>[^\"“,;]+?)(?=\.?$|[,;]|\. | (?:and|then|with|for|in) ))"
_VALUE = re.compile(rf"\bto {_TEXT}")
_CALLED = re.compile(rf"(?:named|called|titled|with the (?:name|title)) {_TEXT}")
_APPOSED = re.compile(rf"[,:]? (?P<quoted>{_QUOTED})")
_ATTACHED = re.compile("comment|reply|answer|remark")  # these go on a record that is there already


@dataclass(frozen=True)
class Edit:
    verb: str = ""  # "add", "change", "delete" or none
    span: tuple[int, int] = (0, 0)  # of the verb in the task
    kind: str = ""  # "group"
    subject: str = ""  # the name of the record that is to change or go
    value: str = ""  # what something is changed to
    before_value: str = ""  # the words that say what
    renames: bool = False  # the value takes the subject's own place

    def is_kind(self, text: str) -> bool:
        """Whether a label is the kind's name, in any inflection."""
        return bool(self.kind) and wording.overlap(text, self.kind) > 0.9

    def stands_in(self, text: str) -> bool:
        start = r"(?<![\d.:-])" if self.subject.isdecimal() else "(?<![a-z0-9])"  # a number may follow its kind at once
        return bool(self.subject and re.search(rf"{start}{re.escape(self.subject)}(?![a-z0-9])", text, re.I))


def _text(found: re.Match[str]) -> str:
    return found["quoted"][1:-1] if found["quoted"] else found["bare"]


def _subject(verb: str, rest: str) -> re.Match[str] | None:
    direct = re.match(_NAMED, rest)
    owner = re.search(rf"\b(?:of|for) {_NAMED}(?= to )", rest) if verb == "change" else None
    return owner or direct or _BARE.search(re.sub(_QUOTED, lambda quote: "=" * len(quote[0]), rest))


def read(task: str) -> Edit:
    hidden = re.sub(_QUOTED, lambda quote: "=" * len(quote[0]), task)
    if wording.is_question(task) or not (found := _VERB.search(hidden)) or not (verb := found.lastgroup):
        return Edit()
    rest, span = task[found.end() :], found.span(verb)
    if verb == "add":
        kind = re.match(rf"(?:an?|another) (?:new )?{_KIND}", re.sub(r"[,:.]|$", " ", rest))
        if not kind or not kind["kind"] or _ATTACHED.search(kind["kind"]):
            return Edit()
        called = _CALLED.match(rest, kind.end()) or _APPOSED.match(rest, kind.end() - 1)
        title = _text(called) if called else ""
        return Edit(verb, span, kind["kind"].strip(), value=title)
    if verb == "change" and (earlier := wording.quotes(task[: found.start()])) and rest.startswith("it to "):
        new = _VALUE.search(rest)
        return Edit(verb, span, "", earlier[-1], _text(new) if new else "", renames=True)
    subject = _subject(verb, rest)
    if verb == "touch" and not (
        subject and (subject["kind"] or rest.startswith(" to ", subject.end()))
    ):  # as in: Close "Help"
        return Edit()
    verb = "change" if verb == "touch" else verb
    name = subject["name"] if subject else ""
    name = name[1:-1] if re.fullmatch(_QUOTED, name) else name
    kind_name, end = (subject["kind"].strip().lower(), subject.end()) if subject else ("", 0)
    value = _VALUE.search(rest, end) if verb == "change" else None
    if not value:
        return Edit(verb, span, kind_name, name)
    is_direct = subject is not None and not re.search(r"\b(of|for)\b", rest[: subject.start("name")])
    word, follows = task[slice(*span)].lower(), is_direct and value.start() == end + 1
    renames = word == "rename" or (word == "change" and follows and bool(value["quoted"]))
    return Edit(verb, span, kind_name, name, _text(value), rest[: value.start() + 2], renames)
