import time

import pytest

from kitfox_servers.reading.document import Block, Link
from kitfox_servers.reading.rank import best_passages
from support.pages import filler, page, table


def best(blocks, query):
    blocks = page(*blocks).blocks
    return [" ".join(blocks[at].text for at in span) for span in best_passages(blocks, query)]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Parcels are delivered on Mondays.", "when do they deliver a parcel"),
        ("Call setRetryLimit before connecting.", "retry limit"),
        ("Set max_idle_time in the file.", "idle"),
        ("See net.http.serve for details.", "net.http.serve"),
        ("It weighs 1,250 grams.", "1250"),
        ("Le café ferme à midi.", "CAFE"),
        ("Die Versandkosten betragen vier Euro.", "Kosten"),
        ("東京の図書館は午後八時に閉館します。", "図書館は何時に閉館"),
        ("本店的退货期限为三十天。", "退货期限是多久"),
        ("ห้องสมุดเปิดเวลาเก้าโมง", "ห้องสมุด"),
        ("도서관은 아홉 시에 엽니다.", "도서관"),
        ("पुस्तकालय नौ बजे खुलता है।", "पुस्तकालय"),
        ("Библиотеки открыты до восьми.", "библиотека"),
        ("Use the ?? operator.", "??"),
    ],
)
def test_finds_the_passage(text, query):
    assert text in best([*filler(30), text, *filler(30)], query)[0]


def test_nothing_matches():
    assert best(filler(5), "zebra") == best(filler(5), " ") == best([], "mill") == []


def test_an_exact_phrase_beats_scattered_words():
    scattered = "Green things: tea, tea and more tea, all green, so green."
    assert "green tea" in best([scattered, *filler(9), "We also sell green tea.", *filler(9)], "green tea")[0]


def test_one_link_or_row_among_thousands_stands_alone():
    links = [Block(f"Report {n}", links=(Link(f"Report {n}", f"/r/{n}"),)) for n in range(3000)]
    assert best(links, "Report 271")[0] == "Report 271"
    assert best(table(("Part", "Stock"), *((f"bolt {n}", "4") for n in range(500))), "bolt 77")[0] == "bolt 77 | 4"


def test_a_heading_or_signature_tells_equal_passages_apart():
    same = "The limit is set by the owner and applies to each account."
    blocks = [Block("Uploads", heading=2), *filler(4), same, Block("Downloads", heading=2), *filler(4), same + " Yes."]
    assert "Yes." in next(text for text in best(blocks, "downloads limit") if same in text)
    blocks = ["pool.open(size)", "Returns a handle.", "pool.drain(wait)", "Returns a handle."]
    assert best(blocks, "drain handle")[0] == "pool.drain(wait) Returns a handle."


def test_navigation_is_found_but_lower():
    blocks = [Block("Shipping", navigation=True), *filler(9), "Shipping takes a week."]
    assert [text.endswith("week.") for text in best(blocks, "shipping")] == [True, False]


def test_a_huge_page_takes_linear_time():
    blocks = page(*filler(25_000)).blocks
    started = time.process_time()
    assert 24_123 in best_passages(blocks, "mill in valley 24123")[0]
    assert time.process_time() - started < 5
