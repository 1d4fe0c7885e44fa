"""Reads the runs of Gemini with browser-use that WebArena-Infinity has published, as kitfox's own pages and traces."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bench.ranking.solutions import Situation
from kitfox.loop import lexical
from kitfox.loop.observe import candidates
from kitfox.loop.page import Page
from kitfox.loop.trace import EDITS, Edit, Effect, PlanStep, Step, Trace

_ELEMENT = re.compile(r"(?:\|[^|]*\|)?\*?(?:\[(\d+)\])?<([\w-]+)(.*?) ?/>")
_ATTRIBUTE = re.compile(r"([\w-]+)=(.*?)(?= [\w-]+=|$)")
_ROLES = {"button": "button", "a": "link", "input": "textbox", "textarea": "textbox", "select": "select"}


@dataclass(eq=False)
class _Node:
    """An element, or with no tag a text."""

    depth: int
    tag: str = ""
    index: str = ""
    text: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Node"] = field(default_factory=list)

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def texts(self) -> list[str]:
        return [it.text for it in self.walk() if it.text]


def _tree(state: str) -> _Node:
    path = [_Node(-1, "body")]
    for line in state.partition("Interactive elements")[2].partition("</browser_state>")[0].splitlines()[1:]:
        depth, found = len(line) - len(line.lstrip("\t")), _ELEMENT.match(line.strip())
        if not line.strip() or line.endswith("of page]"):
            continue
        node = _Node(depth, text=line.strip())
        if found:
            node = _Node(depth, found[2], found[1] or "", attributes=dict(_ATTRIBUTE.findall(found[3].strip())))
        while path[-1].depth >= depth:
            path.pop()
        path[-1].children.append(node)
        path += [node] if found else []
    return path[0]


def _role(node: _Node) -> str:
    kind = node.attributes.get("type", "")
    if kind in ("checkbox", "radio") or node.attributes.get("role") == "switch":
        return kind or "switch"
    return _ROLES.get(node.tag, "clickable")


class _Outline:
    """A span inside something clickable has an index too, and stands for the control around it."""

    def __init__(self, state: str) -> None:
        self.controls: list[dict[str, Any]] = []
        self.records: list[dict[str, Any]] = []
        self.refs: dict[str, str] = {}
        self._texts: list[str] = []
        self._visit(_tree(state), "", 0, "")

    def _visit(self, node: _Node, owner: str, record: int, region: str) -> None:
        region = "navigation" if node.tag in ("nav", "aside") else region
        is_row = bool(node.index) and not record and not region and len(node.texts) > 2 and node.tag in ("div", "tr")
        if is_row:
            self.records.append({"id": (record := len(self.records) + 1), "text": " | ".join(node.texts)[:400]})
        if node.index and (node.tag in _ROLES or not owner):
            owner, facts = f"e{node.index}", node.attributes
            named = [facts.get(it, "") for it in ("aria-label", "title", "placeholder")]
            caption = self._texts[-2:] if not region else []
            is_field = _role(node) not in ("button", "link", "clickable")
            label = next(filter(None, [*named, " ".join(node.texts)[:80], *(caption[-1:] if is_field else [])]), "")
            control = {"ref": owner, "role": _role(node), "label": label or "(unnamed)", "record": record}
            control |= {"is_record": is_row, "caption": caption, "region": region, "value": facts.get("value", "")}
            control |= {"leads": bool(region) or node.tag == "a", "name": facts.get("name", "")}
            self.controls.append(control | {"state": ["checked"] if facts.get("checked") == "true" else []})
        elif node.text and not owner:
            self._texts.append(node.text[:120])
        self.refs[node.index] = owner
        for child in node.children:
            self._visit(child, owner, record, region)
        self._texts = [] if node.index and node.tag in _ROLES else self._texts

    def page(self, url: str) -> Page:
        return Page(url, "", {"controls": self.controls, "records": [it | {"header": False} for it in self.records]})


def _plan(task: str, history: list[dict[str, Any]]) -> PlanStep:
    """In place of a model's: these tasks are orders that begin with their verb, and the values are what was typed."""
    actions = [it for entry in history for it in (entry["model_output"] or {}).get("action", [])]
    typed = dict.fromkeys(str(it["input"].get("text")) for it in actions if "input" in it)
    value = " ".join(text for text in typed if lexical.holds(task, text))
    action, _, rest = task.partition(" ")
    return PlanStep("change", lexical.without(rest, value), action.lower(), value)


def _situations(app: str, task: str, history: list[dict[str, Any]]) -> Iterator[Situation]:
    trace = Trace(task, (_plan(task, history),))
    for entry in history:
        outline = _Outline(entry.get("state_message") or "")
        page = outline.page(entry["state"]["url"])
        for action in (entry["model_output"] or {}).get("action", []):
            [(name, given)] = action.items()
            ref = outline.refs.get(str(given.get("index"))) if name in ("click", "input", "select_dropdown") else None
            now, may_finish = replace(trace, steps=list(trace.steps)), bool(trace.actions)
            if name == "done" and may_finish:
                yield Situation(app, now, page, [], [], may_finish)
            if not ref:
                continue
            move = candidates.of_control(page.by_ref[ref], page, task)
            assert move.control
            control = page.radios_like(move.control)[0] if move.control.role == "radio" else move.control
            is_edit = move.kind in EDITS
            if not (move.kind == "type" and name == "click"):  # kitfox types without a click first
                yield Situation(app, now, page, [], [(control, move.kind)], may_finish)
                edits = (Edit(move, str(given.get("text", ""))),) if is_edit else ()
                has_moved = control.leads or move.kind == "open"
                writes = ("",) if control.role == "button" and trace.unsent else ()
                trace.steps.append(Step(move, None, Effect("", page, page, not has_moved, has_moved, edits, writes)))


def situations(checkout: Path) -> list[Situation]:
    """Each step of each run that passed."""
    found: list[Situation] = []
    for path in sorted(checkout.glob("apps/*/results/*/task_*/history.json")):
        if (result := json.loads(path.with_name("result.json").read_bytes())).get("passed"):
            found += _situations(path.parts[-5], result["instruction"], json.loads(path.read_bytes())["history"])
    return found
