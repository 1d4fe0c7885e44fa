import asyncio

import pytest

from kitfox_core.settings import Settings
from kitfox_servers.reading.reader import Reader
from support.model import Say

DEADLINE_SECONDS = 60


@pytest.fixture
def make_reader(model):
    def make(**chunking):
        reading = {"deadline_seconds": DEADLINE_SECONDS}
        return Reader(Settings(model=model.settings, chunking=chunking, reading=reading))

    return make


@pytest.fixture
async def too_slow(monkeypatch):
    """A reply that never ends. As it begins, the reader's deadline comes nearer by all the time that it had."""
    loop, timeouts, timeout_at = asyncio.get_running_loop(), [], asyncio.timeout_at

    def noted(when):
        timeouts.append(timeout_at(when))
        return timeouts[-1]

    def reply(_):
        loop.call_soon_threadsafe(timeouts[-1].reschedule, timeouts[-1].when() - DEADLINE_SECONDS)
        return Say(end="never")

    monkeypatch.setattr(asyncio, "timeout_at", noted)
    return reply
