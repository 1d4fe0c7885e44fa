"""Fills a schema from a page: its single values together, then each of its lists."""

import re
from typing import Any

from kitfox_servers.reading.document import Document
from kitfox_servers.reading.lists import Listing
from kitfox_servers.reading.model_calls import ModelCalls
from kitfox_servers.reading.schema import Schema
from kitfox_servers.reading.single_values import SingleValues

# A schema with such a field asks for what is struck out. Any other gets only the values that hold.
_FORMER = re.compile(
    r"(?i)(?<![a-z])(old|was|former|previous|original|regular|list.?price|struck|strike|before|rrp|msrp)"
)
_QUOTED_ITEMS = 3  # a quote for every item would double a long list


class Extraction:
    """`data` and `evidence` can be read at any time, also after `run` was cut off."""

    def __init__(self, work: ModelCalls, document: Document, schema: Schema) -> None:
        self._schema = schema
        self._keys: dict[Schema, str] = {}
        for path, node in schema.leaves():
            key = ".".join(path) or ("items" if node.item else "value")
            while key in self._keys.values():  # a field "a.b" beside an object "a" with a field "b"
                key += "_"
            self._keys[node] = key
        if not any(map(_FORMER.search, self._keys.values())):
            document = document.current()
        self.document = document
        self._singles = SingleValues(work, document, {key: node for node, key in self._keys.items() if not node.item})
        self._lists = {key: Listing(work, document, key, node) for node, key in self._keys.items() if node.item}

    async def run(self) -> None:
        jobs: list[SingleValues | Listing] = [self._singles, *self._lists.values()]
        for job in jobs:
            await job.plan()
        for job in jobs:
            await job.run()

    def listing(self, node: Schema) -> Listing:
        return self._lists[self._keys[node]]

    @property
    def data(self) -> Any:
        return self._fill(self._schema)

    @property
    def evidence(self) -> dict[str, str]:
        evidence = {key: quote for key, (_, quote) in self._singles.found.items()}
        for key, listing in self._lists.items():
            if items := listing.items:
                evidence[key] = "\n".join(dict.fromkeys(item.quote for item in items[:_QUOTED_ITEMS]))
        return evidence

    def _fill(self, node: Schema) -> Any:
        if node.fields:
            return {name: self._fill(part) for name, part in node.fields.items()}
        key = self._keys[node]
        if node.item:
            return [item.value for item in self._lists[key].items]
        return self._singles.found[key][0] if key in self._singles.found else None
