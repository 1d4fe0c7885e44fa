"""The command line of a Chromium that kitfox launches."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import playwright

# Each window loads the address bar's drop-down as a web page, which takes a quarter of a launch on two cores.
_UNSEEN_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"]


@cache
def _disabled_by_playwright() -> list[str]:
    """Chromium heeds only the last --disable-features, so ours must repeat these. Empty if they cannot be found."""
    with suppress(OSError):
        driver = (Path(playwright.__file__).parent / "driver/package/lib/coreBundle.js").read_bytes()
        if listed := re.search(rb'disabledFeatures = \[((?:\s*(?://[^\n]*\n|"\w+",?))+)\s*\]', driver):
            return re.findall(r'^\s*"(\w+)"', listed[1].decode(), re.M)
    return []


def switches(headless: bool) -> list[str]:
    if not headless:
        return ["--disable-quic"]
    features = _disabled_by_playwright()
    lighter = [f"--disable-features={','.join(features + _UNSEEN_FEATURES)}"] if features else []
    return ["--disable-quic", "--disable-gpu", *lighter]  # nobody sees the pixels
