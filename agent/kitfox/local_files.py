"""Reads a file that the user has named, in kitfox's own process. No server takes a path, so no page can name one."""

import re
import sys
from dataclasses import replace
from pathlib import Path

from kitfox.tools.attachments import Attachment
from kitfox_core import sheets
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.text import decode_file
from kitfox_servers.reading.document import Document

PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
MAX_ATTACHED_BYTES = 25_000_000
_PAGE = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|meta|title|h1|div|p>|table|ul)")


class _Binary(KitfoxError):
    """It holds no text."""


def _bytes(path: Path | None, limit: int) -> bytes:
    with path.open("rb") if path else open(sys.stdin.fileno(), "rb", closefd=False) as file:
        return file.read(limit + 1)


def _document(name: str, path: Path | None, data: bytes) -> Document:
    from kitfox_servers.reading import formats, markup

    if not data.strip():
        raise KitfoxError("It is empty.")
    suffix, title = (path.suffix.lower(), path.name) if path else ("", "")
    declared = (
        "application/vnd.ms-excel" if suffix in (".xls", ".xlsx", ".ods", ".docx") else "application/octet-stream"
    )
    if suffix in PAGE_SUFFIXES or (not suffix and _PAGE.match(data)):
        declared = "text/html"
    if not formats.kind_of(declared, data[:1024]):
        raise _Binary("It is a binary file. Only text, HTML, PDF, Word and Excel files can be read.")
    kind = formats.check("It", declared, data[:1024], len(data))
    if kind == "html":
        page = markup.read(formats.decode(data, declared)[1], "")
        return replace(page, url=name, title=page.title or title)
    if kind == "text":
        try:
            data = (text := decode_file(data)).encode()
        except UnicodeError:
            raise KitfoxError("It is not in UTF-8. Save it as UTF-8.") from None
        declared = f"text/{'csv' if not suffix and sheets.is_table(text) else 'plain'}; charset=utf-8"
    return replace(formats.read_file(kind, data, declared, "", title), url=name)


def document(name: str, path: Path | None) -> Document:
    """With no path, that of stdin."""
    from kitfox_servers.reading import formats

    try:
        return _document(name, path, _bytes(path, max(formats.MAX_BYTES.values())))
    except OSError as error:
        raise KitfoxError(f"{error.strerror}. Give a file's path, or an http or https URL.") from None


def upload(given: str | Path) -> Attachment:
    """A file that is only to be uploaded."""
    try:
        data = _bytes(path := Path(given).expanduser(), MAX_ATTACHED_BYTES)
    except OSError as error:
        raise UsageError(f"Cannot attach {given}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_ATTACHED_BYTES:
        raise UsageError(
            f"Cannot attach {given}: The limit is {MAX_ATTACHED_BYTES // 10**6} MB. Attach a smaller file."
        )
    return Attachment(path.name, data, "")


def attachment(given: str | Path) -> Attachment:
    """A picture or another binary file can be uploaded, though not read."""
    file = upload(given)
    try:
        return replace(
            file, text="\n".join(block.text for block in _document(file.name, Path(given), file.data).blocks)
        )
    except _Binary:
        return file
    except KitfoxError as error:
        raise UsageError(f"Cannot attach {given}: {error}") from None
