"""Carries a connection through the user's own proxy."""

import asyncio
import base64
import re
import urllib.request
from urllib.parse import unquote, urlsplit

from kitfox_core.net import tls_context
from kitfox_core.sites import Target

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_PORTS = {"http": 80, "https": 443}
_HOP_HEADERS = re.compile(rb"\r\n(connection|proxy-\w+):[^\r]*", re.I)


def choose(configured: str, target: Target) -> str:
    """The setting, else the proxy of the system or the environment, as a browser would take it."""
    if configured:
        return configured
    known = urllib.request.getproxies()
    proxy = known.get("http" if target.port == 80 else "https") or known.get("all", "")
    if not proxy or urllib.request.proxy_bypass(str(target)):
        return ""
    return proxy if "://" in proxy else f"http://{proxy}"


async def connect(proxy: str, target: Target) -> Stream:
    """Reach the proxy. An HTTP one is told the target later, by `introduce`."""
    url = urlsplit(proxy)
    tls = tls_context() if url.scheme == "https" else None
    reader, writer = await asyncio.open_connection(url.hostname, url.port or _PORTS.get(url.scheme, 1080), ssl=tls)
    try:
        if url.scheme.startswith("socks"):
            writer.write(b"\5\1\0")
            greeting, name = await reader.readexactly(2), target.host.encode()
            writer.write(b"\5\1\0\3" + bytes([len(name)]) + name + target.port.to_bytes(2))
            if greeting != b"\5\0" or (await reader.readexactly(3))[1]:
                raise ConnectionError("the proxy refused")
            await read_socks_address(reader)
    except BaseException:
        writer.close()
        raise
    return reader, writer


async def read_socks_address(reader: asyncio.StreamReader) -> tuple[int, bytes, int]:
    """Its kind (1 and 4 are packed addresses, 3 a name), its bytes and its port."""
    kind = (await reader.readexactly(1))[0]
    size = {1: 4, 4: 16}.get(kind) or (await reader.readexactly(1))[0]
    return kind, await reader.readexactly(size), int.from_bytes(await reader.readexactly(2))


async def introduce(proxy: str, target: Target, client: asyncio.StreamReader, stream: Stream) -> None:
    """Plain HTTP goes as one request with a full URL, since many proxies tunnel only to port 443."""
    url, (reader, writer) = urlsplit(proxy), stream
    if url.scheme.startswith("socks"):
        return
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}".encode()
    credentials = b"Proxy-Authorization: Basic %b\r\n" % base64.b64encode(login) if url.username else b""
    first, place = await client.readexactly(1), str(target).encode()
    if first.isalpha():
        first += await client.readuntil(b"\r\n\r\n")
        if b"\r\nupgrade:" not in first.lower():
            method, rest = _HOP_HEADERS.sub(b"", first[:-2]).split(b" ", 1)
            site = place.removesuffix(b":80")
            writer.write(b"%b http://%b%b%bConnection: close\r\n\r\n" % (method, site, rest, credentials))
            return
    writer.write(b"CONNECT %b HTTP/1.1\r\nHost: %b\r\n%b\r\n" % (place, place, credentials))
    if not re.match(rb"\S+ 2", await reader.readuntil(b"\r\n\r\n")):
        raise ConnectionError("the proxy refused")
    writer.write(first)
