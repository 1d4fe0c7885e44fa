"""HTTP clients."""

import ssl
from functools import cache
from typing import Any

import httpx

from kitfox_core.sites import is_loopback


@cache
def tls_context() -> ssl.SSLContext:
    """Loading the certificates is slow, so all clients share them."""
    return httpx.create_ssl_context()


def client_for(url: str, **options: Any) -> httpx.AsyncClient:
    """A client for one service. The environment's proxy is used, except for a service on this machine."""
    return httpx.AsyncClient(trust_env=not is_loopback(url), verify=tls_context(), **options)
