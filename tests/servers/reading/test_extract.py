import json
import re

import jsonschema
import pytest

from kitfox_core.errors import KitfoxError
from kitfox_core.tokens import count
from kitfox_servers.reading.document import Block, Link
from kitfox_servers.reading.schema import parse_schema
from support.model import Say, as_json
from support.pages import asked, filler, is_check, page, table

PRICE = {"price": "number"}
GOODS = {"goods": [{"name": "string", "price": "number"}]}


async def extract(reader, document, schema):
    return json.loads((await reader.extract(document, parse_schema(schema))).text)


def list_goods(body):
    found = re.findall(r"(Lamp \w+)\s+costs (\d+)", asked(body))
    return {"items": [{"name": name, "price": int(price)} for name, price in found]}


async def test_one_small_request_settles_a_value_on_a_long_page(model, make_reader):
    model.replies = [{"price": 49.5}]
    document = page(*filler(900), "The price is $49.50 a year.", *filler(900))
    reply = await make_reader().extract(document, parse_schema(PRICE))
    result = json.loads(reply.text)
    assert result == {
        "data": {"price": 49.5},
        "evidence": {"price": "The price is $49.50 a year."},
        "coverage": {"read": 1, "total": result["coverage"]["total"], "failed": 0},
    }
    assert result["coverage"]["total"] > 20
    assert reply.meta == {"url": document.url, "title": "", "data": {"price": 49.5}}
    assert sum(count(message["content"]) for chat in model.chats for message in chat["messages"]) < 500


@pytest.mark.parametrize("early", ["N/A", {"price": "N/A"}, {"price": None}, {"price": "$99"}, {"price": "Price"}])
async def test_a_supported_value_from_a_later_chunk_wins(model, make_reader, early):
    def reply(body):
        return {"correct": True} if is_check(body) else {"price": "$12"} if "$12" in asked(body) else early

    model.fallback = reply
    result = await extract(make_reader(chunk_tokens=100), page("Price: N/A", *filler(20), "Yours for $12."), ["price"])
    assert (result["data"], result["evidence"]) == ({"price": "$12"}, {"price": "Yours for $12."})
    assert result["coverage"]["failed"] == 0


@pytest.mark.parametrize("invented", [28, 3, 1280.5])
async def test_an_invented_value_is_null_after_the_whole_page_is_read(model, make_reader, invented):
    model.fallback = {"price": invented}
    result = await extract(make_reader(chunk_tokens=100), page("Price list 1280, version 3.8.", *filler(3) * 6), PRICE)
    assert (result["data"], result["evidence"]) == ({"price": None}, {})
    assert result["coverage"]["read"] == result["coverage"]["total"] > 3


async def test_a_value_that_answers_something_else_gets_a_second_look(model, make_reader):
    model.replies = [{"price": 1987}, {"correct": False}]
    assert (await extract(make_reader(), page("Founded in 1987."), PRICE))["data"] == {"price": None}


@pytest.mark.parametrize(
    ("text", "spec", "said", "value"),
    [
        ("The wait is five seconds.", "integer", 5, 5),
        ("The wait is five seconds.", "string", "5 Seconds", "five seconds"),
        ("Wait for 5 100-gram bars.", "integer", 5, 5),
        ("Wait: 1.234,5 s", "number", 1234.5, 1234.5),
        ("Wait: 待ち時間は三分です。", "string", "三分", "三分"),
        ("Wait until 5 March 2024.", {"type": "string", "format": "date"}, "2024-03-05", "2024-03-05"),
        ("Wait until 5 March 2024.", {"type": "string", "format": "date"}, "2024-04-05", None),
    ],
)
async def test_a_value_is_found_however_the_page_spells_it(model, make_reader, text, spec, said, value):
    model.replies = [{"wait": said}]
    assert (await extract(make_reader(), page(text), {"wait": spec}))["data"] == {"wait": value}


