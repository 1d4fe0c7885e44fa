"""HTTP clients and addresses."""

import ipaddress
import ssl
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx


def is_loopback(url: str) -> bool:
    """Whether a URL names this machine."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or host.endswith(".localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@cache
def tls_context() -> ssl.SSLContext:
    """Loading the certificates is slow, so all clients share them."""
    return httpx.create_ssl_context()


def client_for(url: str, **options: Any) -> httpx.AsyncClient:
    """A client for one service. The environment's proxy is used, except for a service on this machine."""
    return httpx.AsyncClient(trust_env=not is_loopback(url), verify=tls_context(), **options)
