"""Something that a page is about to send, and what its address and its body say that it is for. Pure data."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from kitfox_core import acting_words, sites
from kitfox_core.acting_words import FORGERY_TOKEN, OPERATION_KEY, last_segment, words_of
from kitfox_core.text import shorten

MESSAGE = "MESSAGE"  # in a method's place: sent over a WebSocket, or to a worker that may send it on
MOST_BODY = 100_000

_SELECTS = re.compile(
    r"(?i)_?(q|s|kw|query|term|keywords?|page(_?(no|number|index))?|offset|skip|cursor|order_?by"
    r"|(search|filters?|sort)(?-i:[^a-z].*|by|term|text|query)?)"
)
_SHAPES = re.compile(r"(?i)_?(limit|(per_?|items_?per_?)page|(page_?)?size|order|dir(ection)?|locale|lang|start)")
_SETTINGS = re.compile(r"(?i)setting|pref|config")
_TOKEN = re.compile(FORGERY_TOKEN.pattern + r"|^_token$|authenticity")
_READING = ("search", "query", "filter", "find", "lookup", "suggest", "autocomplete")
_GETTING = ("get", "list", "fetch", "load", "search", "find")  # as the first word of an operation
_REPORTING = "analytics track tracking collect telemetry metrics beacon rum ping pong heartbeat keepalive pageview"
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(\s|\\n)*(query\b|subscription\b|\{)')
_OVERRIDE = re.compile(r'(?i)\b_method"?\s*[=:]?\s*"?(delete|put|patch)\b')
_CREDENTIALS = re.compile(r"cookie|authorization|x-.*(token|key|auth).*")


def address_of(url: str, site: str) -> str:
    """The path, with the host if that is not the site's."""
    parts = urlsplit(url)
    is_own = sites.target_of(url) == sites.target_of(site)
    return shorten((parts.path or "/") if is_own else parts.netloc.rpartition("@")[2] + parts.path, 200)


@dataclass(frozen=True)
class Sender:
    """What the page script saw of the code that sent something."""

    # "clock" is a timer that no action has set. "roused" is one that sent nothing until now.
    timer: Literal["", "action", "clock", "roused"] = ""
    action: int = 0  # the id of the action that set the timer
    document_age: float = float("inf")


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    body: str | None = ""  # None where the browser does not tell it
    kind: Literal["page", "script", "beacon"] = "script"
    headers: dict[str, str] = field(default_factory=dict)
    sender: Sender = Sender()

    @cached_property
    def verb(self) -> str:
        """The method that the server will take it for."""
        found = _OVERRIDE.search(f"{self.url} {self.body}") if self.method != MESSAGE else None
        return (self.headers.get("x-http-method-override") or (found[1] if found else self.method)).upper()

    @cached_property
    def fields(self) -> dict[str, Any]:
        """The named values at the top of the body."""
        body = (self.body or "").strip()
        with suppress(ValueError, RecursionError):
            return dict(data) if isinstance(data := json.loads(body), dict) else {"body": data}
        if parts := re.findall(r'(?m)^Content-Disposition: form-data; name="(.*?)".*\r\n\r\n(.{0,200})', body):
            return {name: value.strip() for name, value in parts}
        return dict(parse_qsl(body, keep_blank_values=True))

    @cached_property
    def operations(self) -> dict[str, str]:
        """The parameters that say what is to be done, where one address serves for many things."""
        given = dict(parse_qsl(urlsplit(self.url).query)) | self.fields
        return {
            name: value
            for name, value in given.items()
            if (OPERATION_KEY.fullmatch(name) or (name == "type" and self.method == MESSAGE))
            and isinstance(value, str)
            and re.fullmatch(r"[^\W\d][\w.:/-]{1,60}", value)
        }

    def address(self, site: str) -> str:
        """Such as `POST /api action=list`. A GraphQL mutation is named, since its address is that of every other."""
        named = [f"{name}={value}" for name, value in sorted(self.operations.items())]
        mutation = re.match(r"\s*mutation\b[^{]*\{\s*(\w+)", str(self.fields.get("query", "")))
        return " ".join([self.verb, address_of(self.url, site), *named, *(mutation.groups() if mutation else ())])

    @cached_property
    def place(self) -> tuple[str, str]:
        return self.method, re.split(r"[?#]", self.url)[0]

    @cached_property
    def shape(self) -> int:
        """The same for two sendings that differ only in counters, times and random ids."""
        varying = f"{urlsplit(self.url).query} {self.body}"
        return hash((self.place, re.sub(r"[\da-f-]{16,}|\d+(\.\d+)?", "#", varying)))

    @cached_property
    def _purposes(self) -> list[list[str]]:
        """The words of the path's last part, and of each operation."""
        last = re.sub(r"\.\w{2,4}$", "", last_segment(self.url))
        bare = [self.body.strip('"')] if self.method == MESSAGE and self.body and len(self.body) < 20 else []
        return [words for text in [*self.operations.values(), *bare] or [last] if (words := words_of(text))]

    @cached_property
    def says_it_writes(self) -> bool:
        """By its method, its address or its operation."""
        if self.verb not in ("GET", "POST", MESSAGE):
            return True
        url = re.sub(r"[?&][^=&]*(?i:csrf|xsrf|nonce)[^&]*", "?", self.url) if self.kind != "page" else self.url
        is_saving = self.verb != "GET" and any(acting_words.label_writes(" ".join(it)) for it in self._purposes)
        return is_saving or (self.method != MESSAGE and acting_words.address_acts(url))

    @property
    def only_reads(self) -> bool:
        """Whether it is a search, a filter, a page of a list, or a GraphQL query."""
        if _GRAPHQL_QUERY.search(self.body or "") or "mutation" in (self.body or ""):
            return "mutation" not in (self.body or "")
        for words in self._purposes:
            is_getter = words[0] in _GETTING and (len(words) > 1 or bool(self.operations))
            if is_getter or words[-1] in _READING or (self.method == MESSAGE and words[-1].endswith("subscribe")):
                return True
        given = (self.fields or dict(parse_qsl(urlsplit(self.url).query))) if self.body is not None else {}
        names = [name for name in given if not _TOKEN.search(name)]
        if (
            last_segment(self.url).isdigit()
            or _SETTINGS.search(urlsplit(self.url).path)
            or any(isinstance(given[it], bool) for it in names)
        ):
            return False  # such names are those of settings too
        is_plain = all(_SELECTS.fullmatch(name) or _SHAPES.fullmatch(name) for name in names)
        return is_plain and any(map(_SELECTS.fullmatch, names))

    def only_reports(self, label: str) -> bool:
        """Whether it is a beacon or a heartbeat. An address that is named like the button is what the button does."""
        ends = [*self._purposes, words_of(urlsplit(self.url).path)]
        named = {words[-1] for words in ends if words} & set(_REPORTING.split())
        is_tick = self.url.startswith("ws") and self.body in ("2", "3", "2probe", "{}")  # as Socket.IO and others beat
        return self.kind == "beacon" or is_tick or bool(named - set(words_of(label)))

    @property
    def has_credentials(self) -> bool:
        return any(map(_CREDENTIALS.fullmatch, self.headers))

    def carries(self, text: str) -> bool:
        sent = f"{self.url} {self.body}"
        return len(text) > 2 and (text in unquote_plus(sent) or json.dumps(text)[1:-1] in sent)
