"""Reads a PDF's text as paragraphs, page by page."""

import io
import re
import threading
from contextlib import closing
from urllib.parse import unquote, urlsplit

from kitfox_core.errors import KitfoxError
from kitfox_core.terms import UNSPACED
from kitfox_core.text import clean, shorten
from kitfox_servers.reading.document import Block, Document

NO_TEXT = "This PDF has no text: its pages are blank or hold only images, as in a scan. Reading it needs OCR."
_PDFIUM = threading.Lock()  # PDFium is not thread-safe
_LONG_SIDE = 1280  # pixels
_ITEM = re.compile(r"(?:[•◦▪‣*–-]|\(?\d{1,3}[.)]|\(?[a-z]\))\s")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]?$")
_NO_SPACE = f"[{UNSPACED}、。，]"  # slow to compile, so that is left to its first use
_BROKEN_WORD = re.compile("[\x02\ufffe\u00ad](?:\r?\n)?")  # PDFium's marks for a hyphen at a line's end


def read_pdf(data: bytes, url: str) -> Document:
    """Each page starts with a heading "Page N". Safe to call from any thread."""
    import pypdfium2

    from kitfox_servers.reading import pdf_forms

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            title = pdf.get_metadata_value("Title")
            pdf.init_forms()
            pages = []
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as text:
                    pages.append(paragraphs(pdf_forms.with_values(pdf, page, text)))
    except pypdfium2.PdfiumError as error:
        if re.search("password|security", str(error), re.I):
            raise KitfoxError("This PDF is encrypted and needs a password. Look for an unprotected copy.") from error
        raise KitfoxError("This PDF is damaged or incomplete. Load it again, or look for another copy.") from error
    title = shorten(clean(title.strip() or unquote(urlsplit(url).path.rpartition("/")[2]) or "PDF"), 200)
    if not any(pages):
        return Document(url, title, [Block(NO_TEXT)])
    blocks = []
    for number, found in enumerate(pages, 1):
        blocks += [Block(f"Page {number}", heading=2), *map(Block, found or ["(This page has no text.)"])]
    return Document(url, title, blocks)


def render(data: bytes, number: int) -> tuple[bytes, str, int]:
    """A page as a PNG, its text, and the count of pages."""
    import pypdfium2

    from kitfox_servers.reading import pdf_forms

    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
        pdf.init_forms()
        if not 1 <= number <= len(pdf):
            raise KitfoxError(f"This PDF has no page {number}. Its pages run from 1 to {len(pdf)}.")
        with closing(page := pdf[number - 1]), closing(page.get_textpage()) as text:
            page.render(scale=_LONG_SIDE / max(page.get_size())).to_pil().save(file := io.BytesIO(), "PNG")
            return file.getvalue(), pdf_forms.with_values(pdf, page, text), len(pdf)


def paragraphs(text: str) -> list[str]:
    """Rejoin lines that were broken only because they reached the margin."""
    lines = [" ".join(clean(line).split()) for line in _BROKEN_WORD.sub("", text).splitlines()]
    widths = sorted(len(line) for line in lines if line)
    full = widths[len(widths) * 3 // 4] if widths else 0
    found: list[str] = []
    above = ""
    for line in lines:
        share = 0.9 if _SENTENCE_END.search(above) else 0.6 if line[:1].islower() else 0.8
        unspaced = bool(re.match(_NO_SPACE, above[-1:]) and re.match(_NO_SPACE, line))
        row = above[-1:].isdigit() and not line[:1].islower()
        if line and len(above) >= max(full * share, 12 if unspaced else 30) and not row and not _ITEM.match(line):
            found[-1] += line if unspaced or re.search(r"\w-$", above) else f" {line}"
        elif line:
            found.append(line)
        above = line
    return found
