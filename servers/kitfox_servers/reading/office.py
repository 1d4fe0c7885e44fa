"""Reads Word documents, workbooks and CSV as headings, paragraphs and tables."""

import io
import re
from collections.abc import Iterator

from kitfox_core import sheets
from kitfox_core.errors import KitfoxError
from kitfox_core.text import clean
from kitfox_servers.reading import markup
from kitfox_servers.reading.document import Block


def _table(rows: sheets.Rows, number: int) -> Iterator[Block]:
    """Titles above the header become paragraphs, and empty rows and columns are left out."""
    rows = [[clean(" ".join(cell.split())) for cell in row] for row in rows if any(row)]
    head = sheets.header_of(rows)
    yield from (Block(" ".join(filter(None, row))) for row in rows[:head])
    used = sorted({at for row in rows[head:] for at, cell in enumerate(row) if cell})
    for index, row in enumerate(rows[head:]):
        cells = tuple(row[at] if at < len(row) else "" for at in used)
        yield Block(" | ".join(cells), table=number, cells=cells, header=not index)


def read_csv(text: str) -> list[Block]:
    return list(_table(list(sheets.split(text, sheets.separator_of(text))), 1))


def _word(data: bytes) -> list[Block]:
    import mammoth

    try:
        no_pictures = mammoth.images.img_element(lambda _: {})
        html = mammoth.convert_to_html(io.BytesIO(data), convert_image=no_pictures, include_embedded_style_map=False)
    except Exception as error:  # mammoth has no error class of its own
        raise KitfoxError("This Word file is damaged or incomplete. Look for another copy.") from error
    return markup.read(html.value, "")[1]


def read_packed(data: bytes) -> list[Block]:
    """A Word file or a workbook, told apart by what it holds. Each sheet stands under its name."""
    if data.startswith(sheets.ZIP) and any(re.match(r"word/document", name) for name in sheets.parts_of(data)):
        return _word(data)
    blocks: list[Block] = []
    for number, (name, rows) in enumerate(sheets.workbook(data).items(), 1):
        if table := list(_table(rows, number)):
            blocks += [Block(clean(name), heading=2), *table]
    return blocks
