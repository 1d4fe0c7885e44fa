"""DokuWiki on loopback, signed in, with pages and documents that are made up."""

from collections.abc import Iterator
from contextlib import contextmanager

import pypdfium2

from bench import apps

# number | sort | supplier | date
_DOCUMENTS = """\
2041|Invoice|Brightpaper|2026-02-17
2042|Delivery note|Inkwell|2026-02-26
2043|Invoice|Inkwell|2026-03-02
2044|Delivery note|Brightpaper|2026-03-09
2045|Invoice|Brightpaper|2026-03-16
2046|Delivery note|Inkwell|2026-03-23
2047|Invoice|Quillmark|2026-03-30
2048|Invoice|Inkwell|2026-04-06
2049|Delivery note|Inkwell|2026-04-13"""
_ROWS = [line.split("|") for line in _DOCUMENTS.splitlines()]
_PAGES = {
    "start": "====== Team Wiki ======\n  * [[noticeboard|Noticeboard]]\n  * [[documents|Supplier documents]]\n"
    "  * [[heron|Heron room]]\n  * [[otter|Otter room]]",
    "noticeboard": "====== Noticeboard ======\nThe lift is serviced on Friday.",
    "heron": "====== Heron room ======\nOn the second floor. It seats 14 people and has a projector.",
    "otter": "====== Otter room ======\nOn the ground floor. It seats 6 people and has a whiteboard.",
    "documents": "====== Supplier documents ======\n^ File ^ Type ^ Supplier ^ Date ^\n"
    + "\n".join(f"| {{{{:{number}.pdf}}}} | {' | '.join(cells)} |" for number, *cells in _ROWS),
}


class Site:
    def __init__(self, wiki: apps.Wiki) -> None:
        self.url, self._wiki = wiki.url, wiki
        with pypdfium2.PdfDocument.new() as blank:
            blank.new_page(200, 200)
            for number, *_ in _ROWS:
                blank.save(wiki.data / "media" / f"{number}.pdf")

    def reset(self) -> None:
        for file in [*self._wiki.data.glob("locks/*"), *self._wiki.data.rglob("*.draft")]:
            file.unlink()
        for name in self.stored().keys() | _PAGES.keys():
            if name not in _PAGES:
                self._wiki.file(name).unlink()
            elif self._wiki.source(name) != _PAGES[name]:
                self._wiki.file(name).write_text(_PAGES[name], "utf-8")

    def stored(self) -> dict[str, str]:
        """Each page's text, on one line."""
        return {it.stem: " ".join(it.read_text("utf-8").split()) for it in self._wiki.data.glob("pages/*.txt")}


@contextmanager
def serve() -> Iterator[Site]:
    with apps.dokuwiki(_PAGES, is_signed_in=True) as wiki:
        yield Site(wiki)
