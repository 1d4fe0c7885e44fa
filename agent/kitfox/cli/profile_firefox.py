"""`kitfox profile import --from firefox`."""

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from kitfox_core import sites
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.text import counted
from kitfox_servers.browser.launch import firefox_cookies, firefox_profiles, profile_source
from kitfox_servers.browser.launch.cookie_files import Cookie
from kitfox_servers.browser.launch.firefox_profiles import FirefoxProfile
from kitfox_servers.browser.launch.profile_source import Source
from kitfox_servers.browser.launch.profiles import profiles_folder


class Import(NamedTuple):
    name: str  # of the kitfox profile
    source: Source
    cookies: list[Cookie]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("from your own Firefox").add_argument
    add("--from", dest="source", type=str.lower, choices=["firefox"], help="alone, list its profiles and containers")
    add("--site", action="extend", nargs="+", default=[], help="copy the cookies of these sites and their subdomains")
    add("--firefox-profile", metavar="NAME", help="its name or folder, where several are signed in")
    add("--container", metavar="NAME", help="only this container; `none` is ordinary tabs")
    add("--refresh", action=BooleanOptionalAction, help="copy them again whenever the profile starts")


def _profiles(wanted: str | None) -> list[FirefoxProfile]:
    if wanted and ((folder := Path(wanted).expanduser()) / "cookies.sqlite").is_file():
        return [FirefoxProfile(folder.resolve().name, folder.resolve())]
    if not (found := firefox_profiles.installed()):
        raise KitfoxError("Found no Firefox profile. Give --firefox-profile the folder that about:profiles shows.")
    chosen = [it for it in found if not wanted or wanted.casefold() in (it.name.casefold(), it.folder.name.casefold())]
    if not chosen:
        raise UsageError(f"Firefox has no profile {wanted}. It has: {', '.join(it.name for it in found)}.")
    return chosen


def show_profiles(args: Namespace) -> None:
    for profile in _profiles(args.firefox_profile):
        print(f"{profile.name}  {profile.folder}")
        print(f"  containers: {', '.join(firefox_profiles.containers(profile.folder).values())}")
    print("Nothing was copied. Name the sites to copy: kitfox profile import --from firefox --site example.com")


def _sites(words: list[str]) -> list[str]:
    named = []
    for word in " ".join(words).replace(",", " ").split():
        try:
            named.append(sites.pattern(sites.origin_of(word) or word))
        except ValueError as error:
            raise UsageError(f"{word} is no site: {error}.") from None
    if not named:
        raise UsageError("Name a site, as in --site example.com.")
    return list(dict.fromkeys(named))


def _sources(args: Namespace, named: list[str]) -> list[Source]:
    """The containers that hold cookies of the sites, all in one Firefox profile."""
    found, known = [], dict[str, None]()
    for profile in _profiles(args.firefox_profile):
        containers = firefox_profiles.containers(profile.folder)
        known |= dict.fromkeys(containers.values())
        found += [
            Source(folder=profile.folder, container=number, container_name=name, sites=named)
            for number in firefox_cookies.read(profile.folder, named)
            if (name := containers.get(number)) and (args.container or name).casefold() == name.casefold()
        ]
    if args.container and args.container.casefold() not in map(str.casefold, known):
        raise UsageError(f"Firefox has no container {args.container}. It has: {', '.join(known)}.")
    if not found:
        raise KitfoxError(
            f"Firefox has no cookies for {', '.join(named)}{' in that container' if args.container else ''}. "
            "Sign in there, outside a private window, give it 15 seconds to save them, and try again."
        )
    if len(folders := dict.fromkeys(str(it.folder) for it in found)) > 1:
        raise UsageError(
            f"Several Firefox profiles have such cookies. Give --firefox-profile one of: {', '.join(folders)}"
        )
    return found


def _name(base: str, source: Source) -> str:
    if not source.container:
        return base
    containers = firefox_profiles.containers(source.folder)
    names = {number: re.sub(r"\W+", "-", f"{base} {it.lower()}")[:50].strip("-") for number, it in containers.items()}
    name = names[source.container]
    is_taken = name == base or any(it == name and 0 < number < source.container for number, it in names.items())
    return f"{name[:39]}-{source.container}" if is_taken else name


def plan(args: Namespace) -> list[Import]:
    """What to copy where. Changes nothing."""
    sources, imports = _sources(args, _sites(args.site)), []
    for source in sources:
        is_named = args.name and args.container and len(sources) == 1
        name = args.name if is_named else _name(args.name or "firefox", source)
        if earlier := profile_source.load(profiles_folder() / name):
            if (earlier.folder, earlier.container) != (source.folder, source.container):
                raise UsageError(
                    f"The profile {name} has its logins from {describe(earlier)}. "
                    f"Give another name, or first run `kitfox profile delete {name}`."
                )
            source.sites, source.refresh = list(dict.fromkeys(earlier.sites + source.sites)), earlier.refresh
        if args.refresh is not None:
            source.refresh = args.refresh
        cookies = firefox_cookies.read(source.folder, _sites(args.site)).get(source.container, [])
        imports.append(Import(name, source, cookies))
    return imports


def describe(source: Source) -> str:
    container = f", container {source.container_name}" if source.container else ""
    return f"Firefox's {source.folder.name}{container}{', refreshed at each start' if source.refresh else ''}"


def report(imports: list[Import], named: list[str]) -> None:
    for name, source, cookies in imports:
        print(f"{name}: from {describe(source)}")
        for host, count in sorted(Counter(it["domain"].lstrip(".") for it in cookies).items()):
            print(f"  {host}: {counted(count, 'cookie')}")
    for site in _sites(named):
        if not any(firefox_cookies.belongs(cookie["domain"], [site]) for it in imports for cookie in it.cookies):
            print(f"Firefox has no cookies for {site}.")
    print(f"To use {'one' if len(imports) > 1 else 'it'}: kitfox config set browser.profile {imports[0].name}")
