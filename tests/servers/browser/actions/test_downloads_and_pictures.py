"""`download`, and the pictures that a model is shown."""

import io
from pathlib import Path

import pytest
from PIL import Image

from support.driver import pdf
from support.site import Page

INVOICE = pdf("Invoice 101")


def saved(reply):
    [path] = map(Path, reply.meta["files"])
    return path.name, path.read_bytes()


@pytest.mark.every_engine
async def test_a_link_and_the_open_file_are_saved_with_the_tabs_cookies(web):
    web.add(
        "/file",
        lambda seen: Page(INVOICE, type="application/pdf") if "who=ada" in str(seen.headers) else "Log in",
    )
    web.add("/go", Page("", 302, headers={"Location": "/file"}))
    await web.open("<script>document.cookie = 'who=ada'</script><a href=/go>Invoice</a>")
    assert saved(await web.do("download", ref="e1")) == ("file.pdf", INVOICE)
    await web.click("Invoice")
    assert saved(await web.do("download")) == ("file (1).pdf", INVOICE)


async def test_a_sites_cookies_do_not_follow_a_redirect_to_another(web):
    web.add("/go", Page("", 302, headers={"Location": f"{web.other.url}/a"}))
    web.add(
        "/a",
        Page(
            "1,2", type="text/csv", headers={"Content-Disposition": "attachment; filename*=UTF-8''..%2FM%C3%A4rz.csv"}
        ),
    )
    await web.open("<script>document.cookie = 'who=ada'</script><a href=/go>Sheet</a>")
    assert saved(await web.do("download", ref="e1")) == ("März.csv", b"1,2")
    assert "who=ada" not in str(web.other.requests("/a")[0].headers)


async def test_a_picture_by_its_text_and_a_file_that_a_button_makes(web):
    Image.new("RGB", (40, 40)).save(png := io.BytesIO(), "PNG")
    web.add("/plan", Page(png.getvalue(), type="image/png"))
    link = "{href: window.URL.createObjectURL(new Blob(['hi'])), download: 'a.txt'}"
    make = f"Object.assign(document.createElement('a'), {link}).click()"
    await web.open(f'<img src=/plan alt="Floor plan"><button onclick="{make}">Export</button>')
    assert saved(await web.do("download", ref="floor plan")) == ("plan.png", png.getvalue())
    assert saved(await web.do("download", ref="e1")) == ("a.txt", b"hi")


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("Please log in", "is a page"),
        (Page("", 404, type="application/pdf"), "HTTP 404"),
        (Page(b"%PDF-", type="application/pdf", headers={"Content-Length": "900"}), "broke off"),
        (Page(b"%PDF-", type="application/pdf", headers={"Content-Length": str(10**10)}), "max_download_mb"),
    ],
)
async def test_what_is_not_the_whole_file_is_not_saved(web, home, page, cause):
    web.add("/a.pdf", page)
    await web.open("<a href=/a.pdf>Invoice</a>")
    assert cause in (await web.do("download", error=True, ref="e1")).text
    assert "no file" in (await web.do("download", error=True)).text and not (home / "downloads").exists()


@pytest.mark.every_engine
async def test_a_picture_has_refs_and_no_secret(web, monkeypatch):
    monkeypatch.setenv("KITFOX_SECRET_A", "Zq9hunter")
    monkeypatch.setenv("KITFOX_SECRET_A_ORIGIN", web.site.url)
    green = "style='color: lime; font: bold 30px serif'"
    web.add("/inner", f"<p {green}>Zq9hunter</p>")
    await web.open(
        f"<p {green}>Zq9<b>hunter</b></p><p><input {green} value=Zq9hunter></p>"
        "<iframe src={{OTHER}}/inner></iframe>"
        "<p style='color: blue; font: bold 30px serif'>Open words</p>"
    )
    colours = {it for _, it in Image.open(io.BytesIO((await web.do("picture")).image)).getcolors(1 << 20)}
    assert {(0, 0, 255), (255, 255, 0)} <= colours and (0, 255, 0) not in colours
