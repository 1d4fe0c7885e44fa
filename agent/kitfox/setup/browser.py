"""Finds a browser that works, or gets one: Camoufox, else Playwright's Chromium, else the system's package."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from kitfox.setup.terminal import Ask, Say
from kitfox_core.errors import KitfoxError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch import tested_builds
from kitfox_servers.browser.launch.discover import Found, NoBrowser, camoufox_program, find_browser, installed_browsers

_NEEDED = "kitfox needs a browser. "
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


def ensure_browser(settings: BrowserSettings, ask: Ask, say: Say, review: bool = False) -> Found:
    """A browser that has been seen to work. `review` offers Camoufox beside it, and tries failed ones again."""
    if review and settings.engine == "auto" and (found := _installed(settings)) and not settings.executable:
        _offer_camoufox(found, settings, ask, say)
    is_new = bool((best := _installed(settings)) and tested_builds.problem(best.executable) is None)
    found, problems = working_browser(settings, say, retry="failed" if review else "none")
    if problems and not (found or review or is_new):  # with no other left, one that failed earlier gets another try
        found, problems = working_browser(settings, say, retry="failed")
    if not found and not (problems and settings.executable):
        found = _get_browser(settings, ask, say, problems)
    if not found:
        raise none_works(problems)
    if found.notice:
        say(found.notice)
    return found


def working_browser(
    settings: BrowserSettings, say: Say, retry: Literal["none", "failed", "all"]
) -> tuple[Found | None, dict[str, str]]:
    """The best browser that works, and what is wrong with the better ones. Each build is tried once, or by `retry`."""
    problems: dict[str, str] = {}
    for found in installed_browsers(settings) if _installed(settings) else []:
        problem = tested_builds.problem(found.executable)
        if problem is None or retry == "all" or (problem and retry == "failed"):
            from kitfox.setup.browser_check import problem_with

            say(f"Trying {found.executable}.")
            tested_builds.remember(found.executable, problem := problem_with(found))
        if not problem:
            return find_browser(settings, problems), problems
        problems[found.executable] = problem
    return None, problems


def none_works(problems: dict[str, str]) -> KitfoxError:
    listed = " ".join(f"{path} does not work: {problem}." for path, problem in problems.items())
    snap = " If Firefox is a snap, it cannot be driven." if any("firefox" in path for path in problems) else ""
    return KitfoxError(
        f"{listed}{snap}\nRun `kitfox setup` to try again or get another browser, or set browser.executable."
    )


def _offer_camoufox(found: Found, settings: BrowserSettings, ask: Ask, say: Say) -> None:
    if any(other.engine == "camoufox" for other in installed_browsers(settings)):
        return
    source = next(_sources(settings))
    purpose = "Camoufox is a Firefox that sites are less likely to turn away as a robot."
    if ask(f"{found.executable} will do. {purpose} {source.question.removeprefix(_NEEDED)}"):
        _install(source, settings.model_copy(update={"engine": "camoufox"}), ask, say, {})


def _install(source: Source, settings: BrowserSettings, ask: Ask, say: Say, known: dict[str, str]) -> bool:
    """Whether it brought a browser that is not among the `known`. `camoufox fetch` exits with 0 even when it fails."""
    for command in source.commands:
        _run(command)
    for found in installed_browsers(settings) if _installed(settings) else []:
        if found.executable not in known or tested_builds.problem(found.executable) is None:
            _ensure_libraries(found, ask, say)
            return True
    say(f"Could not get {source.name}.")
    return False


def _get_browser(settings: BrowserSettings, ask: Ask, say: Say, problems: dict[str, str]) -> Found | None:
    """None if those that are here do not work, and no other was had."""
    if problems:
        say(str(none_works(problems)).partition("\n")[0])
    failed = []
    for source in _sources(settings):
        if not ask(source.question):
            continue
        if _install(source, settings, ask, say, problems):
            found, more = working_browser(settings, say, retry="none")
            if found:
                return found
            problems |= more
        failed.append(source.name)
    if problems:
        return None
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
            question = f"{_NEEDED}Download Camoufox (up to about 700 MB)?"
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