async def test_a_garbled_copy_is_replaced_by_the_pages_words(model, make_reader):
    model.replies = [{"rule": "ring the bell at the garden gate twice"}]
    result = await extract(make_reader(), page("Rule: ring the big bell at the garden gate twice."), ["rule"])
    assert result["data"] == {"rule": "ring the big bell at the garden gate twice"}


async def test_nested_fields_choices_truth_values_and_links(model, make_reader):
    schema = {
        "type": "object",
        "properties": {
            "seller": {"type": "object", "properties": {"name": {"type": "string"}}},
            "size": {"enum": ["small", "large"]},
            "available": {"type": "boolean"},
            "manual_url": {"type": "string"},
        },
    }
    manual = Block("Read the manual", links=(Link("manual", "http://shop.test/m.pdf"),))
    said = {"seller": {"name": "Ada Ltd"}, "size": "Large", "available": False, "manual_url": "manual"}
    model.replies = [said, {"quote": "sold out"}, {"correct": True}]
    result = await extract(make_reader(), page("Seller: Ada Ltd", "Size: Large", "Sold out!", manual), schema)
    jsonschema.validate(result["data"], schema)
    assert result["data"] == said | {"size": "large", "manual_url": "http://shop.test/m.pdf"}
    assert result["evidence"]["available"] == "Sold out!"


async def test_a_link_that_the_model_typed_is_dropped(model, make_reader):
    model.replies = [{"manual_url": "http://shop.test/manual"}]
    manual = Block("Read the manual", links=(Link("manual", "http://shop.test/m.pdf"),))
    assert (await extract(make_reader(), page(manual), ["manual_url"]))["data"] == {"manual_url": None}


@pytest.mark.parametrize(
    "replies",
    [
        ['<think>{"price": 7}</think>{"price": 12}'],
        ['maybe {"price": 7}</think>{"price": 12}'],
        ['Sure!\n```json\n{"price": "12"}\n```'],
        ["It costs twelve.", {"price": 12}],
        [{"cost": 12}, {"price": 12}],
        [Say('{"pri', end="drop"), {"price": 12}],
    ],
)
async def test_think_tags_and_an_ignored_format(model, make_reader, replies):
    model.replies = list(replies)
    assert (await extract(make_reader(), page("Price: 12, was 7"), PRICE))["data"] == {"price": 12}
    assert len({json.dumps(chat) for chat in model.chats}) == len(replies)


async def test_a_failed_chunk_is_reported_and_tried_again_by_the_next_call(model, make_reader):
    reader, document = make_reader(), page("Price: 12")
    model.replies = ["Nice page.", "Really nice.", {"price": 12}]
    reply = await reader.extract(document, parse_schema(PRICE))
    assert reply.error
    assert json.loads(reply.text)["coverage"] == {"read": 0, "total": 1, "failed": 1}
    assert "1 of 1 parts failed" in json.loads(reply.text)["note"]
    assert (await extract(reader, document, PRICE))["data"] == {"price": 12}


async def test_a_missing_model_or_server_is_an_error_with_the_mend(model, make_reader):
    model.names = []
    with pytest.raises(KitfoxError, match="kitfox setup"):
        await extract(make_reader(), page("Price: 12"), PRICE)
    model.names, model.fallback = ["scripted"], as_json({"error": "not found"}, 404)
    with pytest.raises(KitfoxError, match="kitfox setup"):
        await make_reader().summarize(page("Price: 12"))


async def test_a_list_merges_in_page_order_without_the_overlap(model, make_reader):
    goods = [(f"Lamp L{n}", n % 7) for n in range(80)]
    goods[41] = goods[40]  # two equal lines are two items
    model.fallback = list_goods
    lines = [f"{name} costs {price}." for name, price in goods]
    result = await extract(make_reader(chunk_tokens=120, overlap_tokens=30), page(*lines), GOODS)
    assert [(item["name"], item["price"]) for item in result["data"]["goods"]] == goods
    assert result["coverage"]["read"] == result["coverage"]["total"] == len(model.chats) > 5


