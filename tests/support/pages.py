"""Builds documents, and reads prompts, for the reading tests."""

from kitfox_servers.reading.document import Block, Document


def page(*blocks):
    return Document("http://shop.test/a", "", [Block(it) if isinstance(it, str) else it for it in blocks])


def filler(paragraphs):
    return [
        f"The river bends near the old mill in valley {n}, and walkers rest by the wall." for n in range(paragraphs)
    ]


def table(names, *rows, number=1):
    return [
        Block(" | ".join(cells), table=number, cells=tuple(cells), header=cells is names) for cells in (names, *rows)
    ]


def asked(body):
    return body["messages"][-1]["content"]


def is_check(body):
    return "correct" in body.get("format", {}).get("properties", {})
