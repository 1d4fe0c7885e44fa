"""Turns the steps of a conversation that worked into a script."""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import Any

from kitfox.conversation.records import HIDDEN, Answer, Call, Record, Result, Task
from kitfox.loop import lexical
from kitfox.loop.browser import step_labels
from kitfox.replay.script import TARGETED, Script, Step, Target, name_from
from kitfox_core import consent
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.errors import KitfoxError
from kitfox_core.secret_store import PLACEHOLDER
from kitfox_core.terms import plain

# Each tool's verb, and the argument that is its value.
VERBS: dict[str, tuple[Any, str]] = {
    "open_tab": ("open", "url"),
    "navigate": ("go", "url"),
    "search": ("search", "query"),
    "click": ("click", ""),
    "type_into": ("type", "text"),
    "fill_form": ("fill", ""),
    "wait_for": ("wait", "text"),
    "select_option": ("select", "value"),
    "upload_file": ("upload", "path"),
    "download": ("download", ""),
    "press_key": ("press", "key"),
    "scroll": ("scroll", "direction"),
    "answer_dialog": ("accept", "text"),
    "extract_tab": ("extract", "schema"),
    "summarize_tab": ("summarize", "question"),
}
_SHORT_NAMES = {"type": "type_into", "press": "press_key", "select": "select_option", "dialog": "answer_dialog"}
_SHORT_NAMES |= {"fill": "fill_form"}
_CHANCE_LETTERS = 3
_GESTURES = ("double", "right", "hover", "drag")
_LOOKS = (
    "read_tab",
    "list_tabs",
    "close_tab",
    "close_all_tabs",
    "take_back",
    "picture",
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
    if tool in _GESTURES:
        tool, arguments = "click", arguments | {"gesture": tool}
    if tool in ("extract", "summarize"):
        tabs.append(f"for {len(tabs)}")
        yield Step(do="open", value=arguments["url"], tab=len(tabs))
        tool, arguments = f"{tool}_tab", arguments | {"tab_id": tabs[-1]}
    if tool not in VERBS:
        raise KitfoxError(f"This task used {tool}, which a replay cannot repeat. Nothing was saved.")
    tab_id = result.tab if tool == "open_tab" else arguments.get("tab_id")
    if arguments.get("url") == CURRENT_TAB:
        arguments = arguments | {"url": result.url}
    tabs += [tab_id] if tab_id and tab_id not in tabs else []
    verb, name = VERBS[tool]
    tab = tabs.index(tab_id) + 1 if tab_id else 1
    if verb == "fill":  # a step for each field, so that each value is a parameter
        for key, value in arguments["fields"].items():
            field = _place(call.target.get("fields", {}).get(key) or {"label": key})
            yield Step(do="fill", value=_text(value), tab=tab, **field)
        return
    target, gesture, end = _place(call.target), arguments.get("gesture", "click"), call.target.get("to")
    if verb == gesture == "click" and "is_on" in call.target:  # a click would flip it, whatever its state is then
        yield Step(do="fill", value=_text(not call.target["is_on"]), tab=tab, **target)
        return
    value = arguments.get("to", "") if gesture == "drag" and not end else arguments.get(name, "")
    if ((verb in TARGETED or (verb == "download" and arguments.get("ref"))) and not target.get("role")) or (
        gesture == "drag" and not end and "," not in value
    ):
        raise KitfoxError(f"A replay could not find again what this step acted on: {call.label}. Nothing was saved.")
    yield Step(
        do="dismiss" if tool == "answer_dialog" and not arguments.get("accept") else verb,
        value=_text(value),
        browser=arguments.get("browser") or "",
        submit=bool(arguments.get("submit")),
        gesture=gesture,
        to=Target(role=end["role"], label=end["label"], near=end.get("near", [])) if end else None,
        gone=bool(arguments.get("gone")),
        tab=tab,
        changes=result.outcome != step_labels.UNCHANGED,
        sends=result.has_sent and (bool(arguments.get("submit")) or target.get("role") == "button"),
        **target,
    )


def _place(target: dict[str, Any]) -> dict[str, Any]:
    """What finds a control again."""
    return {key: part for key, part in target.items() if key not in ("hidden", "to", "is_on")}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tasks(records: Sequence[Record]) -> list[str]:
    """The tasks. A history of an earlier release holds their passwords, and marks where each stands."""
    tasks: list[str] = []
    passwords: set[str] = set()
    for record in records:
        if isinstance(record, Task):
            tasks.append(record.text)
        elif isinstance(record, Call) and tasks:
            passwords.update(filter(None, (tasks[-1][start:end] for start, end in record.target.get("hidden", []))))
    for password in sorted(passwords, key=len, reverse=True):
        tasks = [task.replace(password, HIDDEN) for task in tasks]
    return tasks


def _without_detours(steps: list[Step]) -> list[Step]:
    kept: list[Step] = []
    for step in steps:
        last = kept[-1] if kept and kept[-1].tab == step.tab else None
        is_link = last and last.do == last.gesture == "click" and last.role == "link"
        if step.do == "go" and step.value == "back" and last and (is_link or (last.do == "go" and "://" in last.value)):
            kept.pop()
        elif step.do == "go" and "://" in step.value and last and last.position and last.do in ("open", "go"):
            kept[-1] = step.model_copy(update={"do": last.do})  # another result, in place of one that did not help
        else:
            kept.append(step)
    return [step for step in kept[:-1] if step.do != "extract" or kept[-1].do != "extract"] + kept[-1:]


def _parameter(script: Script, step: Step, known: dict[str, str], caption: str) -> str:
    """The name under which a step's value can be set. Equal values share one, unless they may be equal by chance."""
    is_common = (step.do in ("select", "fill") and step.role != "textbox") or len(step.value) <= _CHANCE_LETTERS
    same = [
        name for name, value in known.items() if value == step.value and not (is_common and name in script.parameters)
    ]
    same += [name for name, value in script.parameters.items() if value == step.value and not is_common]
    is_query = step.do == "search" or (step.do == "type" and "search" in step.label.lower())
    name = base = "query" if is_query else name_from(caption or step.label)
    for number in range(2, 1000):
        if name not in (*script.parameters, *script.required):
            break
        name = f"{base}_{number}"
    if step.value == HIDDEN:
        script.required.append(name)
        return name
    script.parameters[same[0] if same else name] = step.value
    return same[0] if same else name


def agreed_writes(records: Sequence[Record], values: Collection[str]) -> list[str]:
    """What had a yes, for any values of the parameters."""
    keys = (key for it in records if isinstance(it, Answer) for key in it.agreed)
    return list(dict.fromkeys(consent.pattern(key, values) for key in keys))


def record(records: Sequence[Record], known: dict[str, str] | None = None) -> Script:
    """`known` holds parameters whose names are to be kept."""
    if not (records and isinstance(records[-1], Answer) and records[-1].outcome == "done"):
        raise KitfoxError("Only a task that was done can be saved. Finish one first.")
    records, tabs = _since_last_start(records), list[str]()
    steps = _without_detours([step for pair in _worked(records) for step in _steps(*pair, tabs)])
    if not steps or steps[0].do not in ("open", "search"):
        raise KitfoxError("This task opened no page, so there is nothing to repeat.")
    script = with_parameters(steps, known)
    script.task = " ".join(tasks := _tasks(records))
    script.agreed = agreed_writes(records, script.parameters.values())
    if not script.find and records[-1].quote:  # type: ignore[union-attr]
        script.find = lexical.without_urls(tasks[-1])
    return script


def with_parameters(steps: list[Step], known: dict[str, str] | None = None, captions: Sequence[str] = ()) -> Script:
    """Each typed or chosen value becomes one. `captions` name those whose step's label does not."""
    script, query = Script(steps=steps), ""
    for step, caption in zip(steps, captions or [""] * len(steps), strict=True):
        names = {plain(value): f"{{{{{name}}}}}" for name, value in script.parameters.items() if plain(value)}
        step.near = [names.get(plain(text), text) for text in step.near]
        if step.do == "click" and plain(step.label) in names:
            step.label, step.position = names[plain(step.label)], 0
        if query and step.position:
            step.result_of = query
        else:
            step.under, step.position = "", 0
        takes_value = step.do in ("search", "type", "select", "upload", "fill")
        if takes_value and step.value and not PLACEHOLDER.search(step.value):
            step.value = f"{{{{{(name := _parameter(script, step, known or {}, caption))}}}}}"
            query = name if name.startswith("query") else query
            script.find = step.value if query == name else script.find
        elif step.do != "press" and (step.result_of or step.role != "button"):
            query = ""
    return script
