"""A step in a few words, for people: `click "Search"` → `12 results`."""

import json
import re
from typing import Any

from kitfox.conversation.tables import listed
from kitfox.loop.page import REF, Control
from kitfox.tools.toolbox import Output
from kitfox_core.current_tab import CURRENT_TAB
from kitfox_core.text import counted, shorten

UNCHANGED = "nothing changed"


def describe(tool: str, arguments: dict[str, Any], control: Control | None, labels: dict[str, str]) -> str:
    """`labels` are those of a form's fields, by the names that the arguments give them."""
    tool = str(arguments.get("action", tool)) if tool == "interact" else tool
    target = f'"{shorten(control.words, 50)}"' if control else str(arguments.get("ref", ""))
    given = {name: shorten(str(value), 90) for name, value in arguments.items()}
    match tool:
        case "open_tab" if given.get("url") == CURRENT_TAB:
            return "go to your tab"
        case "open_tab" | "navigate":
            verb = "open" if re.search("[.:]", given.get("url", "")) else "go"
            return f"{verb} {given.get('url')}" + (f" from {given['browser']}" if given.get("browser") else "")
        case "click":
            gesture = given.get("gesture", "click")
            verb = f"{gesture}-click" if gesture in ("double", "right") else gesture
            return f"{verb} {target}" + (f" to {given['to']}" if given.get("to") else "")
        case "type_into" | "type":
            return f'type "{given.get("text", "")}" into {target}' + (" and submit" if arguments.get("submit") else "")
        case "select_option" | "select":
            return f'choose "{given.get("value", "")}" in {target}'
        case "read_tab" if given.get("query"):
            return f'look for "{given["query"]}"'
        case "read_tab":
            return "read on" if arguments.get("offset") else "read"
        case "fill_form" if isinstance(fields := arguments.get("fields"), dict):
            filled = (f'"{labels.get(name) or name}" with "{value}"' for name, value in fields.items())
            return shorten(f"fill in {', '.join(filled)}", 100)
        case "download":
            return f"download {target}".strip()
        case "picture":
            return f"look at page {given['page']}" if "page" in given else "look at the page"
        case "upload_file":
            return f'upload "{given.get("path", "")}" to {target}'
        case "extract_tab" if isinstance(schema := arguments.get("schema"), dict):
            record = schema.get("items", schema)
            if isinstance(record, dict) and isinstance(record.get("properties"), dict):
                return shorten(f"extract {', '.join(record['properties'])}", 100)
        case "wait_for":
            return f'wait for "{given.get("text", "")}"' + (" to go" if arguments.get("gone") else "")
        case "take_back":
            return "hand over to you"
        case "answer_dialog" | "dialog":
            return "accept the box" if arguments.get("accept") else "dismiss the box"
    rest = [
        json.dumps(value, ensure_ascii=False) for name, value in arguments.items() if name not in ("tab_id", "action")
    ]
    return shorten(" ".join([tool.removesuffix("_tab").removesuffix("_key"), *rest]), 100)


def outcome(output: Output) -> str:
    meta = output.meta
    if output.error:
        return shorten(re.split(r"(?<=[.!]) |\n", output.text)[0], 140)
    if "results" in meta:
        return counted(len(meta["results"]), "result")
    if (rows := listed(meta.get("data"))) is not None:
        return counted(len(rows), "row")
    if meta.get("blocked"):
        return "blocked by a bot check"
    if meta.get("dialog"):
        return f'asks "{shorten(meta["dialog"]["message"], 70)}"'
    if meta.get("kind") == "view":
        status = f" (HTTP {meta['status']})" if "status" in meta else ""
        return shorten(meta["title"] or meta["url"], 70) + status
    if meta.get("changed") is False:
        return UNCHANGED
    return shorten(REF.sub("", output.text.rpartition("Now:\n")[2]), 70)
