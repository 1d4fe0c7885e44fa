"""`kitfox serve browser|search`."""

import importlib
from argparse import ArgumentParser, Namespace

from kitfox.cli.shared import load_settings, say
from kitfox_core.errors import UsageError
from kitfox_servers.stdio import serve_stdio


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("server", choices=["browser", "search"])
    parser.add_argument("--http", type=int, metavar="PORT", help="serve Streamable HTTP at /mcp; 0 takes a free port")


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    open_tools = importlib.import_module(f"kitfox_servers.{args.server}.tools").open_tools
    if args.http is None:
        serve_stdio(open_tools, settings)
    elif 0 <= args.http < 2**16:
        from kitfox_servers.http import serve_http

        serve_http(open_tools, settings, args.http, say)
    else:
        raise UsageError("--http takes a port from 0 to 65535.")
    return 0
