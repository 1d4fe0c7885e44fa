"""Tells what a body is, refuses what cannot be read, and decodes the rest."""

import codecs
import re
from dataclasses import replace
from typing import Literal
from urllib.parse import unquote, urlsplit

from w3lib.encoding import html_to_unicode

from kitfox_core.errors import KitfoxError
from kitfox_core.sheets import OLE, ZIP
from kitfox_core.text import clean, shorten
from kitfox_servers.reading import markup, office
from kitfox_servers.reading.document import Document

Kind = Literal["html", "pdf", "text", "office"]

MAX_BYTES = {"html": 50_000_000, "text": 50_000_000, "pdf": 100_000_000, "office": 50_000_000}
_TEXT = re.compile(r"text/|application/(.*\+)?(json|xml|javascript|x-ndjson|yaml|toml)$")
_UNTOLD = re.compile(r"$|.*(octet-stream|download|unknown)")
_OFFICE = re.compile(r"application/.*(excel|wordprocessingml|spreadsheet|msword)")
_OFFICE_PART = re.compile(rb"\[Content_Types]|_rels/|docProps/|word/|xl/|opendocument\.spreadsheet")
_CSV = re.compile(r"text/(x-)?(csv|tab-separated-values|comma-separated-values)", re.I)
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def kind_of(content_type: str, start: bytes) -> Kind | None:
    """By the declared type, or where that tells nothing by the first bytes."""
    declared = content_type.partition(";")[0].strip().lower()
    is_untold = bool(_UNTOLD.match(declared))
    if "pdf" in declared or (is_untold and (not start or b"%PDF-" in start)):
        return "pdf"
    is_packed = start.startswith(OLE) or (start.startswith(ZIP) and bool(_OFFICE_PART.search(start)))
    if _OFFICE.match(declared) or (is_untold and is_packed):
        return "office"
    if "html" in declared or (not declared and re.match(rb"\s*<", start)):
        return "html"
    is_binary = bool(re.search(rb"[\x00-\x08\x0e-\x1a]", start)) and not start.startswith(_MARKS)
    return "text" if _TEXT.match(declared) or (is_untold and not is_binary) else None


def check(url: str, content_type: str, start: bytes, size: int) -> Kind:
    """Can be called before a body has begun, and again as it grows."""
    if not (kind := kind_of(content_type, start)):
        what = shorten(content_type.partition(";")[0], 60) or "of no stated type"
        raise KitfoxError(
            f"{shorten(url, 100)} is a binary file ({what}), and only pages, PDFs, Word and Excel files "
            "and text can be read. open_tab saves it."
        )
    if size > MAX_BYTES[kind]:
        raise KitfoxError(
            f"{shorten(url, 100)} is too large to read: the limit is {MAX_BYTES[kind] // 10**6} MB. Find a smaller one."
        )
    return kind


def decode(data: bytes, content_type: str) -> tuple[str, str]:
    """The encoding's name, and the text."""
    return html_to_unicode(content_type, data)


def read_file(kind: Kind, data: bytes, content_type: str, url: str, title: str = "") -> Document:
    if kind == "pdf":
        from kitfox_servers.reading.pdf import read_pdf

        return read_pdf(data, url)
    name = title or clean(unquote(urlsplit(url).path.rpartition("/")[2]))
    if kind == "office" and data.startswith((ZIP, OLE)):
        return office.read_packed(data, url, name)
    if kind == "office" and kind_of("application/octet-stream", data[:1024] or b" ") != "text":
        raise KitfoxError(f"{shorten(name, 80)} is damaged, or is no Word or Excel file. Look for another copy.")
    text = decode(data, content_type)[1]
    if kind == "office" and text.lstrip().startswith("<"):  # sites label CSV and HTML tables as Excel's
        return replace(markup.read(text, url), title=name)
    if kind == "office" or _CSV.match(content_type) or name.lower().endswith((".csv", ".tsv")):
        return office.read_csv(text, url, title)
    return Document(url, title, markup.plain(text))
