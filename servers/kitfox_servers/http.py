"""Serves a toolset over Streamable HTTP. Each token has tools of its own, and so its own browser."""

import asyncio
import hmac
import secrets
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, nullcontext
from typing import Any

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from kitfox_core import sites
from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.lifetime import OpenTools, end_children, on_signals
from kitfox_servers.protocol import mcp_server

MAX_REQUEST_BYTES = 1_000_000
_OWN_NAMES = {"localhost", "127.0.0.1", "::1"}


class _Authenticator:
    def __init__(self, apps: dict[str, ASGIApp], hosts: set[str]) -> None:
        self._apps, self._hosts = apps, hosts

    def _route(self, scope: Scope) -> ASGIApp:
        headers = Headers(scope=scope)
        target = sites.target_of(f"http://{headers.get('host', '')}")
        if "origin" in headers:
            return JSONResponse({"error": "Web pages may not call this server."}, 403)
        if not target or target.host not in self._hosts:
            return JSONResponse({"error": "That Host is not this server's. Add it to server.allowed_hosts."}, 403)
        if scope["path"] == "/health":
            return JSONResponse({"status": "ok"})
        scheme, _, given = headers.get("authorization", "").partition(" ")
        apps = [app for token, app in self._apps.items() if hmac.compare_digest(token.encode(), given.strip().encode())]
        if scheme.lower() != "bearer" or not apps:
            return JSONResponse({"error": "Send Authorization: Bearer TOKEN."}, 401, {"WWW-Authenticate": "Bearer"})
        return apps[0] if scope["path"].rstrip("/") == "/mcp" else JSONResponse({"error": "MCP is at /mcp."}, 404)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route(scope)(scope, receive, send)


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0]
        raise KitfoxError(f"Cannot listen on {host}:{port}: {reason}. Choose another port or server.host.") from None


async def _serve(
    open_tools: OpenTools, settings: Settings, port: int, say: Callable[[str], None], owns_children: bool
) -> None:
    host, tokens = settings.server.host, settings.server.tokens or [secrets.token_urlsafe(24)]
    async with AsyncExitStack() as stack:
        listener, apps = stack.enter_context(_listen(host, port)), dict[str, ASGIApp]()
        for token in tokens:
            tools = await stack.enter_async_context(open_tools(settings.for_guest() if apps else settings))
            manager = StreamableHTTPSessionManager(mcp_server(tools), max_request_body_size=MAX_REQUEST_BYTES)
            await stack.enter_async_context(manager.run())
            apps[token] = manager.handle_request
        hosts = _OWN_NAMES | {sites.canonical(name) for name in (host, *settings.server.allowed_hosts)}
        # Idle connections outlast a client's own, so that no call is sent on one that is just being closed.
        options: dict[str, Any] = {"timeout_keep_alive": 120, "timeout_graceful_shutdown": 1, "server_header": False}
        server = uvicorn.Server(
            uvicorn.Config(_Authenticator(apps, hosts), lifespan="off", ws="none", log_config=None, **options)
        )
        server.capture_signals = nullcontext  # type: ignore[method-assign, assignment]
        on_signals(lambda: setattr(server, "should_exit", True))
        say(f"Serving http://{sites.Target(host, listener.getsockname()[1])}/mcp")
        if not settings.server.tokens:
            say(f"Token: {tokens[0]}\nSet server.token to keep one.")
        if host not in _OWN_NAMES:
            say("Other machines can reach this, and it is not encrypted. Put it behind TLS or a tunnel.")
        await server.serve([listener])
    if owns_children:
        end_children()


def serve_http(
    open_tools: OpenTools, settings: Settings, port: int, say: Callable[[str], None], owns_children: bool = True
) -> None:
    """Without `owns_children`, the processes that the tools started are left to end by themselves."""
    asyncio.run(_serve(open_tools, settings, port, say, owns_children))
