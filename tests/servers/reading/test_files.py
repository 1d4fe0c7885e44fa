"""Values come out of a table, a file or a card as a person reads them, or with a message."""

import json

import pytest

from kitfox_core.errors import KitfoxError
from kitfox_servers.reading import formats, markup
from kitfox_servers.reading.schema import parse_schema
from support.pages import page

ROWS = [{"name": "string", "amount": "number"}]


@pytest.fixture
def extract(make_reader, model):
    model.fallback = {"items": []}

    async def run(document, schema=ROWS):
        result = json.loads((await make_reader().extract(document, parse_schema(schema))).text)
        return result["data"], result.get("note", "")

    return run


@pytest.mark.parametrize(
    ("text", "rows", "note"),
    [
        ("name,amount\nRefund,(120.00)\nSale,80\n", [("Refund", -120), ("Sale", 80)], ""),
        ("name;amount\nKöln;15.000\nUlm;9,5\n", [("Köln", 15000), ("Ulm", 9.5)], ""),
        ("name;amount\nKöln;15.000\n", [("Köln", 15000)], 'Row 1 (Köln | 15.000), column "amount": "15.000" can be'),
        ("name,amount\nNA,3\nunknown,n/a\n-,5\n", [("NA", 3), ("unknown", None), ("-", 5)], ""),
        ("name,amount\nAcme, Inc.,5\nBerg,7\n", [("Berg", 7)], "Line 2 has more cells"),
        ('name,amount\nBerg,7\n"Acme,5\n', [], "Line 3 has a quotation mark"),
        ("name,amount\nA,(12)\nB,(340)\n", [("A", -12), ("B", -340)], "two ways"),
    ],
)
async def test_a_csv_is_read_right_or_its_cell_is_named(extract, text, rows, note):
    data, said = await extract(formats.read_file("text", text.encode(), "text/csv; charset=utf-8", "", "a.csv"))
    assert [tuple(it.values()) for it in data] == rows
    assert note in said and bool(note) == bool(said)


async def test_merged_cells_and_the_language_of_a_saved_page_count(extract):
    html = "<html lang=de><table><tr><th>name<th>x<th>amount<tr><td rowspan=2>Ulm<td>a<td>12.400<tr><td>b<td>980"
    assert await extract(markup.read(html, "")) == ([{"name": "Ulm", "amount": it} for it in (12400, 980)], "")


async def test_a_date_field_gets_a_date(extract):
    schema = {
        "type": " Array ",
        "items": {"type": "OBJECT", "properties": {"day": {"type": "String", "format": "date"}}},
    }
    data, note = await extract(markup.read("<table><tr><th>day<tr><td>5 March 2024<tr><td>01/02/2024", ""), schema)
    assert data == [{"day": "2024-03-05"}, {"day": "2024-01-02"}] and '"01/02/2024" can be read two ways' in note
    assert (
        "count of days" in (await extract(markup.read("<table><tr><th>day<tr><td>45366<tr><td>45258", ""), schema))[1]
    )


@pytest.mark.parametrize(
    ("text", "field", "said", "value"),
    [
        ("Der Umsatz ist in dem Jahr auf 12.400 gestiegen, und das ist der Rekord.", "Umsatz", 12.4, 12400),
        ("The revenue was $1.2M.", "revenue", 1.2, 1_200_000),
        ("The revenue was $1.2 million.", "revenue_millions", 1.2, 1.2),
        ("The balance is –75.", "balance", 75, -75),
    ],
)
async def test_a_models_slip_is_mended_from_the_page(extract, model, text, field, said, value):
    model.replies, model.fallback = [{field: said}], {"correct": True}
    assert (await extract(page(text), {field: "number"}))[0] == {field: value}


async def test_each_card_of_a_saved_page_has_its_own_picture(extract, model):
    cards = "<li><img src='data:,' data-src=a.jpg><h2>Oak</h2><li><h2>Ash</h2><li><h2>Elm</h2><img src=/c.jpg>"
    model.replies = [{"items": [{"name": name, "photo": "a tree"} for name in ("Oak", "Ash", "Elm")]}]
    data, _ = await extract(markup.read(cards, "http://shop.test/x/"), [{"name": "string", "photo": "string"}])
    assert [it["photo"] for it in data] == ["http://shop.test/x/a.jpg", None, "http://shop.test/c.jpg"]


@pytest.mark.parametrize("depth", [5000, 100_000])
def test_markup_that_is_nested_very_deep_is_refused(depth):
    with pytest.raises(KitfoxError, match="nested too deep"):
        markup.read("<div>" * depth + "x", "")


async def test_a_field_called_image_takes_a_text_where_there_is_no_picture_and_a_list_takes_them_all(extract):
    table = markup.read("<table><tr><th>name<th>image<tr><td>web<td>nginx</table>", "")
    assert (await extract(table, [{"name": "string", "image": "string"}]))[0] == [{"name": "web", "image": "nginx"}]
    gallery = markup.read(
        "<nav><li>Home<img src=/logo.png></nav><ul><li>Oak<img src=/a.jpg><li>Elm<img src=/b.jpg>", ""
    )
    assert (await extract(gallery, {"photos": ["string"]}))[0] == {"photos": ["/a.jpg", "/b.jpg"]}
