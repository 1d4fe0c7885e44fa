"""Reads what a caller wants extracted: a JSON Schema, an example of the shape, or field names."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from urllib.parse import unquote

from kitfox_core.errors import KitfoxError
from kitfox_core.text import shorten

MAX_DEPTH, MAX_FIELDS = 6, 100
_SCALARS = ("string", "number", "integer", "boolean")
_TYPES = (*_SCALARS, "object", "array", "null")
_ALIASES = {"str": "string", "text": "string", "int": "integer", "float": "number", "bool": "boolean", "list": "array"}
_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength")
_CLOSING = ("additionalProperties", "unevaluatedProperties", "propertyNames", "maxProperties")
_SEAM = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")
_LINK = re.compile(r"(?:.*\b)?(?:url|uri|link|href|website|src)s?")
_PICTURE = re.compile(r"\b(?:image|img|photo|picture|thumbnail|thumb|logo|icon|avatar)s?\b")


@dataclass(frozen=True, eq=False)
class Schema:
    """One node of the wanted shape, with references resolved. Any node may come out null."""

    kind: Literal["value", "object", "list"]
    name: str = ""  # a list's items share its name
    description: str = ""
    fields: dict[str, "Schema"] = field(default_factory=dict)  # an object's
    is_closed: bool = False  # an object that limits what other fields it may have
    item: "Schema | None" = None  # a list's
    most: int | None = None  # a list's maxItems
    unique: bool = False  # a list's uniqueItems
    types: tuple[str, ...] = ()  # a value's
    choices: tuple[Any, ...] = ()  # a value's enum
    format: str = ""
    rules: dict[str, Any] = field(default_factory=dict)  # a JSON Schema that a value must pass

    @property
    def words(self) -> str:
        return _SEAM.sub(" ", self.name).strip()

    @cached_property
    def needs_address(self) -> bool:
        """A field that is only called "image" may as well want a text."""
        is_named = self.format in ("uri", "url", "uri-reference", "iri") or _LINK.fullmatch(self.words.lower())
        return bool(is_named or re.match(r"(?i)(the )?(\S+ ){0,2}(url|link to)\b", self.description))

    @cached_property
    def is_link(self) -> bool:
        """It asks for an address: a link's, or a picture's."""
        is_named = self.needs_address or re.fullmatch(rf"(?:.* )?{_PICTURE.pattern}", self.words.lower())
        return bool(is_named) and "string" in self.types and not self.choices

    @cached_property
    def is_picture(self) -> bool:
        return self.is_link and bool(_PICTURE.search(f"{self.words} {self.description}".lower()))

    @property
    def is_date(self) -> bool:
        return self.format == "date" and "string" in self.types

    @property
    def is_judged(self) -> bool:
        """Whether the page can state the value without spelling it."""
        return bool(self.choices) or self.types == ("boolean",)

    def leaves(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Schema"]]:
        """The values and lists under nested objects, each with the keys that lead to it."""
        if self.kind != "object":
            yield path, self
        for name, node in self.fields.items():
            yield from node.leaves((*path, name))

    @cached_property
    def allows(self) -> Callable[[Any], bool]:
        from jsonschema import Draft202012Validator

        options = self.rules.get("anyOf", [])
        if len(options) == 1 and options[0].keys() == {"type"}:  # many times quicker
            return lambda value: Draft202012Validator.TYPE_CHECKER.is_type(value, options[0]["type"])
        return Draft202012Validator(self.rules).is_valid


def _refuse(problem: str) -> KitfoxError:
    return KitfoxError(f'The schema {problem}. Give a JSON Schema, or field names such as ["title", "price"].')


def parse_schema(raw: object) -> Schema:
    """Raises KitfoxError for anything that cannot be extracted to."""
    try:
        if isinstance(raw, str):
            raw = _from_text(raw.strip())
        if not isinstance(raw, dict | list) or not raw:
            raise _refuse("names no fields")
        if isinstance(raw, list) and all(isinstance(name, str) for name in raw):
            raw = {"type": "object", "properties": {name.strip(): {} for name in raw}}
        root = raw if _is_json_schema(raw) else _from_example(raw)
        assert isinstance(root, dict)
        return _Parser(root).node(root, "", 0)
    except RecursionError:
        raise _refuse(f"is nested more than {MAX_DEPTH} deep") from None


def _from_text(text: str) -> object:
    if not text.startswith(("{", "[", '"')):
        return [name for name in re.split(r"[,\n]", text) if name.strip()] if "?" not in text else [text]
    try:
        parsed = json.loads(text)
    except ValueError as error:
        raise _refuse(f"is not valid JSON ({error})") from None
    return _from_text(parsed.strip()) if isinstance(parsed, str) else parsed


def _is_json_schema(raw: object) -> bool:
    """Fields may be called "type" or "items" too, so the keys alone do not tell."""
    if not isinstance(raw, dict):
        return False
    if raw.keys() & {"$schema", "$ref", "properties", "anyOf", "oneOf", "allOf", "enum", "const"}:
        return True
    keywords = {"type", "description", "title", "format", "pattern", "default", "nullable", "items", *_LIMITS}
    kind = _type_named(raw.get("type"))
    is_list = kind == "array" and ("items" in raw or raw["type"] == "array")  # else a field "type" that takes a list
    return kind == "object" or is_list or ("type" in raw and raw.keys() <= keywords)


def _type_named(given: object) -> str:
    return _ALIASES.get(name := str(given).strip().lower(), name)


def _from_example(raw: object) -> object:
    """`{"price": "number", "tags": ["string"], "author": "who wrote it"}` as a JSON Schema."""
    if _is_json_schema(raw):
        return raw
    if isinstance(raw, dict):
        return {"type": "object", "properties": {name: _from_example(part) for name, part in raw.items()}}
    if isinstance(raw, list):
        if len(raw) > 1 and all(isinstance(part, str) for part in raw):
            return {"type": "array", "items": {"type": "object", "properties": {name: {} for name in raw}}}
        return {"type": "array", "items": _from_example(raw[0]) if raw else {}}
    if isinstance(raw, str):
        kind = _type_named(raw)
        return {"type": kind} if kind in (*_SCALARS, "array") else {"description": raw}
    return {} if raw is None else {"type": "boolean" if isinstance(raw, bool) else "number"}


class _Parser:
    def __init__(self, root: dict[str, Any]) -> None:
        self._root = root
        self._fields = self._steps = 0

    def node(self, raw: object, name: str, depth: int) -> Schema:
        if depth > MAX_DEPTH:
            raise _refuse(f"is nested more than {MAX_DEPTH} deep, or refers to itself")
        options = [option for option in self._options(raw, name) if option.get("type") != "null"]
        if not options:
            raise _refuse(f"allows no value{_at(name)}")
        first = options[0]
        description = shorten(str(first.get("description") or ""), 400)
        if first.get("type") == "object":
            properties = first.get("properties")
            if not isinstance(properties, dict) or not properties:
                raise _refuse(f'has an object without "properties"{_at(name)}')
            if not all(isinstance(key, str) and key.strip() and len(key) <= 300 for key in properties):
                raise _refuse("has a field whose name is empty or too long")
            fields = {key: self.node(part, key, depth + 1) for key, part in properties.items()}
            return Schema("object", name, description, fields, any(first.get(it, True) is not True for it in _CLOSING))
        if first.get("type") == "array":
            most = first.get("maxItems")
            if "prefixItems" in first or isinstance(first.get("items"), list):
                raise _refuse(f"has a tuple{_at(name)}; use an object with named fields")
            if most is not None and (not isinstance(most, int) or most < 0):
                raise _refuse(f"has a maxItems that is not a count{_at(name)}")
            item = self.node(first.get("items", {}), name, depth + 1)
            return Schema("list", name, description, item=item, most=most, unique=bool(first.get("uniqueItems")))
        return self._value([it for it in options if it.get("type") in _SCALARS], name, description)

    def _value(self, options: list[dict[str, Any]], name: str, description: str) -> Schema:
        from jsonschema import Draft202012Validator, SchemaError

        self._fields += 1
        if self._fields > MAX_FIELDS:
            raise _refuse(f"has more than {MAX_FIELDS} fields")
        rules = {"anyOf": [{k: it[k] for k in ("type", "enum", "pattern", *_LIMITS) if k in it} for it in options]}
        try:
            Draft202012Validator.check_schema(rules)
        except SchemaError as error:
            raise _refuse(f"is not valid{_at(name)}: {shorten(error.message, 120)}") from None
        closed = all("enum" in option for option in options)
        choices = dict.fromkeys(choice for option in options for choice in option["enum"]) if closed else {}
        types = tuple(dict.fromkeys(option["type"] for option in options))
        form = str(options[0].get("format", ""))
        return Schema("value", name, description, types=types, choices=tuple(choices), format=form, rules=rules)

    def _options(self, raw: object, name: str) -> list[dict[str, Any]]:
        """The alternatives that a schema allows, each with one type and no references or combinators."""
        self._steps += 1
        if self._steps > 20 * MAX_FIELDS:
            raise _refuse("is too large, or refers to itself")
        spec = {} if raw is True else _from_example(raw) if isinstance(raw, str) else raw
        if not isinstance(spec, dict):
            raise _refuse(f"has something that is not a schema{_at(name)}")
        for key in ("allOf", "anyOf", "oneOf", "enum"):
            if key in spec and not (isinstance(spec[key], list) and spec[key]):
                raise _refuse(f'needs a list for "{key}"{_at(name)}')
        if "$ref" in spec:
            return self._options(_merge(self._target(spec["$ref"]), _without(spec, "$ref")), name)
        if "allOf" in spec:
            merged: dict[str, Any] = {}
            for part in spec["allOf"]:
                option = self._options(part, name)[0]
                untyped = isinstance(part, dict) and not part.keys() & {"type", "$ref", "allOf"}
                merged = _merge(merged, part if untyped else option)
            return self._options(_merge(merged, _without(spec, "allOf")), name)
        for key in ("anyOf", "oneOf"):
            if key in spec:
                return [it for part in spec[key] for it in self._options(_merge(_without(spec, key), part), name)]
        return _typed(spec, name)

    def _target(self, reference: object) -> object:
        if not isinstance(reference, str) or not re.match("#(/|$)", reference):
            raise _refuse('has a "$ref" that does not point inside it; only "#/..." is followed')
        target: Any = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            raise _refuse(f"refers to {shorten(reference, 60)}, which it does not define") from None
        return target


def _typed(spec: dict[str, Any], name: str) -> list[dict[str, Any]]:
    if "const" in spec:
        spec = spec | {"enum": [spec["const"]]}
    implied = ["object" if "properties" in spec else "array" if "items" in spec else "string"]
    if "enum" in spec:
        names = {str: "string", bool: "boolean", int: "integer", float: "number"}
        spec = spec | {"enum": [choice for choice in spec["enum"] if type(choice) in names]}
        implied = list(dict.fromkeys(names[type(choice)] for choice in spec["enum"])) or ["null"]
    given = spec.get("type", implied)
    types = [_type_named(kind) for kind in (given if isinstance(given, list) else [given])]
    if not types or any(kind not in _TYPES for kind in types):
        raise _refuse(f"has the unknown type {shorten(str(given), 40)}{_at(name)}")
    return [spec | {"type": kind} for kind in types]


def _merge(base: object, over: object) -> dict[str, Any]:
    if not isinstance(base, dict) or not isinstance(over, dict):
        raise _refuse("combines something that is not a schema")
    both = isinstance(base.get("properties"), dict) and isinstance(over.get("properties"), dict)
    return base | over | ({"properties": base["properties"] | over["properties"]} if both else {})


def _without(spec: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: part for name, part in spec.items() if name != key}


def _at(name: str) -> str:
    return f' at "{shorten(name, 40)}"' if name else ""
