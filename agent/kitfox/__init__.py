"""A small local model searches, reads and operates the web. Start with `Client` or `AsyncClient`."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["AsyncClient", "AsyncTab", "Client", "Event", "ExtractionError", "KitfoxError", "Result", "RowResult", "Tab"]

if TYPE_CHECKING:
    from kitfox.api import AsyncClient, AsyncTab, Client, Event, ExtractionError, KitfoxError, Result, RowResult, Tab
else:  # every command imports this package, and must not wait for the agent to load

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kitfox' has no attribute {name!r}")
        return getattr(importlib.import_module("kitfox.api"), name)

    def __dir__() -> list[str]:
        return __all__
