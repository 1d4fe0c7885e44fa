"""Gets a browser: Camoufox, failing that Playwright's Chromium, failing that the system's package."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from kitfox.setup.terminal import Ask, Say
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.discover import Found, NoBrowser, camoufox_program, find_browser

_PYTHON = [sys.executable, "-P"]
_CAMOUFOX_EXTRAS = (
    "from camoufox import addons, fpgen_model;"
    "addons.maybe_download_addons(list(addons.DefaultAddons)); fpgen_model.ensure_fpgen_model()"
)
# Each package manager's install command, and its names for Chromium and Firefox.
_PACKAGES = [
    ("apt-get install -y --no-install-recommends", "chromium", "firefox-esr"),
    ("dnf install -y", "chromium", "firefox"),
    ("pacman -S --noconfirm", "chromium", "firefox"),
    ("zypper --non-interactive install", "chromium", "MozillaFirefox"),
    ("brew install --cask", "google-chrome", "firefox"),
    ("winget install --exact --id", "Google.Chrome", "Mozilla.Firefox"),
]


@dataclass(frozen=True)
class Source:
    name: str
    question: str
    commands: list[list[str]]


def ensure_browser(settings: BrowserSettings, ask: Ask, say: Say) -> Found:
    if found := _installed(settings):
        return found
    failed = []
    for source in _sources(settings):
        if not ask(source.question):
            continue
        for command in source.commands:
            _run(command)
        if found := _installed(settings):  # `camoufox fetch` exits with 0 even when it fails
            _ensure_libraries(found, ask, say)
            return found
        say(f"Could not get {source.name}.")
        failed.append(source.name)
    wanted = (
        "A browser" if settings.engine == "auto" else f'The browser that browser.engine names, "{settings.engine}",'
    )
    mend = f"Getting it failed ({', '.join(failed)}): check the network" if failed else "Run `kitfox setup --yes`"
    raise KitfoxError(f"{wanted} is not installed. {mend}, or install one yourself and set browser.executable.")


def _installed(settings: BrowserSettings) -> Found | None:
    try:
        return find_browser(settings)
    except NoBrowser:
        return None


def _sources(settings: BrowserSettings) -> Iterator[Source]:
    engine = "camoufox" if settings.executable else settings.engine  # only Camoufox can be there yet incomplete
    if engine in ("auto", "camoufox"):
        if settings.executable or camoufox_program():
            question = "Download Camoufox's ad blocker and fingerprint model (about 6 MB)?"
            yield Source("Camoufox's add-ons", question, [[*_PYTHON, "-c", _CAMOUFOX_EXTRAS]])
        else:
            question = "kitfox needs a browser. Download Camoufox (up to about 700 MB)?"
            yield Source("Camoufox", question, [[*_PYTHON, "-m", "camoufox", "fetch"]])
    if engine in ("auto", "chromium"):
        command = [*_PYTHON, "-m", "playwright", "install", "--no-shell", "chromium"]
        yield Source("Playwright's Chromium", "Download Playwright's Chromium (about 200 MB)?", [command])
    if engine != "camoufox" and (source := _system_package(engine == "firefox")):
        yield source


def _system_package(firefox: bool) -> Source | None:
    for install, *packages in _PACKAGES:
        manager, package = install.split()[0], packages[firefox]
        if not shutil.which(manager):
            continue
        sudo = []
        if manager not in ("brew", "winget") and hasattr(os, "geteuid") and os.geteuid() != 0:
            sudo = ["sudo"] if sys.stdin and sys.stdin.isatty() else ["sudo", "-n"]
        command = [*sudo, *install.split(), package]
        refresh = [[*sudo, manager, "update"]] if manager == "apt-get" else []
        question = f"Install {package} for the whole system with `{' '.join(command)}` (about 200 MB)?"
        return Source(f"the {package} package", question, [*refresh, command])
    return None


def _ensure_libraries(found: Found, ask: Ask, say: Say) -> None:
    """A downloaded browser needs libraries that a Linux server or container often lacks."""
    if not _lacks_libraries(found):
        return
    command = [*_PYTHON, "-m", "playwright", "install-deps", "chromium" if found.engine == "chromium" else "firefox"]
    if ask("The browser needs system libraries. Install them with the package manager (about 100 MB)?"):
        _run(command)
    if _lacks_libraries(found):
        say(f"The browser may not start until you run `{' '.join(command)}`.")


def _lacks_libraries(found: Found) -> bool:
    try:
        command = [found.executable, "--version"]
        return sys.platform == "linux" and b"shared " in subprocess.run(command, capture_output=True, timeout=30).stderr
    except (OSError, subprocess.TimeoutExpired):
        return False


def _run(command: list[str]) -> None:
    """Installers show their own progress. It goes to stderr, since stdout is for the answer."""
    if shutil.which(command[0]):
        subprocess.run(command, stdout=2, check=False)
