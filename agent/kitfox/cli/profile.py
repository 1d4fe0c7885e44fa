"""`kitfox profile list|import|export|delete`."""

import asyncio
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from kitfox.cli import add_shared_flags
from kitfox.cli.shared import asker, load_settings
from kitfox_core import paths
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.settings import Settings
from kitfox_core.settings.schema import profile_name
from kitfox_core.text import decode_file
from kitfox_servers.browser import cookies
from kitfox_servers.browser.discover import find_browser
from kitfox_servers.browser.profiles import Profile, profiles_folder


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    add_shared_flags(actions.add_parser("list", help="show the profiles and their sites"))
    for action, summary in {
        "import": "add cookies from a Netscape or Playwright file",
        "export": "write cookies to a new file: Playwright's format for .json, else Netscape's",
        "delete": "remove a profile with all its logins",
    }.items():
        command = actions.add_parser(action, help=summary, description=summary)
        command.add_argument("name")
        if action != "delete":
            command.add_argument("file", type=Path)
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
        print("  ".join([name, *sites, *["(default)"] * (name == settings.browser.profile)]))
    if not names:
        print("No profiles. `kitfox login URL` makes one.")


def _delete(args: Namespace, folder: Path) -> None:
    if not asker(args)(f"Delete the profile {folder.name} and all its logins?"):
        raise KitfoxError("Nothing was deleted. Add --yes to delete without being asked.")
    with ExitStack() as stack:
        for engine in folder.glob("*/"):
            stack.enter_context(_claimed(folder.name, engine.name))
    shutil.rmtree(folder)
    print(f"Deleted {folder}")


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    if args.action in (None, "list"):
        _list(settings)
        return 0
    folder = profiles_folder() / checked_name(args.name)
    if args.action != "import" and not folder.is_dir():
        raise UsageError(f"There is no profile {args.name}. `kitfox profile list` shows them.")
    if args.action == "delete":
        _delete(args, folder)
    elif args.action == "import":
        try:
            found = cookies.parse(decode_file(args.file.read_bytes()), str(args.file))
        except UnicodeDecodeError:
            raise UsageError(f"{args.file} is not UTF-8 text. Export the cookies as cookies.txt or JSON.") from None
        with _claimed(args.name, find_browser(settings.browser).engine) as profile:
            profile.add_cookies(found)
        print(f"Added {len(found)} cookies to {args.name}.")
    else:
        if args.file.exists():
            raise UsageError(f"{args.file} exists. Name a new file.")
        found = Profile(args.name, find_browser(settings.browser).engine).cookies()
        write = cookies.as_playwright if args.file.suffix.lower() == ".json" else cookies.as_netscape
        paths.write_private(args.file, write(found))
        print(f"Wrote {len(found)} cookies to {args.file}. Whoever has that file has these logins.")
    return 0
