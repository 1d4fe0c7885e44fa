import random

import pytest

from kitfox_core.tokens import count
from kitfox_servers.reading.chunks import Chunker
from kitfox_servers.reading.document import Block
from kitfox_servers.reading.passages import split_passages
from support.pages import filler, page, table

PIECES = [
    "the ",
    "river. ",
    "Xq" * 20,
    "z" * 60,
    "図書館",
    "😀",
    "12,5 ",
    "\n",
    "   ",
    "слово ",
    "=-" * 9,
    "e\u0301",
    "A",
]


def random_blocks(rng):
    blocks = []
    for _ in range(rng.randrange(40)):
        text = "".join(rng.choices(rng.sample(PIECES, rng.randint(1, 5)), k=rng.choice([0, 1, 3, 12, 40, 300])))
        kind = rng.choice([{}, {}, {"heading": rng.randint(1, 6)}, {"table": 1}, {"table": 1, "header": True}])
        blocks.append(Block(text, navigation=rng.random() < 0.1, **kind))
    return blocks


@pytest.mark.parametrize("seed", range(60))
def test_chunking_ends_fits_and_loses_nothing(seed):
    rng = random.Random(seed)
    blocks, budget = random_blocks(rng), rng.choice([50, 51, 80, 300, 1500])
    chunker = Chunker(blocks, budget, rng.choice([0, 10, 40, 5000]))
    rebuilt, in_order = [""] * len(blocks), chunker.in_order()
    for chunk in in_order:
        for line in chunk.own:
            rebuilt[line.index] += line.text
        assert all(line.text in blocks[line.index].text for line in chunk.lines)
    assert rebuilt == [block.text for block in blocks]
    ranked = chunker.best_first(["river", "図書"], 100)
    assert all(count(chunk.text) <= budget for chunk in ranked)
    assert all(chunk in ranked for chunk in in_order)
    assert [at for passage in split_passages(blocks) for at in passage.span] == list(range(len(blocks)))


def test_very_long_lines_are_cut_with_an_overlap():
    blocks = [Block(" ".join(f"w{n}" for n in range(start, start + 2000))) for start in (0, 2000, 4000)]
    texts = [chunk.text for chunk in Chunker(blocks, 300, 20).in_order()]
    assert max(map(count, texts)) <= 300
    assert all(any(f"w{n} w{n + 1}" in text for text in texts) for n in range(1999))


def test_chunks_carry_their_headings_and_table_header():
    rows = table(("Part", "Stock"), *((f"bolt {n}", "4") for n in range(200)))
    blocks = page(
        Block("Shop", heading=1), Block("Old", heading=2), *filler(2), Block("Parts", heading=2), *rows
    ).blocks
    chunks = Chunker(blocks, 150, 20).in_order()
    assert len(chunks) > 5
    assert all(chunk.text.startswith("Shop\nParts\nPart | Stock\nbolt") for chunk in chunks[1:])
