import pytest

from kitfox_core.settings import Settings
from kitfox_servers.reading.reader import Reader


@pytest.fixture
def make_reader(model):
    def make(deadline=60, **chunking):
        return Reader(Settings(model=model.settings, chunking=chunking, reading={"deadline_seconds": deadline}))

    return make
