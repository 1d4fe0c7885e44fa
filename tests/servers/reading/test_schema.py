import json

import pytest

from kitfox_core.errors import KitfoxError
from kitfox_servers.reading.schema import parse_schema
from kitfox_servers.reading.values import convert


def outline(node):
    if node.fields:
        return {name: outline(part) for name, part in node.fields.items()}
    return [outline(node.item)] if node.item else node.choices or "|".join(node.types)


def nested(depth):
    return {"type": "object", "properties": {"a": nested(depth - 1)}} if depth else {"type": "string"}


@pytest.mark.parametrize(
    "raw", [["type", "price"], '["type", "price"]', "type, price", {"type": "string", "price": ""}]
)
def test_field_names(raw):
    assert outline(parse_schema(raw)) == {"type": "string", "price": "string"}


def test_an_example_of_the_shape():
    raw = {"title": "the headline", "rows": [{"n": "int"}], "ok": True}
    assert outline(parse_schema(raw)) == {"title": "string", "rows": [{"n": "integer"}], "ok": "boolean"}


def test_references_unions_and_enums():
    raw = {
        "$defs": {"Who": {"properties": {"name": {"type": ["string", "null"]}}}},
        "properties": {
            "who": {"anyOf": [{"$ref": "#/$defs/Who"}, {"type": "null"}]},
            "all": {"items": {"allOf": [{"$ref": "#/$defs/Who"}, {"properties": {"age": {"type": "integer"}}}]}},
            "size": {"oneOf": [{"const": "S"}, {"enum": ["M", None]}]},
        },
    }
    expected = {"who": {"name": "string"}, "all": [{"name": "string", "age": "integer"}], "size": ("S", "M")}
    assert outline(parse_schema(json.dumps(raw))) == expected


@pytest.mark.parametrize(
    ("raw", "problem"),
    [
        *((empty, "no fields") for empty in (None, "", [], {}, 7)),
        ('{"a": ', "not valid JSON"),
        ("[" * 100_000, "deep"),
        (nested(9), "deep"),
        ({"$ref": "#"}, "deep|itself"),
        ({"properties": {"a": {"$ref": "#"}}}, "itself"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "inside it"),
        ({"properties": {"a": {"$ref": "#/nope"}}}, "does not define"),
        ({"properties": {"a": {"type": "strng"}}}, 'unknown type strng at "a"'),
        ({"properties": {"a": {"pattern": "("}}}, "not valid"),
        ({"properties": {"a": {"minimum": "x"}}}, "not valid"),
        ({"properties": {"a": 3}}, "not a schema"),
        ({"properties": {"a": {"enum": []}}}, "needs a list"),
        ({"type": "object"}, "properties"),
        ([f"f{n}" for n in range(101)], "more than 100"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_schema_is_refused(raw, problem):
    with pytest.raises(KitfoxError, match=problem):
        parse_schema(raw)


@pytest.mark.parametrize(
    ("spec", "given", "value"),
    [
        ({"type": "number"}, "$1,234.50", 1234.5),
        ({"type": "number"}, "1.234,50 €", 1234.5),
        ({"type": "number"}, "−3", -3),
        ({"type": "integer"}, "2.5 million", 2_500_000),
        ({"type": "integer"}, "twenty-one", 21),
        ({"type": "integer"}, 2.5, None),
        ({"type": "integer", "maximum": 5}, 6, None),
        ({"type": "string"}, 12, "12"),
        ({"type": "string"}, "N/A", None),
        ({"type": "boolean"}, "No", False),
        ({"enum": ["in_stock", "gone"]}, "In stock", "in_stock"),
    ],
)
def test_values_take_their_fields_type(spec, given, value):
    converted = convert(given, parse_schema(spec))
    assert (converted, type(converted)) == (value, type(value))
