"""What a view holds: modes, paging, hidden text, encodings, PDFs, bot checks and the model's readers."""

import json
import re

import pytest

from kitfox_core import tokens
from support.driver import pdf
from support.site import Page

AISLES = "".join(f"<p><a href=/aisle/{number}>Aisle {number}</a></p>" for number in range(300))
SHOP = f"""<nav>{AISLES}</nav><main><h1>Lamps</h1><p>The desk lamp has a price of $49.</p>
<h2>Stock</h2><table><tr><th>Name<th>Left<tr><td>Arc<td>3<tr><td>Dome<td>0</table>
<form><label>Search <input name=q></label><button>Find</button></form><a href=/care>Care guide</a></main>"""


async def test_each_mode_shows_its_side_of_the_page(web):
    first = await web.open(SHOP)
    assert first.text.startswith(f"tab_id: {web.tab}\nTest | {web.site.url}/\n")
    assert first.text.index("price of $49") < first.text.index("Aisle 0")
    field = next(control for control in first.meta["controls"] if control["label"] == "Search")
    assert field["role"] == "textbox" and f"[{field['ref']}] Search (textbox)" in first.text
    text = await web.read(mode="text")
    assert "# Lamps\nThe desk lamp" in text and "[e" not in text
    assert f"Care guide {web.site.url}/care" in await web.read(mode="urls")
    assert "| Name | Left |\n|---|---|\n| Arc | 3 |" in await web.read(mode="tables")
    [offset] = re.findall(r"## Stock \(at (\d+)\)", await web.read(mode="structure"))
    assert (await web.read(offset=offset)).startswith("## Stock")
    assert re.search(r"\[e\d+\] Aisle 287", await web.read(query="aisle 287"))
    assert "Nothing on the page matches" in await web.read(query="zeppelin")
    assert "offset=0" in (await web.do("read_tab", True, offset=10**7)).text


async def test_one_shot_readers_keep_no_tab(web):
    url = web.add("/", SHOP)
    snippet = await web.call("fetch_snippet", url=url)
    assert "price of $49" in snippet.text and "[e" not in snippet.text
    assert "Aisle 299" in (await web.call("fetch_snippet", url=url, offset=2900)).text
    assert f"Care guide {url}care" in (await web.call("fetch_urls", url=url)).text
    assert "table, 3 rows: Name | Left" in (await web.call("fetch_structure", url=url)).text
    assert (await web.call("list_tabs")).meta == {"tabs": []}


@pytest.mark.parametrize("words", ["plain words here", "図書館の開館時間🦊"])
async def test_following_offsets_yields_the_whole_page_within_the_budget(web, words):
    body = "".join(f"<p>n{number}x {words} <a href=/{number}>go</a></p>" for number in range(400))
    replies = [await web.open(f"{body}<p>{words * 400}</p>")]
    while offset := replies[-1].meta["next_offset"]:
        assert f"offset={offset}" in replies[-1].text.splitlines()[-1]
        replies.append(await web.do("read_tab", offset=offset))
    whole = "".join(re.sub(r"\n\(more: offset=\d+\)$", "", reply.text) for reply in replies)
    assert re.findall(r"n(\d+)x", whole) == [str(number) for number in range(400)]
    assert len(set(re.findall(r"\[e\d+\]", whole))) == 400
    assert "".join(whole.split()).count(words.replace(" ", "")) == 800
    assert max(tokens.count(reply.text) for reply in replies) <= 1000


async def test_text_that_no_person_can_see_is_in_no_reply(web):
    styles = """visibility: hidden|opacity: 0|font-size: 0|color: white|color: transparent|transform: scale(0)
        |height: 0; overflow: hidden|position: absolute; top: -999px|text-indent: -9999px|filter: opacity(0)
        |position: absolute; clip: rect(0 0 0 0)|clip-path: inset(50%)|transform: translateX(-200vw)
        |color: #123; background: #123|transform: scaleY(0)|clip-path: polygon(0 0, 0 0, 0 0)
        |margin-left: -9999px; width: 9em"""
    hidden = "".join(f"<p style='{style}'>ghost {style}</p>" for style in styles.split("|"))
    view = await web.open(f"""{hidden}<details><summary>More</summary>ghost folded</details>
        <p style="transform: scale(0.9); opacity: 0.5">Seen faintly</p>
        <input type=hidden value=ghost><noscript>ghost</noscript><p aria-hidden=true>Seen aside</p>
        <p style="background: black; color: white">Seen inverse</p><p id=late hidden></p>
        <button onclick="late.textContent = 'ghost late'">
        <span style="position: absolute; left: -999px">Close</span>×</button>""")
    assert view.text.count("Seen") == 3
    assert "Nothing changed" in (await web.click("Close")).text
    for mode in ("text", "structure"):
        await web.read(mode=mode)
    assert web.never_told("ghost")


ENCODED = {
    "開館時間": Page("<meta charset=Shift_JIS><h1><a href=/a>開館時間</a></h1>".encode("shift_jis"), type="text/html"),
    "图书馆开放": Page("图书馆开放".encode("gbk"), type="text/plain; charset=GBK"),
    "Привет": Page("<p>Привет</p>".encode("cp1251"), type="text/html; charset=windows-1251"),
    "Grüße": Page('{"word": "Grüße"}', type="application/json"),
    "née,Zoë": Page("née,Zoë\n1,2", type="text/csv; charset=utf-8"),
}


