"""Where in the user's Firefox a profile's cookies came from."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from kitfox_core import stored
from kitfox_core.errors import KitfoxError

VERSION = 1
_FILE = "source.json"


class Source(BaseModel):
    folder: Path
    container: int
    container_name: str
    sites: list[str]
    refresh: bool = False  # at each start


def load(profile_folder: Path) -> Source | None:
    data = stored.read(profile_folder / _FILE, VERSION)
    try:
        return Source.model_validate(data) if data else None
    except ValidationError:
        raise KitfoxError(f"{profile_folder / _FILE} is damaged. Move it away, and import again.") from None


def save(profile_folder: Path, source: Source) -> None:
    stored.write(profile_folder / _FILE, VERSION, source.model_dump(mode="json"))
