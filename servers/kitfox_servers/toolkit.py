"""Turns typed functions into tools with small schemas and errors that name the next step."""

import inspect
import logging
import traceback
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from kitfox_core.consent import Question
from kitfox_core.errors import KitfoxError
from kitfox_core.masking import Masker
from kitfox_core.text import clean, shorten

if TYPE_CHECKING:
    from mcp.server import ServerRequestContext

log = logging.getLogger(__name__)
current_request: "ContextVar[ServerRequestContext[Any, Any] | None]" = ContextVar("request", default=None)


@dataclass
class Reply:
    """A tool's result. `meta` is for the client's code: it travels in `_meta.kitfox` and costs no model a token."""

    text: str
    meta: dict[str, Any] = field(default_factory=dict)
    error: bool = False
    image: bytes = b""  # a PNG


class ToolError(KitfoxError):
    """A failure with facts for the client's code."""

    def __init__(self, text: str, **meta: Any) -> None:
        super().__init__(text)
        self.meta = meta


Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Reply]])


async def report_progress(done: float, total: float | None, message: str) -> None:
    """Tell the client of the running call how far it is, if it asked."""
    if context := current_request.get():
        await context.session.report_progress(done, total, message)


class NeedsApproval(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


def client_wishes() -> dict[str, Any]:
    """The running call's `_meta.kitfox`."""
    context = current_request.get()
    own = dict(context.meta or {}).get("kitfox") if context else None
    return own if isinstance(own, dict) else {}


def approved() -> list[dict[str, str]] | None:
    """The questions that the client's user has said yes to. None from a client that does not want to be asked."""
    return client_wishes().get("approved")


def require(question: Question) -> None:
    """Stop the call before it does anything, unless this has been approved."""
    if (given := approved()) is not None and asdict(question) not in given:
        raise NeedsApproval(question)


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop what costs tokens and tells a model nothing."""
    properties = {}
    for name, spec in schema["properties"].items():
        # Of several accepted types, the first is the one to ask for: some clients cannot pass on `anyOf`.
        flat = {**spec, **spec.get("anyOf", [{}])[0]}
        properties[name] = {key: flat[key] for key in ("type", "enum", "items", "default") if flat.get(key)}
    return {"type": "object", "properties": properties} | {key: schema[key] for key in ["required"] if key in schema}


class Tool:
    def __init__(self, handler: Callable[..., Awaitable[Reply]], read_only: bool, destructive: bool) -> None:
        self.handler, self.name = handler, handler.__name__
        self.description = " ".join((handler.__doc__ or "").split())
        self.read_only, self.destructive = read_only, destructive
        parameters = inspect.signature(handler).parameters
        # Fields are aliased, since a parameter may share its name with a method of BaseModel.
        fields: dict[str, Any] = {
            f"arg_{name}": (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
            for name, parameter in parameters.items()
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, alias_generator=lambda name: name[4:])
        self._arguments: type[BaseModel] = create_model(self.name, __config__=config, **fields)
        self.input_schema = _compact(self._arguments.model_json_schema())

    def offer(self, parameter: str, choices: dict[str, str]) -> None:
        """List a parameter with its values and their labels, or leave it out where there are none."""
        properties = self.input_schema["properties"]
        if choices:
            labels = "; ".join(label.replace(";", ",") for label in choices.values())
            properties[parameter] |= {"enum": list(choices), "description": labels}
        else:
            del properties[parameter]

    async def call(self, arguments: dict[str, Any]) -> Reply:
        try:
            checked = self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
        except ValidationError as failure:
            problems = "; ".join(f"{error['loc'][0]}: {error['msg']}" for error in failure.errors()[:3])
            names = ", ".join(self.input_schema["properties"])
            raise KitfoxError(f"{problems}. Call it as {self.name}({names}).") from None
        return await self.handler(**{name[4:]: value for name, value in checked})


class Toolset:
    """The tools of one server. A handler's docstring is its description, and a KitfoxError its failure."""

    def __init__(self, name: str, masker: Callable[[], Masker] = lambda: Masker({})) -> None:
        self.name, self._masker = name, masker
        self._unlisted: set[str] = set()
        self.tools: dict[str, Tool] = {}

    def tool(self, *, read_only: bool, destructive: bool = False, listed: bool = True) -> Callable[[Handler], Handler]:
        """A tool that is not `listed` is for kitfox's own clients, and costs no model a token."""

        def register(handler: Handler) -> Handler:
            self.tools[handler.__name__] = Tool(handler, read_only, destructive)
            (self._unlisted.discard if listed else self._unlisted.add)(handler.__name__)
            return handler

        return register

    @property
    def listed(self) -> list[Tool]:
        return [tool for name, tool in self.tools.items() if name not in self._unlisted]

    async def call(self, name: str, arguments: dict[str, Any]) -> Reply:
        try:
            self._masker()
        except KitfoxError as error:  # without the secrets, no reply is known to be free of them
            return Reply(str(error), error=True)
        try:
            if name not in self.tools:
                names = ", ".join(tool.name for tool in self.listed)
                raise KitfoxError(f"There is no tool {shorten(name, 40)}. The tools are {names}.")
            reply = await self.tools[name].call(arguments)
        except KitfoxError as error:
            reply = Reply(str(error), error.meta if isinstance(error, ToolError) else {}, error=True)
        except NeedsApproval as need:
            return Reply(
                f"Nothing was done. This needs approval. {need.question}", {"approval": asdict(need.question)}, True
            )
        except Exception as error:  # noqa: BLE001 - one call's bug must not end the server
            log.error("%s failed\n%s", name, self._masker().text(traceback.format_exc()))
            reason = shorten(f"{type(error).__name__}: {error}", 200)
            reply = Reply(f"{name} failed unexpectedly ({reason}). Check the state of things, then retry.", error=True)
        masker = self._masker()
        reply.text, reply.meta = masker.text(clean(reply.text)), masker.data(reply.meta)
        if log.isEnabledFor(logging.DEBUG):
            # Typed text is shown only when it is known not to have been a password.
            hidden = {"text": "…"} if "text" in arguments and reply.meta.get("private", True) else {}
            hidden |= {"content": "…"} if "content" in arguments else {}
            log.debug("%s %s -> %s", name, masker.data(arguments | hidden), shorten(reply.text, 200))
        return reply
