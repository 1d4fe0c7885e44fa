"""Secrets, files, profiles and handing over."""

import asyncio
import html as markup
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from urllib.parse import quote

import pyotp
import pytest

from kitfox.cli import main
from kitfox_core.settings import Settings, load
from kitfox_servers.browser.tabs.downloads import safe_name
from kitfox_servers.browser.tools import open_tools
from support.driver import Driver, html, until
from support.site import Page, Site

VALUE = 'Zq9&<k> "pass"/77Kx'
SEED = "JBSWY3DPEHPK3PXP" * 2
LOGIN = "<form method=post action=/in><label>Password <input type=password name=p></label></form>"


@pytest.fixture
def secret(monkeypatch, site):
    for name, value in {"": VALUE, "_ORIGIN": site.url, "_TOTP": SEED}.items():
        monkeypatch.setenv(f"KITFOX_SECRET_SHOP{name}", value)


@asynccontextmanager
async def started(engine, site, **sections):
    async with open_tools(Settings(browser={"engine": engine}, **sections)) as tools:
        yield Driver(tools, site, site)


def whoami(seen):
    return f"Cookies: {seen.headers.get('Cookie')}"


async def test_a_secret_is_typed_by_name_and_never_shown(web, secret):
    def echo(seen):
        plain = markup.escape(seen.form["p"])
        parts = [plain, markup.escape(plain), f"<a href='/x?p={quote(VALUE)}'>{'word ' * 23}{plain}</a>"]
        parts += [f"<b>{VALUE[:2]}</b><div>{markup.escape(VALUE[2:])}</div>", f"<textarea>a\n{plain}</textarea>"]
        return (
            f"<title>{plain}</title><p>{'<p>'.join(parts)}<script>alert('x'.repeat(292) + {json.dumps(VALUE)})</script>"
        )

    web.add("/in", echo)
    assert "{{secret:shop}}" in (await web.open(LOGIN)).text
    await web.type("Password", "{{secret:shop}}", submit=True)
    assert web.site.requests("/in")[0].form == {"p": VALUE}
    for mode in ("text", "urls", "structure"):
        await web.read(mode=mode)
    await web.call("fetch_snippet", url=web.add("/plain", Page(f"Key: {VALUE}", type="text/plain")))
    assert web.never_told("Zq") and web.never_told("77Kx")


async def test_a_secret_is_masked_in_the_changed_block_of_a_large_page(web, secret):
    head, tail = json.dumps(VALUE[:2]), json.dumps(VALUE[2:])
    rows = "".join(f"<li><a href=#{at}>Row {at}</a>" for at in range(1000))
    shows = markup.escape(f"one.textContent = two.firstChild.title = {json.dumps(VALUE)}; rest.textContent = {tail}")
    blocks = "<p id=one>Empty</p><div><p id=two><a href=/x></a></p></div><p id=first></p><p id=rest>Empty</p>"
    await web.open(
        f'<button onclick="{shows}">Show</button>{blocks}<ul>{rows}</ul><script>first.append({head})</script>'
    )
    assert "{{secret:shop}}" in (await web.click("Show")).text
    assert web.never_told(VALUE[2:])


async def test_a_secret_goes_only_into_a_frame_of_its_origin(web, secret):
    web.add("/frame", "<label>Theirs <input oninput='did(this.value)'></label>")
    await web.open("<label>Short <input maxlength=5></label><iframe src={{OTHER}}/frame></iframe>")
    assert "is for" in (await web.type("Theirs", "{{secret:shop}}", error=True)).text
    assert "no secret" in (await web.type("Short", "{{secret:bank}}", error=True)).text
    assert "whole" in (await web.type("Short", "{{secret:shop}}", error=True)).text
    await web.read()
    assert not web.did and web.never_told("Zq9")


async def test_a_one_time_code_fills_a_row_of_boxes(web, secret):
    box = "<input maxlength=1 aria-label=Digit oninput='this.nextSibling.focus()'>"
    send = "<button onclick=\"did([...document.querySelectorAll('input')].map(i => i.value).join(''))\">Verify</button>"
    await web.open(box * 6 + send)
    await web.type("Digit", "{{totp:shop}}")
    await web.click("Verify")
    await until(lambda: web.did)
    assert pyotp.TOTP(SEED).verify(web.did[0], valid_window=1)


def test_safe_names():
    offered = ["../../.bashrc", "C:\\x\\con.txt", "a\u202egpj.exe", "", "-rf ?.txt ", "é" * 200 + ".pdf"]
    assert list(map(safe_name, offered)) == [
        "bashrc",
        "_con.txt",
        "agpj.exe",
        "download",
        "rf _.txt",
        "é" * 75 + ".pdf",
    ]


