"""`kitfox profile list|import|export|delete`."""

import asyncio
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kitfox.cli import add_shared_flags, profile_firefox
from kitfox.cli.shared import asker, load_settings
from kitfox.loop.observe import site_map
from kitfox_core import paths
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import profile_name
from kitfox_core.text import counted, decode_file
from kitfox_servers.browser.launch import cookie_files, profile_source
from kitfox_servers.browser.launch.discover import find_browser
from kitfox_servers.browser.launch.profiles import Profile, profiles_folder


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    add_shared_flags(actions.add_parser("list", help="show the profiles and their sites"))
    for action, summary in {
        "import": "add cookies from a Netscape or Playwright file, or from your own Firefox",
        "export": "write cookies to a new file: Playwright's format for .json, else Netscape's",
        "delete": "remove a profile with all its logins",
    }.items():
        command = actions.add_parser(action, help=summary, description=summary)
        words = [command.add_argument("name")]
        if action != "delete":
            words.append(command.add_argument("file", type=Path))
        if action == "import":
            command.usage = "%(prog)s NAME FILE\n       %(prog)s [NAME] --from firefox [--site SITE ...] [options]"
            profile_firefox.add_arguments(command)
            for word in words:
                word.required = False  # nargs="?" would refuse a flag between the two
        add_shared_flags(command)


def checked_name(name: str) -> str:
    try:
        return profile_name(name or " ")
    except ValueError as error:
        raise UsageError(f"That is no profile's name: {error}.") from None


@contextmanager
def _claimed(name: str, engine: str) -> Iterator[Profile]:
    profile = Profile(name, engine)
    if not asyncio.run(profile.claim()):
        raise KitfoxError(f"The profile {name} is in use. Close the kitfox that has it, and try again.")
    try:
        yield profile
    finally:
        profile.release()


def _list(settings: Settings) -> None:
    names = sorted({*(path.name for path in profiles_folder().glob("*/")), *settings.profiles})
    for name in names:
        sites = settings.profiles[name].sites if name in settings.profiles else []
        try:
            source = profile_source.load(profiles_folder() / name)
            origin = [f"(from {profile_firefox.describe(source)})"] if source else []
        except KitfoxError as error:
            origin = [f"({error})"]
        default = ["(default)"] if name == settings.browser.profile else []
        print("  ".join([name, *sites, *default, *origin]))
    if not names:
        print("No profiles. `kitfox login URL` makes one.")


def _delete(args: Namespace, folder: Path) -> None:
    if not asker(args)(f"Delete the profile {folder.name} and all its logins?"):
        raise KitfoxError("Nothing was deleted. Add --yes to delete without being asked.")
    with ExitStack() as stack:
        for browser in folder.glob("*/browser/"):
            stack.enter_context(_claimed(folder.name, browser.parent.name))
    site_map.migrate()  # older maps may hold what was seen under it
    shutil.rmtree(folder)
    print(f"Deleted {folder}")


def _import_firefox(args: Namespace, settings: Settings) -> None:
    if args.file or "." in (args.name or ""):
        raise UsageError("With --from firefox, name the sites after --site, as in --site example.com.")
    if args.name is not None:
        checked_name(args.name)
    if not args.site:
        if args.name or args.container or args.refresh is not None:
            raise UsageError("Name the sites whose cookies to copy, as in --site example.com.")
        profile_firefox.show_profiles(args)
        return
    imports, engine = profile_firefox.plan(args), find_browser(settings.browser).engine
    with ExitStack() as stack:
        profiles = [stack.enter_context(_claimed(it.name, engine)) for it in imports]
        for profile, it in zip(profiles, imports, strict=True):
            profile.add_cookies(it.cookies)
            profile_source.save(profile.folder.parent, it.source)
    profile_firefox.report(imports, args.site)


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    if args.action in (None, "list"):
        _list(settings)
        return 0
    if args.action == "import":
        if args.source:
            _import_firefox(args, settings)
            return 0
        if args.site or args.container or args.firefox_profile or args.refresh is not None:
            raise UsageError("--site, --container, --firefox-profile and --refresh need --from firefox.")
        if not args.file:
            raise UsageError("Use `kitfox profile import NAME FILE`, or `kitfox profile import --from firefox`.")
    folder = profiles_folder() / checked_name(args.name)
    if args.action != "import" and not folder.is_dir():
        raise UsageError(f"There is no profile {args.name}. `kitfox profile list` shows them.")
    if args.action == "delete":
        _delete(args, folder)
    elif args.action == "import":
        try:
            found = cookie_files.parse(decode_file(args.file.read_bytes()), str(args.file))
        except UnicodeDecodeError:
            raise UsageError(f"{args.file} is not UTF-8 text. Export the cookies as cookies.txt or JSON.") from None
        with _claimed(args.name, find_browser(settings.browser).engine) as profile:
            profile.add_cookies(found)
        print(f"Added {counted(len(found), 'cookie')} to {args.name}.")
    else:
        if args.file.exists():
            raise UsageError(f"{args.file} exists. Name a new file.")
        found = Profile(args.name, find_browser(settings.browser).engine).cookies()
        write = cookie_files.as_playwright if args.file.suffix.lower() == ".json" else cookie_files.as_netscape
        paths.write_private(args.file, write(found))
        print(f"Wrote {counted(len(found), 'cookie')} to {args.file}. Whoever has that file has these logins.")
    return 0
