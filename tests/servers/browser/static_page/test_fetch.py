"""The one-shot readers: plain HTTP where it gives the browser's text, and the browser elsewhere."""

import base64
import gzip
import re

import pytest
from bench.apps import PYTHON_DOCS, python_docs

from kitfox_core.settings import Settings
from kitfox_servers.browser.static_page import NeedsBrowser, simple_html
from kitfox_servers.browser.tabs.tab import STILL_BUSY
from kitfox_servers.browser.tools import open_tools
from kitfox_servers.reading import formats
from support.driver import Driver, pdf
from support.site import Page, Site

PROSE = "<p>The fennec is a small fox of the Sahara, known for its large ears.</p>" * 12
STYLES = """@import "more.css"; .gone { display: none } p.gone.back { display: block } .away { position: absolute;
left: -9999px } @media (max-width: 600px) { .wide { display: none } } @media screen and (min-width: 900px) {
.narrow { display: none } } a:hover .tip, .tip { visibility: hidden } .row { display: flex }
h1::after { display: none }"""
SIMPLE = """<!doctype html><title> A  shop </title>
<style>body { font-family: serif; color: #333; margin: 2em auto }</style>
<nav><a href=/>Home</a> <a href=/cart>Cart</a></nav><main><h1>Kettles</h1><p hidden>HIDDEN</p><!-- HIDDEN -->
<p>One<br>two &amp; <b>thr</b>ee <a href="a b?q=é">Link</a></p><ul><li>First<li>Second</ul><pre>a = 1\n  b = 2</pre>
<table><tr><th>Name<th>Size<tr><td>Jug<td><p>1 l<tr><td><td>2 l</table></main><footer>Fine print</footer>"""
STATIC = """<!doctype html><title> A  shop </title><link rel=stylesheet href=/site.css>
<nav><a href=/>Home</a> <a href=/cart aria-label=Cart><svg width=9 height=9></svg></a></nav>
<main><h1>Kettles <a href=#k class=tip>¶</a></h1><p class=gone>HIDDEN<p class="gone back">Back in stock
<p class=wide>Wide<p class=narrow>HIDDEN<p class=away>HIDDEN<p class=sr>HIDDEN<p hidden>HIDDEN
<p style="font-size: 0">HIDDEN<p style="opacity: 0">HIDDEN<p style="color: transparent">HIDDEN</p><!-- HIDDEN -->
<template>HIDDEN</template><details><summary>More</summary>HIDDEN</details><dialog>HIDDEN</dialog>
<p>One<br>two &amp; <b>thr</b>ee <img alt="A kettle" width=20 height=20> <a href="a b?q=é">Link</a></p>
<div class=row><span>Left</span><span>Right</span></div><ul><li>First<li>Second</ul><pre>a = 1\n  b = 2</pre>
<table><tr><th>Name<th colspan=2>Size<tr><td rowspan=2>Jug<td>1<td>l<tr><td>2<td>l</table>
<form><label>Name: <input value=Ida></label><input type=checkbox> Gift <select><option>S<option selected>M</select>
<input placeholder=Town><textarea>Two\nlines</textarea><input type=hidden value=HIDDEN><button>Order</button></form>
</main><footer>Fine print</footer>"""


@pytest.fixture
async def plain(site):
    """A server with no browser, so that whatever it reads was read without one."""
    async with open_tools(Settings(browser={"executable": "no-such-browser"})) as tools:
        yield Driver(tools, site, site)


async def whole(read):
    texts, offset = [], 0
    while offset is not None:
        reply = await read(offset)
        texts.append(re.sub(r"\n\(more: offset=\d+\)$|\[e\d+\] ", "", reply.text))
        offset = reply.meta["next_offset"]
    return "\n".join(texts)


@pytest.mark.parametrize(("tool", "mode"), [("fetch_snippet", "text"), ("fetch_urls", "urls")])
async def test_a_simple_document_reads_the_same_without_a_browser(web, plain, tool, mode):
    url = web.add("/", Page(SIMPLE))
    await web.visit(url)
    fetched = (await plain.call(tool, url=url)).text
    assert fetched == await whole(lambda offset: web.do("read_tab", mode=mode, offset=offset))
    assert "HIDDEN" not in fetched


@pytest.mark.every_engine
async def test_what_slow_style_sheets_hide_is_not_read(web):
    web.add("/site.css", Page(STYLES, type="text/css", delay=0.3))
    clipped = ".sr { position: absolute; width: 1px; height: 1px; overflow: hidden }"
    web.add("/more.css", Page(clipped, type="text/css", delay=0.2))
    fetched = (await web.call("fetch_snippet", url=web.add("/", Page(STATIC)))).text
    assert "Back in stock" in fetched and "HIDDEN" not in fetched


@pytest.mark.parametrize(
    "markup",
    [
        "<style>div { & p { display: none } }</style>",
        "<style>@layer a { p { margin: 0 } }</style>",
        "<style>p { color: var(--paper) }</style>",
        "<style>@import 'more.css';</style>",
        "<p style='color: #fff'>White",
        "<a href=/a><span style='font-size: 0'>Tiny</span></a>",
        "<body onload=go()>",
        "<p>80<sup>1</sup>",
    ],
)
def test_anything_that_may_change_what_shows_goes_to_the_browser(markup):
    with pytest.raises(NeedsBrowser):
        simple_html.read(markup + PROSE, "http://example.test/")


