"""Builds the JSON Schemas of a model's replies."""

from typing import Any

YES_OR_NO = {"enum": ["yes", "no"]}


def text(longest: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": longest}


def listing(item: dict[str, Any], least: int, most: int) -> dict[str, Any]:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def form(**properties: Any) -> dict[str, Any]:
    """An object that must have all its properties, in their order."""
    return {"type": "object", "properties": properties, "required": list(properties)}
