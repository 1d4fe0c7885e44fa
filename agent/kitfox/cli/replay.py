"""`kitfox replay`: a saved task again, with no model."""

from argparse import ArgumentParser, Namespace
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING

from kitfox import history
from kitfox.cli import reporting
from kitfox.cli.shared import asker, load_settings, say
from kitfox.events import Event
from kitfox.replay import script
from kitfox.replay.recording import record
from kitfox.user import Terminal
from kitfox_core.errors import UsageError
from kitfox_core.settings import Settings

if TYPE_CHECKING:
    from kitfox.servers import Inside


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="a saved task, or a .toml file (default: list them)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter's new value")
    parser.add_argument("--heal", action="store_true", help="let the model take over where a step fails")
    parser.add_argument("--json", action="store_true", help="print one JSON object, as `run` does")


def inside(settings: Settings) -> dict[str, "Inside"]:
    """Starting two more Python processes would be most of a replay's time."""
    from kitfox_servers.browser import tools as browser
    from kitfox_servers.search import tools as search

    own = {"browser": browser.open_tools, "search": search.open_tools}
    return {name: partial(open_tools, settings) for name, open_tools in own.items() if name not in settings.mcp_servers}


def _list() -> None:
    for path in (paths := sorted(script.folder().glob("*.toml"))):
        try:
            saved = script.read(path)
            print(f"{path.stem}  {' '.join(f'{name}=' for name in [*saved.parameters, *saved.required])}  {saved.task}")
        except UsageError as error:
            say(str(error))
    if not paths:
        say("Nothing is saved yet. Use `kitfox run --save NAME`, or /save NAME in the UI.")


def run(args: Namespace) -> int:
    if not args.name:
        _list()
        return 0
    from kitfox.replay.playing import Player
    from kitfox.session import open_session

    if wrong := [pair for pair in args.set if "=" not in pair]:
        raise UsageError(f"--set takes KEY=VALUE, not {wrong[0]}.")
    saved = script.read(path := script.path_of(args.name))
    values = saved.values(dict(pair.split("=", 1) for pair in args.set))
    settings, players = load_settings(args).settings, list[Player]()
    conversation = history.Conversation.new(settings.agent.history_dir)

    async def events() -> AsyncGenerator[Event]:
        async with open_session(settings, Terminal(args.yes), args.heal, inside(settings)) as session:
            agent = await session.agent(conversation) if args.heal else session.hands(conversation)
            players.append(Player(agent, saved, values, args.heal))
            async with aclosing(players[0].events()) as stream:
                async for event in stream:
                    yield event

    reads = any(step.do in ("extract", "summarize") for step in saved.steps)
    status = reporting.run(events(), conversation, settings, args, needs_model=args.heal or reads)
    if not status and players[0].stuck and asker(args)(f"Update {path} with the steps that worked?"):
        script.write(path, record(conversation.records, values))
        say(f"Updated {path}")
    return status
