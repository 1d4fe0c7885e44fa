"""HTTP clients."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import httpx2

from kitfox_core.sites import is_loopback


@cache
def tls_context() -> ssl.SSLContext:
    """Loading the certificates is slow, so all clients share them."""
    return httpx2.create_ssl_context()


def _over_ipv4(request: httpx2.Request) -> httpx2.Request | None:
    """Windows tries ::1 first for localhost, and takes two seconds to find that nothing listens there."""
    if (request.url.scheme, request.url.host) != ("http", "localhost"):
        return None
    url = request.url.copy_with(host="127.0.0.1")
    return httpx2.Request(
        request.method, url, headers=request.headers, stream=request.stream, extensions=request.extensions
    )


class _LoopbackTransport(httpx2.HTTPTransport):
    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if direct := _over_ipv4(request):
            with suppress(httpx2.ConnectError):
                return super().handle_request(direct)
        return super().handle_request(request)


class _AsyncLoopbackTransport(httpx2.AsyncHTTPTransport):
    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if direct := _over_ipv4(request):
            with suppress(httpx2.ConnectError):
                return await super().handle_async_request(direct)
        return await super().handle_async_request(request)


def _options(url: str, loopback_transport: Callable[..., object]) -> dict[str, Any]:
    """The environment's proxy is used, except for a service on this machine. Plain HTTP there needs no certificates."""
    if not is_loopback(url):
        return {"verify": tls_context()}
    verify = tls_context() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return {"trust_env": False, "transport": loopback_transport(verify=verify)}


def client_for(url: str, **options: Any) -> httpx2.AsyncClient:
    """A client for one service."""
    return httpx2.AsyncClient(**_options(url, _AsyncLoopbackTransport), **options)


def sync_options(url: str) -> dict[str, Any]:
    """The same, as the arguments of a synchronous client."""
    return _options(url, _LoopbackTransport)
