"""Turns the steps of a conversation that worked into a script."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from kitfox import labels, wording
from kitfox.records import Answer, Call, Record, Result, Task
from kitfox.replay.script import Script, Step
from kitfox_core.errors import KitfoxError
from kitfox_core.terms import plain
from kitfox_core.vault import PLACEHOLDER

# Each tool's verb, and the argument that is its value.
VERBS: dict[str, tuple[Any, str]] = {
    "open_tab": ("open", "url"),
    "navigate": ("go", "url"),
    "search": ("search", "query"),
    "click": ("click", ""),
    "type_into": ("type", "text"),
    "select_option": ("select", "value"),
    "upload_file": ("upload", "path"),
    "press_key": ("press", "key"),
    "scroll": ("scroll", "direction"),
    "answer_dialog": ("accept", "text"),
    "extract_tab": ("extract", "schema"),
    "summarize_tab": ("summarize", "question"),
}
_SHORT_NAMES = {"type": "type_into", "press": "press_key", "select": "select_option", "dialog": "answer_dialog"}
_LOOKS = (
    "read_tab",
    "list_tabs",
    "close_tab",
    "close_all_tabs",
    "take_back",
    "fetch_snippet",
    "fetch_urls",
    "fetch_structure",
)


def _since_last_start(records: Sequence[Record]) -> Sequence[Record]:
    """A follow-up needs the turns before it, back to the one that began by itself."""
    tasks = [at for at, record in enumerate(records) if isinstance(record, Task)]
    fresh = [at for at in tasks if isinstance(call := records[at + 1], Call) and call.tool in ("open_tab", "search")]
    return records[fresh[-1] if fresh else 0 :]


def _worked(records: Sequence[Record]) -> Iterator[tuple[Call, Result]]:
    for call, result in pairwise(records):
        if isinstance(call, Call) and isinstance(result, Result) and not result.error and call.tool not in _LOOKS:
            yield call, result


def _steps(call: Call, result: Result, tabs: list[str]) -> Iterator[Step]:
    arguments, tool = call.arguments, call.tool
    if tool == "interact":
        tool = _SHORT_NAMES.get(arguments["action"], arguments["action"])
    if tool in ("extract", "summarize"):
        tabs.append(f"for {len(tabs)}")
        yield Step(do="open", value=arguments["url"], tab=len(tabs))
        tool, arguments = f"{tool}_tab", arguments | {"tab_id": tabs[-1]}
    if tool not in VERBS:
        raise KitfoxError(f"This task used {tool}, which a replay cannot repeat. Nothing was saved.")
    tab_id = result.tab if tool == "open_tab" else arguments.get("tab_id")
    tabs += [tab_id] if tab_id and tab_id not in tabs else []
    verb, name = VERBS[tool]
    value = arguments.get(name, "")
    yield Step(
        do="dismiss" if tool == "answer_dialog" and not arguments.get("accept") else verb,
        value=value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
        submit=bool(arguments.get("submit")),
        tab=tabs.index(tab_id) + 1 if tab_id else 1,
        changes=result.outcome != labels.UNCHANGED,
        **call.target,
    )


def _without_detours(steps: list[Step]) -> list[Step]:
    kept: list[Step] = []
    for step in steps:
        last = kept[-1] if kept and kept[-1].tab == step.tab else None
        is_link = last and last.do == "click" and last.role == "link"
        if step.do == "go" and step.value == "back" and last and (is_link or (last.do == "go" and "://" in last.value)):
            kept.pop()
        elif step.do == "go" and "://" in step.value and last and last.position and last.do in ("open", "go"):
            kept[-1] = step.model_copy(update={"do": last.do})  # another result, in place of one that did not help
        else:
            kept.append(step)
    return kept


def _parameter(script: Script, step: Step, known: dict[str, str]) -> str:
    """The name under which a step's value can be set. Equal values share one."""
    same = [name for name, value in (known | script.parameters).items() if value == step.value]
    is_query = step.do == "search" or (step.do == "type" and "search" in step.label.lower())
    name = base = "query" if is_query else "_".join(re.findall(r"\w+", plain(step.label))[:3]) or "text"
    for number in range(2, 1000):
        if name not in (*script.parameters, *script.required):
            break
        name = f"{base}_{number}"
    if step.value == labels.HIDDEN:
        script.required.append(name)
        return name
    script.parameters[same[0] if same else name] = step.value
    return same[0] if same else name


def record(records: Sequence[Record], known: dict[str, str] | None = None) -> Script:
    """`known` holds parameters whose names are to be kept."""
    if not (records and isinstance(records[-1], Answer) and records[-1].outcome == "done"):
        raise KitfoxError("Only a task that was done can be saved. Finish one first.")
    records, tabs = _since_last_start(records), list[str]()
    steps = _without_detours([step for pair in _worked(records) for step in _steps(*pair, tabs)])
    if not steps or steps[0].do not in ("open", "search"):
        raise KitfoxError("This task opened no page, so there is nothing to repeat.")
    tasks = [record.text for record in records if isinstance(record, Task)]
    script, query = Script(task=" ".join(tasks), steps=steps), ""
    for step in steps:
        names = {plain(value): f"{{{{{name}}}}}" for name, value in script.parameters.items() if plain(value)}
        step.near = [names.get(plain(text), text) for text in step.near]
        if step.do == "click" and plain(step.label) in names:
            step.label, step.position = names[plain(step.label)], 0
        if query and step.position:
            step.result_of = query
        else:
            step.under, step.position = "", 0
        if step.do in ("search", "type", "select", "upload") and step.value and not PLACEHOLDER.search(step.value):
            step.value = f"{{{{{(name := _parameter(script, step, known or {}))}}}}}"
            query = name if name.startswith("query") else query
            script.find = step.value if query == name else script.find
        elif step.do != "press" and (step.result_of or step.role != "button"):
            query = ""
    if script.required:  # the task may spell it out
        script.task = re.sub(
            r"(?i)((?:password|pin)\b[ :=]*(?:is )?)(\"[^\"]*\"|“[^”]*”|\S+)", rf"\1{labels.HIDDEN}", script.task
        )
    if not script.find and wording.is_question(tasks[-1]):
        script.find = wording.topic(tasks[-1])
    return script
