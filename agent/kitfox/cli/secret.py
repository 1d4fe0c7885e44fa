"""`kitfox secret set|list|delete`."""

import getpass
import re
import sys
from argparse import ArgumentParser, Namespace

from kitfox.cli import add_shared_flags
from kitfox_core.errors import KitfoxError, UsageError
from kitfox_core.secret_store import Vault, bound_origin, key_of, one_time_code


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action")
    setter = actions.add_parser("set", help="store a secret; its value is asked for, or read from stdin")
    setter.add_argument("name")
    setter.add_argument("origin", help="the one site that it may be typed into, such as https://example.com")
    setter.add_argument("--totp", action="store_true", help="the value is a seed for one-time codes")
    actions.add_parser("list", help="show names and origins, never values")
    actions.add_parser("delete", help="remove one").add_argument("name")
    for action in actions.choices.values():
        add_shared_flags(action)


def _set(args: Namespace, vault: Vault) -> None:
    name, origin = key_of(args.name), bound_origin(args.origin)
    if not re.fullmatch(r"[a-z0-9_]{1,50}", name):
        raise UsageError("A secret's name has up to 50 letters, digits, - and _.")
    if not origin:
        raise UsageError("The origin must be one site, such as https://example.com.")
    value = getpass.getpass("Value: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n").lstrip("\ufeff")
    if not value.strip() or not value.isprintable():
        raise UsageError("The value must be one line that is not empty. Nothing was stored.")
    try:
        parts = {"totp": value.strip()} if args.totp and one_time_code(value.strip()) else {"value": value}
    except KitfoxError as error:
        raise UsageError(str(error)) from None
    place = vault.set(name, origin, **parts)
    print(f"Stored {{{{{'totp' if args.totp else 'secret'}:{name}}}}} for {origin} in {place}")


def run(args: Namespace) -> int:
    vault = Vault()
    if args.action == "set":
        _set(args, vault)
    elif args.action == "delete":
        vault.delete(key_of(args.name))
        print(f"Deleted {args.name}.")
    else:
        lines = [
            f"{name}  {secret.origin or '(no origin)'}  {vault.where(name)}{'  totp' if secret.totp else ''}"
            for name, secret in vault.all().items()
        ]
        print("\n".join(lines) or "No secrets. Store one with: kitfox secret set NAME ORIGIN")
    return 0
