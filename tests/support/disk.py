"""A disk that is nearly full."""

from contextlib import contextmanager

import pytest


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes, in this process and those that it starts meanwhile."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
