"""`kitfox serve browser|search`."""

import importlib
from argparse import ArgumentParser, Namespace

from kitfox.cli.shared import load_settings
from kitfox_servers.stdio import serve_stdio


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("server", choices=["browser", "search"])


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    serve_stdio(importlib.import_module(f"kitfox_servers.{args.server}.tools").open_tools, settings)
    return 0
