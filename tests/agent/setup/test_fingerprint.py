import pytest

from kitfox.cli import main
from kitfox.setup.fingerprint_check import observe
from kitfox.setup.fingerprint_findings import findings
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch import stealth
from kitfox_servers.browser.launch.discover import installed_browsers

BERLIN = {"locale": "de-DE", "timezone": "Europe/Berlin"}


def need(engine):
    if not any(installed_browsers(BrowserSettings(engine=engine))):
        pytest.skip(f"{engine} is not installed")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["chromium", "firefox"])
async def test_a_page_finds_little_behind_a_proxy(engine, site):
    need(engine)
    settings = Settings(browser={"engine": engine, "proxy": site.url, **BERLIN})
    seen = await observe(settings)
    found = {name: text for name, text in findings(seen, settings.browser) if text}
    assert set(seen["traces"]) <= {"the global __pw_bidiInsertText"}  # Playwright types with it
    assert "timer" in found["page script"]
    assert found.keys() <= {"page script", "client hints"}, found


@pytest.mark.slow
def test_the_doctor_reports_a_browser_that_gives_itself_away(monkeypatch, capsys, site):
    need("chromium")
    monkeypatch.setattr(stealth, "chromium_switches", lambda *_: [])
    monkeypatch.setattr("kitfox_servers.browser.launch.engine._NO_DIRECT_WEBRTC", [])
    values = {"ENGINE": "chromium", "PROXY": site.url, "LOCALE": "de-DE", "TIMEZONE": "Asia/Tokyo"}
    for name, value in values.items():
        monkeypatch.setenv(f"KITFOX_BROWSER__{name}", value)
    assert main(["doctor", "--fingerprint"]) == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("SEEN")]
    assert all("browser." in line for line in lines)
    for words in ("is headless", "Asia/Tokyo is in JP", "round the site rules"):
        assert any(words in line for line in lines), lines


def test_camoufox_follows_the_exit_unless_the_user_chose_a_place(monkeypatch, tmp_path):
    from camoufox import geolocation, ip

    proxy, database = "socks5://proxy.example:1080", tmp_path / "places.mmdb"
    monkeypatch.setattr(geolocation, "ALLOW_GEOIP", True)
    monkeypatch.setattr(geolocation, "get_mmdb_path", lambda: database)
    monkeypatch.setattr(geolocation, "get_geolocation", lambda address: None)
    monkeypatch.setattr(ip, "public_ip", {"socks5h://proxy.example:1080": "203.0.113.7"}.__getitem__)
    assert "camoufox fetch" in stealth.follow_exit(BrowserSettings(proxy=proxy))[1]
    database.touch()
    assert stealth.follow_exit(BrowserSettings(proxy=proxy)) == ({"geoip": "203.0.113.7"}, "")
    assert stealth.follow_exit(BrowserSettings(proxy=proxy, **BERLIN)) == ({}, "")
    assert "could not be located" in stealth.follow_exit(BrowserSettings(proxy="http://down.example:1"))[1]
