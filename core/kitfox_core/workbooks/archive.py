"""Opens a zipped office file, and streams the XML in it."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from kitfox_core.errors import KitfoxError

_MAX_UNPACKED, _ALWAYS_READ, _MAX_RATIO = 200_000_000, 3_000_000, 100  # real files unpack to 5 to 50 times their size


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Refuses one that would take far longer to read than its size suggests."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except Exception as error:  # each way of packing has an error of its own
        raise KitfoxError("The file is damaged or incomplete. Look for another copy.") from error
    limit = min(max(_MAX_RATIO * len(data), _ALWAYS_READ), _MAX_UNPACKED)
    if sum(part.file_size for part in archive.infolist()) > limit:
        raise KitfoxError(
            f"The file unpacks to over {limit // 10**6} MB. Use a smaller one, or save it as CSV or text."
        )
    return archive


def elements(archive: zipfile.ZipFile, part: str, *names: str) -> Iterator[tuple[str, Any]]:
    """Each element with one of these names, in any namespace. It is emptied when the next is asked for."""
    from lxml import etree

    with archive.open(part) as file:
        for _, element in etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], resolve_entities=False):
            yield element.tag.rpartition("}")[2], element
            element.clear()


def attributes(element: Any) -> dict[str, str]:
    """By their names without a namespace."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}
