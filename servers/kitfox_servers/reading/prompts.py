"""What the model is told when it extracts. The constant part comes first, so that the server's cache holds it."""

from collections.abc import Mapping
from typing import Any

from kitfox_core.model import Message
from kitfox_servers.reading.schema import Schema

_VALUES = [
    Message(
        "system", "Copy each field's value from the text, briefly. Use null if the text does not say. Reply in JSON."
    ),
    Message(
        "user",
        "Text:\nThe ferry leaves from Pier 4 and takes 35 minutes.\n\n"
        "Fields:\n- fare (number)\n- start: Where does it leave from?",
    ),
    Message("assistant", '{"fare": null, "start": "Pier 4"}'),
]
_ITEMS = Message(
    "system",
    "List every wanted item that the text holds, in order, copying its words. Use null for what the text does not say. "
    'Reply in JSON: {"items": [...]}, or {"items": []} if there are none.',
)


def _describe(name: str, node: Schema, indent: str = "") -> list[str]:
    if node.choices:
        hint = f" (one of: {', '.join(map(str, node.choices))})"
    elif node.is_link:
        hint = " (the picture's text)" if node.is_picture else " (the link's text)"
    elif node.kind == "list":
        hint = " (list)"
    else:
        kinds = [{"boolean": "true or false"}.get(kind, kind) for kind in node.types]
        hint = " (YYYY-MM-DD)" if node.format == "date" else f" ({kinds[0]})" if kinds and "string" not in kinds else ""
    inner = node.item or node
    description = node.description or inner.description
    lines = [f"{indent}- {name}{hint}" + (f": {description}" if description else "")]
    return lines + [line for key, part in inner.fields.items() for line in _describe(key, part, indent + "  ")]


def values_prompt(fields: Mapping[str, Schema], text: str) -> list[Message]:
    """The fields follow the text, because they change as values are settled."""
    wanted = "\n".join(line for key, node in fields.items() for line in _describe(key, node))
    return [*_VALUES, Message("user", f"Text:\n{text}\n\nFields:\n{wanted}")]


def items_prompt(name: str, node: Schema, text: str) -> list[Message]:
    assert node.item
    lines = _describe(name or "items", node)
    if node.item.kind == "value" and (node.item.is_link or node.item.choices):
        lines += _describe("each", node.item, "  ")
    return [_ITEMS, Message("user", "Wanted:\n" + "\n".join(lines) + f"\n\nText:\n{text}")]


def quote_prompt(wanted: str, value: object, text: str) -> list[Message]:
    """Starts as `values_prompt` does, so that the text is still in the cache."""
    field = f"- quote: the words of the text that show that {wanted} is {value}"
    return [*_VALUES, Message("user", f"Text:\n{text}\n\nFields:\n{field}")]


def reply_format(node: Schema, nullable: bool = True) -> dict[str, Any]:
    """The schema that the model's reply is held to. Limits are left to code: a forced value is an invented one."""
    if node.item:
        return {"type": "array", "items": reply_format(node.item, nullable=False)}
    if node.fields:
        properties = {name: reply_format(part) for name, part in node.fields.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}
    if node.choices:
        return {"enum": [*node.choices, None] if nullable else [*node.choices]}
    types = [*node.types, "null"] if nullable else [*node.types]
    return {"type": types if types[1:] else types[0]}
