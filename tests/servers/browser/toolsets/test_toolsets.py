"""The optional tools, and the settings that change what a page is told."""

import pytest
from make_tool_reference import PATH, reference

from kitfox_core.errors import KitfoxError
from kitfox_core.settings import Settings
from kitfox_servers.browser.tools import open_tools
from kitfox_servers.network.shortcuts import expand
from support.driver import Driver


@pytest.fixture(scope="module")
async def tools(engine):
    browser = {"engine": engine, "toolsets": ["pointer", "debug", "cookies"], "humanize": True}
    async with open_tools(Settings(browser=browser | {"locale": "de-DE", "timezone": "Asia/Tokyo"})) as opened:
        yield opened


async def test_the_pointer(web):
    await web.open("""<style>div { height: 50px } p { display: none } b:hover + p { display: block }</style>
        <b role=button>Menu</b><p>Shown</p><div role=button onmousedown="held = 1">Card</div>
        <div role=button onmouseup="window.held && did('dropped')">Bin</div>
        <canvas onclick="did('hit')" style="position: fixed; right: 0; bottom: 0; width: 20%; height: 20%">""")
    assert "Shown" in (await web.do("hover", ref=await web.ref("Menu"))).text
    await web.do("hover", ref="0.5,0.7")
    await web.do("drag", start=await web.ref("Card"), end=await web.ref("Bin"))
    await web.do("click_at", x=0.9, y=0.9)
    await web.saw("dropped", "hit")
    assert "0 to 1" in (await web.do("click_at", True, x=300, y=20)).text
    assert (await web.do("screenshot", full_page=True)).image.startswith(b"\x89PNG")


async def test_debugging_and_cookies_keep_secrets_masked(web, monkeypatch):
    monkeypatch.setenv("KITFOX_SECRET_A", "Zq9hunter")
    monkeypatch.setenv("KITFOX_SECRET_A_ORIGIN", web.site.url)
    tell = "console.log(this.value); fetch('/x?' + this.value); document.cookie = 'p=' + this.value"
    await web.open(f'<input aria-label=Key oninput="{tell}">')
    await web.type("Key", "{{secret:a}}")
    assert "log: {{secret:a}}" in (await web.do("read_console")).text
    assert (await web.do("read_network", query="/x")).text == f"404 GET {web.site.url}/x?{{{{secret:a}}}}"
    assert "p={{secret:a}}" in (await web.do("list_cookies")).text
    await web.do("set_cookie", name="k", value="v")
    await web.do("clear_cookies", name="p")
    assert (await web.do("run_javascript", code="document.cookie")).text == '"k=v"'
    assert "nope" in (await web.do("run_javascript", True, code="nope()")).text
    assert web.site.url in (await web.do("tab_info")).text and "playwright" in (await web.call("server_info")).text
    assert web.never_told("Zq9")


async def test_locale_time_zone_and_a_persons_pace(web):
    await web.open("<input aria-label=Name><button onclick='did(document.querySelector(`input`).value)'>Tell</button>")
    told = await web.do("run_javascript", code="[navigator.language, new Date(0).getHours()]")
    await web.type("Name", "Ida é")
    await web.click("Tell")
    await web.saw("Ida é")
    assert told.text == '["de-DE", 9]'


async def test_a_device_and_a_shortcut(engine, site):
    if engine == "camoufox":
        pytest.skip("Camoufox has desktop fingerprints only")
    site.add("/find", lambda seen: f"{seen.query['q']} for {seen.headers['User-Agent']}")
    settings = Settings(
        browser={"engine": engine, "device": "pixel 7"}, shortcuts={"own": site.url + "/find?q={query}"}
    )
    async with open_tools(settings) as opened:
        text = (await Driver(opened, site, site).visit("@own a&b é")).text
    assert "a&b é for" in text and "Android" in text


def test_shortcuts():
    assert expand("@Wikipedia fennec fox", {}).endswith("search=fennec%20fox")
    with pytest.raises(KitfoxError, match="@wikipedia"):
        expand("@nowhere fennec", {})


async def test_the_tool_reference_is_current():
    assert PATH.read_text("utf-8") == await reference(), "run: python scripts/make_tool_reference.py"
