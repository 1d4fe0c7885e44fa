"""Shows a file's text as a snapshot, and keeps its tables for extraction."""

import csv
import io
from dataclasses import replace

from kitfox_servers.browser.page.snapshot import Line, Snapshot, from_document
from kitfox_servers.reading.document import Block, Document


class _Row(Line):
    """Reads as a line of CSV."""

    def block(self) -> Block:
        cells = tuple(next(csv.reader([self.raw])))
        return replace(super().block(), text=" | ".join(cells), cells=cells)


def _row(block: Block) -> _Row:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(block.cells)
    return _Row(line.getvalue(), table=block.table, header=block.header)


def snapshot_of(document: Document) -> Snapshot:
    page = from_document(document)
    page.lines = [_row(block) if block.cells else line for block, line in zip(document.blocks, page.lines, strict=True)]
    return page
