"""Tells what a body is, refuses what cannot be read, and decodes the rest as a browser would."""

import codecs
import re
from contextlib import suppress
from typing import Literal

import webencodings

from kitfox_core.errors import KitfoxError
from kitfox_core.text import clean, shorten
from kitfox_servers.reading.document import Block, Document

Kind = Literal["html", "pdf", "text"]

MAX_BYTES = {"html": 50_000_000, "text": 50_000_000, "pdf": 100_000_000}
_TEXT = re.compile(r"text/|application/(.*\+)?(json|xml|javascript|x-ndjson|yaml|toml)$")
_UNTOLD = re.compile(r"$|.*(octet-stream|download|unknown)")
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?\s*([\w:-]+)""", re.I)
# Browsers read these labels as the larger sets that pages really use.
_WIDER = {"shift_jis": "cp932", "gbk": "gb18030", "euc-kr": "cp949", "big5": "big5hkscs"}


def kind_of(content_type: str, start: bytes) -> Kind | None:
    """By the declared type, or where that tells nothing by the first bytes."""
    declared = content_type.partition(";")[0].strip().lower()
    is_untold = bool(_UNTOLD.match(declared))
    if "pdf" in declared or (is_untold and (not start or b"%PDF-" in start)):
        return "pdf"
    if "html" in declared or (not declared and re.match(rb"\s*<", start)):
        return "html"
    is_binary = bool(re.search(rb"[\x00-\x08\x0e-\x1a]", start)) and not start.startswith(_MARKS)
    return "text" if _TEXT.match(declared) or (is_untold and not is_binary) else None


def check(url: str, content_type: str, start: bytes, size: int) -> Kind:
    """Can be called before a body has begun, and again as it grows."""
    if not (kind := kind_of(content_type, start)):
        what = shorten(content_type.partition(";")[0], 60) or "of no stated type"
        raise KitfoxError(
            f"{shorten(url, 100)} is a binary file ({what}), and only pages, PDFs and text can be read. "
            "open_tab saves it."
        )
    if size > MAX_BYTES[kind]:
        raise KitfoxError(
            f"{shorten(url, 100)} is too large to read: the limit is {MAX_BYTES[kind] // 10**6} MB. Find a smaller one."
        )
    return kind


def decode(data: bytes, content_type: str, markup: bool = False) -> str:
    """By the byte order mark, the header, then the markup. With none of them: UTF-8 if it is valid, else a guess."""
    if data.startswith((codecs.BOM_UTF8, *_MARKS)):
        return data.decode("utf-16" if data.startswith(_MARKS) else "utf-8-sig", "replace")
    tags = re.findall(r"<(?:meta|\?xml)[^>]*", data[:8192].decode("latin-1"), re.I) if markup else []
    for place in (content_type, *tags):
        if (label := _CHARSET.search(place)) and (encoding := webencodings.lookup(label[1])):
            name = "utf-8" if place != content_type and "utf-16" in encoding.name else encoding.name
            codec = codecs.lookup(_WIDER[name]) if name in _WIDER else webencodings.lookup(name).codec_info
            return str(codec.decode(data, "replace")[0])
    with suppress(UnicodeDecodeError):
        return data.decode()
    from charset_normalizer import from_bytes

    is_mostly_ascii = not re.search(rb"[\x80-\xff]{4}", data)
    guess = None if is_mostly_ascii else from_bytes(data[:200_000]).best()
    return data.decode(guess.encoding if guess else "cp1252", "replace")


def read_file(kind: Kind, data: bytes, content_type: str, url: str, title: str = "") -> Document:
    if kind == "pdf":
        from kitfox_servers.reading.pdf import read_pdf

        return read_pdf(data, url)
    lines = decode(data, content_type, markup="xml" in content_type).splitlines()
    return Document(url, title, [Block(clean(line).rstrip()) for line in lines if line.strip()])