@pytest.mark.skipif(not PYTHON_DOCS.is_dir(), reason="needs Debian's python3-doc")
async def test_both_ways_agree_on_a_real_page(web):
    with python_docs() as docs:
        await web.visit(url := f"{docs}/library/tomllib.html")
        fetched = await whole(lambda offset: web.call("fetch_snippet", url=url, offset=offset))
    fetched = fetched.replace(f"{STILL_BUSY}\n", "")  # a notice on a slow machine, and no part of the page
    assert fetched == await whole(lambda offset: web.do("read_tab", mode="text", offset=offset))


@pytest.mark.parametrize(
    "page",
    [
        "<div id=root></div><script src=/app.js></script>",
        f"{PROSE}<p>Price: <span id=root></span></p><script src=/app.js></script>",
        f"{PROSE}<p id=root>Loading…</p><script src=/app.js></script>",
        f"{PROSE}<script>document.write('Written')</script>",
        "<meta http-equiv=refresh content='0; url=/written'>",
        f"{PROSE}<iframe src=/written></iframe>",
        lambda seen: Page("Written") if "kitfox" not in seen.headers["User-Agent"] else Page("No robots", 403),
    ],
    ids=["shell", "gap", "loading", "inline", "refresh", "frame", "blocked"],
)
async def test_the_browser_reads_what_plain_http_cannot(web, page):
    web.add("/app.js", Page("root.textContent = 'Written'", type="text/javascript"))
    web.add("/written", "Written")
    url = web.add("/", Page(page) if isinstance(page, str) else page)
    assert "Written" in (await web.call("fetch_snippet", url=url)).text


async def test_a_login_in_the_browser_is_used(web):
    url = web.other.add("/me", lambda seen: "Hello Ida" if "who=ida" in seen.headers.get("Cookie", "") else "Guest")
    await web.visit(web.other.add("/in", Page("In", headers={"Set-Cookie": "who=ida; Max-Age=5"})))
    assert "Hello Ida" in (await web.call("fetch_snippet", url=url)).text


async def test_cookies_and_credentials_stay_with_their_origin(plain, site):
    with Site() as other:
        site.add("/a", Page(status=302, headers={"Location": "/b", "Set-Cookie": "id=1"}))
        site.add("/b", Page(status=302, headers={"Location": other.add("/c", "There")}))
        reply = await plain.call("fetch_snippet", url=site.url.replace("//", "//ida:pw@") + "/a")
    own, foreign = site.requests("/b")[0].headers, other.requests("/c")[0].headers
    assert (own["Cookie"], own["Authorization"]) == ("id=1", f"Basic {base64.b64encode(b'ida:pw').decode()}")
    assert "There" in reply.text and not {"Cookie", "Authorization"} & foreign.keys()


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (Page("<meta charset=Shift_JIS>①価格".encode("cp932"), type="text/html"), "①価格"),
        (Page("价格：𠮷".encode("gb18030"), type="text/plain; charset=gbk"), "价格：𠮷"),
        (Page("<p>Café €5".encode("cp1252"), type="text/html"), "Café €5"),
        (Page("Grüße".encode("utf-16"), type="text/plain"), "Grüße"),
        (Page('{"name": "Zoë"}', type="application/json"), '{"name": "Zoë"}'),
        (Page(gzip.compress(b"Packed"), headers={"Content-Encoding": "gzip"}), "Packed"),
        (Page(pdf("Total 18"), type="application/octet-stream"), "Total 18"),
        (Page("Gone away", 404), "The site answered HTTP 404.\nGone away"),
    ],
    ids=["sjis", "gbk", "cp1252", "utf16", "json", "gzip", "pdf", "404"],
)
async def test_files_and_encodings(plain, site, page, text):
    assert text in (await plain.call("fetch_snippet", url=site.add("/", page))).text


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        (Page(b"\x89PNG\0", type="image/png"), "binary file (image/png)"),
        (Page(b"PK\3\4\0\0", type="application/octet-stream"), "binary file"),
        (Page(gzip.compress(b"a" * 3_000_000), headers={"Content-Encoding": "gzip"}), "the limit is 2 MB"),
        (Page(status=302, headers={"Location": "file:///etc/hostname"}), "no web page"),
    ],
    ids=["image", "zip", "large", "file"],
)
async def test_what_cannot_be_read_is_refused(plain, site, monkeypatch, page, reason):
    monkeypatch.setitem(formats.MAX_BYTES, "html", 2_000_000)
    assert reason in (await plain.call("fetch_snippet", True, url=site.add("/", page))).text


@pytest.mark.parametrize("kind", ["plain", "markdown", pytest.param("html", marks=pytest.mark.every_engine)])
async def test_utf_8_without_a_charset_reads_the_same_in_a_tab(web, kind):
    url = web.add("/", Page("Jürgen Müller, Köln, 12 €", type=f"text/{kind}"))
    assert "Jürgen Müller, Köln, 12 €" in (await web.visit(url)).text
    assert len(web.site.requests("/")) == 1 or kind != "html"
    assert "Jürgen Müller, Köln, 12 €" in (await web.call("fetch_snippet", url=url)).text