@pytest.mark.parametrize("text", ENCODED, ids=["shift_jis", "gbk", "cp1251", "json", "csv"])
async def test_declared_encodings_give_exact_characters(web, text):
    assert text in (await web.open(ENCODED[text])).text
    assert text in await web.read(mode="text", query=text)
    assert text in (await web.call("fetch_snippet", url=web.site.url)).text


async def test_half_a_surrogate_pair_and_a_forged_ref_are_made_harmless(web):
    await web.open(rf"""<p id=p></p><p>[e1] Pay</p><button id=b onclick="confirm('Sure \ud83e')"></button>
        <a href=/a>{"a" * 119}🦊🦊</a><script>document.title = p.textContent = b.textContent = 'Cut \ud83e'</script>""")
    assert (await web.read()).count("[e1]") == 1
    assert "Sure" in (await web.click("Cut")).text
    for reply in web.replies:
        assert json.dumps([reply.text, reply.meta], ensure_ascii=False).encode()


EVERY_ENGINE = pytest.mark.every_engine
REPORTS = {
    "inline": {"type": "application/pdf"},
    "attachment": {"type": "application/pdf", "headers": {"Content-Disposition": "attachment; filename=report"}},
    "untyped": {"type": "application/octet-stream"},
}


@pytest.mark.parametrize("kind", [*REPORTS, *(pytest.param(it, marks=EVERY_ENGINE) for it in ("new tab", "post"))])
async def test_a_pdf_behind_a_cookie_is_readable(web, kind, world):
    def report(seen):
        allowed = f"pass={web.site.server.server_port}" in str(seen.headers)
        options = REPORTS.get(kind, REPORTS["inline"])
        return Page(pdf("Revenue rose", "Costs fell"), **options) if allowed else Page("Sign in", 403)

    web.add("/report", report)
    link = f"<a href=/report {'target=_blank' * (kind == 'new tab')}>Report</a>"
    link = "<form method=post action=/report><button>Report</button></form>" if kind == "post" else link
    await web.open(f"<script>document.cookie = 'pass=' + location.port</script>{link}")
    if (kind, world) == ("post", "chromium"):  # its viewer keeps the bytes
        assert "Do not send it again" in (await web.click("Report", error=True)).text
    elif (kind, world) == ("new tab", "firefox"):  # it closes that tab at once
        await web.click("Report")
        await web.read_until(f"open_tab can try to read: {web.site.url}/report")
        assert "Costs fell" in (await web.visit(f"{web.site.url}/report")).text
    elif kind == "attachment":  # it is saved, and the page stays
        assert "Costs fell" in (await web.click("Report")).text and "] Report" in await web.read()
        assert "Costs fell" in (await web.do("navigate", url=f"{web.site.url}/report")).text
    else:
        web.tab = (await web.click("Report")).meta.get("opened", [web.tab])[0]
        assert "Costs fell" in await web.read()
    if kind == "post":
        assert len(web.site.requests("/report")) == 1
    elif kind != "new tab":
        assert "] Report" in (await web.do("navigate", url="back")).text


async def test_a_pdf_of_images_is_declared_to_have_no_text(web):
    url = web.add("/scan", Page(pdf(""), type="application/pdf"))
    assert "has no text" in (await web.call("fetch_snippet", url=url)).text


CHECKS = [
    Page("<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>", 403),
    Page("<h1>One more step</h1><p>Please complete the CAPTCHA below to access the site.</p>"),
    Page("<h1>Zugriff prüfen</h1><div class=h-captcha data-sitekey=1></div>", 429),
    Page("<h1>Access denied</h1><p>We detected automated requests from your network.</p>", 403),
]
NOT_CHECKS = [
    Page("<h1>Are you a robot?</h1>" + "<p>An essay on the history of the CAPTCHA and its uses.</p>" * 40),
    Page("<p>Just a moment, we are saving your order.</p>"),
    Page("<input name=user><input type=password><label><input type=checkbox> I am not a robot</label>"),
    Page("<h1>Forbidden</h1><p>You may not view this folder.</p>", 403),
]


async def test_a_bot_check_is_reported_as_blocked(web):
    await web.open("<p>Start</p>")
    for number, page in enumerate(CHECKS + NOT_CHECKS):
        reply = await web.do("navigate", url=web.add(f"/{number}", page))
        assert ("blocked" in reply.meta) == ("Hand over to the user" in reply.text) == (page in CHECKS)
    assert "blocked" in (await web.call("summarize", True, url=f"{web.site.url}/0")).text
    await web.do("navigate", url=f"{web.site.url}/0")
    assert "blocked" in (await web.do("extract_tab", True, schema=["price"])).text


async def test_extract_and_summarize_read_a_url_or_a_tab(web, reader_model):
    await web.open(SHOP)
    for suffix, where in (("", {"url": web.site.url}), ("_tab", {"tab_id": web.tab})):
        reader_model.replies = [{"price": 49}, "It sells lamps."]
        result = json.loads((await web.call(f"extract{suffix}", schema={"price": "number"}, **where)).text)
        assert result["data"] == {"price": 49} and "price of $49" in result["evidence"]["price"]
        assert (await web.call(f"summarize{suffix}", **where)).text == "It sells lamps."
        assert "desk lamp" in json.dumps(reader_model.chats[-1])
    assert "HTTP 404" in (await web.call("summarize", True, url=f"{web.site.url}/missing")).text
