"""Word and Excel files at a URL."""

import pytest

from support.office import docx, xlsx
from support.site import Page

ROWS = [["Name", "Price"], ["Jug, blue", 12]]
EXCEL = "application/vnd.ms-excel"
FILES = {
    "docx": Page(
        docx("An offer.", ROWS), type="application/vnd.openxmlformats-officedocument.wordprocessingml.document"
    ),
    "xlsx": Page(xlsx(Stock=ROWS), type="application/octet-stream"),
    "csv": Page("Name;Price\nJug, blue;12\n", type=EXCEL),
    "html": Page("<table><tr><th>Name<th>Price<tr><td>Jug, blue<td>12</table>", type=EXCEL),
}


@pytest.mark.parametrize("kind", FILES)
async def test_a_file_is_read_with_and_without_a_tab(web, reader_model, kind):
    reader_model.replies = [{"items": []}]  # for the text around the table
    url = web.add(f"/{kind}-file", FILES[kind])
    assert 'Name,Price\n"Jug, blue",12' in (await web.call("fetch_snippet", url=url)).text
    assert '"Jug, blue",12' in (await web.visit(url)).text
    reply = await web.call("extract", url=url, schema=[{"name": "string", "price": "number"}])
    assert reply.meta["data"] == [{"name": "Jug, blue", "price": 12}]


async def test_a_damaged_workbook_is_saved_all_the_same(web):
    text = (await web.visit(web.add("/cut.xlsx", Page(xlsx(Stock=ROWS)[:900], type=EXCEL)))).text
    assert "Saved" in text and "damaged" in text
