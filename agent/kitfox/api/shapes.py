"""From a Pydantic model to the schema that is extracted, and from the extracted data back to the model."""

import json
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any, Generic, TypeVar, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from kitfox.api.results import ExtractionError
from kitfox_core.errors import KitfoxError, UsageError

T = TypeVar("T")


class Shape(Generic[T]):
    def __init__(self, model: type[T]) -> None:
        self.schema: dict[str, Any] = {}
        if isinstance(model, type) or get_origin(model):
            with suppress(PydanticUserError):
                self._adapter = TypeAdapter(model)
                self.schema = self._adapter.json_schema()
        if not self.schema.keys() & {"properties", "items", "$ref"}:
            raise UsageError(f"Cannot extract into {model!r}. Give a Pydantic model, or list[Model] for a list.")

    def filled(self, data: Any) -> T:
        """A null is what the page does not say. Where a field cannot be None, it gets its default."""
        stated = deepcopy(data)
        try:
            return self._adapter.validate_json(json.dumps(stated))
        except ValidationError as failure:
            for *path, name in (error["loc"] for error in failure.errors() if error["input"] is None and error["loc"]):
                with suppress(LookupError, TypeError):  # the place of a union's error names its member too
                    if isinstance(name, str):
                        del reduce(getitem, path, stated)[name]
        try:
            return self._adapter.validate_json(json.dumps(stated))
        except ValidationError as failure:
            problems = "; ".join(f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in failure.errors()[:3])
            raise ExtractionError(
                f"What the page says does not fit the model ({problems}). Let such fields be None, or see `data`.", data
            ) from None


def schema_of(given: Any) -> Any:
    """A JSON Schema or a list of field names as it is, once checked, and a Pydantic model as its schema."""
    from kitfox_servers.reading.schema import parse_schema

    if given is None:
        return None
    try:
        parse_schema(schema := given if isinstance(given, dict | list) else Shape(given).schema)
    except KitfoxError as error:
        raise UsageError(str(error)) from None
    return schema
