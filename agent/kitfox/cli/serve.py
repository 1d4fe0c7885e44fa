"""`kitfox serve browser|search|agent`."""

import importlib
from argparse import ArgumentParser, Namespace
from functools import partial

from kitfox.cli.shared import load_settings, say
from kitfox_core.errors import UsageError
from kitfox_servers.stdio import serve_stdio


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("server", choices=["browser", "search", "agent"])
    parser.add_argument("--http", type=int, metavar="PORT", help="serve Streamable HTTP at /mcp; 0 takes a free port")


def run(args: Namespace) -> int:
    settings = load_settings(args).settings
    is_agent = args.server == "agent"  # its Ollama may have other users, and so outlives it
    module = importlib.import_module("kitfox.mcp_server" if is_agent else f"kitfox_servers.{args.server}.tools")
    open_tools = partial(module.open_tools, agrees=args.yes) if is_agent else module.open_tools
    if args.current_tab and args.server != "browser":
        raise UsageError("--current-tab is for `kitfox serve browser`.")
    if args.current_tab:
        open_tools = partial(open_tools, offers_current_tab=True)
    if args.http is None:
        serve_stdio(open_tools, settings, owns_children=not is_agent)
    elif 0 <= args.http < 2**16:
        from kitfox_servers.http import serve_http

        if is_agent and len(tokens := settings.server.tokens) > 1:
            settings.server.token = tokens[0]
            say("The agent works with your logins, approvals and history, so it takes only the first token.")
        serve_http(open_tools, settings, args.http, say, owns_children=not is_agent)
    else:
        raise UsageError("--http takes a port from 0 to 65535.")
    return 0
