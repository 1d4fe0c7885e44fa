"""What a launch can do for nothing so that sites do not take the browser for a robot."""

import logging
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from kitfox_core.settings.schema import BrowserSettings

_log = logging.getLogger(__name__)

SCREEN = {"width": 1920, "height": 1080}  # of a browser without a window
_SYSTEMS = {"darwin": "Macintosh; Intel Mac OS X 10_15_7", "win32": "Windows NT 10.0; Win64; x64"}
_NOT_FOLLOWING = "Camoufox's place does not follow the proxy: {}, or set browser.locale and browser.timezone."


@cache
def windowed_user_agent(executable: str) -> str:
    """What this Chromium calls itself when it has a window, or nothing if it does not tell its version."""
    try:
        if sys.platform == "win32":  # there --version opens a window, but a file beside it is named for the version
            about = " ".join(path.name for path in Path(executable).parent.iterdir())
        else:
            command = [executable, "--version"]
            about = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=5).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    if not (majors := re.findall(r"(\d+)\.\d+\.\d+\.\d+", about)):
        return ""
    version, system = f"{max(majors, key=int)}.0.0.0", _SYSTEMS.get(sys.platform, "X11; Linux x86_64")
    edge = f" Edg/{version}" if "edge" in about.lower() else ""
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version} Safari/537.36{edge}"


def chromium_switches(executable: str, settings: BrowserSettings) -> list[str]:
    """Unlike a context's options, switches also reach workers."""
    switches = ["--disable-blink-features=AutomationControlled"]
    if settings.headless and (user_agent := windowed_user_agent(executable)):
        switches.append(f"--user-agent={user_agent}")
    if settings.locale:
        switches.append(f"--accept-lang={settings.locale}")
    return switches


def follow_exit(settings: BrowserSettings) -> tuple[dict[str, Any], str]:
    """Camoufox's options for the clock, language and position of the proxy's exit, or else a notice. Blocks.

    With `geoip=True` Camoufox would ask through the gate, where the site rules may refuse, and fail the launch.
    """
    if not settings.proxy or settings.locale or settings.timezone:
        return {}, ""
    from camoufox import geolocation, ip

    if not (geolocation.ALLOW_GEOIP and geolocation.get_mmdb_path().exists()):
        return {}, _NOT_FOLLOWING.format("get its location database with `python -m camoufox fetch`")
    try:
        address = ip.public_ip(settings.proxy.replace("socks5://", "socks5h://"))
        geolocation.get_geolocation(address)
    except Exception as error:  # noqa: BLE001  Camoufox's errors share no base class
        _log.info("The proxy's exit was not located: %s", type(error).__name__)  # its text may hold a password
        return {}, _NOT_FOLLOWING.format("its exit could not be located. Check browser.proxy")
    return {"geoip": address}, ""