async def test_downloads_are_saved_over_nothing_and_the_tab_stays(web, home):
    web.add("/r", Page("a,b\n1,2\n", type="text/csv", headers={"Content-Disposition": "attachment; filename=r.csv"}))
    await web.open(
        "<a href=/r>Report</a> <a href='data:,hi' download=r.csv>Made</a> <button onclick='did(1)'>On</button>"
    )
    assert f"Saved {home / 'downloads/r.csv'} (8 bytes)" in (await web.click("Report")).text
    await web.click("Made")
    await web.read_until("r (1).csv (2 bytes)")
    await web.click("On")
    await web.saw("1")
    assert (home / "downloads/r.csv").read_text() == "a,b\n1,2\n"


async def test_a_download_without_end_is_stopped_at_the_limit(engine, site, home):
    site.add("/big", lambda _: Page(iter(lambda: b"\0" * 50_000, None), type="application/zip"))
    async with started(engine, site, files={"max_download_mb": 1}) as web:
        await web.open("<a href=/big>Big</a>")
        assert "over 1 MB" in (await web.click("Big")).text
    assert not (home / "downloads").exists()


async def test_uploads_come_only_from_the_permitted_folder(engine, site, tmp_path):
    (folder := tmp_path / "out").mkdir()
    for path in (folder / "cv.txt", folder / ".env", tmp_path / "diary.txt"):
        path.write_text(f"Text of {path.name}")
    (folder / "link.txt").symlink_to(tmp_path / "diary.txt")
    tell = "type=file onchange='this.files[0].text().then(did)'"
    page = f"<label>Resume <input {tell}></label><input id=f hidden {tell}><button onclick=f.click()>Attach</button>"
    async with started(engine, site, files={"upload_dir": str(folder)}) as web:
        await web.open(page)
        for path in ("../diary.txt", str(tmp_path / "diary.txt"), "link.txt", ".env", "", "a\0"):
            assert "cv.txt" in (await web.do("upload_file", True, ref=await web.ref("Resume"), path=path)).text
        for label in ("Resume", "Attach"):
            await web.do("upload_file", ref=await web.ref(label), path="cv.txt")
        await until(lambda: len(site.requests("/did")) == 2)
    assert set(web.did) == {"Text of cv.txt"}


async def test_a_site_gets_its_profile_and_cookies_go_in_and_out(engine, site, home, tmp_path, monkeypatch):
    monkeypatch.setenv("KITFOX_BROWSER__ENGINE", engine)
    command = lambda *words: asyncio.to_thread(main, ["profile", *words])  # noqa: E731
    (tmp_path / "in.txt").write_text("# Netscape\r\n#HttpOnly_localhost\tFALSE\t/\tFALSE\t0\twho\tida\r\n")
    assert await command("import", "work", "in.txt") == 0
    with Site("localhost") as work:
        async with started(engine, site, profiles={"work": {"sites": [work.url]}}) as web:
            assert "who=ida" in (await web.visit(work.add("/", whoami))).text
            await web.visit(work.add("/set", Page("Set", headers={"Set-Cookie": "more=1"})))
            assert "None" in (await web.visit(site.add("/", whoami).replace("127.0.0.1", "localhost"))).text
            assert await command("delete", "work", "--yes") == 1
    assert await command("export", "work", "out.json") == await command("import", "copy", "out.json") == 0
    assert await command("export", "copy", "out.txt") == 0
    assert "\tmore\t1\n" in (text := (tmp_path / "out.txt").read_text()) and "#HttpOnly_localhost\t" in text
    assert await command("delete", "..", "--yes") == await command("export", "work", "out.txt") == 2
    assert await command("delete", "work") == 1 and (home / "profiles/work").is_dir()
    assert await command("delete", "work", "--yes") == 0 and not (home / "profiles/work").exists()


async def test_a_tab_is_handed_over_in_a_window_and_goes_on(engine, site, screen):
    def check(seen):  # the second visit, with the first one's cookie, stands for a person who passes
        passed = Page("Welcome", headers={"Set-Cookie": "ok=1"})
        return passed if "Cookie" in seen.headers else Page(html("Are you a robot?"), headers={"Set-Cookie": "try=1"})

    async with started(engine, site) as web:
        assert (await web.open(check)).meta["blocked"]
        await web.do("hand_over")
        assert "Welcome" in (await web.do("take_back")).text
        assert "ok=1" in (await web.visit(site.add("/me", whoami))).text


async def test_login_keeps_what_the_user_signed_in_to(engine, site, screen):
    url = site.add("/in", Page("<img src=/shown>", headers={"Set-Cookie": "who=ida"}))
    command, environment = [sys.executable, "-m", "kitfox", "login", url], {"KITFOX_BROWSER__ENGINE": engine}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | environment) as login:
        login.stdin.write(b"\n")
    assert login.returncode == 0
    async with started(engine, site, profiles=load().settings.profiles) as web:
        assert "who=ida" in (await web.visit(site.add("/me", whoami))).text
