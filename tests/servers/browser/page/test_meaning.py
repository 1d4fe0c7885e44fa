"""A view says what a person sees, also where the page says it by position, style or picture."""

# ruff: noqa: E501 - a page reads best on one line

import asyncio
import json

import pytest

ICON_FONT = '<style>.mi{font-family:"Material Symbols Outlined"}</style>'
FLEX = "<style>.r{display:flex;width:600px} .r>*{flex:1}</style>"


@pytest.mark.parametrize(
    ("body", "told", "untold"),
    [
        ("<p>Only $24<sup>99</sup> today", "$24.99 today", "2499"),
        ('<p><span style="font-size:28px">€7</span><span style="font-size:12px;vertical-align:top">50</span>', "€7.50", ""),
        ("<p>About 10<sup>6</sup> seeds", "10^6 seeds", ""),
        ('<p>It holds 80<sup><a href="#n">1</a></sup> guests', "80[note [e1] 1]", "801"),
        ("<p>101<sub>2</sub> is five, CO<sub>2</sub> a gas, on the 3<sup>rd</sup>", "101_2 is five, CO2 a gas, on the 3rd", ""),
        ('<p><span style="text-decoration:line-through">£9</span> £6', "[struck out: £9] £6", ""),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>", "(a+1)/(√(2))", ""),
        ("<ol reversed><li>Bronze<li>Silver</ol><ol type=A start=3><li><p>Third</ol>", "2. Bronze\n1. Silver\nC. Third", ""),
        ('<style>b::after{content:" (" attr(data-n) " left)"}</style><b data-n=4>Mugs</b>', "Mugs (4 left)", ""),
        ('<style>b::before{content:"\\f1f8"}</style><b>Bin</b>', "\nBin", "\uf1f8"),
        (f"{ICON_FONT}<button><i class=mi>arrow_back</i>Return</button><button><i class=mi>delete</i></button>", "Return [e2] delete", "arrow"),
        ('<table><tr><th>Job<th>Done<th>Safe<tr><td>Copy<td><progress value=3 max=10></progress><td><i class="fa fa-check"></i></table>', "Copy | 3 of 10 | check", ""),
        (FLEX + "".join(f"<div class=r><div>{n}</div><div></div><div>x{n}</div></div>" for n in "abc"), "b | | xb", ""),
        ('<div style="display:grid;grid-template-columns:1fr 1fr">' + "".join(f"<span>{n}</span>" for n in "abcdef") + "</div>", "a | b\nc | d\ne | f", ""),
        ('<div><div><b>Sounds</b><p>Play a chime</div><button role=switch aria-checked=true style="width:40px;height:20px"></button></div>', "Sounds (switch, checked)", ""),
        ('<button class="btn btn-ghost px-2" style="width:20px;height:20px"></button>', "(unnamed)", "ghost"),
        ('<p>Name</p><div onmousedown="" style="cursor:ew-resize;width:8px;height:30px"></div>', "Name", "[e1]"),
        ('<div onclick=""><table style="height:300px"><tr><td>Mon<td>1<tr><td>Tue<td>2<tr><td>Wed<td>3</table></div>', "Mon | 1", "[e1]"),
        ("<div role=grid onclick=''>" + "<div role=row tabindex=-1><span role=gridcell onclick=''>Oak</span><span role=gridcell onclick=''>30</span></div>" * 2 + "</div>", "[e2] 30\n[e3] Oak", "[e5]"),
        ('<div style="display:flex"><div>1</div><div contenteditable>x = 2</div></div>', "Editor (textbox", ""),
        ('<div><textarea style="opacity:0;position:absolute"></textarea><div onmousedown="" style="cursor:text"><div>a = 1</div><div>b = 2</div></div></div>', "a = 1\nb = 2", "[e2]"),
        ('<label for=q>Land</label><div style="cursor:pointer"><div>Peru</div><input id=q role=combobox style="position:absolute;left:-9999px"></div>', 'Land (combobox: "Peru")', ""),
    ],
)  # fmt: skip
async def test_a_view_keeps_the_meaning(web, body, told, untold):
    text = (await web.open(f"<meta charset=utf-8>{body}")).text.replace("|  |", "| |")
    assert told in text
    assert not untold or untold not in text


