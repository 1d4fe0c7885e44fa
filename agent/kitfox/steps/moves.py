"""Works out which moves are possible now. A small model chooses well only among a few that all make sense."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import urldefrag

from kitfox import wording
from kitfox.records import Answer, Call
from kitfox.situation import Control
from kitfox.steps.menu import FREE_TEXT, Move
from kitfox.steps.plan import TICKS, Plan, is_search_box, is_submit
from kitfox_core.model import ToolSpec
from kitfox_core.text import shorten

T = TypeVar("T")

_FEW_LINKS = 8
_WANTS_WEB = re.compile(
    r"\b(search|look up|web|online|website|site|latest|today|current|news|docs|documentation)\b", re.I
)
_WANTS_SUMMARY = re.compile(r"\b(summar|overview|gist|tl;?dr)", re.I)
_WANTS_LIST = re.compile(r"\b(extract|list|table of|all the|every)\b", re.I)
_FIELD_NAMES = {"type": "array", "items": {"type": "string", "maxLength": 40}, "minItems": 1, "maxItems": 6}


def _fixed(verb: str, target: str, tool: str, **arguments: Any) -> Move:
    return Move(verb, target, lambda _: Call(tool, arguments))


class Moves:
    def __init__(self, plan: Plan, others: Mapping[str, ToolSpec]) -> None:
        self._plan, self._now, self._others = plan, plan.situation, others
        self._tab = plan.situation.tab_id

    def all(self) -> Iterator[Move]:
        if self._now.dialog:
            yield from self._dialog()
            return
        if not self._now.deeds and (named := wording.urls(self._now.task)):
            yield from (self._open(url, url) for url in named)  # the user said where to start
            return
        yield from self._opening()
        if self._tab:
            yield from self._acting()
            yield from self._reading()
        for name, tool in self._others.items():
            yield Move("use", name, lambda reply: Call(reply["use"], reply["with"]), {"with": tool.parameters})
        yield from self.ending()

    def _did(self, tool: str, **arguments: Any) -> bool:
        return any(d.call.tool == tool and arguments.items() <= d.call.arguments.items() for d in self._now.deeds)

    def _dialog(self) -> Iterator[Move]:
        assert self._now.dialog
        details = {"text": FREE_TEXT} if self._now.dialog["type"] == "prompt" else {}
        answer = {"tab_id": self._tab, "accept": True}
        yield Move("dialog", "accept", lambda r: Call("answer_dialog", answer | {"text": r.get("text", "")}), details)
        yield _fixed("dialog", "dismiss", "answer_dialog", tab_id=self._tab, accept=False)

    def _open(self, name: str, url: str) -> Move:
        if self._tab:
            return _fixed("open", name, "navigate", tab_id=self._tab, url=url)
        return _fixed("open", name, "open_tab", url=url)

    def _unopened(self) -> list[str]:
        named = wording.urls(self._now.task, bare=True)
        return [url for url in named if not self._did("open_tab", url=url) and not self._did("navigate", url=url)]

    def _opening(self) -> Iterator[Move]:
        now = self._now
        yield from (self._open(url, url) for url in self._unopened())
        if now.former_url and not self._tab and not now.deeds:
            yield self._open(now.former_url, now.former_url)
        if self._did("search"):
            hits = zip(result_names(now.results).items(), now.results, strict=True)
            left = {
                (name, url): f"{name} {hit['snippet']}"
                for (name, url), hit in hits
                if not self._did("open_tab", url=url) and not self._did("navigate", url=url)
            }
            yield from (self._open(*pair) for pair in _best(left, now.task))
        searches = [deed for deed in now.deeds if deed.call.tool == "search"]
        given = self._unopened() or any(deed.call.given for deed in now.deeds) or wording.urls(now.task)
        fresh = bool(searches) and now.deeds[-1] is searches[-1] and bool(now.results)
        if len(searches) < 2 and not fresh and not any(deed.error for deed in searches):  # noqa: SIM102
            if not given or re.search(r"\b(the web|online|internet)\b", now.task, re.I):
                yield Move("search", FREE_TEXT, lambda reply: Call("search", {"query": reply["search"]}))

    def _spent(self, control: Control) -> bool:
        """Whether acting on it again could only repeat or undo something."""
        now = self._now
        for deed in reversed(now.deeds):
            if deed.control and deed.control.ref == control.ref:
                return True
            if deed.changed and not deed.error and deed.control:
                break
        if control.href:
            page = urldefrag(control.href)
            visited = {urldefrag(deed.url).url for deed in now.deeds} - {urldefrag(now.url).url}
            return control.href == now.url or page.url in visited
        return control.role in ("select", *TICKS) and self._plan.used(control)

    def _fill(self, name: str, control: Control) -> Move:
        plan = self._plan
        others = [c for c in plan.shown.values() if c.form == control.form and c.role == "textbox" and c is not control]
        submit = is_search_box(control) and not others
        arguments = {"tab_id": self._tab, "ref": control.ref}

        def make(reply: dict[str, Any]) -> Call:
            return Call(
                "type_into",
                arguments
                | {"text": wording.as_written(reply["text"], plan.situation.task)}
                | ({"submit": True} if submit else {}),
            )

        return Move("fill", name, make, {"text": {"enum": plan.texts} if plan.texts else FREE_TEXT})

    def _select(self, name: str, control: Control) -> Move:
        named = [option for option in control.options if self._plan.names(option)]
        arguments = {"tab_id": self._tab, "ref": control.ref}
        value = {"enum": list(dict.fromkeys(named or control.options))}
        return Move(
            "select", name, lambda r: Call("select_option", arguments | {"value": r["value"]}), {"value": value}
        )

    def _acting(self) -> Iterator[Move]:
        plan = self._plan
        links = {
            name: control.label for name, control in plan.shown.items() if control.href and not self._spent(control)
        }
        ranked = _best(links, plan.task) if len(links) > _FEW_LINKS else links
        for name, control in plan.shown.items():
            if control.href and name not in ranked:
                continue
            if "disabled" in control.state or control.role == "file" or self._spent(control):
                continue
            if name in plan.fields:
                yield self._fill(name, control)
            elif control.role == "select":
                if control.options:
                    yield self._select(name, control)
            elif control.role == "textbox" and "readonly" not in control.state:
                continue
            elif not (is_submit(control) and plan.holds_back(control)):
                yield _fixed("click", name, "click", tab_id=self._tab, ref=control.ref)
        last = plan.acts[-1].call if plan.acts else None
        if last and last.tool == "type_into" and not last.arguments.get("submit") and not plan.left and not plan.unsent:
            yield _fixed("press", "Enter", "press_key", tab_id=self._tab, key="Enter")

    def _reading(self) -> Iterator[Move]:
        now, tab = self._now, self._tab
        if now.next_offset or now.query:
            yield Move("find", FREE_TEXT, lambda reply: Call("read_tab", {"tab_id": tab, "query": reply["find"]}))
        if now.next_offset:
            more = {"query": now.query} if now.query else {}
            yield _fixed("read", "more", "read_tab", tab_id=tab, offset=now.next_offset, **more)
        if now.trail:
            yield _fixed("go", "back", "navigate", tab_id=tab, url="back")
        if _WANTS_SUMMARY.search(now.task) and not self._did("summarize_tab"):
            yield _fixed("summarize", "page", "summarize_tab", tab_id=tab)
        if _WANTS_LIST.search(now.task) and self._plan.is_question and not self._did("extract_tab"):
            yield Move(
                "extract", _FIELD_NAMES, lambda r: Call("extract_tab", {"tab_id": tab, "schema": _rows(r["extract"])})
            )

    def ending(self, last: bool = False) -> Iterator[Move]:
        plan, now = self._plan, self._now
        has_read = bool(self._tab) or any(deed.call.tool != "search" and not deed.error for deed in now.deeds)
        direct = not now.deeds and not self._unopened() and not _WANTS_WEB.search(now.task)
        searched_last = bool(now.deeds) and now.deeds[-1].call.tool == "search" and bool(now.results)
        open_form = bool(plan.left) or plan.unsent
        if plan.is_question or not has_read:
            if last or direct or (has_read and not searched_last and not open_form and not self._unopened()):
                yield Move("answer", FREE_TEXT, lambda reply: Answer(reply["answer"]))
        elif any(deed.changed for deed in plan.acts) and not open_form:
            yield Move("done", "yes", lambda _: Answer(""))
        if last or any(not deed.call.given for deed in now.deeds):
            yield from self.giving_up()

    def giving_up(self) -> Iterator[Move]:
        """The reasons are fixed, since a small model slips a guess into one that it writes itself."""
        reasons = {"not found": "I could not find that in the pages I read."} if self._plan.is_question else {}
        reasons |= {"cannot be done": "I could not do that with what the page offers."}
        for name, text in reasons.items():
            yield Move("give_up", name, lambda _, text=text: Answer(text, "gave_up"))  # type: ignore[misc]


def _best(texts: dict[T, str], task: str) -> list[T]:
    """Those whose text has most in common with the task; all of them if none has anything."""
    scores = {key: wording.overlap(task, text) for key, text in texts.items()}
    return [key for key, score in scores.items() if score >= 0.6 * max(scores.values())]


def result_names(results: list[dict[str, str]]) -> dict[str, str]:
    """The URL of each search result, by the name that it is offered under."""
    names: dict[str, str] = {}
    for number, result in enumerate(results, 1):
        name = shorten(result["title"], 70).replace('"', "'")
        names[f"{name} #{number}" if name in names else name] = result["url"]
    return names


def _rows(names: list[str]) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "object", "properties": {name: {"type": "string"} for name in names}}}
