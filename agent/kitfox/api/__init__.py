"""The Python API. Its names are public as `kitfox.NAME`."""

from kitfox.api.asynchronous import AsyncClient, AsyncTab
from kitfox.api.results import Event, ExtractionError, Result, RowResult
from kitfox.api.synchronous import Client, Tab
from kitfox_core.errors import KitfoxError

__all__ = ["AsyncClient", "AsyncTab", "Client", "Event", "ExtractionError", "KitfoxError", "Result", "RowResult", "Tab"]
