"""`kitfox login URL`: the user signs in by hand, and a profile keeps it."""

import asyncio
import json
import re
from argparse import ArgumentParser, Namespace

from kitfox.cli.profile import checked_name
from kitfox.cli.shared import load_settings, say
from kitfox.cli.window import until_enter
from kitfox_core import sites
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings, save
from kitfox_servers.browser.browsing import Browsing
from kitfox_servers.browser.launch.engine import has_screen
from kitfox_servers.browser.launch.pool import profile_for
from kitfox_servers.network.urls import normalize


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("url")
    parser.add_argument("--profile", metavar="NAME", help="keep the login here, and use this profile for the site")


async def _sign_in(settings: Settings, url: str) -> None:
    browser = Browsing(settings)
    try:
        tab = await browser.tabs.new(url)
        if tab.browser.is_temporary:
            raise KitfoxError(f"The profile {settings.browser.profile} is in use. Close the kitfox that has it first.")
        await browser.navigate(tab.id, url)
        await until_enter(browser, "Sign in, then close the window or press Enter here.")
    finally:
        await browser.tabs.stop()


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    try:
        url = normalize(args.url)
    except KitfoxError as error:
        raise UsageError(str(error)) from None
    if args.browser:
        raise UsageError("`kitfox login` keeps a login in kitfox's own browser. Drop --browser, or sign in there.")
    if settings.browser.endpoint:
        raise UsageError("With browser.endpoint set, sign in in that browser itself.")
    if not has_screen():
        raise KitfoxError(
            "There is no screen for a browser window. Sign in elsewhere and use `kitfox profile import`, "
            "or store the password with `kitfox secret set`."
        )
    site = sites.pattern(sites.origin_of(url)).removeprefix("www.")
    current = profile_for(settings, url)
    name = checked_name(args.profile or current or re.sub(r"\W+", "-", site).strip("-")[:50])
    window = settings.model_copy(deep=True, update={"profiles": {}})
    window.browser.profile, window.browser.headless, window.browser.default = name, False, ""
    asyncio.run(_sign_in(window, url))
    if name != current:
        for other, profile in settings.profiles.items():
            if site in profile.sites:
                save(f"profiles.{other}.sites", json.dumps([it for it in profile.sites if it != site]), args.config)
        mapped = settings.profiles[name].sites if name in settings.profiles else []
        save(f"profiles.{name}.sites", json.dumps([*mapped, site]), args.config)
    say(f"\nThe profile {name} keeps the login, and is used for {site}.")
    return 0
