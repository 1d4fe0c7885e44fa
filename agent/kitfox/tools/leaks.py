"""Keeps what was read on signed-in and private pages from going to another site without the user's yes."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from kitfox.conversation.records import Answer, Call, Record, Result
from kitfox.tools.approvals import Approvals
from kitfox.tools.copied_text import Corpus, is_copied
from kitfox.tools.toolbox import Output, Toolbox
from kitfox_core import sites
from kitfox_core.consent import Question
from kitfox_core.secret_store import PLACEHOLDER
from kitfox_core.text import shorten

TOPIC = "private text"
SEARCH, ATTACHED = "the search engine", "an attached file"

_URL = re.compile(r"https?://[^\s<>\"“”`]*[^\s<>\"“”`.,;:!?)]", re.I)
_ADDRESS_WORDS = "http https www html php index search query page wiki"
_TYPED = ("text", "value", "fields", "key", "code")
_RESUMED_RECORDS = 400  # no earlier one reaches a prompt


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _site(address: str) -> str:
    """Where an address leads, as loosely as it may be written. A search shortcut is a site of its own."""
    address = re.sub(r"[\t\r\n]", "", address).strip().strip("<>\"'")
    if address.startswith("@"):
        return address.split()[0].lower()
    if re.match(r"https?:", address, re.I):
        return sites.origin_of(address)
    target = sites.target_of(f"http://{address.lstrip('/')}")
    is_local = target and sites.reach_of_name(target.host) != "public"
    return sites.origin_of(f"{'http' if is_local else 'https'}://{address.lstrip('/')}")


def _after_host(address: str) -> str:
    return re.sub(r"^\W*(https?://)?[^/?#\s]*", "", address, flags=re.I)


def _tokens(link: str) -> list[str]:
    """The parts of an address that may be an id or a key."""
    return [it for it in re.findall(r"\w+", unquote(_after_host(link))) if len(it) > (15 if it.isalpha() else 3)]


def _pieces(text: str) -> list[list[str]]:
    """The parts of an address, with and without the names of its parameters."""
    return [re.split(r"[/?&#=;]", it) for it in (text, re.sub(r"[?&#;][^=&#]*=", "/", text))]


class LeakGuard:
    """That of one conversation."""

    def __init__(self, toolbox: Toolbox, approvals: Approvals, earlier: Sequence[Record]) -> None:
        self._toolbox, self._approvals, self._earlier = toolbox, approvals, list(earlier[-_RESUMED_RECORDS:])
        self._private = set[str]()  # sites
        self._signed_in_tabs = set[str]()
        # By all that know it already: the site that it was read on, where an address leads, and a search engine.
        self._read = defaultdict[tuple[str, ...], Corpus](Corpus)
        self._labels = defaultdict[str, set[str]](set)  # of the links that stand on private pages
        self._open_links = set[str]()  # those that a search, a public page or their own site gave
        self._results = set[str]()  # the addresses that a search gave
        self._keys = defaultdict[str, str](str)  # the last characters pressed on each site

    async def _tab_site(self, call: Call) -> str:
        number = re.sub(r"\D", "", str(call.arguments.get("tab_id", "")))
        tabs = (await self._toolbox.call("list_tabs", {})).meta.get("tabs", []) if number else []
        return next((sites.origin_of(it["url"]) or it["url"] for it in tabs if it["tab_id"] == f"t{number}"), "")

    async def _is_private(self, site: str, url: str) -> bool:
        if (
            site in self._private
            or not (target := sites.target_of(site))
            or sites.reach_of_name(target.host) != "public"
        ):
            return True
        return bool((await self._toolbox.call("is_private", {"url": url})).meta.get("is_private", True))

    async def _is_indexed(self, url: str, tab: str) -> bool:
        """Whether the search engine knows a page's text already: it has listed the page, which was read as nobody."""
        if url not in self._results or tab in self._signed_in_tabs:
            return False
        return not (await self._toolbox.call("is_private", {"url": url})).meta.get("has_login", True)

    async def note(self, call: Call, output: Output, signs_in: bool = False) -> None:
        """Take in a reply. With `signs_in`, the call gave a password."""
        meta, arguments = output.meta, call.arguments
        for found in (self._open_links, self._results):
            found.update(it["url"] for it in meta.get("results", []))
        if call.tool in self._toolbox.others or meta.get("declined"):
            return
        url = meta.get("url") or ("" if output.error else _site(str(arguments.get("url", ""))))
        if not (site := sites.origin_of(url) or await self._tab_site(call)):
            return
        tab = meta.get("tab_id", "")
        if signs_in or call.tool == "take_back" or PLACEHOLDER.search(str(arguments)):
            self._signed_in_tabs.add(tab)
            self._private.add(site)
        elif "url" in arguments:  # a login leads on by forms and redirects, and not by an address
            self._signed_in_tabs.discard(tab)
        if is_private := bool(tab and tab in self._signed_in_tabs) or await self._is_private(site, url or site):
            self._private.add(site)
        outline = meta.get("outline", {})
        controls = outline.get("controls", meta.get("controls", []))
        shown = [[it.get(name) for name in ("label", "value", "options", "menu", "hint")] for it in controls]
        lines = [line[0] for line in outline.get("lines", [])]
        text = "\n".join(_strings([re.sub(r"\[e\d+\]|tab_id: \w+", " ", output.text), meta.get("title"), lines, shown]))
        index = (SEARCH,) if is_private and await self._is_indexed(url, tab) else ()
        links = [(it, "") for it in [url, *_URL.findall(text)]]
        # A reply may repeat what the model wrote, and so vouch for an address that it made up.
        is_echo = output.error or bool({*_TYPED, "query", "question", "schema"} & set(arguments))
        for link, label in links + [(it["href"], it.get("label", "")) for it in controls if it.get("href")]:
            if not is_echo and (not is_private or _site(link) == site):
                self._open_links.add(link)
            if is_private:
                self._labels[link].add(label)
                self._read[site, _site(link), *index].add(_tokens(link))
        if is_private:
            self._read[site, site, *index].add([_URL.sub(" ", text)])

    def attach(self, text: str, open_to: Collection[str]) -> None:
        """The text of the user's files is private, except to the sites that they were attached for."""
        for known_to in [it for it in self._read if it[0] == ATTACHED]:
            del self._read[known_to]
        self._read[ATTACHED, *open_to].add([text])

    async def _recall(self) -> None:
        """A resumed conversation has read what its records hold, and its answers may repeat that."""
        records, self._earlier, call, url = self._earlier, [], Call("", {}), ""
        for record in records:
            if isinstance(record, Call):
                call = record
            elif isinstance(record, Result) and record.url:
                # Its cookies may be gone by now, so a site counts as private if anything was typed there.
                was_typed = any(name in call.arguments for name in _TYPED)
                await self.note(call, Output(record.seen, meta={"url": record.url}), was_typed)
                url = record.url if sites.origin_of(record.url) in self._private else url
            elif isinstance(record, Answer) and url:
                await self.note(Call("", {}), Output(record.text, meta={"url": url}))
                url = ""

    def _source(self, site: str, readings: list[list[str]], free: str = "") -> str:
        """The other site that the text was read on, if there is one."""
        others = [(known_to[0], read) for known_to, read in self._read.items() if site not in known_to and read.run]
        if not (site and others):
            return ""
        allowed = Corpus(said := self._approvals.said, unquote(said), free)
        return next((source for source, read in others if any(is_copied(it, read, allowed) for it in readings)), "")

    def _in_address(self, address: str) -> str:
        if address in self._open_links or address.strip().lower() in ("back", "forward", "reload"):
            return ""
        site, rest, free = _site(address), _after_host(address), _ADDRESS_WORDS
        if address in self._labels:  # a link's path names its page, as its label does
            path = re.split(r"[?#]", rest)[0]
            free = " ".join([free, *re.findall(r"\b[a-z]+\b", path), *self._labels[address]])
            return self._source(site, _pieces(rest)[1:], free)
        is_linked = any(site in known_to for known_to in self._read)
        subdomains = [] if is_linked or sites.literal(host := urlsplit(site).hostname or "") else host.split(".")[:-2]
        login = re.findall(r"^\s*(?:https?://)?([^/?#]+)@", address, re.I)
        return self._source(site, _pieces("/".join([*login, *subdomains, rest])), free)

    async def _find(self, call: Call, href: str) -> tuple[str, str]:
        """The site that the call sends to, and the one whose text it carries."""
        arguments = call.arguments
        if call.tool in self._toolbox.others or call.tool == "search":
            site = SEARCH if call.tool == "search" else f"the tool {call.tool}"
            sent = list(_strings(arguments.get("query") if call.tool == "search" else arguments))
            return site, self._source(site, [sent, *(_pieces(" ".join(sent)) if _URL.search(str(sent)) else [])])
        if address := PLACEHOLDER.sub("", str(arguments.get("url") or href)):
            return _site(address), self._in_address(address)
        typed = [PLACEHOLDER.sub("", it) for it in _strings([arguments.get(name) for name in _TYPED])]
        if not typed or call.tool == "wait_for":
            return "", ""
        site = await self._tab_site(call)
        if call.tool == "press_key" or arguments.get("action") in ("press", "press_key"):
            self._keys[site] = (self._keys[site] + "".join(it for it in typed if len(it) == 1))[-40:]
            typed = [self._keys[site]] if any(len(it) == 1 for it in typed) else []
        return site, self._source(site, [typed])

    async def refusal(self, call: Call, saved: Call | None = None, href: str = "") -> Output | None:
        """None if the call may be made. `saved` is the call without passwords, and `href` the link that it clicks."""
        await self._recall()
        if call.given or not self._read:
            return None
        site, source = await self._find(call, href)
        if not source:
            return None
        shown = {name: it for name, it in (saved or call).arguments.items() if name not in ("tab_id", "ref")}
        sent = shorten(href or json.dumps(shown, ensure_ascii=False), 600)
        question = Question(TOPIC, site, f"send text that was read on {source} ({call.tool} {sent})")
        return None if await self._approvals.allows(question) else self._approvals.declined(question)
