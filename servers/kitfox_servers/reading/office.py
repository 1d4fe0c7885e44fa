"""Reads Word documents, workbooks and CSV as headings, paragraphs and tables."""

import io
from collections.abc import Iterator

from kitfox_core import sheets, workbooks
from kitfox_core.errors import KitfoxError
from kitfox_core.notation import Notation
from kitfox_core.text import clean
from kitfox_core.workbooks.archive import open_archive
from kitfox_servers.reading import markup
from kitfox_servers.reading.document import Block, Document


def _table(rows: sheets.Rows, number: int) -> Iterator[Block]:
    """Titles above the header become paragraphs, and empty rows and columns are left out."""
    rows = [[clean(" ".join(cell.split())) for cell in row] for row in rows if any(row)]
    head = sheets.header_of(rows)
    yield from (Block(" ".join(filter(None, row))) for row in rows[:head])
    used = sorted({at for row in rows[head:] for at, cell in enumerate(row) if cell})
    for index, row in enumerate(rows[head:]):
        cells = tuple(row[at] if at < len(row) else "" for at in used)
        yield Block(" | ".join(cells), table=number, cells=cells, header=not index)


def read_csv(text: str, url: str, title: str) -> Document:
    """A row that does not fit the header is left out and named. Semicolons are a sign of decimal commas."""
    try:
        rows = list(sheets.split(text, separator := sheets.separator_of(text)))
    except KitfoxError as error:
        return Document(url, title, markup.plain(text), flaws=(str(error),))
    filled = [row for row in rows if any(row)][: sheets.TOP]
    header = filled[sheets.header_of(filled)] if filled else []
    width = len(header) if header[1:] else max(map(len, rows), default=0)
    wide = {line for line, row in enumerate(rows, 1) if any(row[width:])}
    flaws = [
        f"Line {line} has more cells than the header. Put quotes round a value with a separator."
        for line in sorted(wide)
    ]
    notation = {",": Notation(".", ""), ";": Notation(",", ".,")}.get(separator if header[1:] else "", Notation())
    blocks = list(_table([row for line, row in enumerate(rows, 1) if line not in wide], 1))
    return Document(url, title, blocks, notation, tuple(flaws))


def _word(data: bytes) -> list[Block]:
    import mammoth

    try:
        no_pictures = mammoth.images.img_element(lambda _: {})
        html = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_pictures, include_embedded_style_map=False)
    except Exception as error:  # mammoth has no error class of its own
        raise KitfoxError("This Word file is damaged or incomplete. Look for another copy.") from error
    return markup.read(html.value, "").blocks


def read_packed(data: bytes, url: str, title: str) -> Document:
    """A Word file or a workbook, told apart by what it holds. Each sheet stands under its name."""
    parts = open_archive(data).namelist() if data.startswith(sheets.ZIP) else []
    if any(name.startswith("word/document") for name in parts):
        return Document(url, title, _word(data))
    blocks: list[Block] = []
    for number, (name, rows) in enumerate(workbooks.read(data).items(), 1):
        if table := list(_table(rows, number)):
            blocks += [Block(clean(name), heading=2), *table]
    return Document(url, title, blocks, workbooks.notation(data))
