"""Works out which moves are possible now, beyond those on the page's controls."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import urldefrag

from kitfox import wording
from kitfox.records import Answer, Call
from kitfox.steps import finishing
from kitfox.steps.acting import Acting
from kitfox.steps.kinds import is_onward, reveals
from kitfox.steps.menu import FREE_TEXT, Move, fixed
from kitfox.steps.plan import Plan
from kitfox_core.model import ToolSpec
from kitfox_core.text import shorten

_WANTS_WEB = "search|look up|web|online|website|site|latest|today|current|news|docs|documentation"
_CHOOSES_FILE = re.compile("upload|attach|choose|browse|file", re.I)
_SCROLLS_TO = re.compile(r"\bscroll\b.* to the (top|bottom|end)\b", re.I)
_FIELD_NAMES = {"type": "array", "items": {"type": "string", "maxLength": 40}, "minItems": 1, "maxItems": 6}
_MOST_SEARCHES, _MOST_RESULTS = 2, 3
_PATIENCE = 4  # steps; before that, giving up is offered only when nothing looks promising
_NOT_FOUND = "I could not find that in the pages I read."
_CANNOT = "I could not do that with what the page offers."
_DONE = Move("done", "yes", lambda _: Answer(""))  # the words come from the record


class Moves:
    def __init__(self, plan: Plan, others: Mapping[str, ToolSpec], uploads: bool = False) -> None:
        self._plan, self._now, self._others = plan, plan.situation, others
        self._tab, self._uploads = plan.situation.tab_id, uploads

    def all(self) -> list[Move]:
        now, plan = self._now, self._plan
        if now.dialog:
            return list(self._dialog())
        if now.openers and not self._tab:  # the popup has closed itself
            return list(self._back())
        if not now.deeds and (named := wording.urls(now.task)):  # the user said where to start
            return [self._open(url, url) for url in named]
        if uploading := list(self._uploading()):
            return uploading
        if self._tab and (edge := _SCROLLS_TO.search(plan.mentions.clauses[0])) and not self._did("scroll"):
            direction = "top" if edge[1].lower() == "top" else "bottom"
            return [fixed("scroll", direction, "scroll", tab_id=self._tab, direction=direction)]
        if not (plan.left and not plan.typed) and (objection := finishing.objection(plan)):
            return [Move("give_up", "refused", lambda _: Answer(f"The form was turned down: {objection}", "gave_up"))]
        if finishing.is_complete(plan) and not plan.mentions.says("summari[sz]e|extract"):
            return [self.giving_up() if finishing.was_turned_away(plan) or now.last_error else _DONE]
        if whole_page := list(self._whole_page()):
            return whole_page
        acting = list(Acting(plan).moves()) if self._tab else []
        is_hunting = (
            len(acting) == 1 and plan.sought and not plan.is_question and any(map(reveals, plan.shown.values()))
        )
        is_adding = plan.edit.verb == "add" and not any(control.method == "post" for control in plan.left)
        if acting and (self._is_bound or is_hunting) and not is_adding:
            return acting
        if self._tab and (lost := self._without_record(acting)):
            return lost
        if acting and self._is_bound:
            return acting
        if not now.deeds and self._tab and plan.is_question and (now.next_offset or now.query):
            topic = wording.topic(now.task)  # a new question about a long page starts with a look for it
            return [fixed("find", topic, "read_tab", tab_id=self._tab, query=topic)]
        tries = [deed for deed in plan.acts if not (deed.control and is_onward(deed.control))]
        if plan.is_question and sum(deed.navigated or not deed.control for deed in tries) > _PATIENCE + 1:
            return [*self.ending(), self.giving_up()]
        opening = list(self._opening())
        tools = [
            Move("use", name, lambda reply: Call(reply["use"], reply["with"]), {"with": tool.parameters})
            for name, tool in self._others.items()
        ]
        promising = any(move.verb in ("click", "open", "fill", "select") for move in [*opening, *acting])
        may_give_up = bool(plan.acts or now.last_error) and (not promising or len(now.deeds) > _PATIENCE)
        return [*opening, *acting, *self._reading(), *tools, *self.ending(), *[self.giving_up()] * may_give_up]

    def _without_record(self, acting: list[Move]) -> list[Move]:
        """The moves while the record that the task names, or the button that deletes or adds one, is not in view."""
        plan, now = self._plan, self._now
        if plan.record.is_elsewhere and not self._unopened():
            if plan.record.is_missing or not (acting or now.next_offset):
                text = f'I could not find "{plan.edit.subject}", and changed nothing.'
                return [Move("give_up", "not found", lambda _: Answer(text, "gave_up"))]
            return acting if plan.record.ways(list(plan.shown.values())) else []
        query = {"delete": "delete", "add": "" if plan.entries else "add create new"}.get(plan.edit.verb)
        is_unseen = (now.next_offset or now.query) and not (plan.record.starters or plan.record.field)
        if query and is_unseen and not self._did("read_tab", query=query):
            return [fixed("find", query, "read_tab", tab_id=self._tab, query=query)]
        return []

    @cached_property
    def _is_bound(self) -> bool:
        """Whether the task itself says what comes next, so that nothing else makes sense."""
        plan = self._plan
        pending = plan.left or plan.unsent or plan.calendar_step or plan.suggestions or self._now.blockers
        named = plan.to_click and not plan.is_question and not plan.record.is_elsewhere
        return bool(pending or plan.confirming or named)

    def _did(self, tool: str, **arguments: Any) -> bool:
        return any(d.call.tool == tool and arguments.items() <= d.call.arguments.items() for d in self._now.deeds)

    def _visited(self, url: str) -> bool:
        seen = {urldefrag(page).url for page in [self._now.url, *(deed.url for deed in self._now.deeds)]}
        return urldefrag(url).url in seen or self._did("open_tab", url=url) or self._did("navigate", url=url)

    def _dialog(self) -> Iterator[Move]:
        assert self._now.dialog
        details = {"text": FREE_TEXT} if self._now.dialog["type"] == "prompt" else {}
        answer = {"tab_id": self._tab, "accept": True}
        yield Move("dialog", "accept", lambda r: Call("answer_dialog", answer | {"text": r.get("text", "")}), details)
        yield fixed("dialog", "dismiss", "answer_dialog", tab_id=self._tab, accept=False)

    def _uploading(self) -> Iterator[Move]:
        """A file that the task names, for a file field or else a button that seems to choose one."""
        plan = self._plan
        files = [name for name in wording.file_names(plan.task) if not self._did("upload_file", path=name)]
        if not (self._uploads and files and plan.mentions.says("upload|attach")):
            return
        fields = {name: control for name, control in plan.shown.items() if control.role == "file"}
        buttons = {
            name: c for name, c in plan.shown.items() if _CHOOSES_FILE.search(name) and not (c.submits or c.href)
        }
        for name, control in (fields or buttons).items():
            yield fixed("upload", name, "upload_file", tab_id=self._tab, ref=control.ref, path=files[0])

    def _open(self, name: str, url: str) -> Move:
        if self._tab:
            return fixed("open", name, "navigate", tab_id=self._tab, url=url)
        return fixed("open", name, "open_tab", url=url)

    def _unopened(self) -> list[str]:
        return [url for url in wording.urls(self._now.task, bare=not self._tab) if not self._visited(url)]

    def _opening(self) -> Iterator[Move]:
        now, plan = self._now, self._plan
        yield from (self._open(url, url) for url in self._unopened())
        if now.former_url and not self._tab and not now.deeds:
            yield self._open(now.former_url, now.former_url)
        searches = [deed for deed in now.deeds if deed.call.tool == "search"]
        if searches:
            hits = best_results(now.results, now.task).items()
            yield from (self._open(name, hit["url"]) for name, hit in hits if not self._visited(hit["url"]))
        if plan.is_question:  # links of earlier pages, which spares going back for them
            here = {control.href for control in now.controls.values()}
            links = {label: url for label, url in now.links.items() if url not in here and not self._visited(url)}
            yield from (self._open(label, url) for label, url in links.items() if plan.mentions.find(label))
        given = now.was_shown_page or any(deed.call.given for deed in now.deeds) or wording.urls(now.task, bare=True)
        has_results = bool(searches) and now.deeds[-1] is searches[-1] and bool(now.results)
        is_spent = len(searches) >= _MOST_SEARCHES or any(deed.error for deed in searches)
        if not is_spent and not has_results and (not given or plan.mentions.says("the web|online|internet")):
            topic = wording.topic(now.task)
            if not searches:
                yield Move("search", FREE_TEXT, lambda reply: Call("search", {"query": reply["search"]}))
            elif not self._did("search", query=topic):  # by now a small model would search for what it last read
                yield fixed("search", topic, "search", query=topic)

    def _whole_page(self) -> Iterator[Move]:
        """A summary or an extraction that the task asks for in so many words."""
        tab, says = self._tab, self._plan.mentions.says
        if not tab or self._plan.left or self._plan.unsent or self._unopened():
            return
        if says("summari[sz]e|summary|gist") and not self._did("summarize_tab"):
            yield fixed("summarize", "page", "summarize_tab", tab_id=tab)
        elif says("extract") and not self._did("extract_tab"):
            yield self._extract()
        else:
            return
        if self._plan.to_click or says("search|find|look up|open|follow"):  # it may not be this page that is meant
            yield from Acting(self._plan).moves()

    def _extract(self) -> Move:
        many = self._plan.mentions.says("all|every|each|list|table|rows")

        def make(reply: dict[str, Any]) -> Call:
            record = {"type": "object", "properties": {name: {"type": "string"} for name in reply["extract"]}}
            return Call(
                "extract_tab", {"tab_id": self._tab, "schema": {"type": "array", "items": record} if many else record}
            )

        # Left to name the fields, a small model names the first row's values.
        reading = self._now.readings.get(self._now.url)
        rows = (
            [line.split(" | ") for line in reading.text.splitlines() if " | " in line and "://" not in line]
            if reading
            else []
        )
        columns = [name.strip("[] ") for name in rows[0]] if rows else []
        if names := wording.wanted_fields(self._plan.task) or columns:
            return Move("extract", ", ".join(names), lambda _: make({"extract": names}))
        return Move("extract", _FIELD_NAMES, make)

    def _reading(self) -> Iterator[Move]:
        now, tab, plan = self._now, self._tab, self._plan
        if not tab:
            return
        here = [deed for deed in now.deeds if deed.call.tool == "read_tab" and deed.url == now.url]
        if (now.next_offset or now.query) and len(here) < 2:
            yield Move("find", FREE_TEXT, lambda reply: Call("read_tab", {"tab_id": tab, "query": reply["find"]}))
        if now.next_offset and len(here) < 3:
            more = {"query": now.query} if now.query else {}
            yield fixed("read", "more", "read_tab", tab_id=tab, offset=now.next_offset, **more)
        scrolled_out = any(deed.call.tool == "scroll" and not deed.changed for deed in now.deeds)
        if (plan.sought or plan.mentions.says("scroll")) and not scrolled_out:
            yield fixed("scroll", "down", "scroll", tab_id=tab)
        yield from self._back()
        if plan.is_question and plan.mentions.says("list|all|every") and not self._did("extract_tab"):
            yield self._extract()

    def _back(self) -> Iterator[Move]:
        now = self._now
        has_failed = bool(now.deeds) and now.deeds[-1].error and now.deeds[-1].call.arguments.get("url") == "back"
        if now.trail and not has_failed:
            yield fixed("go", "back", "navigate", tab_id=self._tab, url="back")
        elif now.openers:
            yield fixed("go", "back", "read_tab", tab_id=now.openers[-1][0])

    def ending(self, last: bool = False) -> Iterator[Move]:
        plan, now = self._plan, self._now
        has_read = bool(self._tab) or any(deed.call.tool != "search" and not deed.error for deed in now.deeds)
        if plan.is_question or not self._tab or not (now.deeds or wording.acts(plan.task)):  # or it is only talk
            direct = not now.deeds and not plan.mentions.says(_WANTS_WEB)
            only_results = bool(now.deeds) and now.deeds[-1].call.tool == "search" and not now.instant_answer
            if last or (not self._unopened() and (direct or now.instant_answer or (has_read and not only_results))):
                yield Move("answer", FREE_TEXT, lambda reply: Answer(reply["answer"]))
        elif finishing.could_be_done(plan) and not self._is_bound and not now.last_error:
            yield _DONE

    def giving_up(self) -> Move:
        """The reason is fixed, since a small model slips a guess into one that it writes itself."""
        reason, text = ("not found", _NOT_FOUND) if self._plan.is_question else ("cannot be done", _CANNOT)
        return Move("give_up", reason, lambda _: Answer(text, "gave_up"))


def best_results(results: list[dict[str, str]], task: str) -> dict[str, dict[str, str]]:
    """The few search results that share most words with the task, by the names that they are offered under."""
    about = wording.without_errand(task)
    scores = [
        wording.overlap(about, hit["title"]) + wording.overlap(about, f"{hit['title']} {hit['snippet']}")
        for hit in results
    ]
    named: dict[str, dict[str, str]] = {}
    for number, (hit, score) in enumerate(zip(results, scores, strict=True), 1):
        name = shorten(hit["title"], 70).replace('"', "'")
        if score >= 0.7 * max(scores) and len(named) < _MOST_RESULTS:
            named[f"{name} #{number}" if name in named else name] = hit
    return named
