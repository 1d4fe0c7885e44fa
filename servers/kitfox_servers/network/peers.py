"""Tells whether a connection on loopback comes from a program of this user. Browsers cannot sign in to a SOCKS port."""

import asyncio
import os
import socket
import struct
import sys
from contextlib import suppress

Address = tuple[str, int]

_SOCK_DIAG, _BY_FAMILY, _ANY = 4, 20, 0xFFFFFFFF
_UID_AT = 16 + 4 + 48 + 12  # after netlink's header, the socket's state, its id and three counters


def _owner(peer: Address, own: Address) -> int | None:
    """Ask Linux for the user of the socket at the other end. None where the system cannot be asked that."""
    if sys.platform == "linux":
        ends = struct.pack("!HH16s16s", peer[1], own[1], socket.inet_aton(peer[0]), socket.inet_aton(own[0]))
        query = (
            struct.pack("BBxxI", socket.AF_INET, socket.IPPROTO_TCP, _ANY) + ends + struct.pack("III", 0, _ANY, _ANY)
        )
        with suppress(OSError), socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _SOCK_DIAG) as kernel:
            kernel.send(struct.pack("IHHII", 16 + len(query), _BY_FAMILY, 1, 0, 0) + query)
            if struct.unpack_from("H", answer := kernel.recv(4096), 4)[0] == _BY_FAMILY:
                return int(struct.unpack_from("I", answer, _UID_AT)[0])
    return None


class Peers:
    def __init__(self) -> None:
        self._last_pid = 0  # a browser makes all its connections in one process

    def _is_own_process(self, peer: Address) -> bool:
        """Whether this process, or one that it has started, holds the socket."""
        import psutil

        def holds(pid: int) -> bool:
            with suppress(psutil.Error):
                return any(it.laddr[1:] == (peer[1],) for it in psutil.Process(pid).net_connections("tcp4"))
            return False

        if self._last_pid and holds(self._last_pid):
            return True
        family = [os.getpid(), *(it.pid for it in psutil.Process().children(recursive=True))]
        self._last_pid = found = next(filter(holds, family), 0)
        return bool(found)

    async def is_own(self, peer: Address, own: Address) -> bool:
        if (owner := _owner(peer, own)) is not None:
            return owner == os.geteuid()
        return await asyncio.to_thread(self._is_own_process, peer)
