from pathlib import Path

import pytest


@pytest.fixture
def write(monkeypatch):
    """`write(path, text)` makes a file. No `KITFOX_*` variable outranks it."""
    monkeypatch.delenv("KITFOX_SEARCH__FALLBACK")

    def make(path, text):
        path = Path(path).absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return make
