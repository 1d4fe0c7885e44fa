"""Recovers tool calls that a model wrote as text, and mends arguments where they have one reading."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from kitfox_core.model import ToolCall, ToolSpec
from kitfox_core.text import shorten

_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*?)(?:</function>|</tool_call>|\Z)", re.S)
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=)|\Z)", re.S)
_SAMPLES = {"tab_id": "t1", "ref": "e12", "url": "https://example.com", "key": "Enter"}
_TYPE_SAMPLES = {"string": "…", "integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


class Unusable(Exception):
    """The message tells the model what to send instead."""


def json_objects(text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Each outermost JSON object in a text, with its source."""
    decoder, at = json.JSONDecoder(strict=False), 0
    while (at := text.find("{", at)) >= 0:
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError):
            at += 1
            continue
        yield value, text[at:end]
        at = end


def as_text(value: object) -> str:
    """Without a schema, a model may give an object or a list where words are due."""
    if isinstance(value, dict):
        return ", ".join(f"{name}: {as_text(part)}" for name, part in value.items())
    return ", ".join(map(as_text, value)) if isinstance(value, list) else "" if value is None else str(value).strip()


def _written(text: str) -> Iterator[ToolCall]:
    for match in _FUNCTION.finditer(text):
        yield ToolCall(match[1], dict(_PARAMETER.findall(match[2])))
    for value, _ in json_objects(_FUNCTION.sub("", text)):
        inner = value["function"] if isinstance(value.get("function"), dict) else value
        name = inner.get("name") or inner.get("tool")
        arguments = next((inner[key] for key in ("arguments", "parameters", "args") if key in inner), None)
        if isinstance(name, str) and arguments is not None:
            yield ToolCall(name, arguments)


def recover(text: str, read: str) -> list[ToolCall]:
    """The calls written in a reply, each once. One that also stands in what was `read` is a quotation, not a call."""
    quoted = [_essence(call) for call in _written(read.replace("< ", "<"))]
    calls = {repr(_essence(call)): call for call in _written(text.replace("< function", "<function"))}
    return [call for call in calls.values() if _essence(call) not in quoted]


def _essence(call: ToolCall) -> tuple[str, object]:
    if not isinstance(call.arguments, dict):
        return call.name, call.arguments
    return call.name, sorted((name, " ".join(str(value).lower().split())) for name, value in call.arguments.items())


def _coerce(value: Any, schema: Mapping[str, Any]) -> Any:
    kind = schema.get("type")
    if kind == "string" and isinstance(value, int | float) and not isinstance(value, bool):
        value = str(value)
    if isinstance(value, str) and "enum" in schema:
        return next((choice for choice in schema["enum"] if str(choice).lower() == value.strip().lower()), value)
    if isinstance(value, str) and kind in ("integer", "number", "boolean", "object", "array"):
        try:
            value = json.loads(value.strip().lower() if kind == "boolean" else value)
        except ValueError:
            return value
    return int(value) if kind == "integer" and isinstance(value, float) and value.is_integer() else value


def example(tool: ToolSpec) -> str:
    properties = tool.parameters.get("properties", {})
    arguments = {
        name: _SAMPLES.get(
            name, (properties[name].get("enum") or [_TYPE_SAMPLES.get(str(properties[name].get("type")))])[0]
        )
        for name in tool.parameters.get("required", [])
        if name in properties
    }
    return json.dumps({"name": tool.name, "arguments": arguments}, ensure_ascii=False)


def _tool(name: str, tools: Mapping[str, ToolSpec]) -> ToolSpec:
    plain = re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", name.strip().rpartition(".")[2]).lower()
    words = set(plain.split("_"))
    for close in (
        [known for known in tools if known in (name, plain)],
        [known for known in tools if words <= set(known.split("_")) or set(known.split("_")) <= words],
        difflib.get_close_matches(plain, tools, cutoff=0.85),
    ):
        if len(close) == 1:
            return tools[close[0]]
    nearest = tools[difflib.get_close_matches(plain, tools, n=1, cutoff=0)[0]]
    raise Unusable(f"There is no tool {shorten(name, 40)}. A valid call: {example(nearest)}")


def mend(call: ToolCall, tools: Mapping[str, ToolSpec], tab_id: str) -> ToolCall:
    """A call that fits its tool's schema. A missing or made-up tab_id is the current tab's."""
    tool = _tool(call.name, tools)
    given, properties = _coerce(call.arguments, {"type": "object"}), tool.parameters.get("properties", {})
    if not isinstance(given, dict):
        raise Unusable(f"The arguments must be a JSON object. A valid call: {example(tool)}")
    given = {name: value for name, value in given.items() if value is not None}
    if "tab_id" in properties and not re.fullmatch(r"t?\d+", str(given.get("tab_id")), re.I):
        if not tab_id and tool.name != "navigate":
            raise Unusable(f"No tab is open. A valid call: {example(tools['open_tab'])}")
        if not tab_id:
            return mend(ToolCall("open_tab", {"url": given.get("url")}), tools, tab_id)
        given["tab_id"] = tab_id
    unknown = [name for name in given if name not in properties]
    missing = [name for name in tool.parameters.get("required", []) if name not in given]
    if len(unknown) == len(missing) == 1:
        given[missing[0]] = given.pop(unknown.pop())
    if unknown and not tool.parameters.get("additionalProperties"):
        raise Unusable(f"{tool.name} takes only {', '.join(properties)}. A valid call: {example(tool)}")
    arguments = {name: _coerce(value, properties.get(name, {})) for name, value in given.items()}
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(tool.parameters).iter_errors(arguments):
        if list(error.path) != ["schema"]:  # the readers also take a list of field names
            where = f"{error.path[0]}: " if error.path else ""
            raise Unusable(f"{where}{shorten(error.message, 100)}. A valid call: {example(tool)}")
    return ToolCall(tool.name, arguments)