async def test_extraction_takes_the_price_that_holds(web):
    await web.open("<table><tr><th>Name<th>Price<tr><td>Jug<td><del>48</del> 36<tr><td>Cup<td>$4<sup>50</sup></table>")
    item = {"type": "object", "properties": {"name": {"type": "string"}, "price": {"type": "number"}}}
    reply = await web.do("extract_tab", schema={"type": "array", "items": item})
    assert json.loads(reply.text)["data"] == [{"name": "Jug", "price": 36}, {"name": "Cup", "price": 4.5}]


@pytest.mark.every_engine
async def test_a_virtual_grid_has_whole_rows_in_their_order(web):
    def row(index, column, text):
        return f"<div role=row aria-rowindex={index}><div role=gridcell aria-colindex={column}>{text}</div></div>"

    pinned, rest = row(13, 1, "Oak") + row(12, 1, "Ash"), row(13, 2, "30 m") + row(12, 2, "25 m")
    reply = await web.open(f"<div role=grid aria-rowcount=900><div>{rest}</div><div>{pinned}</div></div>")
    assert "Ash | 25 m\nOak | 30 m\n(rows 12 to 13 of 900" in reply.text


async def test_a_control_carries_its_context(web):
    reply = await web.open(
        "<h2>Delivery</h2><form><fieldset><legend>Address</legend><label>Town <input></label></fieldset></form>"
        "<table><tr><td>Lamp<td><a href=/1>Edit</a><tr><td>Rug<td><a href=/2>Edit</a></table>"
        "<dialog open><h3>Sure?</h3><button>Yes</button></dialog>"
    )
    town, _, edit, yes = reply.meta["controls"]
    assert (town["heading"], town["group"], bool(town["form"])) == ("Delivery", "Address", True)
    assert (edit["context"], yes["dialog"]) == (["Rug"], "Sure?")


async def test_a_large_page_is_patched_to_what_a_whole_read_gives(web):
    changes = ["this.after(' new')", "this.parentNode.remove()", "this.parentNode.append(this.cloneNode(true))"]
    changes += ["this.nextElementSibling.hidden=false", "this.previousSibling.data='Renamed '"]
    rows = (f'<li>Row {n} <button onclick="{changes[n % 5]}">Go</button><p hidden>More {n}' for n in range(900))
    await web.open(f"<ul>{''.join(f'<div>{row}</div>' for row in rows)}</ul>")
    for number in (1, 3, 4, 5, 2, 9, 8):
        assert (await web.do("click", ref=f"e{number}")).meta["changed"]
        assert "Nothing changed" not in web.replies[-1].text
    waited = await web.do("wait_for", text="Row 899")  # reads the whole page, and tells what differs
    assert waited.text == '"Row 899" is there.'


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("town.value = 'Oslo'", '"Oslo"'),
        ("document.styleSheets[0].insertRule('#late { display: block }')", "Late news"),
        ("plain.addEventListener('click', () => {})", "] Plain"),
    ],
)
async def test_a_second_read_of_a_large_page_sees_what_is_no_mutation(web, change, told):
    web.add("/go", "wait")
    poll = f"const poll = setInterval(async () => {{ if ((await (await fetch('/go')).text()).includes('now')) {{ clearInterval(poll); {change} }} }}, 100)"
    head = "<style>i{display:none}</style><input id=town><i id=late>Late news</i><div id=plain>Plain</div>"
    await web.open(f"{head}{'<p>Filler' * 1600}<script>{poll}</script>")
    first, second = await web.do("read_tab"), await web.do("read_tab")
    assert first.text == second.text and told not in second.text
    web.add("/go", "now")
    await asyncio.sleep(1)
    assert told in (await web.do("read_tab")).text
