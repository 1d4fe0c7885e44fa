"""A view tells states and rows as they are drawn, and the readers get what can be unfolded."""

# ruff: noqa: E501 - a page reads best on one line

import json
import re

import pytest

from support.site import Page

STAR = '<svg width=16 height=16><path d="M0 0h16v16z" fill="{}"/></svg>'
REDRAWN = """<ul id=list></ul><script>const on = new Set(), names = ['Milk', 'Bread', 'Eggs'];
function draw() { list.innerHTML = names.map(n => `<li><input type=checkbox ${on.has(n) ? 'checked' : ''} onchange="on.add('${n}'); draw()"> ${n}</li>`).join('') } draw()</script>"""
WIDE = """<div id=pane style="width:400px;height:90px;overflow:auto"><div id=sheet style="position:relative;width:2000px;height:60px"></div></div><script>
(pane.onscroll = () => { const first = Math.floor(pane.scrollLeft / 100); sheet.innerHTML = ['Week', 'Load'].map((name, row) => `<div role=row style="position:absolute;top:${row * 30}px">` +
[0, 1, 2, 3, 4].map(n => `<div role=cell style="position:absolute;left:${(first + n) * 100}px;width:100px">${name} ${first + n}</div>`).join('') + '</div>').join('') })()</script>"""


@pytest.mark.parametrize(
    ("body", "told", "untold"),
    [
        ("<p>At <b>Kettle</b>brook: <span style='padding-right:9px'>Room 4</span><span>25 EUR</span>", "Kettlebrook: Room 4 25 EUR", "425"),
        ("<style>i::after{content:'|'}</style><p><i>Floor 2</i><b>14 beds</b>", "Floor 2 14 beds", ""),
        ("<p style='color:#ccc'><span><span style='color:orange'>★★★</span>★★</span> Inn", "3 of 5 stars Inn", ""),
        (f"<p><span class=rating>{STAR.format('gold') * 4}{STAR.format('#ccc')}</span>", "4 of 5 stars", ""),
        ("<div class=stars style='width:100px;height:20px'><div style='width:70%;height:20px;background:gold'></div></div>", "3.5 of 5 stars", ""),
        ("<div role=checkbox aria-checked=mixed>All</div>", "All (checkbox, partly checked)", ""),
        ("<nav><ul><li><a href=/a>Day</a><li class=active><a href=/b>Week</a></ul></nav>", "Day\n[e2] Week (current)", ""),
        ("<style>.new{font-weight:700}</style><ul><li class=new>Ann: Hello<li>Bo: Bye</ul>", "(bold) Ann: Hello\nBo", ""),
        ("<table><tr><th><th>No<th>Name<tr><td><input type=checkbox name='ids[]'><td>17<td><a href=/a>Oak desk</a><tr><td><input type=checkbox name='ids[]'><td>18<td><a href=/b>Elm bed</a></table>", "Elm bed (checkbox) | 18", "ids"),
        ("<p style='height:1500px'>Top<section class=wow style='visibility:hidden;height:60px'>Fees: 140</section><p style='visibility:hidden'>Draft", "Fees: 140", "Draft"),
    ],
)  # fmt: skip
async def test_a_view_tells_what_is_drawn(web, body, told, untold):
    text = (await web.open(f"<meta charset=utf-8>{body}")).text
    assert told in text
    assert not untold or untold not in text


@pytest.mark.parametrize(
    "copy", ["navigator.clipboard.writeText(v)", "f.value = v; f.select(); document.execCommand('copy'); f.value = ''"]
)
async def test_a_click_says_what_it_copied(web, copy):
    await web.open(f"""<input id=f><button onclick="const v = 'wren-' + 4417; {copy}">Share</button>""")
    assert 'Copied to the clipboard: "wren-4417"' in (await web.do("click", ref="e2")).text


async def test_columns_beyond_the_edge_are_announced_and_reached(web):
    assert "scroll right" in (await web.open(WIDE)).text
    assert "Week 7" in (await web.do("scroll", direction="right")).text


async def test_a_list_that_is_drawn_anew_is_not_told_again(web):
    await web.open(REDRAWN)
    told = (await web.do("click", ref="e1")).text
    assert "Milk (checkbox, checked)" in told and "Eggs" not in told
    await web.do("fill_form", fields={"e2": True, "e3": True})
    assert (await web.do("read_tab")).text.count("checked") == 3


async def test_a_query_keeps_each_row_whole(web):
    rows = "".join(
        f"<div class=job><h3>Job {n}</h3><p>{'Work with a friendly team. ' * 9}<p>Town{n}<p>Pay {n}00</div>"
        for n in range(60)
    )
    await web.open(rows)
    assert re.search(r"Job 41\n.*\nTown41\nPay 4100\n…", (await web.do("read_tab", query="Town41")).text)


async def test_a_menu_that_a_script_mounts_on_hover_is_reached(web):
    await web.open(
        "<div id=m style='width:90px'>Tools</div><script>m.addEventListener('mouseenter', () => m.insertAdjacentHTML('beforeend', '<p><a href=/r>Rakes</a>'))</script>"
    )
    assert "Rakes" in (await web.do("click", ref="e1")).text


async def test_a_refresh_header_is_followed(web, site):
    site.add("/new", "<p>Arrived")
    assert "Arrived" in (await web.open(Page("<p>Moving", headers={"Refresh": "1; url=/new"}))).text


async def test_the_readers_get_what_is_folded_away_and_the_refs_stay(web, reader_model):
    await web.open(
        "<details><summary>One?</summary><p>Alpha.<p hidden>Draft</details>"
        "<h3><button aria-expanded=false aria-controls=p>Two?</button></h3><div id=p hidden><p>Bravo.<p style='opacity:0'>Draft</div>"
        "<div class=faq><button>Three?</button><div style='max-height:0;overflow:hidden'>Charlie.</div></div>"
        "<div><button>Buy</button><p style='display:none'>Draft</div>"
    )
    reader_model.chats.clear()
    reader_model.replies = ["Four questions."]
    await web.do("summarize_tab")
    sent = json.dumps(reader_model.chats)
    assert all(it in sent for it in ("Alpha.", "Bravo.", "Charlie.")) and "Draft" not in sent
    assert "Alpha" in (await web.do("click", ref="e1")).text
