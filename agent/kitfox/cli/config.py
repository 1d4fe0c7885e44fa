"""`kitfox config` and `kitfox config set`."""

import json
from argparse import ArgumentParser, Namespace

from kitfox.cli import add_shared_flags
from kitfox.cli.shared import load_settings, say
from kitfox_core.settings import save
from kitfox_core.settings.keys import Key, flatten, is_private, without_credentials


def _shown(key: Key, value: object) -> str:
    text = json.dumps("(hidden)" if value and is_private(key) else value, ensure_ascii=False)
    return without_credentials(text)


def add_arguments(parser: ArgumentParser) -> None:
    setter = parser.add_subparsers(dest="action").add_parser("set", help="save one setting in the user's file")
    setter.add_argument("key", help="such as model.name")
    setter.add_argument("value", help="text needs no quotes of its own")
    add_shared_flags(setter)


def run(args: Namespace) -> int:
    if args.action == "set":
        path = save(args.key, args.value, args.config)
        print(f"Saved {args.key} in {path}")
        origin = load_settings(args).origins.get(tuple(args.key.split(".")))
        if origin != str(path):
            say(f"{origin} sets {args.key} too, and outranks that file.")
        return 0
    loaded = load_settings(args)
    for key, value in flatten(loaded.settings.model_dump()).items():
        line = f"{'.'.join(key)} = {_shown(key, value)}"
        print(f"{line:<52} # {loaded.origins.get(key, 'default')}")
    return 0