async def test_items_keep_only_what_the_page_holds_and_take_its_links(model, make_reader):
    lamp = {"name": "Lamp A", "price": 99, "url": "http://made.test/up"}
    model.replies = [{"items": [lamp, lamp, {"name": "Ghost", "price": 98, "url": None}]}]
    line = Block("Lamp A costs 5.", links=(Link("Lamp A", "http://shop.test/lamp"),))
    result = await extract(make_reader(), page(line), [{"name": "string", "price": "number", "url": "string"}])
    assert result["data"] == [{"name": "Lamp A", "price": None, "url": "http://shop.test/lamp"}]


async def test_a_reply_that_runs_out_of_room_is_asked_for_in_halves(model, make_reader):
    model.replies, model.fallback = [Say('{"items": [{"name": "La', end="length")], list_goods
    result = await extract(make_reader(), page(*(f"Lamp L{n} costs 3." for n in range(10))), GOODS)
    assert (len(result["data"]["goods"]), result["coverage"]) == (10, {"read": 1, "total": 1, "failed": 0})


async def test_code_maps_a_table_and_the_model_reads_only_the_rest(model, make_reader):
    rows = table(("Price (€)", "Colour", "Product name"), *((f"1.{n:03},50", "red", f"Lamp L{n}") for n in range(500)))
    junk = [{"name": "Catalogue", "price": 500}, {"name": "Catalogue", "price": None}]
    model.replies = [{"items": [*junk, {"name": "Lamp X1", "price": 9}]}]
    document = page(Block("Catalogue", heading=1), "We have 500.", *rows, "Lamp X1 costs 9.")
    result = await extract(make_reader(), document, GOODS)
    expected = [{"name": f"Lamp L{n}", "price": 1000.5 + n} for n in range(500)]
    assert result["data"]["goods"] == [*expected, {"name": "Lamp X1", "price": 9}]
    assert "Lamp L" not in asked(model.chats[0])
    assert result["coverage"] == {"read": 2, "total": 2, "failed": 0}


async def test_a_table_about_something_else_is_left_to_the_model(model, make_reader):
    model.replies = [{"items": []}]
    result = await extract(make_reader(), page(*table(("Name", "Phone"), ("Ada", "555"))), GOODS)
    assert (result["data"], len(model.chats)) == ({"goods": []}, 1)


async def test_the_deadline_gives_a_partial_list_and_a_second_call_goes_on(model, make_reader, too_slow):
    reader = make_reader(chunk_tokens=100)
    document = page(*(f"Lamp L{n} costs 3." for n in range(24)))
    model.replies, model.fallback = [list_goods, too_slow], list_goods
    partial = await extract(reader, document, GOODS)
    assert partial["note"].startswith("Partial result")
    assert partial["coverage"]["read"] == 1
    assert 0 < len(partial["data"]["goods"]) < 24
    whole = await extract(reader, document, GOODS)
    assert (len(whole["data"]["goods"]), "note" in whole) == (24, False)
    assert len(model.chats) == whole["coverage"]["total"] + 1


FERRY = page("The ferry holds up to 64 cars. Ann Lee sells its tickets.")


@pytest.mark.parametrize(
    ("ask", "replies", "value"),
    [
        ("How many cars does the ferry hold?", [{"it": "65"}, {"it": "64"}], "64"),
        ("Which thing holds the cars of the ferry?", [{"it": "The ferry"}], None),
        ("How many cars does the ferry to Bergen hold?", [{"it": "64"}], None),
        ("Who founded the shipping company?", [{"it": "Ann Lee"}, *[{"correct": True}] * 2], None),
        ("Who is the cashier on board?", [{"it": "Ann Lee"}, {"correct": True}, *[{"correct": False}] * 4], "Ann Lee"),
    ],
    ids=["computed", "echo", "other name", "agrees to anything", "discerns"],
)
async def test_a_value_must_answer_the_question(model, make_reader, ask, replies, value):
    model.replies += replies
    reply = await make_reader().extract(FERRY, parse_schema({"it": ask}))
    assert (reply.meta["data"], model.replies) == ({"it": value}, [])
