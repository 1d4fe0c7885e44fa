"""Finds an installed browser. Never downloads or deletes one."""

import importlib.util
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import platformdirs

from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings.schema import BrowserSettings
from kitfox_servers.browser.launch import tested_builds

Engine = Literal["camoufox", "chromium", "firefox"]

# Each browser's engine, commands, macOS application and path under a Windows program folder, best first.
_BROWSERS: list[tuple[Engine, str, str, str]] = [
    ("chromium", "google-chrome google-chrome-stable", "Google Chrome", "Google/Chrome/Application/chrome.exe"),
    ("chromium", "chromium chromium-browser", "Chromium", "Chromium/Application/chrome.exe"),
    ("chromium", "microsoft-edge microsoft-edge-stable", "Microsoft Edge", "Microsoft/Edge/Application/msedge.exe"),
    ("firefox", "firefox firefox-esr", "Firefox", "Mozilla Firefox/firefox.exe"),
]
# MCP clients often start a server with a PATH that lacks these.
_LINUX_FOLDERS = ["/usr/local/bin", "/usr/bin", "/snap/bin"]
_STALE_CAMOUFOX = "Camoufox is here, but incomplete or not the build that this kitfox needs: `kitfox setup` updates it."
_PLAYWRIGHT_PROGRAMS = ["chrome-linux*/chrome", "chrome-mac*/*.app/Contents/MacOS/*", "chrome-win*/chrome.exe"]


@dataclass(frozen=True)
class Found:
    engine: Engine
    executable: str
    notice: str = field(default="", compare=False)  # why a better one was passed over


class NoBrowser(KitfoxError):
    """What is missing can be installed, as opposed to a setting that is wrong."""


def find_browser(settings: BrowserSettings, failed: Mapping[str, str] | None = None) -> Found:
    """The browser that the settings name, else the best one installed that is not known to fail.

    `failed` adds to what is known: a problem for each executable. Where all fail, the best is returned all the same.
    """
    notices, first = [], None
    for found in installed_browsers(settings):
        is_second_best = (
            not first and (settings.engine, settings.executable) == ("auto", "") and found.engine != "camoufox"
        )
        if is_second_best and any(platformdirs.user_cache_path("camoufox").glob("**/version.json")):
            notices.append(_STALE_CAMOUFOX)
        first = first or found
        if not (problem := (failed or {}).get(found.executable) or tested_builds.problem(found.executable)):
            return replace(found, notice=" ".join([*notices, f"Using {found.executable}."]) if notices else "")
        notices.append(f"Passed over {found.executable}, since {problem}.")
    if first:
        return first
    if settings.engine == "auto":
        raise NoBrowser("No browser is installed. Run `kitfox setup`, or set browser.executable to one's path.")
    raise NoBrowser(
        f'browser.engine is "{settings.engine}", which is not installed. Run `kitfox setup`, or set it to "auto".'
    )


def installed_browsers(settings: BrowserSettings) -> Iterator[Found]:
    """Those that the settings allow, best first."""
    if settings.executable:
        found = _named(settings)
        if found.engine == "camoufox" and not _camoufox_extras():
            raise NoBrowser("Camoufox lacks its ad blocker or its fingerprint model. Run `kitfox setup` to get them.")
        yield found
        return
    if settings.engine in ("auto", "camoufox") and (program := camoufox_program()) and _camoufox_extras():
        yield Found("camoufox", program)
    for engine, path in _candidates():
        if settings.engine in ("auto", engine) and path.is_file() and os.access(path, os.X_OK):
            yield Found(engine, str(path))


def _named(settings: BrowserSettings) -> Found:
    path = Path(settings.executable).expanduser()
    if path.suffix == ".app":
        path = _application_program(path)
    program = shutil.which(settings.executable) or shutil.which(path)
    if not program:
        raise UsageError(
            f"browser.executable is {settings.executable}, which is not a program. "
            'Correct it, or clear it with `kitfox config set browser.executable ""`.'
        )
    path = Path(program).absolute()
    if settings.engine != "auto":
        return Found(settings.engine, str(path))
    names = f"{path.name} {path.resolve().name}".lower()
    return Found("camoufox" if "camoufox" in names else "firefox" if "firefox" in names else "chromium", str(path))


def _application_program(bundle: Path) -> Path:
    name = next((name for name in ("camoufox", "firefox") if name in bundle.stem.lower()), bundle.stem)
    return bundle / "Contents" / "MacOS" / name


def _candidates() -> Iterator[tuple[Engine, Path]]:
    system: str = sys.platform
    for engine, commands, application, windows_path in _BROWSERS:
        if system == "darwin":
            for folder in (Path("/Applications"), Path.home() / "Applications"):
                yield engine, _application_program(folder / f"{application}.app")
        elif system == "win32":
            for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
                if root := os.environ.get(variable):
                    yield engine, Path(root, windows_path)
        search = os.pathsep.join([*os.get_exec_path(), *(_LINUX_FOLDERS if system == "linux" else [])])
        for command in commands.split():
            if program := shutil.which(command, path=search):
                yield engine, Path(program)
    for path in _playwright_chromium():
        yield "chromium", path


def _playwright_chromium() -> Iterator[Path]:
    """The download that belongs to the installed Playwright. Asking Playwright itself would start its driver."""
    spec = importlib.util.find_spec("playwright")
    if not spec or not spec.origin:
        return
    package = Path(spec.origin).parent / "driver" / "package"
    browsers = json.loads((package / "browsers.json").read_bytes())["browsers"]
    revision = next(browser["revision"] for browser in browsers if browser["name"] == "chromium")
    root = os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or platformdirs.user_cache_dir(
        "ms-playwright", False, opinion=False
    )
    folder = (package / ".local-browsers" if root == "0" else Path(root).absolute()) / f"chromium-{revision}"
    if (folder / "INSTALLATION_COMPLETE").exists():
        for pattern in _PLAYWRIGHT_PROGRAMS:
            yield from folder.glob(pattern)


def camoufox_program() -> str | None:
    """The build that Camoufox would launch without fetching another."""
    # Without this flag Camoufox takes its folder for an old layout, and `camoufox_path` deletes it.
    if not (platformdirs.user_cache_path("camoufox") / ".0.5_FLAG").exists():
        return None
    from camoufox import multiversion, pkgman

    try:
        folder = multiversion.get_active_path()
        if (
            folder
            and pkgman.Version.from_path(folder).is_supported()
            and pkgman.interface_supported(pkgman.installed_interface(folder))
        ):
            return pkgman.launch_path(folder)
    except (OSError, ValueError, KeyError, TypeError):
        pass  # a damaged install counts as none
    return None


def _camoufox_extras() -> bool:
    """Whether the ad blocker and the fingerprint model are there. A launch would download them."""
    from camoufox import addons, fpgen_model

    manifests = [Path(addons.get_addon_path(addon.name), "manifest.json") for addon in addons.DefaultAddons]
    has_model = bool(os.environ.get(fpgen_model.CUSTOM_MODEL_ENV)) or fpgen_model.is_pinned()
    return has_model and all(manifest.exists() for manifest in manifests)
